"""Serves over standard input and output.

pygls's own `start_io` takes one message at a time, so it cannot tell that a newer edit is already waiting: with it, 100
quick edits in a long function took 6.5 s to check.
"""

import asyncio
import os
import re
from collections.abc import Callable
from contextlib import suppress
from threading import Thread, Timer

from pygls.io_ import StdoutWriter

from gcontext_ls.lsp.server import Server

_CHUNK_BYTES = 1 << 16
_CLEAN_UP_SECONDS = 10
_END_OF_HEADERS = b"\r\n\r\n"
_CONTENT_LENGTH = re.compile(rb"content-length:[ \t]*(\d{1,10})", re.IGNORECASE)


def serve_stdio(server: Server) -> None:
    """Returns when the client says `exit` or goes away. Ending the loop cancels every run."""
    source, sink = _take_standard_streams()
    with suppress(SystemExit, KeyboardInterrupt, BrokenPipeError), os.fdopen(sink, "wb") as output:
        server.protocol.set_writer(_OpenToTheEnd(output))
        asyncio.run(_Reader(server).serve(source))


class _OpenToTheEnd(StdoutWriter):
    def close(self) -> None:
        """pygls closes it at `exit`, but the runs that are then cancelled still report their end."""


def _take_standard_streams() -> tuple[int, int]:
    """So that no library, and no process that one starts, can read the protocol or write into it."""
    taken = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return taken


class _Reader:
    """Passes on all the messages that have arrived, and has edited files checked only when no more are waiting."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._buffer = bytearray()
        self._ended = asyncio.Event()
        self._check: asyncio.TimerHandle | None = None

    async def serve(self, source: int) -> None:
        _keep_reading(source, self._receive)
        try:
            await self._ended.wait()
        finally:
            # asyncio may wait for ever for a task that it cancels while that starts a process, such as the scanner.
            deadline = Timer(_CLEAN_UP_SECONDS, os._exit, [0 if self._server.protocol.is_shut_down else 1])
            deadline.daemon = True
            deadline.start()

    def _receive(self, data: bytes) -> None:
        if self._check:
            self._check.cancel()
        if not data:
            self._ended.set()
            return
        self._buffer += data
        self._server.protocol.receive(self._take_bodies())
        if not self._buffer:
            # The loop reads waiting input before it runs a timer, so this delays nothing, yet yields to a newer edit.
            self._check = asyncio.get_running_loop().call_later(0, self._server.files.check_edited)

    def _take_bodies(self) -> list[bytearray]:
        """Removes the complete messages from the buffer."""
        bodies = []
        while (end := self._buffer.find(_END_OF_HEADERS)) >= 0:
            length = _CONTENT_LENGTH.search(self._buffer, 0, end)
            start = end + len(_END_OF_HEADERS)
            stop = start + (int(length[1]) if length else 0)
            if len(self._buffer) < stop:
                break
            bodies.append(self._buffer[start:stop])
            del self._buffer[:stop]
        if self._buffer.isspace():  # A line end after a message is not the start of another.
            self._buffer.clear()
        return bodies


def _keep_reading(source: int, receive: Callable[[bytes], None]) -> None:
    """Calls `receive` on the event loop with each piece of input, and with no bytes at the end."""
    loop = asyncio.get_running_loop()

    def read_on_a_thread() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            while data := _read(source):
                loop.call_soon_threadsafe(receive, data)
            loop.call_soon_threadsafe(receive, b"")

    try:
        # Always reading on a thread would be simpler, but makes a small edit 18 to 32% slower.
        loop.add_reader(source, lambda: receive(_read(source)))
    except (NotImplementedError, OSError):  # No loop can wait on a file, nor Windows's on an ordinary pipe.
        Thread(target=read_on_a_thread, daemon=True).start()


def _read(source: int) -> bytes:
    try:
        return os.read(source, _CHUNK_BYTES)
    except OSError:
        return b""
