"""Checks files in their surroundings. The editor, the terminal and agents all come through here."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.db.project import Context
from gcontext_ls.db.sources import PythonSource, Source, StoreSource, parse_python, parse_source
from gcontext_ls.disk import MAX_FILE_BYTES, Stamp, read_text, stamp, too_large
from gcontext_ls.errors import UserError, describe_bug
from gcontext_ls.formats import layout
from gcontext_ls.rules.engine import check_source
from gcontext_ls.rules.model import Finding
from gcontext_ls.store import choice
from gcontext_ls.store.account import account_files, cloud_names
from gcontext_ls.store.store import peek_values, store_path
from gcontext_ls.workspace.environments import installed_imports
from gcontext_ls.workspace.folder import Workspace
from gcontext_ls.workspace.roots import absolute, root_above
from gcontext_ls.workspace.settings import Settings, read_settings, settings_path


class Report(NamedTuple):
    path: Path
    source: Source | None  # None for a file that no rule reads.
    findings: list[Finding]


class _Surroundings(NamedTuple):
    """What serves the files directly in one folder."""

    root: Path | None
    settings_file: Path | None
    settings_stamp: Stamp


class _Place(NamedTuple):
    path: Path
    workspace: Workspace | None
    name: str  # As rules know it.
    settings_file: Path | None
    is_store: bool


def current_context(workspace: Workspace | None) -> Context:
    return Context(workspace.facts if workspace else None, peek_values(), cloud_names())


class Checker:
    """Remembers what it has read from disk until `refresh`."""

    def __init__(self) -> None:
        self.workspaces: dict[Path, Workspace] = {}
        self._store = absolute(store_path())
        self._revisions: dict[Workspace, int] = {}
        self._surroundings: dict[Path, _Surroundings] = {}
        self._places: dict[Path, _Place] = {}
        self._settings: dict[Path | None, Settings] = {}
        self._contexts: dict[Workspace | None, Context] = {}
        self._secret_stamps = _secret_stamps()
        self._secrets: tuple[Mapping[str, str | None], Mapping[str, str]] | None = None

    def workspace_at(self, root: Path) -> Workspace:
        if root not in self.workspaces:
            workspace = self.workspaces[root] = Workspace(root)
            self._revisions[workspace] = workspace.revision
        return self.workspaces[root]

    def workspace_of(self, path: Path) -> Workspace | None:
        return self._place(path).workspace

    def root_of(self, path: Path) -> Path | None:
        return self._around(absolute(path).parent).root

    def share(self, path: Path, text: str | None) -> bool:
        """Let other files see an editor's text for a file, or the disk's again. Says whether that matters to them."""
        place = self._place(path)
        return bool(place.workspace and place.workspace.overlay(place.name, text))

    def context(self, workspace: Workspace | None) -> Context:
        facts = workspace.facts if workspace else None
        known = self._contexts.get(workspace)
        if known is None or known.workspace is not facts:
            self._secrets = self._secrets or (peek_values(), cloud_names())
            known = self._contexts[workspace] = Context(facts, *self._secrets)
        return known

    def is_store(self, path: Path) -> bool:
        """Under any name: through a link, or in other letters where the file system ignores case."""
        with suppress(OSError):
            return path == self._store or path.samefile(self._store)
        return False

    def reads(self, path: Path) -> bool:
        """Whether any rule applies to the file."""
        if layout.is_workspace_text(path.name):
            return self.workspace_of(path) is not None
        return layout.is_python(path.name) or self.is_store(path) or (not path.suffix and _has_python_shebang(path))

    def check(
        self, path: Path, text: str | None = None, previous: Source | None = None, *, as_python: bool = False
    ) -> Report:
        """`text` stands in for the file on disk. `previous` is its source before an edit, and only saves time."""
        place = self._place(path)
        path = place.path
        if text is not None and not (
            as_python or place.workspace or layout.has_python_shebang(text) or self.reads(path)
        ):
            return Report(path, None, [])
        settings = self._settings_in(place.settings_file)
        is_excluded = settings.excludes(path)
        if is_excluded and (text is None or len(text) > MAX_FILE_BYTES):
            return Report(path, None, [])
        if text is None:
            text = read_text(path)
        elif len(text) > MAX_FILE_BYTES:
            raise too_large(path)
        try:
            source = self._parse(place, text, previous, as_python)
            if source is None or is_excluded:
                return Report(path, source, [])
            return Report(path, source, check_source(source, settings.ignore))
        except UserError:
            raise
        except Exception as error:
            raise UserError(f"Cannot check {path} because of {describe_bug(error)}") from None

    def is_stale(self) -> bool:
        """Whether `refresh` has work to do. It changes nothing, so another thread may call it."""
        return (
            _secret_stamps() != self._secret_stamps
            or any(each.is_stale() or each.revision != known for each, known in list(self._revisions.items()))
            or self._moved()
        )

    def refresh(self) -> bool:
        """Catch up with the disk, and say whether findings may have changed."""
        for workspace in self._revisions:
            workspace.refresh()
        known, self._revisions = self._revisions, {each: each.revision for each in self._revisions}
        changed = known != self._revisions
        if (stamps := _secret_stamps()) != self._secret_stamps:
            self._secret_stamps, self._secrets, self._contexts = stamps, None, {}
            changed = True
        if self._moved():
            self._surroundings, self._places, self._settings = {}, {}, {}
            changed = True
        return changed

    def _parse(self, place: _Place, text: str, previous: Source | None, as_python: bool) -> Source | None:
        workspace, name = place.workspace, place.name
        if place.is_store:
            return StoreSource(name, text, self.context(None))
        source = (parse_python if as_python else parse_source)(name, text, self.context(workspace), previous)
        if workspace and isinstance(source, PythonSource):
            source.installed = installed_imports(workspace, name, source.header)
        return source

    def _place(self, given: Path) -> _Place:
        place = self._places.get(given)
        if place is None:
            path = absolute(given)
            around = self._around(path.parent)
            workspace = self.workspace_at(around.root) if around.root else None
            name = workspace.relative(path) if workspace else path.name
            place = self._places[given] = _Place(path, workspace, name, around.settings_file, self.is_store(path))
        return place

    def _around(self, folder: Path) -> _Surroundings:
        if folder not in self._surroundings:
            self._surroundings[folder] = _look_around(folder)
        return self._surroundings[folder]

    def _moved(self) -> bool:
        return any(_look_around(folder) != known for folder, known in list(self._surroundings.items()))

    def _settings_in(self, file: Path | None) -> Settings:
        if file not in self._settings:
            self._settings[file] = read_settings(file)
        return self._settings[file]


def _look_around(folder: Path) -> _Surroundings:
    file = settings_path(folder)
    return _Surroundings(root_above(folder), file, stamp(file) if file else None)


def _secret_stamps() -> list[Stamp]:
    return [stamp(path) for path in (store_path(), choice.settings_path(), *account_files())]


def _has_python_shebang(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return layout.has_python_shebang(file.read(200).decode(errors="replace"))
    return False
