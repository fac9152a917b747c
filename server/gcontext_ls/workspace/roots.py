"""Which workspace, if any, a path is in."""

import os
import re
from contextlib import suppress
from pathlib import Path

from gcontext_ls.disk import read_text
from gcontext_ls.errors import UserError
from gcontext_ls.formats import layout
from gcontext_ls.formats.manifest.parser import parse_manifest

_LISTS = ("dependencies", "secrets")
# A manifest with a YAML error must stay in its workspace, or the error would not be reported.
_LIST_KEY = re.compile(rf"(?m)^\ufeff?(?:{'|'.join(_LISTS)})[ \t]*:")


def absolute(path: Path) -> Path:
    """Without `..`, but with its symlinks: a linked module belongs to the workspace that links it."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def find_root(path: Path) -> Path | None:
    """The root for a file or a folder. A folder that holds modules is its own root."""
    path = absolute(path)
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a folder that may not be read
        return root_above(path.parent)
    return root_above(path) or (path if any(_is_module(path / name) for name in _names_in(path)) else None)


def root_above(folder: Path) -> Path | None:
    """The root for the files directly in a folder."""
    ancestors = [folder, *folder.parents]
    marked = next(filter(_is_marked_root, ancestors), None)
    return marked or next((module.parent for module in ancestors if _is_module(module)), None)


def _is_marked_root(folder: Path) -> bool:
    commands = folder / layout.COMMANDS_FOLDER
    with suppress(OSError):
        return (
            (folder / "_types.md").is_file()
            or (folder / layout.REGISTRY_NAME).is_file()
            or (commands.is_dir() and not (commands / "__init__.py").exists())
        )
    return False


def _is_module(folder: Path) -> bool:
    with suppress(OSError, UserError):
        if not (folder / layout.MANIFEST_NAME).is_file():
            return False
        names = _names_in(folder)
        if "info.md" in names:
            return True
        if any(name.endswith(".py") for name in names):
            text = read_text(folder / layout.MANIFEST_NAME)
            return bool(_LIST_KEY.search(text)) or any(key.value in _LISTS for key in parse_manifest(text).keys)
    return False


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208
    except OSError:
        return []
