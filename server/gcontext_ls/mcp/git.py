"""Tells git's own files from the work tree. A hook or a setting written there would run code without approval."""

import os
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

# Windows disregards dots and spaces after a name, and a stream's name after `:`. It also knows `.git` as `GIT~1`.
_GIT_NAME = re.compile(r"(?i)(?:\.git|git~1)[. ]*(?::.*)?")


def is_inside_git(path: Path, root: Path) -> bool:
    """Under any spelling or link, and whether or not the repository exists yet."""
    real, real_root = Path(os.path.realpath(path)), Path(os.path.realpath(root))
    names = [*path.relative_to(root).parts, *real.relative_to(real_root).parts]
    if any(_is_git_name(piece) for name in names for piece in name.split("\\")):
        return True
    # `.git` may be a link or a file that points at a folder with another name, and a bare repository has any name.
    return any(_is_repository(folder) for folder in real.parents if folder.is_relative_to(real_root))


def _is_git_name(name: str) -> bool:
    visible = "".join(each for each in name if unicodedata.category(each) != "Cf")  # HFS+ disregards the others.
    return bool(_GIT_NAME.fullmatch(visible))


def _is_repository(folder: Path) -> bool:
    with suppress(OSError):
        return (folder / "HEAD").is_file() and ((folder / "objects").is_dir() or (folder / "commondir").is_file())
    return False
