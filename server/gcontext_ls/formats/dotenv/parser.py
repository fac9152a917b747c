"""The store's `.env` file, read as python-dotenv reads it, so that a script gets the same values from the connector."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from gcontext_ls.text import LINE_END, Span, content_start, next_line_start

# Linux starts no process with a variable of 128 KiB, name included.
MAX_VALUE_BYTES = 127 * 1024
# References can double a value on each line.
_MAX_EXPANDED_CHARACTERS = 16 * 1024 * 1024
# Reads back as `$`. It is the only way to keep `${` from being expanded.
LITERAL_DOLLAR = "${:-$}"
ESCAPES = {
    "": {},
    "'": {"\\": "\\", "'": "'"},
    '"': dict(zip("\\'\"abfnrtv", "\\'\"\a\b\f\n\r\t\v", strict=True)),
}
ESCAPE = re.compile(r"\\(.)", re.DOTALL)

# The grammar of python-dotenv. `[^\S\r\n]` is white space within a line, and `++` and `*+` never backtrack.
_BLANK_OR_COMMENT = re.compile(r"(?:\s++|(?:export[^\S\r\n]++)?#[^\r\n]*+)*+")
# An optional `export`, a quoted name (group 1) or a bare one (2), and any `=` with the spaces after it (3).
_NAME = re.compile(r"(?:export[^\S\r\n]++)?+(?:'([^']++)'|(?!')([^=#\s]++))[^\S\r\n]*+(=[^\S\r\n]*+)?")
_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\"""", re.DOTALL)
_UNQUOTED = re.compile(r"(?:\S++|[^\S\r\n]++(?=[^\s#]))*+")  # Up to the end of the line, or ` #`.
_TAIL = re.compile(r"[^\S\r\n]*+(#[^\r\n]*+)?(?:\r\n|\n|\r|\Z)")  # Any comment (group 1), and the line's end.
# `${name}` or `${name:-default}`. The brace is optional so that an unclosed one is passed over once, in linear time.
_REFERENCE = re.compile(r"\$\{(?P<name>[^}:]*+)(?::-(?P<default>[^}]*+))?(?P<closed>\})?")


class EnvEntry(NamedTuple):
    name: str
    value: str  # With escapes decoded, and references not yet expanded.
    quote: str
    name_span: Span
    value_span: Span  # With its quotes.
    comment: Span | None
    span: Span  # From `export` or the name to the start of the next line.
    assigned: bool  # False for a word with no `=`.


class DropCause(Enum):
    UNCLOSED_QUOTE = auto()
    TEXT_AFTER_QUOTE = auto()
    NO_ASSIGNMENT = auto()


class DroppedLine(NamedTuple):
    """Text that sets nothing. It covers several lines where a quote ran on to a later one."""

    cause: DropCause
    span: Span
    name: str = ""


class Dotenv(NamedTuple):
    text: str
    entries: tuple[EnvEntry, ...]
    dropped: tuple[DroppedLine, ...]

    def __repr__(self) -> str:
        return "Dotenv(...)"

    def values(self, environment: Mapping[str, str], overrides: Mapping[str, str] | None = None) -> dict[str, str]:
        """Each name with its value, which is blank if it is too long to give to a process. The last line wins.

        `${NAME}` is looked up in `overrides`, then in the lines above it, then in the environment.
        """
        found: dict[str, str] = {}
        known = ChainMap(dict(overrides or {}), found, dict(environment))
        budget = _MAX_EXPANDED_CHARACTERS
        for entry in self.entries:
            pieces = list(_expanded(entry.value, known))
            length = sum(map(len, pieces))
            value = "".join(pieces) if length <= min(budget, MAX_VALUE_BYTES) else ""
            budget -= len(value)
            if "=" not in entry.name:
                found[entry.name] = "" if is_too_long(value) else value
        return found


def referenced_names(text: str) -> set[str]:
    """Each `${NAME}` in a file."""
    return {found["name"] for found in _REFERENCE.finditer(text)}


def parse_dotenv(text: str) -> Dotenv:
    entries, dropped = [], []
    position = _end_of(_BLANK_OR_COMMENT, text, content_start(text))
    while position < len(text):
        statement = _statement(text, position)
        if isinstance(statement, EnvEntry):
            entries.append(statement)
        else:
            dropped.append(statement)
        position = _end_of(_BLANK_OR_COMMENT, text, statement.span.end)
    return Dotenv(text, tuple(entries), tuple(dropped))


def is_too_long(value: str) -> bool:
    return len(value.encode(errors="replace")) > MAX_VALUE_BYTES


def references(value: str) -> list[re.Match[str]]:
    return [found for found in _REFERENCE.finditer(value) if found["closed"]]


def _expanded(value: str, known: Mapping[str, str]) -> Iterator[str]:
    position = 0
    for reference in references(value):
        yield value[position : reference.start()]
        yield known.get(reference["name"], reference["default"] or "")
        position = reference.end()
    yield value[position:]


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _statement(text: str, start: int) -> EnvEntry | DroppedLine:
    head = _NAME.match(text, start)
    if not head:
        return DroppedLine(DropCause.NO_ASSIGNMENT, Span(start, next_line_start(text, start)))
    name_span = Span(*head.span(1 if head[1] else 2))
    name, equals, opening = LINE_END.sub("\n", name_span.of(text)), head[3], text[head.end() : head.end() + 1]
    quote = opening if equals and opening in ESCAPES else ""
    end = head.end()
    if quote:
        end = _end_of(_QUOTED, text, end)
        if end == head.end():
            return DroppedLine(DropCause.UNCLOSED_QUOTE, Span(start, next_line_start(text, end)), name)
    elif equals == "=" or (equals and opening != "#"):
        end = _end_of(_UNQUOTED, text, end)
    tail = _TAIL.match(text, end)
    if not tail:
        cause = DropCause.TEXT_AFTER_QUOTE if quote else DropCause.NO_ASSIGNMENT
        return DroppedLine(cause, Span(start, next_line_start(text, end)), name if quote else "")
    # A blank value sits right after the `=`, so that a comment keeps its distance from what is written there.
    blank_at = head.start(3) + 1 if equals else end
    value_span = Span(head.end(), end) if end > head.end() else Span(blank_at, blank_at)
    comment = Span(*tail.span(1)) if tail[1] else None
    value = _decoded(value_span.of(text), quote)
    return EnvEntry(name, value, quote, name_span, value_span, comment, Span(start, tail.end()), bool(equals))


def _decoded(written: str, quote: str) -> str:
    if not quote:
        return written
    return ESCAPE.sub(lambda found: ESCAPES[quote].get(found[1], found[0]), LINE_END.sub("\n", written[1:-1]))
