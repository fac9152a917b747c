"""The files of a workspace, and whether that list still holds."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.disk import Stamp, stamp
from gcontext_ls.errors import UserError
from gcontext_ls.workspace.walk import ENVIRONMENT_MARKS, TOOL_FOLDERS

MAX_FILES = 500_000


class _Listing(NamedTuple):
    stamp: Stamp
    files: list[str]
    folders: list[str]


class Listing:
    def __init__(self, root: Path, previous: "Listing | None" = None) -> None:
        self.root = root
        self._listings: dict[str, _Listing] = previous._listings if previous else {}
        self._listings = dict(self._list_folders())
        self.files = frozenset(path for listing in self._listings.values() for path in listing.files)

    def is_stale(self) -> bool:
        return any(stamp(f"{self.root}/{path}") != known.stamp for path, known in self._listings.items())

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
