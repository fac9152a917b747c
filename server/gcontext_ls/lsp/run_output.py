"""Shows one run's output: to the extension in its own notifications, and to other clients in standard messages."""

import codecs
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import count

from lsprotocol import types

from gcontext_ls.lsp.keyboard import Keyboard
from gcontext_ls.lsp.server import Result, server
from gcontext_ls.runner.excerpt import Excerpt
from gcontext_ls.runner.process.model import MORE_TIME
from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.secrecy.scrubber.stream import ScrubStream

# An editor cannot keep up with a script that prints without end. Past this much, it is sent the start and the end.
LIVE_BYTES = 8 << 20
_LATE_BYTES = 1 << 20
_MESSAGE_BYTES = 4000
_run_ids = count(1)


class RunOutput:
    def __init__(self, uri: str, title: str, keyboard: Keyboard, mirror: Callable[[str, str], None] | None) -> None:
        """`mirror` gets the output too."""
        self._mirror, self._passwords = mirror, keyboard.passwords
        self._scrubbers: dict[str, tuple[int, ScrubStream]] = {}  # Each with the number of passwords that it knows.
        self.id = next(_run_ids)
        self._title = title
        self._started = time.monotonic()
        self._live_bytes = 0
        self._late = Excerpt(_LATE_BYTES)
        self._brief = Excerpt(_MESSAGE_BYTES)
        self._decoders: dict[str, codecs.IncrementalDecoder] = defaultdict(
            lambda: codecs.getincrementaldecoder("utf-8")("replace")
        )
        self._notify("runStarted", uri=uri, title=title, keyboard=keyboard.address)

    async def write(self, stream: str, data: bytes) -> None:
        if self._passwords:
            data = self._without_passwords(stream, data)
        self._brief.add(data)
        if self._live_bytes >= LIVE_BYTES:
            self._late.add(data)
            return
        self._live_bytes += len(data)
        self._show(stream, self._decoders[stream].decode(data))
        if self._live_bytes >= LIVE_BYTES:
            self._show("stderr", f"\n[Over {LIVE_BYTES >> 20} MiB of output. The rest follows when the run ends.]\n")

    def end(self, exit_code: int | None, *, limit: float = 0, stopped: bool = False) -> Result:
        """With no exit code, the script was stopped or never started. `limit` is the time limit, if it was reached."""
        for stream, decoder in self._decoders.items():
            held = self._scrubbers[stream][1].close() if stream in self._scrubbers else b""
            self._show(stream, decoder.decode(held, final=True))
        self._show("stdout", self._late.text())
        if limit:
            ending = f"reached the time limit (exit code {exit_code})"
        elif exit_code is not None:
            ending = f"ended with exit code {exit_code}"
        else:
            ending = "was stopped" if stopped else "could not start"
        summary = f"{self._title} {ending} after {time.monotonic() - self._started:.1f} s."
        if limit:
            summary += f" {MORE_TIME}."
        result = {"exitCode": exit_code, "timedOut": limit > 0, "stopped": stopped}
        self._notify("runEnded", summary=summary, **result)
        if not server.options.extension and (exit_code is not None or stopped):
            kind = types.MessageType.Warning if exit_code else types.MessageType.Info
            # Not `tell`: the output is redacted already, and a person may see a key that their script has just made.
            message = f"{self._brief.text().rstrip()}\n{summary}".lstrip()
            server.window_show_message(types.ShowMessageParams(kind, message))
        return result

    def _without_passwords(self, stream: str, data: bytes) -> bytes:
        known, scrubber = self._scrubbers.get(stream, (0, Redactor().stream()))
        if known < len(self._passwords):
            data, scrubber = scrubber.close() + data, Redactor(self._passwords).stream()
            self._scrubbers[stream] = len(self._passwords), scrubber
        return scrubber.feed(data)

    def _show(self, stream: str, text: str) -> None:
        if text and self._mirror:
            self._mirror(stream, text)
        if text and server.options.extension:
            self._notify("runOutput", stream=stream, text=text)
        elif text:
            server.log(text)

    def _notify(self, event: str, **details: object) -> None:
        if server.options.extension and not server.protocol.is_shut_down:
            server.protocol.notify(f"gcontext/{event}", {"runId": self.id, **details})
