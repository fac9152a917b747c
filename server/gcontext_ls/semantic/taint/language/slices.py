"""Slices, and how much of a secret one may show."""

from collections.abc import Sequence

from gcontext_ls.semantic.taint.accessors import is_bare_secret, literal, number, options
from gcontext_ls.semantic.taint.lattice import join, opaque, sequence
from gcontext_ls.semantic.taint.trace import Taint
from gcontext_ls.semantic.taint.values import ENTRY_NAME, UNKNOWN, Const, Either, Items, Part, Text, Value

# A masked hint such as `sk_l…` or `…4242` tells keys apart and opens nothing.
HINT_LENGTH = 6


def sliced(value: Value, lower: Value | None, upper: Value | None, step: Value | None) -> Value:
    if isinstance(value, Either):
        return join([sliced(option, lower, upper, step) for option in value.options])
    if value is ENTRY_NAME:
        return value
    start, stop = _bound(lower), _bound(upper)
    known = step is None and (lower is None or start is not None) and (upper is None or stop is not None)
    if isinstance(value, Items):
        return sequence(value.items[start:stop]) if known and value.exact else sequence(value.items, exact=False)
    if known and (whole := literal(value)) is not None:
        return Const(whole[start:stop])
    if not isinstance(value, Text) or not value.taints:
        return UNKNOWN
    if known and _most_shown(value.parts, start or 0, stop) <= HINT_LENGTH:
        return UNKNOWN
    return value if is_bare_secret(value) else opaque([value])


def _bound(value: Value | None) -> int | None:
    """Of `4 if short else 2`, or of a parameter with a default, the one that reaches furthest."""
    found = [each for each in map(number, options(value) if value else ()) if each is not None]
    return max(found, key=abs, default=None)


def _most_shown(parts: Sequence[Part], start: int, stop: int | None) -> float:
    """How many characters of a secret the slice may hold."""
    if start < 0:
        return -start - _literal_length(parts[::-1]) if stop is None else min(stop, 0) - start
    if stop is None or stop < 0:
        return float("inf")
    return stop - max(start, _literal_length(parts))


def _literal_length(parts: Sequence[Part]) -> int:
    """The least number of characters before the first secret."""
    length = 0
    for part in parts:
        if isinstance(part, Taint):
            break
        length += len(part or "")
    return length
