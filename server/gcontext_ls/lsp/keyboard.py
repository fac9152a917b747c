"""Gives a run a terminal as its standard input, so that `input()` and `getpass` work as in a shell.

What a person types may be a password, and LSP messages may be traced to a file. So the keys and their echo go over a
socket of their own, in a folder that only this user can enter. The system edits the line, and knows when not to echo.
"""

import asyncio
import os
import sys
import tempfile
from contextlib import ExitStack, suppress

from gcontext_ls.secrecy.unknown import UNKNOWN_PREFIX

_IUTF8 = 0x4000  # Backspace erases a whole character. `termios` has this name only from Python 3.13.
_READ_BYTES = 4096
_SHORTEST_PASSWORD = 4  # Hiding less than this would wreck ordinary output.
_BACKSPACE, _ERASE_LINE = "\x7f", "\x15"


class Keyboard(ExitStack):
    """It has no `address` or `stdin` until it is opened, nor where the system has no terminal or socket to give."""

    def __init__(self) -> None:
        super().__init__()
        self.address: str | None = None
        self.stdin: int | None = None
        # Each line that was typed with no echo, with a name for its mask. A traceback or the debugger could show it.
        self.passwords: list[tuple[str, str]] = []
        self._unseen = ""

    async def open(self) -> None:
        if sys.platform == "win32":
            return
        import termios

        loop = asyncio.get_running_loop()

        async def serve(keys: asyncio.StreamReader, echo: asyncio.StreamWriter) -> None:
            listener.close()
            self.callback(echo.close)
            loop.add_reader(ours, lambda: echo.write(os.read(ours, _READ_BYTES)))
            self.callback(loop.remove_reader, ours)
            with suppress(OSError, ValueError, termios.error, asyncio.CancelledError):  # The run has ended.
                while typed := await keys.read(_READ_BYTES):
                    local_modes = termios.tcgetattr(terminal)[3]
                    if local_modes & termios.ICANON and not local_modes & termios.ECHO:
                        self._note_unseen(typed.decode(errors="replace"))
                    while typed := typed[terminal.write(typed) or 0 :]:
                        await asyncio.sleep(0.01)  # A long paste waits for the script to read.

        with suppress(OSError):
            ours, theirs = os.openpty()
            self.callback(os.close, theirs)
            terminal = self.enter_context(os.fdopen(ours, "wb", buffering=0))
            os.set_blocking(ours, False)
            modes = termios.tcgetattr(theirs)
            termios.tcsetattr(theirs, termios.TCSANOW, [modes[0] | _IUTF8, *modes[1:]])
            address = f"{self.enter_context(tempfile.TemporaryDirectory(prefix='gcontext-ls-'))}/keys"
            listener = await asyncio.start_unix_server(serve, address)
            self.callback(listener.close)
            self.address, self.stdin = address, theirs

    def _note_unseen(self, keys: str) -> None:
        for key in keys:
            if key in "\r\n" and len(self._unseen) >= _SHORTEST_PASSWORD:
                self.passwords.append((f"{UNKNOWN_PREFIX}a typed password", self._unseen))
            if key in ("\r", "\n", _ERASE_LINE):
                self._unseen = ""
            else:
                self._unseen = self._unseen[:-1] if key == _BACKSPACE else self._unseen + key
