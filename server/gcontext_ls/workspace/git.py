"""Asks git about a repository."""

import os
import sys
from pathlib import Path

from gcontext_ls.disk import stamp


def repository_of(folder: Path) -> Path | None:
    """The top of the work tree that holds a folder."""
    return next((each for each in [folder, *folder.parents] if stamp(each / ".git")), None)


def git_program() -> Path | None:
    """Not `shutil.which`: on Windows it looks in the current folder first, where a clone could have put a `git.exe`."""
    name = "git.exe" if sys.platform == "win32" else "git"
    programs = (Path(folder, name) for folder in os.get_exec_path())
    return next((program for program in programs if program.is_absolute() and os.access(program, os.X_OK)), None)


def git_command(repository: Path, *arguments: str) -> list[str] | None:
    """None if git is not installed. A repository's `core.fsmonitor` names a program, which a check must not run."""
    program = git_program()
    return [str(program), "-C", str(repository), "-c", "core.fsmonitor=", *arguments] if program else None


def ask_git(repository: Path, *arguments: str) -> str:
    """What a command prints, without its last line end. It is empty if git fails or is not installed."""
    import subprocess

    command = git_command(repository, *arguments)
    if command is None:
        return ""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    return os.fsdecode(done.stdout).removesuffix("\n") if done.returncode == 0 else ""
