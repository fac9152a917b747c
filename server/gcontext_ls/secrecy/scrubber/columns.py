"""Follows a value down a column of a table, where borders and other cells stand between its pieces.

The matcher sees the start of the value. From there, each next piece is looked for on the next line.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gcontext_ls.secrecy.scrubber.escapes import to_bytes
from gcontext_ls.secrecy.scrubber.folding import COLOUR, fold, shared_length
from gcontext_ls.secrecy.scrubber.variants import RUN

ANCHOR_LENGTH = 6
_SHORTEST_PIECE = 4  # Unless it ends the value, or ends in a hyphen, after which `textwrap` breaks a line.
_LONGEST_ROW = 1000  # In words and marks.
_TOKEN = re.compile(COLOUR.pattern + rb"|(?P<newline>\n)|(?P<word>[A-Za-z0-9]++|[^\s\0])")


class Wrappable(NamedTuple):
    name: str
    value: bytes
    folded: bytes
    private: list[tuple[int, int]]  # Only the pieces that touch these parts of the value are hidden.

    def anchors(self) -> Iterator[tuple[bytes, int]]:
        """Two, with their places, since the first row may end inside one. `https:` is in too much output to be one."""
        for place in (4, 8) if self.value.startswith(b"http") else (0, ANCHOR_LENGTH - 1):
            anchor = fold(self.value[place:])[:ANCHOR_LENGTH]
            if len(set(anchor)) > 2 and not self.value[place : place + 1].isspace():
                yield anchor, place


class Column(NamedTuple):
    pieces: list[tuple[int, int]]  # The raw output to hide.
    undecided: int | None  # If more output may continue the value, the offset from which to hold it back.


def wrappable(name: str, value: str, private_parts: list[str]) -> list[Wrappable]:
    """None or one."""
    raw = to_bytes(value.strip())
    parts = [to_bytes(part.strip()) for part in private_parts]
    private = [(start, start + len(part)) for part in parts if (start := raw.find(part)) >= 0]
    return [Wrappable(name, raw, fold(raw), private)] if private and len(raw) >= 2 * ANCHOR_LENGTH - 1 else []


def follow(wrapped: Wrappable, place: int, raw: bytes, offset: int, *, is_all: bool) -> Column:
    """The pieces after the first one, in which byte `place` of the value is at `offset` of the output."""
    value = wrapped.value
    length = _piece_length(raw, offset, value[place:])
    pieces: list[tuple[int, int]] = []
    if length < _SHORTEST_PIECE:
        return Column(pieces, None)
    while True:
        offset, place = offset + length, len(value) - len(value[place + length :].lstrip())
        if place == len(value):
            return Column(pieces, None)
        starts, is_complete = _words_of_next_line(raw, offset)
        rest, length = value[place:], 0
        for start in starts:
            if not is_all and len(raw) - start <= len(rest) and rest.startswith(raw[start:]):
                return Column(pieces, start)
            found = _piece_length(raw, start, rest)
            is_row = found >= _SHORTEST_PIECE or found == len(rest) or (found > 1 and rest[:found].endswith(b"-"))
            if is_row:
                is_private = any(first < place + found and place < last for first, last in wrapped.private)
                if is_private and place + found >= min(RUN, len(value)):  # `github` above `_pat_` is no secret.
                    pieces.append((start, start + found))
                if found > length:
                    offset, length = start, found
        if not is_complete and not is_all:
            return Column(pieces, len(raw))
        if not length:
            return Column(pieces, None)


def _piece_length(raw: bytes, start: int, rest: bytes) -> int:
    """How much of the rest of the value stands here, on one line, as whole words."""
    piece = rest[: shared_length(raw[start : start + len(rest)], rest)].partition(b"\n")[0].rstrip()
    end = start + len(piece)
    while piece and raw[end - 1 : end + 1].isalnum() and end < len(raw):  # It stops inside a word: leave that word.
        piece, end = piece[:-1], end - 1
    return len(piece.rstrip())


def _words_of_next_line(raw: bytes, offset: int) -> tuple[list[int], bool]:
    """Where each word or mark of the next line that has any starts, and whether all of that line has arrived."""
    starts: list[int] = []
    is_next_line, count = False, 0
    for token in _TOKEN.finditer(raw, offset):
        if token["newline"]:
            if starts:
                return starts, True
            is_next_line = True
        elif token["word"]:
            count += 1
            if count > _LONGEST_ROW:
                return starts, True
            if is_next_line:
                starts.append(token.start())
    return starts, False
