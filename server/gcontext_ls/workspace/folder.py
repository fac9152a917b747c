"""A workspace on disk, and the facts that are read from it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.db.project import SharedFile, WorkspaceFacts, is_shared, parse_shared
from gcontext_ls.disk import Stamp, read_text, stamp
from gcontext_ls.errors import UserError
from gcontext_ls.formats.layout import workspace_path
from gcontext_ls.workspace.roots import absolute, find_root
from gcontext_ls.workspace.settings import Settings, read_settings, settings_path
from gcontext_ls.workspace.walk import ENVIRONMENT_MARKS, TOOL_FOLDERS

MAX_FILES = 500_000


class _Listing(NamedTuple):
    stamp: Stamp
    files: list[str]
    folders: list[str]


class Workspace:
    """`facts` is the same object until `refresh` or `overlay` finds a difference."""

    def __init__(self, root: Path) -> None:
        self.root = absolute(root)
        self.facts = WorkspaceFacts()
        self.revision = 0  # Counts the changes on disk, whoever's `refresh` found them.
        self._listings: dict[str, _Listing] = {}
        self._saved: dict[str, tuple[Stamp, SharedFile]] = {}
        self._buffers: dict[str, SharedFile] = {}
        self._files: frozenset[str] = frozenset()
        self.refresh()

    @property
    def settings(self) -> Settings:
        return read_settings(settings_path(self.root))

    def relative(self, path: Path) -> str:
        try:
            return absolute(path).relative_to(self.root).as_posix()
        except ValueError:
            raise UserError(f"{path} is not in the workspace {self.root}.") from None

    def resolve(self, written: str) -> Path:
        """The file that a workspace path such as `/stripe/list.py` names."""
        if "\0" not in written:
            path = absolute(self.root / workspace_path(written))
            if path.is_relative_to(self.root) and Path(os.path.realpath(path)).is_relative_to(self.root.resolve()):
                return path
        raise UserError(f"The path {written!r} leads out of the workspace. Name a file inside it.")

    def is_stale(self) -> bool:
        """Whether `refresh` has work to do. It changes nothing, so another thread may call it."""
        stamps = [(path, each[0]) for path, each in [*self._listings.items(), *self._saved.items()]]
        return any(stamp(f"{self.root}/{path}") != known for path, known in stamps)

    def refresh(self) -> bool:
        """Catch up with the disk, and say whether the facts changed."""
        if self._listings and not self.is_stale():
            return False
        self._listings = dict(self._list_folders())
        self._files = frozenset(path for listing in self._listings.values() for path in listing.files)
        self._saved = {path: self._read_shared(path) for path in self._files if is_shared(path)}
        changed = self._assemble()
        self.revision += changed
        return changed

    def overlay(self, relative: str, text: str | None) -> bool:
        """Use an editor's text for a file, or the disk's again when it is None. Says whether the facts changed."""
        if not is_shared(relative):
            return False
        if text is None:
            self._buffers.pop(relative, None)
        elif relative not in self._buffers or self._buffers[relative].text != text:
            self._buffers[relative] = parse_shared(relative, text)
        return self._assemble()

    def _assemble(self) -> bool:
        shared = {path: file for path, (_, file) in self._saved.items()} | self._buffers
        before = self.facts
        same_texts = shared.keys() == before.shared.keys() and all(
            file.text == before.shared[path].text for path, file in shared.items()
        )
        if same_texts and (self._files is before.files or self._files == before.files):
            return False
        self.facts = WorkspaceFacts(self._files, shared)
        return True

    def _read_shared(self, path: str) -> tuple[Stamp, SharedFile]:
        current = stamp(self.root / path)
        if path in self._saved and self._saved[path][0] == current:
            return self._saved[path]
        try:
            text = read_text(self.root / path)
        except UserError:  # Checking that file reports why; the other files can still be checked.
            text = ""
        return current, parse_shared(path, text)

    def _list_folders(self) -> Iterator[tuple[str, _Listing]]:
        pending, count = [""], 0
        for prefix in pending:
            current = stamp(f"{self.root}/{prefix}")
            known = self._listings.get(prefix)
            listing = known if known and known.stamp == current else self._list_folder(prefix, current)
            count += len(listing.files)
            if count > MAX_FILES:
                raise UserError(f"{self.root} holds more than the limit of {MAX_FILES:,} files for a workspace.")
            pending += listing.folders
            yield prefix, listing

    def _list_folder(self, prefix: str, current: Stamp) -> _Listing:
        listing = _Listing(current, [], [])
        with suppress(OSError), os.scandir(self.root / prefix) as entries:
            for entry in entries:
                if prefix and entry.name in ENVIRONMENT_MARKS:
                    return _Listing(current, [], [])
                with suppress(OSError):
                    if entry.is_file():
                        listing.files.append(prefix + entry.name)
                    elif entry.is_dir() and entry.name not in TOOL_FOLDERS and _is_followed(entry, prefix):
                        listing.folders.append(f"{prefix}{entry.name}/")
        return listing


def _is_followed(folder: os.DirEntry[str], prefix: str) -> bool:
    """A link is followed only at the top, where it can be a module, and not upwards. So no loop is possible."""
    if not folder.is_symlink():
        return True
    return not prefix and not Path(folder.path).parent.resolve().is_relative_to(os.path.realpath(folder))


def open_workspace(path: Path) -> Workspace | None:
    root = find_root(path)
    return Workspace(root) if root else None


def require_workspace(path: Path) -> Workspace:
    workspace = open_workspace(path)
    if workspace is None:
        raise not_a_workspace(path)
    return workspace


def not_a_workspace(path: Path) -> UserError:
    return UserError(f"{absolute(path)} is not in a gcontext workspace. Start one with `gcontext-ls init`.")
