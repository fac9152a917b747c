"""What a script's environment is built from."""

import json
import os
from _blake2 import blake2b  # The same as hashlib's, without the 2 ms that a run would spend loading OpenSSL.
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gcontext_ls.formats.header.parser import Header

INDEX_VARIABLES = ("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")

# What uv reads beside a header. A change to any of them calls for another environment.
_SETTINGS_FILES = ("uv.toml", "pyproject.toml", ".python-version")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_SETTINGS_VARIABLES = (
    *INDEX_VARIABLES,
    *("UV_PYTHON", "UV_EXCLUDE_NEWER", "UV_RESOLUTION", "UV_PRERELEASE", "UV_CONFIG_FILE", "UV_NO_CONFIG"),
)
# Keys under [tool.uv], at any depth, whose values may be paths relative to the script.
_PATH_KEYS = ("path", "url", "find-links", "index-url", "extra-index-url", "cache-dir")


class Recipe(NamedTuple):
    """Scripts with equal recipes share an environment."""

    table: dict[str, Any]  # A header for uv, in which no path is relative.
    folder: Path  # Where uv looks for its settings.
    lock_file: Path | None  # As `uv lock --script` leaves it.
    local_sources: Sequence[str]

    def fingerprint(self) -> str:
        """Changes with the recipe, and with any file or variable that uv would read to build it."""
        project_root = str(self.folder) if "PROJECT_ROOT" in str(self.table) else None
        digest = blake2b(json.dumps([self.table, uv_settings_variables(), project_root], default=str).encode())
        for path in self.input_files():
            with suppress(OSError):
                if os.path.isfile(path):  # noqa: PTH113 - a Path for each would slow every run
                    digest.update(os.fsencode(path) + Path(path).read_bytes())
        return digest.hexdigest()[:20]

    def input_files(self) -> Iterator[str]:
        for folder in (self.folder, *self.folder.parents):
            yield from (f"{folder}{os.sep}{name}" for name in _SETTINGS_FILES)
        if self.lock_file:
            yield str(self.lock_file)
        for source in self.local_sources:
            yield source  # A wheel, or else a project's folder.
            yield from (f"{source}{os.sep}{name}" for name in _PROJECT_FILES)


def recipe_for(requirements: Sequence[str], header: Header, folder: Path, script: Path | None) -> Recipe:
    table: dict[str, Any] = {"dependencies": list(dict.fromkeys(requirements))}
    if header.requires_python:
        table["requires-python"] = header.requires_python.value
    local_sources: list[str] = []

    def absolute(key: str, location: str) -> str:
        if key == "path":
            local_sources.append(absolute_location(location, folder))
        return absolute_location(location, folder) if key in _PATH_KEYS else location

    if header.uv_settings:
        table["tool"] = {"uv": map_strings(header.uv_settings, absolute)}
    return Recipe(table, folder, script.with_name(f"{script.name}.lock") if script else None, local_sources)


def uv_settings_variables() -> dict[str, str]:
    """Their relative paths are made absolute, since uv runs in the script's folder and not in ours."""
    variables = {name: os.environ[name] for name in _SETTINGS_VARIABLES if name in os.environ}
    if links := variables.get("UV_FIND_LINKS"):
        variables["UV_FIND_LINKS"] = ",".join(absolute_location(link, Path()) for link in links.split(","))
    if settings_file := variables.get("UV_CONFIG_FILE"):
        variables["UV_CONFIG_FILE"] = absolute_location(settings_file, Path())
    return variables


def map_strings(value: Any, change: Callable[[str, str], str], key: str = "", skip: Collection[str] = ()) -> Any:
    """A copy of TOML data, with `change(key, string)` for each string. Nothing under the keys in `skip` changes."""
    if isinstance(value, dict) and key not in skip:
        return {name: map_strings(item, change, name, skip) for name, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change, key, skip) for item in value]
    return change(key, value) if isinstance(value, str) else value


def absolute_location(location: str, folder: Path) -> str:
    is_url = "://" in location or location.startswith("file:")
    return location if is_url else os.path.abspath(folder / location)  # noqa: PTH100 - it also removes `..`
