"""Whether the last few bytes of the output could be the start of a match."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from gcontext_ls.secrecy.scrubber.forms import Form

_SEPARATOR = b"\n"  # Never in folded text.
_LONGEST_ANCHOR = 64


def anchor_length(form: Form) -> int:
    """After this many bytes of a match the automaton has seen it. Until then it is only an opening."""
    return form.shortest if form.last_start else min(form.shortest, _LONGEST_ANCHOR)


class Openings:
    """Forms that are judged alike are joined in one string, so that a look-up is a few calls of `find`."""

    def __init__(self, forms: Iterable[Form]) -> None:
        starts: defaultdict[int, list[bytes]] = defaultdict(list)
        bodies: defaultdict[tuple[int, int], list[bytes]] = defaultdict(list)
        for form in forms:
            if form.last_start:
                bodies[form.slack, form.shortest].append(form.text[: form.bounds[-1]])
            if not form.last_start or form.opening != form.slack:
                starts[form.opening].append(form.text[: anchor_length(form) - 1])
        self._starts = {slack: _joined(texts) for slack, texts in starts.items()}
        self._bodies = {key: _joined(texts) for key, texts in bodies.items()}

    def at_end_of(self, text: bytes) -> Iterator[tuple[int, int]]:
        """The length and the slack of each opening that reaches the end of the text."""
        for slack, joined in self._starts.items():
            for ending in _endings_in(joined, text, _LONGEST_ANCHOR):
                if _SEPARATOR + ending in joined:
                    yield len(ending), slack
        for (slack, shortest), joined in self._bodies.items():
            for ending in _endings_in(joined, text, shortest):
                if _has_room(joined, ending, shortest):
                    yield len(ending), slack


def _joined(texts: list[bytes]) -> bytes:
    return _SEPARATOR.join([b"", *texts, b""])


def _endings_in(joined: bytes, text: bytes, limit: int) -> Iterator[bytes]:
    for length in range(1, min(limit, len(text) + 1)):
        if text[-length:] not in joined:
            return
        yield text[-length:]


def _has_room(joined: bytes, ending: bytes, shortest: int) -> bool:
    """Whether some form has the ending early enough for a whole match to follow."""
    found = joined.find(ending)
    while found >= 0 and _SEPARATOR in joined[found : found + shortest]:
        found = joined.find(ending, found + 1)
    return found >= 0
