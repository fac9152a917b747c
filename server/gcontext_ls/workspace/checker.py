"""Checks files. The editor, the terminal and agents all come through here."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.db import sources
from gcontext_ls.db.file import File
from gcontext_ls.db.sources import CommandSource, ManifestSource, PythonSource, RegistrySource, Source, source_of
from gcontext_ls.disk import MAX_FILE_BYTES, read_text, too_large
from gcontext_ls.errors import UserError, describe_bug
from gcontext_ls.formats import layout
from gcontext_ls.rules.engine import check_source
from gcontext_ls.rules.model import Finding
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.environments import installed_imports
from gcontext_ls.workspace.projects import FileLocation, Projects


class Report(NamedTuple):
    path: Path
    source: Source | None  # None for a file that no rule reads.
    findings: list[Finding]


class Checker(Projects):
    def __init__(self, store: Store, root: Path | None = None) -> None:
        super().__init__(store, root)
        self._buffers: dict[Path, FileLocation] = {}

    def reads(self, path: Path) -> bool:
        """Whether the file is of a kind that is checked without being named."""
        location = self.locate(path)
        if location.is_store or sources.kind_by_name(location.relative, location.project.is_workspace):
            return True
        return not path.suffix and _has_python_shebang(path)

    def set_buffer(self, path: Path, text: str, *, as_python: bool = False) -> bool:
        """From now on, an editor's text stands in for the file. Says whether other files' findings may change."""
        location = self.locate(path)
        if self._buffers.get(path, location) != location:  # A workspace has come or gone around it.
            self.close_buffer(path)
        self._buffers[path] = location
        file = location.project.set_buffer(location.relative, text)
        file.language.set(_language(location, as_python))
        return _is_read_by_others(file)

    def close_buffer(self, path: Path) -> bool:
        location = self._buffers.pop(path, None)
        file = location and location.project.close_buffer(location.relative)
        return bool(file and _is_read_by_others(file))

    def check(self, path: Path, text: str | None = None, *, as_python: bool = False) -> Report:
        """Checks the editor's buffer, or else the file on disk, or a `text` in their place that no other file sees."""
        location = self.locate(path)
        if text is None and path in self._buffers:
            return self._report(location, location.project.file(location.relative))
        if text is None and self.settings_for(location).excludes(location.path):
            return Report(location.path, None, [])
        text = read_text(location.path) if text is None else text
        language = _language(location, as_python) or ("" if self.reads(path) else sources.TEXT)
        return self._report(location, File(location.project, location.relative, text, language))

    def _report(self, location: FileLocation, file: File) -> Report:
        path, settings = location.path, self.settings_for(location)
        try:
            source, is_too_large = source_of(file), len(file.text) > MAX_FILE_BYTES
            if source is None or settings.excludes(path):
                return Report(path, None if is_too_large else source, [])
            if is_too_large:
                raise too_large(path)
            if isinstance(source, PythonSource) and location.project.is_workspace:
                workspace = self.workspace_at(location.project.folder)
                source.installed.set(installed_imports(workspace, source.path, source.header))
            return Report(path, source, check_source(source, settings.ignore))
        except UserError:
            raise
        except Exception as error:
            raise UserError(f"Cannot check {path} because of {describe_bug(error)}") from None


def _language(location: FileLocation, as_python: bool) -> str:
    if location.is_store:
        return sources.STORE
    return sources.PYTHON if as_python else ""


def _is_read_by_others(file: File) -> bool:
    return isinstance(source_of(file), ManifestSource | CommandSource | RegistrySource)


def _has_python_shebang(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return layout.has_python_shebang(file.read(200).decode(errors="replace"))
    return False
