"""Turns names and values into the matcher that finds them."""

from collections.abc import Iterable
from functools import partial

from gcontext_ls.formats.dotenv.parser import LITERAL_DOLLAR
from gcontext_ls.secrecy.names import is_credential_name
from gcontext_ls.secrecy.scrubber.columns import Wrappable, wrappable
from gcontext_ls.secrecy.scrubber.matcher import Matcher
from gcontext_ls.secrecy.scrubber.parts import SHORTEST, misread_as_host, private_parts
from gcontext_ls.secrecy.scrubber.variants import RUN, Variant, variants_of

_SHORTEST_PART = 3  # The `x` of `https://TOKEN:x@host` is a filler.
_SWITCH_VALUES = frozenset({"true", "false", "none", "null"})


def compile_matcher(values: Iterable[tuple[str, str]], *, with_encodings: bool) -> Matcher | None:
    """None when there is nothing to hide."""
    variants_for = partial(variants_of, with_encodings=with_encodings)
    of_values: list[tuple[str, Variant]] = []
    of_parts: list[tuple[str, Variant]] = []
    wrappables: list[Wrappable] = []
    for name, value in sorted(values):
        if not _is_worth_hiding(name, value):
            continue
        parts = private_parts(value)
        of_values += ((name, variant) for variant in variants_for(value, only_in_full=value not in parts))
        if wrapped := wrappable(name, value, parts):
            wrappables.append(wrapped)
        parts += [tail for part in parts for tail in misread_as_host(part) if len(tail) <= RUN]
        if "${" in value:  # As the store's file has it. Its other escapes are common ones.
            parts.append(value.replace("${", LITERAL_DOLLAR + "{"))
        for part in parts:
            if part != value and len(part) >= _SHORTEST_PART:
                of_parts += ((name, variant) for variant in variants_for(part, only_in_full=False))
    # Values come first: a password that is stored on its own and inside a URL goes by its own name.
    return Matcher(of_values + of_parts, wrappables) if of_values else None


def _is_worth_hiding(name: str, value: str) -> bool:
    """Under a name that says nothing, `1` and `true` are secrets to nobody, and are all over ordinary output."""
    word = value.strip().lower()
    is_trivial = len(word) < SHORTEST or word in _SWITCH_VALUES
    return bool(word) and (is_credential_name(name) or not is_trivial)
