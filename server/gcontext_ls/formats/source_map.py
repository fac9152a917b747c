"""A text that was made from another, with the way back."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate

from gcontext_ls.text import Edit, Span


class MappedText:
    """Each piece says what a span of the original has become. They are in order, and what none covers is left out.

    A piece that kept its length maps character by character. Any other, such as an escape, maps as a whole.
    """

    def __init__(self, pieces: Iterable[Edit]) -> None:
        self._pieces = [piece for piece in pieces if piece.text] or [Edit.insert(0, "")]
        self._starts = [0, *accumulate(len(piece.text) for piece in self._pieces[:-1])]
        self.text = "".join(piece.text for piece in self._pieces)

    def to_original(self, span: Span) -> Span:
        first = bisect_right(self._starts, span.start) - 1
        last = max(bisect_left(self._starts, span.end) - 1, first)
        start = _carry(span.start, self._span_of(first), self._pieces[first].span).start
        return Span(start, max(start, _carry(span.end, self._span_of(last), self._pieces[last].span).end))

    def from_original(self, span: Span) -> Span:
        first, last = (max(bisect_right(self._pieces, at, key=lambda piece: piece.span.start) - 1, 0) for at in span)
        start = _carry(span.start, self._pieces[first].span, self._span_of(first)).start
        return Span(start, max(start, _carry(span.end, self._pieces[last].span, self._span_of(last)).end))

    def _span_of(self, index: int) -> Span:
        return Span(0, len(self._pieces[index].text)).shifted(self._starts[index])


def edited_pieces(original: str, within: Span, edits: Iterable[Edit]) -> list[Edit]:
    """The pieces of a `MappedText` that is a part of the original, after some edits."""
    pieces, position = [], within.start
    for edit in [*sorted(edits, key=lambda edit: edit.span), Edit.insert(within.end, "")]:
        pieces += [Edit(Span(position, edit.span.start), original[position : edit.span.start]), edit]
        position = edit.span.end
    return pieces


def _carry(offset: int, source: Span, target: Span) -> Span:
    """Where an offset in one side of a piece lies in the other: at one place, or somewhere in all of it."""
    if offset <= source.start:
        place = target.start
    elif offset >= source.end:
        place = target.end
    elif source.end - source.start == target.end - target.start:
        place = target.start + offset - source.start
    else:
        return target
    return Span(place, place)
