"""Replaces secret values with «NAME» in a stream of bytes that may be cut anywhere."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from gcontext_ls.secrecy.scrubber.folding import COLOUR, finished_length, fold, squeezed

if TYPE_CHECKING:
    from gcontext_ls.secrecy.scrubber.matcher import Match, Matcher

# Output is held while it may be a wrapped value, but not through endless white space.
MAX_HELD_GAP = 256 * 1024
_LONG_CONTEXT = 1024


class ScrubStream:
    """One stream of output. What comes out does not depend on how it was cut into `feed`s."""

    def __init__(self, matcher: "Matcher | None") -> None:
        self._matcher = matcher
        self._kept = b""  # A little output that has been passed on, then all that is held back.
        self._decided = 0  # Where in `_kept` the held output starts.
        self._hidden = 0  # Where in `_kept` the last match ends, which may be within the held output.
        self._last_name = ""

    def feed(self, data: bytes) -> bytes:
        """The output that is safe to show now."""
        if not self._matcher:
            return data
        raw = self._kept + data
        scan = self._matcher.scan(raw[: finished_length(raw)], is_all=False)
        shown = self._replace(raw, scan.matches, max(scan.decided, self._decided))
        context, held = raw[scan.context : self._decided], raw[self._decided :]
        if len(context) > _LONG_CONTEXT:
            context = squeezed(context)
        self._hidden += len(context) - self._decided
        self._kept, self._decided = context + held, len(context)
        if len(held) > MAX_HELD_GAP and len(held) - len(fold(held)) > MAX_HELD_GAP:
            shown += self.close()
        return shown

    def close(self, data: bytes = b"") -> bytes:
        """The rest of the output, after any last `data`."""
        if not self._matcher:
            return data
        raw = self._kept + data
        shown = self._replace(raw, self._matcher.scan(raw, is_all=True).matches, len(raw))
        self._kept, self._decided, self._hidden = b"", 0, 0
        return shown

    def _replace(self, raw: bytes, matches: Iterable["Match"], decided: int) -> bytes:
        """The output up to `decided` that has not been passed on yet."""
        pieces = []
        for start, end, name in matches:
            if end <= self._hidden or not self._decided <= start < decided:
                continue
            pieces.append(raw[max(self._decided, self._hidden) : start])
            if start >= self._hidden or name != self._last_name:
                pieces.append(mask_of(name).encode(errors="replace"))
            # Without the last change of colour, the rest of the output would show in the wrong one.
            pieces += [code for code in COLOUR.findall(raw, max(start, self._hidden), end) if code.endswith(b"m")][-1:]
            self._hidden, self._last_name = end, name
        pieces.append(raw[max(self._decided, self._hidden) : decided])
        self._decided = decided
        return b"".join(pieces)


def mask_of(name: str) -> str:
    return f"«{name}»"
