"""Takes a value from a command, such as that of a password manager. The value is kept in memory only."""

import os
from contextlib import ExitStack
from pathlib import Path

from gcontext_ls.errors import UserError
from gcontext_ls.formats.dotenv.parser import MAX_VALUE_BYTES
from gcontext_ls.runner.excerpt import Excerpt
from gcontext_ls.runner.injection import shell_launch
from gcontext_ls.runner.process.child import run_child
from gcontext_ls.runner.process.model import Console, Stopped
from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.store.checks import check_values
from gcontext_ls.store.store import fetched_values
from gcontext_ls.text import BOM

LIMIT_SECONDS = 60.0  # Long enough for a person to unlock a vault.
_CAUSE_BYTES = 1000


def fetch_value(name: str, command: str, console: Console, run_limit: float) -> str:
    """It runs in the home folder, so that no file of a workspace can stand in for its program."""
    printed, said = bytearray(), Excerpt(_CAUSE_BYTES)

    def take(stream: str, data: bytes) -> None:
        if stream == "stderr":
            said.add(data)
        elif len(printed) <= MAX_VALUE_BYTES:
            printed.extend(data)

    limit = min(LIMIT_SECONDS, run_limit)
    # It may ask for a password on the terminal, but must not take the input that is piped to the script.
    quiet = Console(take, console.stops, attached=console.attached and os.isatty(0))
    with ExitStack() as until:
        status = run_child(shell_launch(command, os.environ, Path.home(), until), quiet, Redactor, limit)
    if console.stop_signal:
        raise Stopped
    value = printed.decode(errors="surrogateescape").lstrip(BOM).rstrip("\r\n")
    if status.exit_code == 0 and value.strip():
        check_values({name: value})
        fetched_values[name, value] = None
        return value
    if status.timed_out:
        fault = f"gave no answer in {limit:g} seconds"
    else:
        fault = f"failed with exit code {status.exit_code}" if status.exit_code else "printed nothing"
    cause = Redactor([(name, value)] if value else []).for_agent().redact(said.text().strip())
    raise UserError(
        f"The command that fetches {name} {fault}, so nothing ran. Unlock or sign in to what it asks, or change it "
        f"with `gcontext-ls secrets set {name} --from-command`." + (f"\n{cause}" if cause else "")
    )
