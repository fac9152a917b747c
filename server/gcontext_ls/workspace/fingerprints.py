"""All that a file's findings rest on, in a form that another process can compare and that gives no value away.

A *fact* names one thing on this machine, such as `file:/app/helper.py`. Its *fingerprint* changes when the thing does.
A file's fingerprint comes from its stamp and never from its text, since a hash of a text would confirm a guess at it.
"""

import os
import site
import sys
import time
from _blake2 import blake2b  # The same as hashlib's, without the time that loading OpenSSL takes.
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import gcontext_ls
from gcontext_ls.db.file import File
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.disk import read_bytes, read_if_text, stamp
from gcontext_ls.errors import UserError
from gcontext_ls.formats.dotenv.parser import referenced_names
from gcontext_ls.formats.text_files import is_env_file
from gcontext_ls.secrecy.ambient import is_inherited_credential
from gcontext_ls.secrecy.unknown import random_words
from gcontext_ls.store.account import ORIGIN_VARIABLE, TOKEN_VARIABLE, account_files
from gcontext_ls.store.store import BACKEND_VARIABLE
from gcontext_ls.text import decoded
from gcontext_ls.workspace.checker import Checker, Report
from gcontext_ls.workspace.disk_project import DiskProject
from gcontext_ls.workspace.environments import environments_folder, script_recipe
from gcontext_ls.workspace.projects import FileLocation
from gcontext_ls.workspace.recipes import uv_settings_variables

Fingerprint = str | None  # None where nothing can vouch for the fact, so that no result is kept on it.

_PLAIN_VARIABLES = frozenset({"HOME", "PWD", "USER"})
_UNGUESSABLE_CHARACTERS = 16


class Fingerprints(dict[str, Fingerprint]):
    """Each fact's fingerprint, worked out on first use. Make it before the checker reads the disk, or refreshes."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._started = time.time_ns()
        self._projects: dict[DiskProject, Fingerprint] = {}

    def facts_of(self, report: Report) -> list[str] | None:
        """What a report rests on. None for one that must be made afresh each time."""
        path, location = report.path, self._checker.locate(report.path)
        if location.is_store or is_env_file(path.name):  # Whether the latter may hold keys is up to git.
            return None
        if not report.source and not _can_be_read(path):
            return None
        facts = [f"file:{path}", f"folder:{path.parent}"]
        source, project = report.source, location.project
        for read in report.inputs():
            if isinstance(read, File):
                if read.get() is None and project.redactor.quotes_value(read.path):  # That name came from some text.
                    return None
                if not project.is_as_read(read) or (read.get() == "" and not _is_empty(read.id)):
                    return None
                facts.append(f"file:{project.folder / read.path}")
            elif read is project.listed and project.is_workspace:  # A drive is never listed.
                facts.append(f"listing:{project.folder}")
            elif read in project.installed_folders:
                facts.append(f"installed:{project.folder / project.installed_folders[read]}")
            elif isinstance(source, PythonSource) and read is source.installed and project.is_workspace:
                facts.append("environments:")
                facts += (f"file:{file}" for file in script_recipe(project.folder, source).input_files())
            # Any other input, such as the stored values, is part of the folder's fact.
        return facts

    def distrust_if_unsaved(self, location: FileLocation) -> None:
        """Importers see an editor's text, for which the file on disk cannot vouch."""
        if location.project.file(location.relative).text != read_if_text(location.path):
            self[f"file:{location.path}"] = None

    def __missing__(self, fact: str) -> Fingerprint:
        self[fact] = None
        with suppress(UserError, OSError, ValueError):  # Checking the file reports it.
            self[fact] = self._work_out(*fact.split(":", 1))
        return self[fact]

    def _work_out(self, kind: str, name: str) -> Fingerprint:
        if kind == "file":
            return self._of_files([name])
        if kind == "listing":
            return digest(sorted(self._checker.workspace_at(Path(name)).project.files))
        if kind == "installed":
            return self._of_files(sorted(Path(name).glob("*.dist-info/RECORD")))
        if kind == "environments":
            return self._of_files(sorted(environments_folder().glob("*/contents.json")))
        project, settings_file = self._checker.serving(Path(name))
        if project not in self._projects:
            self._projects[project] = self._of_project(project)
        shared = self._projects[project]
        return shared and self._of_files([settings_file] if settings_file else [], shared, str(settings_file))

    def _of_project(self, project: DiskProject) -> Fingerprint:
        store = self._checker.store
        with_values = [*store.value_files, *sorted(self._checker.env_files_of(project))]
        variables = _variables(with_values)
        if variables is None:
            return None
        files = [*with_values, *store.files, *account_files()]
        about = os.path.realpath(project.folder), project.is_workspace, project.meets_connector
        return self._of_files(
            [*files, *_program_files()], str(project.folder), about, sorted(project.often_run), variables, sys.version
        )

    def _of_files(self, files: Iterable[str | Path], *more: object) -> Fingerprint:
        stamps = [stamp(file) for file in files]
        if any(each and each[0] >= self._started for each in stamps):
            return None  # A check may have read it as it was before.
        return digest((stamps, more))


def digest(value: object) -> str:
    return blake2b(ascii(value).encode(), digest_size=12).hexdigest()


def _can_be_read(path: Path) -> bool:
    """A file that another program has locked is passed over like an image, but only for now."""
    with suppress(OSError), path.open("rb") as file:
        file.read(1)
        return True
    return False


def _is_empty(path: str) -> bool:
    """A helper that cannot be read looks empty to its importers."""
    found = stamp(path)
    return found is not None and found[1] == 0


def _variables(files: list[Path]) -> list[tuple[str, str]] | None:
    """The environment variables that bear on findings. None if one may be a secret that a hash would help to guess."""
    referenced = set()
    for file in files:
        with suppress(UserError):
            referenced |= referenced_names(decoded(read_bytes(file)))
    found = uv_settings_variables()
    for name, value in os.environ.items():
        is_sensitive = name == TOKEN_VARIABLE or name in referenced or is_inherited_credential(name, value)
        if is_sensitive and value and name not in _PLAIN_VARIABLES and not _is_unguessable(value):
            return None
        if is_sensitive or name in (ORIGIN_VARIABLE, BACKEND_VARIABLE):
            found[name] = value
    return sorted(found.items())


def _is_unguessable(value: str) -> bool:
    is_one_word = "://" not in value and " " not in value  # The random part of an address may be its host.
    return is_one_word and any(end - start >= _UNGUESSABLE_CHARACTERS for (start, end), _ in random_words(value))


def _program_files() -> list[str]:
    """Our own code and data, and the folders that change when a library is upgraded."""
    files = [*site.getsitepackages(), site.getusersitepackages()]
    for folder, subfolders, names in os.walk(gcontext_ls.__path__[0]):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        files += [f"{folder}{os.sep}{name}" for name in sorted(names)]
    return files
