"""Where the keys, values and comments of a TOML text are. It does not judge the text, and copes with any."""

import re
from typing import Any, NamedTuple

from gcontext_ls.text import Span

MAX_TOML_DEPTH = 64

STRING = (
    r'"""(?:[^"\\]++|\\.|"(?!""))*+(?:"{3,5})?'
    r"|'''(?:[^']++|'(?!''))*+(?:'{3,5})?"
    r'|"(?:[^"\\\r\n]++|\\[^\r\n])*+"?'
    r"|'[^'\r\n]*+'?"
)
COMMENT = r"#[^\r\n]*+"
_DEPTH_CHANGES = {"[": 1, "{": 1, "]": -1, "}": -1}
# A string, closed or not; a comment; a mark; or a bare word.
_TOKEN = rf"""(?s){STRING}|{COMMENT}|[\[\]{{}}=,.\n]|[^\s\[\]{{}}=,.#"']++"""


class Token(NamedTuple):
    text: str
    span: Span


class Pair(NamedTuple):
    """`key = value`, or a `[table]` line, which has no value."""

    table: tuple[str, ...]  # The table that it is in.
    key: tuple[str, ...]
    key_spans: tuple[Span, ...]  # One for each dotted part, with any quotes.
    span: Span
    value: Span | None = None
    items: tuple[Span, ...] = ()  # Of an array, with any quotes.
    comments: tuple[Span, ...] = ()  # Those inside the value.

    @property
    def path(self) -> tuple[str, ...]:
        return self.table + self.key


class TomlError(NamedTuple):
    offset: int
    problem: str


def load_toml(toml: str) -> dict[str, Any] | TomlError:
    # Unlike tomllib before Python 3.15, tomli reads TOML 1.1, as uv does, and gives an error's offset.
    import tomli

    try:
        return tomli.loads(toml)
    except tomli.TOMLDecodeError as error:
        # tomli counts in a text whose CRLFs it has made LFs.
        line_start = sum(len(line) + 1 for line in toml.split("\n")[: error.lineno - 1])
        return TomlError(min(line_start + error.colno - 1, len(toml)), error.msg)
    except (ValueError, RecursionError):
        return TomlError(0, "A number or a dotted key is too long")


def string_value(written: str) -> str | None:
    """What a quoted string stands for; None for anything else."""
    loaded = load_toml(f"value = {written}") if written.startswith(("'", '"')) else None
    value = loaded.get("value") if isinstance(loaded, dict) else None
    return value if isinstance(value, str) else None


def tokens_of(toml: str, offset: int = 0) -> list[Token]:
    return [Token(found[0], Span(*found.span()).shifted(offset)) for found in re.finditer(_TOKEN, toml)]


def deepest_nesting(tokens: list[Token]) -> int:
    depth = deepest = 0
    for token in tokens:
        depth = max(depth + _DEPTH_CHANGES.get(token.text, 0), 0)
        deepest = max(deepest, depth)
    return deepest


def outline(tokens: list[Token]) -> tuple[Pair, ...]:
    pairs: list[Pair] = []
    table: tuple[str, ...] = ()
    for statement in _statements(tokens):
        span = Span(statement[0].span.start, statement[-1].span.end)
        texts = [token.text for token in statement]
        if texts[0] == "[":
            table, key_spans = _key(statement)
            pairs.append(Pair((), table, key_spans, span))
        elif "=" in texts[1:-1]:
            equals = texts.index("=", 1)
            value = statement[equals + 1 :]
            comments = tuple(token.span for token in value if token.text[0] == "#")
            value_span = Span(value[0].span.start, span.end)
            pairs.append(Pair(table, *_key(statement[:equals]), span, value_span, _items(value), comments))
    return tuple(pair for pair in pairs if pair.key)


def _statements(tokens: list[Token]) -> list[list[Token]]:
    statements: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth = max(depth + _DEPTH_CHANGES.get(token.text, 0), 0)
        if token.text == "\n" and not depth:
            statements.append([])
        elif token.text != "\n" and (depth or token.text[0] != "#"):
            statements[-1].append(token)
    return [statement for statement in statements if statement]


def _key(tokens: list[Token]) -> tuple[tuple[str, ...], tuple[Span, ...]]:
    parts = [token for token in tokens if token.text not in ("[", "]", ".")]
    return tuple(string_value(part.text) or part.text for part in parts), tuple(part.span for part in parts)


def _items(value: list[Token]) -> tuple[Span, ...]:
    if value[0].text != "[":
        return ()
    items: list[Span] = []
    depth, within_item = 0, False
    for token in value[1:]:
        if depth == 0 and token.text == "]":
            break
        is_string = token.text[0] in "'\""
        if depth == 0 and token.text == ",":
            within_item = False
        elif token.text[0] != "#":
            continues = within_item and (depth or not is_string)
            items.append(Span(items.pop().start, token.span.end) if continues else token.span)
            within_item = bool(depth) or not is_string
        depth = max(depth + _DEPTH_CHANGES.get(token.text, 0), 0)
    return tuple(items)
