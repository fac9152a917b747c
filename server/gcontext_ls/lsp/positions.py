"""Between offsets in a text and LSP positions, in whichever units the client chose.

pygls has its own conversion, but it ends lines at form feeds and splits the whole text on each edit.
"""

from bisect import bisect_left, bisect_right

from gcontext_ls.text import BOM, LINE_END, LineIndex, Span

# For each of LSP's position encodings: Python's codec, and the bytes in one column.
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class _EditableLineIndex(LineIndex):
    """Follows edits. In 10,000 lines, a new index takes 2.3 ms and moving every later line 0.3 ms; this takes 0.05.

    The entries of `starts` from `_first_unmoved` on have yet to be moved by `_shift`. Typing on in one place only adds
    to that shift.
    """

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._first_unmoved = self._shift = 0

    def start_of(self, line: int) -> int:
        return self.starts[line] + (self._shift if line >= self._first_unmoved else 0)

    def position(self, offset: int) -> tuple[int, int]:
        line = max(bisect_right(range(len(self.starts)), offset, key=self.start_of) - 1, 0)
        return line, max(offset - self.start_of(line), 0)

    def follow_edit(self, replaced: Span, growth: int, new_text: str) -> None:
        # One character on either side counts as edited, because the edit may join or split a CRLF.
        low, high = max(replaced.start - 1, 0), replaced.end + 1
        first, after = self.position(low)[0] + 1, self.position(high)[0] + 1
        ends = LINE_END.finditer(new_text, low, high + growth + 1)
        fresh = [end.end() for end in ends if end.end() <= high + growth]
        self._leave_unmoved_from(after)
        self.starts[first:after] = fresh
        self._first_unmoved, self._shift = first + len(fresh), self._shift + growth

    def _leave_unmoved_from(self, line: int) -> None:
        low, high = sorted((self._first_unmoved, line))
        change = self._shift if line > self._first_unmoved else -self._shift
        if change:
            self.starts[low:high] = [start + change for start in self.starts[low:high]]


class PositionedText:
    """Editors take a file's BOM out of its buffer. With `hidden_bom`, the text has one that positions do not count."""

    def __init__(self, text: str, encoding: str, *, hidden_bom: bool) -> None:
        self.text = text
        self.encoding = encoding
        self.hidden_bom = hidden_bom
        self._codec, self._column_bytes = _CODECS[encoding]
        self._lines = _EditableLineIndex(text)
        if not hidden_bom:
            self._lines.starts[0] = 0

    @classmethod
    def from_disk(cls, text: str, encoding: str) -> "PositionedText":
        return cls(text, encoding, hidden_bom=text.startswith(BOM))

    @property
    def buffer(self) -> str:
        """The text as the editor holds it."""
        return self.text.removeprefix(BOM) if self.hidden_bom else self.text

    def position(self, offset: int) -> tuple[int, int]:
        line, column = self._lines.position(offset)
        return line, self._width(self.text[offset - column : offset])

    def offset(self, line: int, character: int) -> int:
        """A position past the end of its line, or of the text, stands for that end."""
        if line >= len(self._lines.starts):
            return len(self.text)
        start = self._lines.start_of(line)
        end = LINE_END.search(self.text, start, start + character)
        before = self.text[start : end.start() if end else start + character]
        if before.isascii():
            return start + len(before)
        return start + bisect_left(range(len(before)), character, key=lambda count: self._width(before[:count]))

    def replace(self, span: Span, text: str) -> None:
        self.text = "".join((self.text[: span.start], text, self.text[span.end :]))
        self._lines.follow_edit(span, len(text) - (span.end - span.start), self.text)

    def _width(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._column_bytes
