"""The frontmatter of a command: YAML as people write it, where `description: Use: this` is fine too."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gcontext_ls.formats.yaml_nodes import parse_yaml
from gcontext_ls.text import LINE_END, Located, Span, content_start, line_at, lines_from, next_line_start

_OPENER = re.compile(r"\s*+(-{3,}+)[ \t]*+(?=[\r\n]|\Z)")
# Up to three words, in quotes or not, and a colon.
_KEY = re.compile(r"""[ \t]*+(["']?)([\w.-]++(?: [\w.-]++){0,2})\1[ \t]*+:[ \t]*+""")
_BLOCK_SCALAR = re.compile(r"[>|][-+1-9]{0,2}[ \t]*+(#[^\r\n]*+)?(?=[\r\n]|\Z)")
# A string in double or single quotes, and any comments after it.
_QUOTED = re.compile(r"""(?:"((?:[^"\\]++|\\.)*+)"|'((?:[^']++|'')*+)')((?:\s*+#[^\r\n]*+)*+)\s*+""", re.DOTALL)
# `#general`, `#42` and "the # of seats" are text to whoever wrote them.
_COMMENT = re.compile(r"(?m)(?:^[ \t]*+#|(?<=[ \t])#++(?=\s|\Z)(?! of ))[^\r\n]*+")
_NEEDS_QUOTES = re.compile(r"""^[-?:,\[\]{}#&*!|>'"%@`]|: | #|[:'"]$""")


class Field(NamedTuple):
    key: Located
    value: str  # What it means, on one line.
    written: Span  # The value as written, with its further lines and comments.
    lines: Span  # From the start of its first line to the end of its last.
    comments: tuple[str, ...]


class Frontmatter(NamedTuple):
    opener: Span  # The dashes alone.
    closer: Span | None
    content: Span  # Whole lines. Where nothing closes it, those that look like fields.
    fields: tuple[Field, ...]  # The top level only.

    def field(self, key: str) -> Field | None:
        return next((field for field in reversed(self.fields) if field.key.value == key), None)


def parse_frontmatter(text: str) -> Frontmatter | None:
    opener = _OPENER.match(text, content_start(text))
    if not opener:
        return None
    start = next_line_start(text, opener.end())
    closer = _find_closer(text, start)
    content = Span(start, line_at(text, closer.start).start if closer else _end_of_fields(text, start))
    return Frontmatter(Span(*opener.span(1)), closer, content, tuple(_fields(text, content)))


def spell_value(value: str) -> str:
    """A value on one line that YAML and a flat `key: value` reader take alike.

    Only text that needs quotes and holds both kinds has no such spelling; its apostrophes are curled.
    """
    value = " ".join(value.split())
    if not _NEEDS_QUOTES.search(value):
        return value
    quote = "'" if '"' in value or "\\" in value else '"'
    value = value.replace(quote, "\N{RIGHT SINGLE QUOTATION MARK}")
    # A flat reader strips every quote from both ends, so a space shields those that belong to the text.
    before = " " if value[0] in "\"'" else ""
    after = " " if value[-1] in "\"'" else ""
    return quote + before + value + after + quote


def flat_description(text: str, frontmatter: Frontmatter) -> Located | None:
    """What the connector's flat `key: value` reader shows, and the line that it takes that from."""
    start, end = frontmatter.content
    for line in reversed(list(lines_from(text[:end], start))):
        key, colon, value = line.of(text).partition(":")
        if colon and key.strip() == "description":
            return Located(" ".join(value.strip().strip("\"'").split()), line)
    return None


def _find_closer(text: str, start: int) -> Span | None:
    """None also when the body begins first: dashes after that are a horizontal rule."""
    after_blank = in_block_scalar = False
    for span in lines_from(text, start):
        line = span.of(text)
        bare = line.strip()
        indented = line[:1] in (" ", "\t")
        if line.startswith("---") or (bare in ("---", "...") and not (indented and in_block_scalar)):
            first = span.start + len(line) - len(line.lstrip())
            return Span(first, first + len(bare) - len(bare.lstrip("-.")))
        if bare and not indented:
            key = _KEY.match(line)
            in_block_scalar = bool(key and _BLOCK_SCALAR.match(line, key.end()))
            if after_blank and bare[0] != "#" and ("tool_run_" in line or not (key or bare[0] == "-")):
                return None
        after_blank = not bare or (after_blank and "tool_run_" not in line)
    return None


def _end_of_fields(text: str, start: int) -> int:
    end = start
    for span in lines_from(text, start):
        line = span.of(text)
        if not line.strip() and end == start:
            continue
        key = _KEY.match(line)
        is_field = key and " " not in key[2] and (key[2].islower() or end == start)
        if not line.strip() or "tool_run_" in line or not (is_field or line[0] in " \t"):
            break
        end = next_line_start(text, span.end)
    return end


def _fields(text: str, content: Span) -> Iterator[Field]:
    key, end, margin = None, 0, None
    for span in lines_from(text[: content.end], content.start):
        line = span.of(text)
        bare = line.lstrip()
        indent = len(line) - len(bare)
        is_top = margin is None or indent <= margin
        if not bare or (is_top and bare[0] == "#"):
            continue
        if is_top and (found := _KEY.match(text, *span)):
            if key:
                yield _field(text, key, end)
            key, margin = found, indent if margin is None else margin
        end = span.end
    if key:
        yield _field(text, key, end)


def _field(text: str, key: re.Match[str], end: int) -> Field:
    written = text[key.end() : end].rstrip()
    value, comments = _read_value(written)
    name = Located(key[2], Span(*key.span(2)))
    span = Span(key.end(), key.end() + len(written))
    return Field(name, " ".join(value.split()), span, Span(key.start(), end), tuple(map(str.strip, comments)))


def _read_value(written: str) -> tuple[str, list[str]]:
    """What a value says, and the comments beside it."""
    if block := _BLOCK_SCALAR.match(written):
        return written[block.end() :], [block[1]] if block[1] else []
    if quoted := _QUOTED.fullmatch(written.lstrip()):
        value = quoted[2].replace("''", "'") if quoted[1] is None else _unescaped(quoted[1])
        return value, [line for line in LINE_END.split(quoted[3]) if line.strip()]
    # The space stands for the key, so that a first word such as `#general` does not start a line.
    plain = ": " + LINE_END.sub("\n", written)
    return _COMMENT.sub("", plain)[1:], _COMMENT.findall(plain)


def _unescaped(inside_quotes: str) -> str:
    """Text with an escape that YAML refuses, such as a Windows path, means what it shows."""
    if "\\" not in inside_quotes:
        return inside_quotes
    node, error = parse_yaml(f'"{inside_quotes}"')
    return node.value if node and not error and not re.search("[\0\ud800-\udfff]", node.value) else inside_quotes
