"""Finds forms in output.

One pass looks for a few anchors of each form, placed so that every possible match holds one. Only where an anchor
shows does Python run: it grows the match both ways, judges it, and maps it back to the raw output.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from gcontext_ls.secrecy.needles import Needles
from gcontext_ls.secrecy.scrubber.folding import COLOUR, Folded
from gcontext_ls.secrecy.scrubber.forms import FEWEST_BYTES, MAX_SLACK, Form
from gcontext_ls.secrecy.scrubber.openings import Openings, anchor_length

_CONTEXT = MAX_SLACK + 8  # Folded bytes: the released start of a match, and what precedes a word.
_WORD_BYTE = re.compile(rb"\w")
_ENDS_IN_ESCAPE = re.compile(rb"(?:%[0-9A-Fa-f]{2}|\\[nrt]|\\x00|" + COLOUR.pattern + rb")\Z")


class Match(NamedTuple):
    """Raw output to hide."""

    start: int
    end: int
    name: str


class Scan(NamedTuple):
    matches: list[Match]  # By start, and of those that start together the best first.
    decided: int  # No later output can change what happens to the bytes before this offset.
    context: int  # From this offset on, the next scan has to see the output again.


class _Run(NamedTuple):
    """Folded text that equals a piece of a form."""

    start: int
    end: int
    origin: int  # Where the form's first byte would be.
    rank: int  # The form's index.


class Matcher:
    def __init__(self, named_forms: Sequence[tuple[str, Form]]) -> None:
        """Where two forms match the same output in full, the earlier one names it."""
        self._names = [name for name, _ in named_forms]
        self._forms = [form for _, form in named_forms]
        places: defaultdict[bytes, list[tuple[int, int]]] = defaultdict(list)
        for rank, form in enumerate(self._forms):
            for anchor, place in _anchors_of(form):
                places[anchor].append((rank, place))
        self._anchors = list(places)
        self._places = list(places.values())
        self._openings = Openings(self._forms)

    def scan(self, raw: bytes, *, is_all: bool) -> Scan:
        """`is_all` says that no output follows."""
        output = Folded(raw)
        found: list[tuple[int, int, bool, int]] = []
        growing: list[tuple[int, int]] = []
        for run in self._runs(output.text):
            form = self._forms[run.rank]
            if not is_all and _may_grow(run, form, output):
                growing.append((run.start, _slack(run.start - run.origin, form)))
            elif span := _hidden_span(run, form, output):
                found.append((span[0], -span[1], run.end - run.start < form.bounds[-1], run.rank))
        matches = [Match(start, -end, self._names[rank]) for start, end, _, rank in sorted(found)]
        if is_all:
            return Scan(matches, len(raw), len(raw))
        end = len(output.text)
        growing += ((end - length, slack) for length, slack in self._openings.at_end_of(output.text))
        breaks = output.breaks(min(growing)[0], end) if growing else []
        undecided = min((_first_hidden(start, slack, breaks) for start, slack in growing), default=end)
        return Scan(
            matches, output.offset(undecided), output.offset(undecided - _CONTEXT) if undecided > _CONTEXT else 0
        )

    def _runs(self, text: bytes) -> Iterator[_Run]:
        reached: dict[tuple[int, int], int] = {}
        for found, anchor in self._needles.find(text):
            for rank, place in self._places[anchor]:
                origin = found - place
                if reached.get((rank, origin), 0) <= found:
                    start, end = _grown(text, self._forms[rank].text, origin, place)
                    reached[rank, origin] = end
                    yield _Run(start, end, origin, rank)

    @cached_property
    def _needles(self) -> Needles:
        return Needles(self._anchors)


def _anchors_of(form: Form) -> list[tuple[bytes, int]]:
    """Pieces of a form with their places, such that any match holds one within its first `anchor_length` bytes."""
    text, length = form.text, _anchor_size(form)
    anchors: list[tuple[bytes, int]] = []
    for place in range(0, form.last_start + form.shortest - length + 1, form.shortest - length + 1):
        anchor = text[place : place + length]
        if form.last_start and anchor.count(anchor[0]) == length:
            anchors += ((text[moved : moved + length], moved) for moved in _edges(form, place, length))
        else:
            anchors.append((anchor, place))
    return anchors


def _anchor_size(form: Form) -> int:
    """Escapes have much in common, so where a match is long its anchors are too."""
    return max(FEWEST_BYTES, min(form.shortest // 2, 24) // 8 * 8) if form.last_start else anchor_length(form)


def _edges(form: Form, place: int, length: int) -> list[int]:
    """An anchor of one repeated byte would show at each byte of some output, such as zeros in base64.

    Where the repetition is too short to be a match, every match crosses one of its ends, so the anchor moves there.
    """
    byte = form.text[place : place + 1]
    start, end = len(form.text[:place].rstrip(byte)), len(form.text) - len(form.text[place:].lstrip(byte))
    if end - start >= form.shortest:
        return [place]
    return [moved for moved in (start - 1, end - length + 1) if 0 <= moved <= len(form.text) - length]


def _grown(text: bytes, form: bytes, origin: int, place: int) -> tuple[int, int]:
    """The longest stretch around an anchor where the text equals the form."""
    if origin >= 0 and text.startswith(form, origin):
        return origin, origin + len(form)
    found, reach = origin + place, 64
    while True:  # Looking only a little way at first keeps a short stretch of a long form cheap.
        back = min(reach, found, place)
        before = _shared_length(text[found - back : found][::-1], form[place - back : place][::-1])
        after = _shared_length(text[found : found + reach], form[place : place + reach])
        if max(before, after) < reach:
            return found - before, found + after
        reach *= 16


def _shared_length(one: bytes, other: bytes) -> int:
    """The length of the prefix that both have, without a loop in Python."""
    length = min(len(one), len(other))
    difference = int.from_bytes(one[:length]) ^ int.from_bytes(other[:length])
    return length - (difference.bit_length() + 7) // 8


def _may_grow(run: _Run, form: Form, output: Folded) -> bool:
    if run.end < len(output.text) or run.start - run.origin > form.last_start:
        return False
    if run.end - run.origin < len(form.text):
        return True
    return form.whole_word and output.offset(run.end - 1) + 1 == len(output.raw)


def _slack(place: int, form: Form) -> int:
    return form.slack if place else form.opening


def _first_hidden(start: int, slack: int, breaks: Sequence[int]) -> int:
    within_slack = bisect_left(breaks, start + slack)
    return max(start, breaks[within_slack - 1]) if within_slack else start


def _hidden_span(run: _Run, form: Form, output: Folded) -> tuple[int, int] | None:
    """The raw output that a run hides, if it shows enough of its form."""
    first = bisect_left(form.bounds, run.start - run.origin)
    last = bisect_right(form.bounds, run.end - run.origin) - 1
    if last - first < form.need or form.bounds[last] - form.bounds[first] < form.shortest:
        return None
    reaches_end = last == len(form.bounds) - 1
    start, end = run.origin + form.bounds[first], run.end if reaches_end else run.origin + form.bounds[last]
    raw_start, raw_end = output.offset(start), output.offset(end - 1) + 1
    breaks = output.breaks(start, end - 1) if raw_end - raw_start > end - start else []
    if form.whole_word and not _is_whole_word(form, output.raw, raw_start, raw_end, len(breaks)):
        return None
    if not breaks:
        return raw_start, raw_end
    start = _first_hidden(start, _slack(form.bounds[first], form), breaks)
    if not reaches_end:  # A few bytes after white space are more likely the next word than more of the value.
        end = next((index for index in breaks if index > max(start, end - form.slack)), end)
    return output.offset(start), output.offset(end - 1) + 1


def _is_whole_word(form: Form, raw: bytes, start: int, end: int, breaks: int) -> bool:
    wraps = int(form.need >= FEWEST_BYTES and b"\n" in raw[start:end])
    joins_previous = start > 0 and _joined(raw, start) and not _ENDS_IN_ESCAPE.search(raw, max(start - 60, 0), start)
    return breaks <= form.spaces + wraps and not joins_previous and not _joined(raw, end)


def _joined(raw: bytes, offset: int) -> bool:
    """Whether the offset lies inside a word."""
    return bool(_WORD_BYTE.match(raw, offset - 1) and _WORD_BYTE.match(raw, offset))
