"""Replaces secret values with «NAME», in text or in a stream of bytes that may be cut anywhere."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from gcontext_ls.secrecy.scrubber.folding import COLOUR, finished_length, fold, squeezed
from gcontext_ls.text import Span

if TYPE_CHECKING:
    from gcontext_ls.secrecy.scrubber.matcher import Match, Matcher

# Output is held while it may be a wrapped value, but not through endless white space.
MAX_HELD_GAP = 256 * 1024
_LONG_CONTEXT = 1024
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


class Scrubber:
    """Knows the variants of some values. Settings among them are left alone."""

    def __init__(self, values: Collection[tuple[str, str]], *, with_encodings: bool = True) -> None:
        self._matcher = None
        if values:  # An empty store costs not even the imports.
            from gcontext_ls.secrecy.scrubber.compiler import compile_matcher

            self._matcher = compile_matcher(values, with_encodings=with_encodings)

    def stream(self) -> "ScrubStream":
        return ScrubStream(self._matcher)

    def scrub(self, text: str) -> str:
        raw = text.encode(errors="replace")
        scrubbed = self.stream().close(raw)
        return text if scrubbed == raw else scrubbed.decode(errors="replace")

    def find(self, text: str) -> list[tuple[Span, str]]:
        """What `scrub` would hide, with the name of each secret."""
        if not self._matcher:
            return []
        raw = text.encode(errors="replace")
        found, offset, index = [], 0, 0
        for match in _outermost(self._matcher.scan(raw, is_all=True).matches, 0):
            offset, index = match.start, index + _characters(raw[offset : match.start])
            found.append((Span(index, index + _characters(raw[match.start : match.end])), match.name))
        return found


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
        fresh = (match for match in matches if self._decided <= match.start < decided)
        for start, end, name in _outermost(fresh, self._hidden):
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


def _outermost(matches: Iterable["Match"], reached: int) -> Iterator["Match"]:
    """The matches that do not lie inside an earlier one."""
    for match in matches:
        if match.end > reached:
            reached = match.end
            yield match


def _characters(utf8: bytes) -> int:
    return len(utf8.translate(None, _CONTINUATION_BYTES))
