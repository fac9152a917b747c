"""A shell command for Windows' cmd.exe."""

import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from gcontext_ls.text import LINE_END


def cmd_command(command: str, until: ExitStack) -> list[str]:
    """cmd.exe drops all after the first line end in its arguments, so several lines go into a batch file."""
    lines = LINE_END.split(command.strip())
    text = lines[0]
    if len(lines) > 1:
        folder = until.enter_context(tempfile.TemporaryDirectory(prefix="gcontext-", ignore_cleanup_errors=True))
        batch = Path(folder, "command.cmd")
        opening = ["@echo off"] if command.isascii() else ["@echo off", "chcp 65001 >nul"]  # 65001 is UTF-8.
        batch.write_bytes("\r\n".join([*opening, *map(_returning, lines), ""]).encode(errors="replace"))
        text = f'"{batch}"'
    return [os.environ.get("COMSPEC", "cmd.exe"), "/d", "/s", "/c", f'"{text}"']


def _returning(line: str) -> str:
    """A batch file never gets back from another, such as gcloud or npm, unless it is started with `call`."""
    line = line.lstrip()
    program = line[1:].partition('"')[0] if line.startswith('"') else line.partition(" ")[0]
    found = shutil.which(program) or program
    return f"call {line}" if found.lower().endswith((".cmd", ".bat")) else line
