"""The cache of script environments: what each is built from, where it lives, and what it holds.

Building one is the runner's job. This module only looks, so checking can use it.
"""

import json
import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from gcontext_ls.disk import Stamp, stamp
from gcontext_ls.formats.header.parser import Header
from gcontext_ls.workspace.folder import Workspace

# What uv reads beside a header. A change to any of them calls for another environment.
_SETTINGS_FILES = ("uv.toml", "pyproject.toml", ".python-version")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_SETTINGS_VARIABLES = (
    *("UV_PYTHON", "UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"),
    *("UV_EXCLUDE_NEWER", "UV_RESOLUTION", "UV_PRERELEASE", "UV_CONFIG_FILE", "UV_NO_CONFIG"),
)
# Keys under [tool.uv], at any depth, whose values may be paths relative to the script.
_PATH_KEYS = ("path", "url", "find-links", "index-url", "extra-index-url", "cache-dir")
_RECIPE_SECONDS = 1.0


class Recipe(NamedTuple):
    """All that an environment is built from. Scripts with equal recipes share one."""

    table: dict[str, Any]  # A header for uv, in which no path is relative.
    folder: Path  # Where uv looks for its settings.
    lock_file: Path | None  # As `uv lock --script` leaves it.

    @property
    def environment(self) -> "Environment":
        from hashlib import sha256

        inputs = [
            self.table,
            [(path, _digest(path, version)) for path in self._input_files() if (version := stamp(path))],
            [os.environ.get(name) for name in _SETTINGS_VARIABLES],
            str(self.folder) if "PROJECT_ROOT" in str(self.table) else None,
        ]
        return Environment(cache_folder() / sha256(json.dumps(inputs, default=str).encode()).hexdigest()[:20])

    def _input_files(self) -> Iterator[str]:
        for folder in (self.folder, *self.folder.parents):
            yield from (f"{folder}{os.sep}{name}" for name in _SETTINGS_FILES)
        if self.lock_file:
            yield str(self.lock_file)
        for source in _values_of("path", self.table):
            yield from (f"{source}{os.sep}{name}" for name in _PROJECT_FILES) if Path(source).is_dir() else [source]


class Contents(NamedTuple):
    """Written last by a build, so an environment without it was interrupted."""

    site_packages: str  # Relative to the environment.
    distributions: Sequence[str]  # The names of their `.dist-info` folders.
    imports: Mapping[str, str]


class Environment(NamedTuple):
    folder: Path

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    @property
    def contents_file(self) -> Path:
        return self.folder / "contents.json"

    @property
    def lock_file(self) -> Path:
        return self.folder.with_suffix(".lock")

    def mark_used(self) -> None:
        """The folder's time says when it may be pruned."""
        with suppress(OSError):
            os.utime(self.folder)

    def contents(self) -> Contents | None:
        return _read_contents(self.contents_file, stamp(self.contents_file))

    def is_ready(self) -> bool:
        contents = self.contents()
        with suppress(OSError):
            if contents and self.python.exists():
                installed = os.listdir(self.folder / contents.site_packages)  # noqa: PTH208 - a Path for each is slow
                return set(installed).issuperset(contents.distributions)
        return False


def cache_folder() -> Path:
    base = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME", "")
    return Path(base if Path(base).is_absolute() else Path.home() / ".cache", "gcontext-ls", "environments")


def recipe_for(requirements: Sequence[str], header: Header, folder: Path, script: Path | None) -> Recipe:
    table: dict[str, Any] = {"dependencies": list(dict.fromkeys(requirements))}
    if header.requires_python:
        table["requires-python"] = header.requires_python.value
    if header.uv_settings:
        table["tool"] = {"uv": _anchored(header.uv_settings, folder)}
    return Recipe(table, folder, script.with_name(f"{script.name}.lock") if script else None)


def _anchored(value: Any, folder: Path, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _anchored(item, folder, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_anchored(item, folder, key) for item in value]
    is_path = key in _PATH_KEYS and isinstance(value, str) and "://" not in value and not value.startswith("file:")
    return os.path.normpath(folder / value) if is_path else value


def _values_of(wanted: str, value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _values_of(wanted, item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _values_of(wanted, item, key)
    elif key == wanted and isinstance(value, str):
        yield value


@lru_cache(maxsize=256)
def _digest(path: str, version: Stamp) -> str | None:
    from hashlib import sha256

    try:
        return sha256(Path(path).read_bytes()).hexdigest() if Path(path).is_file() else None
    except OSError:
        return None


@lru_cache(maxsize=64)
def _read_contents(path: Path, version: Stamp) -> Contents | None:
    try:
        return _parse_contents(path.read_bytes()) if version else None
    except (OSError, ValueError, TypeError):
        return None


@lru_cache(maxsize=64)
def _parse_contents(saved: bytes) -> Contents:
    return Contents(**json.loads(saved))


class _Lookup(NamedTuple):
    inputs: object
    expires: float
    contents_file: Path


@lru_cache(maxsize=64)
def _last_lookup(root: Path, script: str) -> list[_Lookup]:
    return []


def installed_imports(workspace: Workspace, script: str, header: Header) -> Mapping[str, str] | None:
    """Each top-level import name and its distribution; None until the script's environment is built."""
    memory, inputs = _last_lookup(workspace.root, script), (workspace.project.manifests_of(script), header.table)
    if not memory or memory[0].inputs != inputs or memory[0].expires < time.monotonic():
        path = workspace.root / script
        requirements = [each.requirement for each in workspace.project.dependencies_of(script, header)]
        environment = recipe_for(requirements, header, path.parent, path).environment
        memory[:] = [_Lookup(inputs, time.monotonic() + _RECIPE_SECONDS, environment.contents_file)]
    contents = _read_contents(memory[0].contents_file, stamp(memory[0].contents_file))
    return contents.imports if contents else None
