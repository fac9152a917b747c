"""What the detector reports, and how overlapping reports are merged."""

from bisect import bisect_right
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple, Protocol, TypeVar

from gcontext_ls.text import Span


class Confidence(IntEnum):
    LABELLED = 1  # Only its name or surroundings say what it is.
    SHAPED = 2  # Its format says so, but anyone can make one: a private key, a JWT.
    VENDOR = 3  # It is in one vendor's own format, as a made-up value seldom is.


class Credential(NamedTuple):
    """Never holds the value."""

    span: Span
    description: str  # Such as "a Stripe key".
    name: str  # A name to store it under. It may be vague.
    confidence: Confidence = Confidence.LABELLED

    def shifted(self, offset: int) -> "Credential":
        return self._replace(span=self.span.shifted(offset))


class _HasSpan(Protocol):
    @property
    def span(self) -> Span: ...


Spanned = TypeVar("Spanned", bound=_HasSpan)


def without_overlaps(*groups: Iterable[Spanned]) -> list[Spanned]:
    """All the groups in order of position. Of two that overlap, the one from the earlier group is kept.

    Within a group, the one that starts first is kept, then the longer one, then the one listed first.
    """
    kept: list[Spanned] = []
    for group in groups:
        if not group:
            continue
        added: list[Spanned] = []
        for each in sorted(group, key=lambda each: (each.span.start, -each.span.end)):
            following = bisect_right(kept, each.span.start, key=lambda other: other.span.end)
            is_clear = following == len(kept) or each.span.end <= kept[following].span.start
            if is_clear and (not added or added[-1].span.end <= each.span.start):
                added.append(each)
        kept = sorted(kept + added, key=lambda each: each.span)
    return kept
