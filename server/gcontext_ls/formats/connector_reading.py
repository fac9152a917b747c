"""What the gcontext connector (0.3.3) makes of a header or a manifest. It knows neither TOML nor YAML.

tests/interop holds this model to the real connector.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gcontext_ls.formats.requirements import parse_requirement
from gcontext_ls.text import Located, Span

OLDEST_CONNECTOR_PYTHON = "3.11"

# Anywhere in a line will do, and so will a string.
LOOSE_OPENER = re.compile(r"#\s*+///\s*+script")
_LOOSE_CLOSER = re.compile(r"#\s*+///")
_ARRAY_OPENING = re.compile(r"dependencies\s*+=\s*+\[")
_QUOTES = "'\""


class ManifestReading(NamedTuple):
    opened: Span | None = None  # The `dependencies:` that it starts from.
    items: tuple[Located, ...] = ()  # Each spans the text after its dash.
    stopped: int | None = None  # Where it gives up before the end of the file.


def array_taken(text: str, start: int = 0) -> Span | None:
    """The inside of the array that it takes for a script's dependencies: up to the first `]`, wherever that is."""
    opener = LOOSE_OPENER.search(text, start)
    closer = opener and _LOOSE_CLOSER.search(text, opener.end())
    opening = opener and closer and _ARRAY_OPENING.search(text, opener.end(), closer.start())
    if not (opening and closer):
        return None
    end = text.find("]", opening.end(), closer.start())
    return Span(opening.end(), end) if end >= 0 else None


def array_entries(inside: str) -> list[str]:
    """Every comma parts two entries, and an entry loses all the quotes at its ends."""
    pieces = (_unquoted(piece) for piece in re.sub(r"(?<=[\r\n])#++", "", inside).split(","))
    return list(filter(None, pieces))


def manifest_reading(text: str) -> ManifestReading:
    """From the first `dependencies:` at any depth it takes each `- ` line, until other text starts in column 0."""
    opened, items, offset = None, [], 0
    for line in text.splitlines(keepends=True):
        content = line.strip()
        start = offset + line.index(content)
        if content.startswith("dependencies:"):
            opened = opened or Span(start, start + len("dependencies"))
        elif opened and content.startswith("- "):
            items.append(Located(_unquoted(content[2:]), Span(start + 2, start + len(content))))
        elif opened and content and start == offset:
            return ManifestReading(opened, tuple(items), start)
        offset += len(line)
    return ManifestReading(opened, tuple(items))


def same_requirements(read: Iterable[str], meant: Iterable[str]) -> bool:
    left, right = {text.strip() for text in read}, {text.strip() for text in meant}
    return left == right or _parsed(left) == _parsed(right)


def _parsed(texts: set[str]) -> set[object]:
    return {parse_requirement(text) or text for text in texts}


def _unquoted(text: str) -> str:
    return text.strip().strip(_QUOTES)
