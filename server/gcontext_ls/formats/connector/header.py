"""How the connector reads a header. It does not know TOML."""

import re
from collections.abc import Iterable

from gcontext_ls.formats.requirements import parse_requirement, parse_versions
from gcontext_ls.text import Span

OLDEST_PYTHON_MINOR = 11
# A cause and its remedy, in headers and manifests alike.
QUOTE_STRIPPED = "strips the quote that ends this marker", "Put the marker in parentheses"
# Anywhere in a line will do, and so will a string.
LOOSE_OPENER = re.compile(r"#\s*+///\s*+script")
LOOSE_CLOSER = re.compile(r"#\s*+///")
ARRAY_OPENING = re.compile(r"dependencies\s*+=\s*+\[")


def array_taken(text: str, start: int = 0) -> Span | None:
    """The inside of the array that it takes for a script's dependencies: up to the first `]`, wherever that is."""
    opener = LOOSE_OPENER.search(text, start)
    closer = opener and LOOSE_CLOSER.search(text, opener.end())
    opening = opener and closer and ARRAY_OPENING.search(text, opener.end(), closer.start())
    if not (opening and closer):
        return None
    end = text.find("]", opening.end(), closer.start())
    return Span(opening.end(), end) if end >= 0 else None


def reads_as(inside_array: str, meant: Iterable[str]) -> bool:
    """It drops the `#` that starts each line, and splits at every comma."""
    pieces = [unquoted(piece) for piece in re.sub(r"(?<=[\r\n])#++", "", inside_array).split(",")]
    return "]" not in inside_array and same_requirements([piece for piece in pieces if piece], meant)


def unquoted(entry: str) -> str:
    """An entry loses all the quotes at its ends."""
    return entry.strip().strip("'\"")


def same_requirements(read: Iterable[str], meant: Iterable[str]) -> bool:
    left, right = {text.strip() for text in read}, {text.strip() for text in meant}
    return left == right or _parsed(left) == _parsed(right)


def allows_every_python(versions: str) -> bool:
    """Whether a `requires-python` allows each Python that the connector, or this program, may run on."""
    if lowest := re.fullmatch(r">=3\.([0-9]{1,2})", versions):  # The usual form needs no import of `packaging`.
        return int(lowest[1]) <= OLDEST_PYTHON_MINOR
    allowed = parse_versions(versions)
    minors = range(OLDEST_PYTHON_MINOR, OLDEST_PYTHON_MINOR + 10)
    return allowed is not None and all(f"3.{minor}.{patch}" in allowed for minor in minors for patch in (0, 30))


def _parsed(texts: set[str]) -> set[object]:
    return {parse_requirement(text) or text for text in texts}
