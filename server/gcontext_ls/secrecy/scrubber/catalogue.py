"""From the entries of a store to everything that is looked for."""

from collections.abc import Iterable

from gcontext_ls.formats.dotenv.parser import LITERAL_DOLLAR
from gcontext_ls.secrecy.classifier import is_secret
from gcontext_ls.secrecy.names import is_credential_name
from gcontext_ls.secrecy.scrubber.forms import Form, forms_of
from gcontext_ls.secrecy.scrubber.matcher import Matcher
from gcontext_ls.secrecy.scrubber.parts import SHORTEST, private_parts

_SHORTEST_PART = 3  # The `x` of `https://TOKEN:x@host` is a filler.
_SWITCH_VALUES = frozenset({"true", "false", "none", "null"})


def matcher_for(values: Iterable[tuple[str, str]]) -> Matcher | None:
    """None when there is nothing to hide."""
    of_values: list[tuple[str, Form]] = []
    of_parts: list[tuple[str, Form]] = []
    for name, value in sorted(values):
        if _is_worth_hiding(name, value):
            parts = private_parts(value)
            of_values += ((name, form) for form in forms_of(value, only_in_full=value not in parts))
            if "${" in value:  # As the store's file has it. Its other escapes are common ones.
                parts.append(value.replace("${", LITERAL_DOLLAR + "{"))
            inner = (part for part in parts if part != value and len(part) >= _SHORTEST_PART)
            of_parts += ((name, form) for part in inner for form in forms_of(part, only_in_full=False))
    # Values come first: a password that is stored on its own and inside a URL goes by its own name.
    return Matcher(of_values + of_parts) if of_values else None


def _is_worth_hiding(name: str, value: str) -> bool:
    """Under a name that says nothing, `1` and `true` are secrets to nobody, and are all over ordinary output."""
    word = value.strip().lower()
    is_trivial = len(word) < SHORTEST or word in _SWITCH_VALUES
    return bool(word) and is_secret(name, value) and (is_credential_name(name) or not is_trivial)
