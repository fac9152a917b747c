"""Follows a value down a column of a table, where borders and other cells stand between its pieces.

The matcher sees the start of the value. From there, each next piece is looked for on the next line.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gcontext_ls.secrecy.randomness import surprise
from gcontext_ls.secrecy.scrubber.escapes import to_bytes
from gcontext_ls.secrecy.scrubber.folding import COLOUR, LONGEST_COLOUR, finished_length, fold, shared_length
from gcontext_ls.secrecy.scrubber.variants import RUN

ANCHOR_LENGTH = 6
_NARROWEST = 7  # Of a column.
_BORDERS = (b"|", "│".encode()[:1])  # All box-drawing characters start with the same byte.
_COMMON_START = re.compile(rb"[A-Za-z][a-z]{6}|\w+://")  # A word or a URL's scheme, which ordinary output is full of.
_SHORTEST_PIECE = 4  # Unless it ends the value, or ends in a hyphen, after which `textwrap` breaks a line.
# The rest of this line, any blank lines, and the next line. A row of a table is no longer than 16 KiB.
_NEXT_LINE = re.compile(rb"[^\n]{0,16384}+(?:\Z|\n(?:[\s\0]|" + COLOUR.pattern + rb")*+(?P<line>[^\n]{0,16384}+))")


class Wrappable(NamedTuple):
    name: str
    value: bytes
    folded: bytes
    private: list[tuple[int, int]]  # Only the pieces that touch these parts of the value are hidden.

    def anchors(self) -> Iterator[tuple[bytes, int]]:
        """Pieces near the start, with their places, of which one lies within a row wherever the first row ends."""
        anchors = [(self._piece(0, _NARROWEST), 0), (self._piece(5, ANCHOR_LENGTH), 5)]
        start = _COMMON_START.match(self.value)
        if start and (start[0].endswith(b"/") or surprise(start[0].decode()) < -1):
            # That counts only before a border. Otherwise we look further in.
            widths = range(_NARROWEST, 2 * _NARROWEST)
            anchors = [(self._piece(place, _NARROWEST), place) for place in widths]
            for place in (width - ANCHOR_LENGTH for width in widths):
                anchors += ((self._piece(place, ANCHOR_LENGTH) + border, place) for border in _BORDERS)
        return ((anchor, place) for anchor, place in anchors if len(anchor) >= ANCHOR_LENGTH and len(set(anchor)) > 2)

    def _piece(self, place: int, length: int) -> bytes:
        return b"" if self.value[place : place + 1].isspace() else fold(self.value[place : place + 64])[:length]


def wrappable(name: str, value: str, private_parts: list[str]) -> Wrappable | None:
    raw = to_bytes(value.strip())
    parts = [to_bytes(part.strip()) for part in private_parts]
    private = [(start, start + len(part)) for part in parts if (start := raw.find(part)) >= 0]
    return Wrappable(name, raw, fold(raw), private) if private and len(raw) >= 2 * ANCHOR_LENGTH - 1 else None


def follow(
    wrapped: Wrappable, place: int, raw: bytes, offset: int, *, is_all: bool
) -> tuple[list[tuple[int, int]], int | None]:
    """The pieces to hide after the first one, in which byte `place` of the value is at `offset` of the output.

    If more output may continue the value, it also gives the offset from which to hold that back.
    """
    value = wrapped.value
    length = _piece_length(raw, offset, value[place:])
    pieces: list[tuple[int, int]] = []
    if length < _SHORTEST_PIECE:
        return pieces, None
    while length:
        offset, place = offset + length, len(value) - len(value[place + length :].lstrip())
        if place == len(value) or not (below := _NEXT_LINE.match(raw, offset)):
            break
        rest, length = value[place:], 0
        for start in _words_starting(rest[:1], raw, *below.span("line")) if below["line"] else ():
            if not is_all and len(raw) - start <= len(rest) and rest.startswith(raw[start:]):
                return pieces, start
            found = _piece_length(raw, start, rest)
            is_row = found >= _SHORTEST_PIECE or found == len(rest) or (found > 1 and rest[:found].endswith(b"-"))
            if is_row:
                is_private = any(first < place + found and place < last for first, last in wrapped.private)
                if is_private and place + found >= min(RUN, len(value)):  # `github` above `_pat_` is no secret.
                    pieces.append((start, start + found))
                if found > length:
                    offset, length = start, found
        if below.end() == len(raw) and not is_all:
            return pieces, len(raw)
    return pieces, None


def _piece_length(raw: bytes, start: int, rest: bytes) -> int:
    """How much of the rest of the value stands here, on one line, as whole words."""
    piece = rest[: shared_length(raw[start : start + len(rest)], rest)].partition(b"\n")[0].rstrip()
    end = start + len(piece)
    while piece and raw[end - 1 : end + 1].isalnum() and end < len(raw):  # It stops inside a word: leave that word.
        piece, end = piece[:-1], end - 1
    return len(piece.rstrip())


def _words_starting(byte: bytes, raw: bytes, start: int, end: int) -> Iterator[int]:
    """Where the byte stands between these offsets, at the start of a word and outside any colour code."""
    while (start := raw.find(byte, start, end)) >= 0:
        before = raw[max(start - LONGEST_COLOUR, 0) : start]
        if finished_length(before) == len(before) and not (byte.isalnum() and COLOUR.sub(b"", before)[-1:].isalnum()):
            yield start
        start += 1
