"""What a search of a text reports."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple, Protocol, TypeVar

from gcontext_ls.text import Span


class Credential(NamedTuple):
    span: Span
    description: str  # Such as "a Stripe key".
    name: str  # A name to store it under. It may be vague.
    is_issued: bool = False  # Whether it is in a vendor's own format, as a made-up value seldom is.

    def shifted(self, offset: int) -> "Credential":
        return self._replace(span=self.span.shifted(offset))


class _Placed(Protocol):
    @property
    def span(self) -> Span: ...


Placed = TypeVar("Placed", bound=_Placed)


def distinct(found: Iterable[Placed]) -> list[Placed]:
    """In order of place, without those that overlap an earlier or a longer one. Of equals, the first is kept."""
    kept: list[Placed] = []
    for each in sorted(found, key=lambda each: (each.span.start, -each.span.end)):
        if not kept or kept[-1].span.end <= each.span.start:
            kept.append(each)
    return kept


def preferring(surer: list[Placed], others: Iterable[Placed]) -> list[Placed]:
    """All of the first, which are distinct, and those of the others that overlap none of them."""

    def is_clear(span: Span) -> bool:
        index = bisect_right(surer, span.start, key=lambda each: each.span.end)
        return index == len(surer) or span.end <= surer[index].span.start

    return distinct([*surer, *(each for each in others if is_clear(each.span))])
