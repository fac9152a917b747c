"""Between offsets in a text and LSP positions, in whichever units the client chose.

pygls has its own conversion, but it ends lines at form feeds and splits the whole text on each edit.
"""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from gcontext_ls.text import BOM, LINE_END, Span

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Position(NamedTuple):
    line: int
    character: int


class PositionedText:
    """Editors take a file's BOM out of its buffer. With `hidden_bom`, the text has one that positions do not count."""

    def __init__(self, text: str, encoding: str, *, hidden_bom: bool) -> None:
        self.text = text
        self.hidden_bom = hidden_bom
        self._codec, self._unit = _CODECS[encoding]
        self._starts = [int(hidden_bom), *(end.end() for end in LINE_END.finditer(text))]
        # The starts of the lines after the last edit are all out by one shift, so typing on need not move each.
        self._settled, self._shift = 0, 0

    @classmethod
    def from_disk(cls, text: str, encoding: str) -> "PositionedText":
        return cls(text, encoding, hidden_bom=text.startswith(BOM))

    @property
    def buffer(self) -> str:
        return self.text[self.hidden_bom :]

    def position(self, offset: int) -> Position:
        line = max(self._lines_up_to(offset) - 1, 0)
        start = self._start_of(line)
        if self.text.isascii():
            return Position(line, offset - start)
        return Position(line, len(self.text[start:offset].encode(self._codec, "surrogatepass")) // self._unit)

    def offset(self, line: int, character: int) -> int:
        """A position past the end of its line, or of the text, stands for that end."""
        if line >= len(self._starts):
            return len(self.text)
        start = self._start_of(line)
        end = LINE_END.search(self.text, start, start + character)
        before = self.text[start : end.start() if end else start + character]
        if before.isascii():
            return start + len(before)

        def width(count: int) -> int:
            return len(before[:count].encode(self._codec, "surrogatepass")) // self._unit

        return start + bisect_left(range(len(before)), character, key=width)

    def replace(self, span: Span, text: str) -> None:
        self.text = "".join((self.text[: span.start], text, self.text[span.end :]))
        growth = len(text) - (span.end - span.start)
        # One character either side is scanned again: the edit may join or split a CRLF.
        first, last = max(self._lines_up_to(span.start - 1), 1), self._lines_up_to(span.end + 1)
        limit = span.end + growth + 1
        scanned = [end.end() for end in LINE_END.finditer(self.text, max(span.start - 1, 0), limit + 1)]
        fresh = [start for start in scanned if start <= limit]
        self._settle_up_to(last)
        self._starts[first:last] = fresh
        self._settled, self._shift = first + len(fresh), self._shift + growth

    def _start_of(self, line: int) -> int:
        return self._starts[line] + (self._shift if line >= self._settled else 0)

    def _lines_up_to(self, offset: int) -> int:
        """How many lines start at or before an offset."""
        count = bisect_right(self._starts, offset, 0, self._settled)
        return count if count < self._settled else bisect_right(self._starts, offset - self._shift, count)

    def _settle_up_to(self, line: int) -> None:
        low, high = sorted((self._settled, line))
        change = self._shift if line > self._settled else -self._shift
        if change:
            self._starts[low:high] = [start + change for start in self._starts[low:high]]
