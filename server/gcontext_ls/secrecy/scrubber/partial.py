"""Whether the last few bytes of the output could be the start of a match."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from gcontext_ls.secrecy.scrubber.columns import ANCHOR_LENGTH
from gcontext_ls.secrecy.scrubber.variants import Variant

_SEPARATOR = b"\n"  # Never in folded text.
_LONGEST_ANCHOR = 64


def bytes_until_seen(variant: Variant) -> int:
    """After this many bytes of a match, one of its anchors has shown. Until then it is a partial match."""
    return variant.shortest if variant.last_start else min(variant.shortest, _LONGEST_ANCHOR)


class PartialMatches:
    """A match may begin at the start of a variant, or anywhere in its body if pieces of it count."""

    def __init__(self, variants: Iterable[Variant]) -> None:
        # Each start with its slack, filed under its first byte and under its first two.
        self._starts: defaultdict[bytes, set[tuple[bytes, int]]] = defaultdict(set)
        # Bodies that are judged alike are joined in one string, so that a look-up is a few calls of `find`.
        bodies: defaultdict[tuple[int, int], list[bytes]] = defaultdict(list)
        for variant in variants:
            if variant.last_start:
                bodies[variant.slack, variant.shortest].append(variant.text[: variant.bounds[-1]])
            if not variant.last_start or variant.first_slack != variant.slack:
                self._add_start(variant.text[: bytes_until_seen(variant) - 1], variant.first_slack)
            for end in variant.ends:  # A match may begin before the end's anchor, and too late for any other.
                for place in range(min(variant.last_start + 1, end.start), end.start + 1):
                    self._add_start(variant.text[place : end.start + ANCHOR_LENGTH - 1], variant.slack_at(place))
        self._bodies = {key: _SEPARATOR.join([b"", *texts, b""]) for key, texts in bodies.items()}

    def _add_start(self, start: bytes, slack: int) -> None:
        self._starts[start[:1]].add((start[:1], slack))
        self._starts[start[:2]].add((start, slack))

    def at_end_of(self, text: bytes) -> Iterator[tuple[int, int]]:
        """The length and the slack of each partial match that reaches the end of the text."""
        for index in range(max(len(text) - _LONGEST_ANCHOR, 0), len(text)):
            for start, slack in self._starts.get(text[index : index + 2], ()):
                if start.startswith(text[index:]):
                    yield len(text) - index, slack
        for (slack, shortest), joined in self._bodies.items():
            for length in range(1, min(shortest, len(text) + 1)):
                found = joined.find(ending := text[-length:])
                if found < 0:
                    break
                # It has to come early enough in its variant for a whole match to follow.
                while found >= 0 and _SEPARATOR in joined[found : found + shortest]:
                    found = joined.find(ending, found + 1)
                if found >= 0:
                    yield length, slack
