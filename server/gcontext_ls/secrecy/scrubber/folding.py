"""Output as it is compared: in lower case, and without gaps (white space, NUL bytes and colour codes).

Folding both sides is what finds a value whose case was changed, or that is wrapped, coloured or in UTF-16.
"""

import re
from itertools import accumulate

LONGEST_COLOUR = 51
COLOUR = re.compile(rb"\x1b(?:\[[0-9;:?]{0,48}+[A-HJKfhlm]|\(B)")  # Also those that erase, or move the cursor.
_UNFINISHED_COLOUR = re.compile(rb"\x1b(?:\[[0-9;:?]{0,48}|\()?\Z")
_GAP = re.compile(rb"(?:[\s\0]++|" + COLOUR.pattern + rb")++")
_SPACE = re.compile(rb"\s+")
_GAP_BYTES = b" \t\n\r\f\v\0"
_LOWER_CASE = bytes(range(256)).lower()


def fold(raw: bytes) -> bytes:
    return uncoloured(raw).translate(_LOWER_CASE, _GAP_BYTES)


def word_lengths(raw: bytes) -> list[int]:
    """The folded length of each piece between white space. White space at either end gives a 0 there."""
    # The dots keep `split` from dropping the empty pieces at the ends.
    lengths = [len(word) for word in (b"." + uncoloured(raw).replace(b"\0", b"") + b".").split()]
    lengths[0] -= 1
    lengths[-1] -= 1
    return lengths


def finished_length(raw: bytes) -> int:
    """How much can be folded now, which is all but a colour code that is still arriving."""
    unfinished = _UNFINISHED_COLOUR.search(raw, max(len(raw) - LONGEST_COLOUR, 0))
    return unfinished.start() if unfinished else len(raw)


def squeezed(raw: bytes) -> bytes:
    """The same output to the matcher, with each gap one byte long."""
    return _GAP.sub(_one_byte_gap, raw)


def _one_byte_gap(gap: re.Match[bytes]) -> bytes:
    if b"\n" in gap[0]:
        return b"\n"
    return b" " if _SPACE.search(gap[0]) else b"\0"


def shared_length(one: bytes, other: bytes) -> int:
    """The length of the prefix that both have. As numbers they first differ there, which needs no loop in Python."""
    length = min(len(one), len(other))
    difference = int.from_bytes(one[:length]) ^ int.from_bytes(other[:length])
    return length - (difference.bit_length() + 7) // 8


def uncoloured(raw: bytes) -> bytes:
    return b"".join(COLOUR.split(raw)) if b"\x1b" in raw else raw


class Folded:
    """Raw output, its folded text, and the way back from an index in the text to an offset in the output."""

    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        self.text = fold(raw)
        # No table of offsets is built, since most output needs none. Look-ups walk from the last one.
        self._offset = 0
        self._index = 0

    def offset(self, index: int) -> int:
        """Where the byte at an index of the text is in the output."""
        if index >= len(self.text):
            return len(self.raw)
        if len(self.text) - index < index - self._index:
            self._offset, self._index = len(self.raw), len(self.text)
        stride = 2 * (self._index - index)
        while self._index > index:
            start = self._colour_around(max(self._offset - stride, 0))[0]
            self._offset, self._index = start, self._index - len(fold(self.raw[start : self._offset]))
            stride *= 2
        while True:
            if gap := _GAP.match(self.raw, self._offset):
                self._offset = gap.end()
            if self._index == index:
                return self._offset
            end = self._colour_around(self._offset + index - self._index)[1]
            self._offset, self._index = end, self._index + len(fold(self.raw[self._offset : end]))

    def breaks(self, start: int, end: int) -> list[int]:
        """The indices after `start`, up to and with `end`, that white space precedes."""
        lengths = word_lengths(self.raw[self.offset(start) : self.offset(end)])
        return list(accumulate(lengths[:-1], initial=start))[1:]

    def _colour_around(self, offset: int) -> tuple[int, int]:
        """The colour code that a cut at this offset would split, or an empty span."""
        escape = self.raw.rfind(b"\x1b", max(offset - LONGEST_COLOUR, 0), offset)
        colour = COLOUR.match(self.raw, escape) if escape >= 0 else None
        return colour.span() if colour and colour.end() > offset else (offset, offset)
