"""A small script at a fixed path that starts gcontext-ls. The extension's own copy moves with each upgrade."""

import shlex
import sys
from pathlib import Path

from gcontext_ls.agents.changes import PlannedWrite, text_if_any
from gcontext_ls.agents.connections import Connections
from gcontext_ls.store.home import home_folder

_IS_WINDOWS = sys.platform == "win32"
_NAME = "bin/gcontext-ls.cmd" if _IS_WINDOWS else "bin/gcontext-ls"
# For hooks and skills, which a team may share. sh and PowerShell both expand it, even to a path with spaces.
SHELL_NAME = f"~/.gcontext/{_NAME}"


def launcher_path() -> Path:
    return home_folder() / _NAME


def launcher_command() -> list[str]:
    """For a client that starts it without a shell."""
    return ["cmd.exe", "/d", "/c", "call", str(launcher_path())] if _IS_WINDOWS else [str(launcher_path())]


def mentions_launcher(text: str) -> bool:
    """In anyone's home folder, on any system."""
    return ".gcontext/bin/gcontext-ls" in text.replace("\\", "/")


def launcher_change(is_wanted: bool) -> PlannedWrite:
    # Either option keeps the packages of the current folder from shadowing ours.
    arguments = f"{'-I' if sys.flags.isolated else '-P'} -m gcontext_ls"
    if _IS_WINDOWS:
        # cmd.exe reads a script in the console's code page, so a user's name is best left to a variable.
        python = sys.executable.replace("%", "%%").replace(f"{home_folder().parent}\\", "%USERPROFILE%\\")
        text = f'@"{python}" {arguments} %*\r\n'
    else:
        text = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n'
    path = launcher_path()
    return PlannedWrite(path, text_if_any(path), text if is_wanted else None, "starts gcontext-ls for agents", 0o755)


def follow_upgrade() -> None:
    """Point the launcher here, if its Python is gone, or is in an environment beside ours that is about to go."""
    connections = Connections.load()
    if not connections.clients or connections.python == sys.executable:
        return
    old = Path(connections.python)
    if not old.exists() or old.is_relative_to(Path(sys.prefix).parent.parent):
        launcher_change(is_wanted=True).apply()
        connections.python = sys.executable
        connections.save()
