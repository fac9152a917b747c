"""What git ignores."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.disk import read_bytes
from gcontext_ls.errors import UserError
from gcontext_ls.workspace.git import ask_git, repository_of


class Patterns:
    """Lines in the syntax of `.gitignore`, relative to a folder."""

    def __init__(self, folder: Path, lines: Sequence[str]) -> None:
        from pathspec import GitIgnoreSpec
        from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

        self._prefix = len(folder.as_posix().rstrip("/")) + 1
        patterns = []
        for line in lines:
            with suppress(ValueError, re.error):  # Git, too, lets a malformed line match nothing.
                patterns.append(GitIgnoreSpecPattern(line))
        # Left to choose, pathspec would compile the lines with Hyperscan, which takes longer than any walk.
        self._spec = GitIgnoreSpec(patterns, backend="simple")

    def verdict(self, path: Path, is_folder: bool = False) -> bool | None:
        """True for a match, False for a `!` match, None where no line applies."""
        relative = path.as_posix()[self._prefix :]
        return self._spec.check_file(f"{relative}/" if is_folder else relative).include


class IgnoreRules(NamedTuple):
    """The ignore files that bear on one folder."""

    patterns: tuple[Patterns, ...] = ()  # Nearest first.
    faults: tuple[str, ...] = ()  # Why git, and so we, may ignore less than the user meant.

    def ignores(self, path: Path, is_folder: bool = False) -> bool:
        for patterns in self.patterns:
            if (verdict := patterns.verdict(path, is_folder)) is not None:
                return verdict
        return False

    def with_file(self, file: Path, folder: Path) -> "IgnoreRules":
        """These rules, after those of one more file, whose lines are relative to `folder`."""
        if not os.path.lexists(file):
            return self
        try:
            data = read_bytes(file)
        except UserError as error:
            return self._replace(faults=(*self.faults, str(error)))
        faults = self.faults
        if b"\0" in data:
            faults += (f"{file} holds UTF-16 text, as PowerShell's `>>` writes, which git skips. Save it as UTF-8.",)
        # As git reads it: a line ends at a line feed or a NUL, and loses one carriage return.
        text = data.decode("utf-8-sig", "surrogateescape")
        lines = [line.removesuffix("\r").partition("\0")[0] for line in text.split("\n")]
        lines = [line for line in lines if line and not line.startswith("#")]
        return IgnoreRules((Patterns(folder, lines), *self.patterns) if lines else self.patterns, faults)


def rules_above(folder: Path, root: Path | None = None) -> IgnoreRules:
    """All but the folder's own `.gitignore`: up to the repository's top, or else up to `root`.

    A folder that is itself ignored was named on purpose, so a file that hides it does not count.
    """
    repository = repository_of(folder)
    top = repository or root or folder
    files = [(file, top) for file in _repository_files(repository)] if repository else []
    files += [(parent / ".gitignore", parent) for parent in reversed(folder.parents) if parent.is_relative_to(top)]
    rules = IgnoreRules()
    for file, base in files:
        with_file = rules.with_file(file, base)
        if folder == base or not with_file.ignores(folder, is_folder=True):
            rules = with_file
    return rules


def is_ignored(path: Path) -> bool:
    """Whether git leaves a file alone. In a folder that is no repository, whether it would."""
    repository = repository_of(path.parent)
    rules = IgnoreRules()
    if repository:
        if ask_git(path.parent, "--literal-pathspecs", "ls-files", "--", path.name):
            return False
        for file in _repository_files(repository):
            rules = rules.with_file(file, repository)
    for folder in reversed(path.parents):
        if repository is None or folder.is_relative_to(repository):
            if folder != repository and rules.ignores(folder, is_folder=True):
                return True
            rules = rules.with_file(folder / ".gitignore", folder)
    return rules.ignores(path)


def tracked_though_ignored(folder: Path) -> list[Path]:
    """Such as a `.env` that was committed before `.gitignore` came to list it."""
    if repository_of(folder) is None:
        return []
    listed = ask_git(folder, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    return [folder / name for name in listed.split("\0") if name]


def _repository_files(repository: Path) -> list[Path]:
    """The user's own ignore file, then that of the clone."""
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")  # noqa: PTH111 - never raises
    own = ask_git(repository, "config", "--path", "core.excludesFile") or f"{settings}/git/ignore"
    clone = ".git/info/exclude"
    if not (repository / ".git").is_dir():  # A linked work tree, or a submodule.
        clone = ask_git(repository, "rev-parse", "--git-path", "info/exclude") or clone
    return [repository / own, repository / clone]
