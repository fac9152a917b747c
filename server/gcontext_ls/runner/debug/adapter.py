"""Stands between an editor and the debugger inside a script's process. Both speak the Debug Adapter Protocol (DAP).

It takes the place of debugpy's own adapter, which would start the script itself and pass values on as they are.
"""

import asyncio
import json
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from itertools import count
from typing import Any

from gcontext_ls.runner.debug.masking import MAX_SHOWN_LENGTH, masked_message
from gcontext_ls.runner.execution import LAUNCHER
from gcontext_ls.secrecy.redactor import Redactor

Message = dict[str, Any]

_HOST = "127.0.0.1"
# The script has ended, we are ending, or what has connected speaks no DAP.
_ENDINGS = (EOFError, OSError, asyncio.CancelledError, ValueError, LookupError, TypeError, asyncio.LimitOverrunError)
_LAUNCH_OPTIONS = {
    "isOutputRedirected": True,  # So that `print` in the console reaches the scrubber as one stream, and only once.
    "redirectOutput": False,
    "rules": [{"path": LAUNCHER, "include": False}],
}


class DebugAdapter:
    def __init__(self, to_editor: Callable[[Message], None], stop_run: Callable[[], object]) -> None:
        self.connected = asyncio.Event()
        self._to_editor, self._stop_run = to_editor, stop_run
        self._token = secrets.token_hex()  # Any user of this machine can reach the port, so the script must show this.
        self._numbers = count(1)
        self._script: asyncio.StreamWriter | None = None
        self._relaying = asyncio.Lock()
        self._is_launched = False
        self._copy_requests: set[int] = set()  # For these, debugpy cuts no value, and nor do we.

    async def listen(self) -> None:
        self._listener = await asyncio.start_server(self._relay, _HOST, 0)

    def invitation(self, redactor: Redactor, typed: Sequence[tuple[str, str]]) -> tuple[str, str, int, str]:
        """Takes what to hide, and gives the arguments of the launcher's `start_debugger`. `typed` may grow."""
        self._known, self._typed = redactor.values, typed
        debugpy = find_spec("debugpy")
        assert debugpy and debugpy.origin
        return debugpy.origin, _HOST, self._listener.sockets[0].getsockname()[1], self._token

    def from_editor(self, request: Message) -> None:
        command, arguments = request.get("command"), request.get("arguments") or {}
        if command in ("disconnect", "terminate"):
            self._stop_run()
            self._respond(request)
        elif command in ("setVariable", "setExpression") and self._holds_mask(arguments.get("value", "")):
            self._respond(request, 'That would store the mask and not the secret. Write os.environ["NAME"] for it.')
        elif self._script is None or self._script.is_closing():
            self._respond(request, "The script has ended.")
        elif command == "launch":
            self._is_launched = True
            _write(self._script, request | {"arguments": {"showReturnValue": True} | arguments | _LAUNCH_OPTIONS})
        else:
            if arguments.get("context") == "clipboard":
                self._copy_requests.add(request["seq"])
            _write(self._script, request)

    def show_output(self, stream: str, text: str) -> None:
        """Repeat a run's scrubbed output in the debug console."""
        if self._is_launched:
            self._send(type="event", event="output", body={"category": stream, "output": text})

    async def close(self, exit_code: int | None) -> None:
        """For when the run has ended."""
        self._listener.close()
        async with self._relaying:  # The script's last messages come first.
            if exit_code is not None:
                self._send(type="event", event="exited", body={"exitCode": exit_code})
            self._send(type="event", event="terminated")

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(*_ENDINGS):
            _write(writer, {"seq": 0, "type": "request", "command": "pydevdAuthorize", "arguments": {}})
            if secrets.compare_digest((await _read(reader))["body"]["clientAccessToken"], self._token):
                self._script = writer
                self._listener.close()
                self.connected.set()
                async with self._relaying:
                    while True:
                        await self._pass_on(await _read(reader))
        writer.close()

    async def _pass_on(self, message: Message) -> None:
        if message.get("type") not in ("response", "event"):
            return  # The script can write these, and `runInTerminal` would have the editor start a program for it.
        if message.get("event") != "terminated":  # The run ends only when its whole tree has.
            longest = None if message.get("request_seq") in self._copy_requests else MAX_SHOWN_LENGTH
            redactor = Redactor([*self._known, *self._typed])
            self._send(**await asyncio.to_thread(masked_message, message, redactor, longest))

    def _holds_mask(self, text: str) -> bool:
        return any(f"«{name}»" in text for name, _ in [*self._known, *self._typed])

    def _respond(self, request: Message, refusal: str = "") -> None:
        answered = {"request_seq": request.get("seq"), "command": request.get("command")}
        self._send(type="response", success=not refusal, message=refusal, **answered)

    def _send(self, **message: Any) -> None:
        self._to_editor(message | {"seq": next(self._numbers)})


async def _read(reader: asyncio.StreamReader) -> Message:
    header = await reader.readuntil(b"\r\n\r\n")
    message: Message = json.loads(await reader.readexactly(int(header.removeprefix(b"Content-Length:"))))
    return message


def _write(writer: asyncio.StreamWriter, message: Message) -> None:
    body = json.dumps(message).encode()
    writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
