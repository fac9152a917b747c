"""Checks files in their surroundings. The editor, the terminal and agents all come through here."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.db.file import File
from gcontext_ls.db.project import Project
from gcontext_ls.db.sources import (
    PYTHON,
    STORE,
    TEXT,
    CommandSource,
    ManifestSource,
    PythonSource,
    RegistrySource,
    Source,
    kind_by_name,
    source_of,
)
from gcontext_ls.disk import MAX_FILE_BYTES, Stamp, read_text, stamp, too_large
from gcontext_ls.errors import UserError, describe_bug
from gcontext_ls.formats import layout
from gcontext_ls.rules.engine import check_source
from gcontext_ls.rules.model import Finding
from gcontext_ls.store.account import cloud_names
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.disk_project import DiskProject
from gcontext_ls.workspace.environments import installed_imports
from gcontext_ls.workspace.folder import Workspace
from gcontext_ls.workspace.known_values import env_files, known_values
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


class _Location(NamedTuple):
    path: Path
    project: DiskProject
    relative: str  # To the project's root.
    settings_file: Path | None
    is_store: bool

    def language(self, as_python: bool) -> str:
        if self.is_store:
            return STORE
        return PYTHON if as_python else ""


def current_project(workspace: Workspace | None, store: Store | None = None) -> Project:
    """A project of its own with the disk and the secrets as they are now, for work on another thread."""
    return Checker(store).project(workspace)


class Checker:
    """Remembers what it has read from disk until `refresh`."""

    def __init__(self, store: Store | None = None) -> None:
        self.store = store or Store.default()
        self.workspaces: dict[Path, Workspace] = {}
        self._store = absolute(self.store.path)
        self._drives: dict[Path, DiskProject] = {}  # The files that are in no workspace.
        self._revisions: dict[DiskProject, int] = {}
        self._surroundings: dict[Path, _Surroundings] = {}
        self._locations: dict[Path, _Location] = {}
        self._buffers: dict[Path, _Location] = {}
        self._settings: dict[Path | None, Settings] = {}
        self._loose_folders: set[Path] = set()
        self._loose_env_files: dict[Path, None] = {}

    def workspace_at(self, root: Path) -> Workspace:
        if root not in self.workspaces:
            self.workspaces[root] = Workspace(root)
            self._adopt(self.workspaces[root].project)
        return self.workspaces[root]

    def workspace_of(self, path: Path) -> Workspace | None:
        root = self.root_of(path)
        return self.workspace_at(root) if root else None

    def root_of(self, path: Path) -> Path | None:
        return self._around(absolute(path).parent).root

    def project(self, workspace: Workspace | None) -> Project:
        return self.workspace_at(workspace.root).project if workspace else self._drive(self._store)

    def is_store(self, path: Path) -> bool:
        """Under any name: through a link, or in other letters where the file system ignores case."""
        with suppress(OSError):
            return path == self._store or path.samefile(self._store)
        return False

    def reads(self, path: Path) -> bool:
        """Whether any rule applies to the file."""
        location = self._locate(path)
        if location.is_store or kind_by_name(location.relative, location.project.is_workspace):
            return True
        return not path.suffix and _has_python_shebang(path)

    def set_buffer(self, path: Path, text: str, *, as_python: bool = False) -> bool:
        """From now on, an editor's text stands in for the file. Says whether other files' findings may change."""
        location = self._locate(path)
        if self._buffers.get(path, location) != location:  # A workspace has come or gone around it.
            self.close_buffer(path)
        self._buffers[path] = location
        file = location.project.set_buffer(location.relative, text)
        file.language.set(location.language(as_python))
        return _is_read_by_others(file)

    def close_buffer(self, path: Path) -> bool:
        location = self._buffers.pop(path, None)
        file = location and location.project.close_buffer(location.relative)
        return bool(file and _is_read_by_others(file))

    def check(self, path: Path, text: str | None = None, *, as_python: bool = False) -> Report:
        """Checks the editor's buffer, or else the file on disk, or a `text` in their place that no other file sees."""
        location = self._locate(path)
        settings = self._settings_in(location.settings_file)
        is_excluded = settings.excludes(location.path)
        if text is None and path in self._buffers:
            file = location.project.file(location.relative)
        elif text is None and is_excluded:
            return Report(location.path, None, [])
        else:
            text = read_text(location.path) if text is None else text
            language = location.language(as_python) or ("" if self.reads(path) else TEXT)
            file = File(location.project, location.relative, text, language)
        try:
            source = source_of(file)
            is_too_large = len(file.text) > MAX_FILE_BYTES
            if source is None or is_excluded:
                return Report(location.path, None if is_too_large else source, [])
            if is_too_large:
                raise too_large(location.path)
            if isinstance(source, PythonSource) and location.project.is_workspace:
                workspace = self.workspace_at(location.project.folder)
                source.installed.set(installed_imports(workspace, source.path, source.header))
            return Report(location.path, source, check_source(source, settings.ignore))
        except UserError:
            raise
        except Exception as error:
            raise UserError(f"Cannot check {location.path} because of {describe_bug(error)}") from None

    def is_stale(self) -> bool:
        """Whether `refresh` has work to do. It changes nothing, so another thread may call it."""
        return (
            any(each.stored != self.store.peek() or each.cloud_names != cloud_names() for each in list(self._revisions))
            or any(each.is_stale() or each.revision != known for each, known in list(self._revisions.items()))
            or self._moved()
        )

    def refresh(self) -> bool:
        """Catch up with the disk, and say whether findings may have changed."""
        for project in self._revisions:
            project.refresh()
        known, self._revisions = self._revisions, {each: each.revision for each in self._revisions}
        changed = known != self._revisions
        self._loose_env_files = dict.fromkeys(env_files(None, sorted(self._loose_folders)))
        for project in self._revisions:
            changed |= self._read_secrets(project)
        if self._moved():
            self._surroundings, self._locations, self._settings = {}, {}, {}
            changed = True
        return changed

    def _adopt(self, project: DiskProject) -> None:
        self._revisions[project] = project.revision
        self._read_secrets(project)

    def _read_secrets(self, project: DiskProject) -> bool:
        stored = self.store.peek()
        files = env_files(project.folder) if project.is_workspace else self._loose_env_files
        return project.set_secrets(stored, cloud_names(), known_values(stored, files))

    def _add_loose_folder(self, folder: Path) -> None:
        """A file in no workspace may quote a value from any `.env` beside or above it."""
        self._loose_folders.add(folder)
        if new := [file for file in env_files(None, [folder]) if file not in self._loose_env_files]:
            self._loose_env_files |= dict.fromkeys(new)
            self._read_secrets(self._drive(folder))

    def _drive(self, path: Path) -> DiskProject:
        top = Path(path.anchor)
        if top not in self._drives:
            self._drives[top] = DiskProject(top, is_workspace=False)
            self._adopt(self._drives[top])
        return self._drives[top]

    def _locate(self, given: Path) -> _Location:
        location = self._locations.get(given)
        if location is None:
            path = absolute(given)
            around, is_store = self._around(path.parent), self.is_store(path)
            project = self.workspace_at(around.root).project if around.root and not is_store else self._drive(path)
            if not project.is_workspace and not is_store and path.parent not in self._loose_folders:
                self._add_loose_folder(path.parent)
            relative = path.relative_to(project.folder).as_posix()
            location = self._locations[given] = _Location(path, project, relative, around.settings_file, is_store)
        return location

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


def _is_read_by_others(file: File) -> bool:
    return isinstance(source_of(file), ManifestSource | CommandSource | RegistrySource)


def _look_around(folder: Path) -> _Surroundings:
    file = settings_path(folder)
    return _Surroundings(root_above(folder), file, stamp(file) if file else None)


def _has_python_shebang(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return layout.has_python_shebang(file.read(200).decode(errors="replace"))
    return False
