"""The files in a folder that are the user's own."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from gcontext_ls.disk import read_text, stamp
from gcontext_ls.errors import UserError
from gcontext_ls.formats.layout import SETTINGS_NAME
from gcontext_ls.text import BOM, LINE_END
from gcontext_ls.workspace.roots import absolute
from gcontext_ls.workspace.settings import Patterns, Settings, read_settings, settings_path

TOOL_FOLDERS = frozenset({".git", ".hg", ".svn", "__pycache__", "node_modules", ".tox", ".nox"})
ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})


def _refuse(error: UserError) -> None:
    raise error


def walk_files(
    folder: Path, root: Path | None = None, on_error: Callable[[UserError], None] = _refuse
) -> Iterator[Path]:
    """Sorted, without what `.gitignore` and `exclude` name, virtual environments, or links to folders.

    `.gitignore` files above `folder` count up to the repository's top, or else up to `root`.
    """
    folder = absolute(folder)
    pending = [(folder, _inherited_ignores(folder, root), read_settings(settings_path(folder)))]
    while pending:
        current, ignores, settings = pending.pop()
        try:
            with os.scandir(current) as listing:
                entries = {entry.name: entry for entry in listing}
            if SETTINGS_NAME in entries:
                settings = read_settings(current / SETTINGS_NAME)
        except (OSError, UserError) as error:
            on_error(UserError(f"Cannot list {current}: {error.strerror}.") if isinstance(error, OSError) else error)
            continue
        if current != folder and not ENVIRONMENT_MARKS.isdisjoint(entries):
            continue
        if ".gitignore" in entries:
            ignores = (*_read_ignores(current / ".gitignore", current), *ignores)
        below = []
        for name, entry in sorted(entries.items()):
            path, is_folder = current / name, entry.is_dir(follow_symlinks=False)
            if name in TOOL_FOLDERS or _is_left_out(path, is_folder, ignores, settings):
                continue
            if is_folder:
                below.append((path, ignores, settings))
            elif entry.is_file(follow_symlinks=False) or os.path.isfile(path):  # noqa: PTH113
                yield path
        pending += reversed(below)


def _is_left_out(path: Path, is_folder: bool, ignores: tuple[Patterns, ...], settings: Settings) -> bool:
    verdicts = (patterns.verdict(path, is_folder) for patterns in ignores)
    return settings.excludes(path, is_folder) or next((each for each in verdicts if each is not None), False)


def _inherited_ignores(folder: Path, root: Path | None) -> tuple[Patterns, ...]:
    """Nearest first. A folder that is itself ignored was named on purpose, so what hides it does not count."""
    top = next((each for each in [folder, *folder.parents] if stamp(each / ".git")), root or folder)
    found = [
        patterns
        for parent in folder.parents
        if parent.is_relative_to(top)
        for patterns in _read_ignores(parent / ".gitignore", parent)
        if not patterns.verdict(folder, is_folder=True)
    ]
    return (*found, *_read_ignores(top / ".git/info/exclude", top))


def _read_ignores(path: Path, folder: Path) -> tuple[Patterns, ...]:
    with suppress(UserError):
        lines = [line for line in LINE_END.split(read_text(path).removeprefix(BOM)) if line and line[0] != "#"]
        return (Patterns(folder, lines),) if lines else ()
    return ()
