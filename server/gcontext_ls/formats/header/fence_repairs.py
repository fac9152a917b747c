"""Where uv's view of a header's fences differs from what was meant, and the edits that close the gap."""

import re

from gcontext_ls.formats.header.edits import insert_at_top
from gcontext_ls.formats.header.fences import (
    CLOSER,
    OPENER,
    closer_for_uv,
    has_exact_opener,
    has_header_key,
    header_key_in,
    trailing_words,
)
from gcontext_ls.formats.header.parser import DOCSTRING_START, Header, Line, parse_header
from gcontext_ls.formats.header.toml_outline import load_toml
from gcontext_ls.text import LINE_END, Edit, Span, apply_edits, content_start, line_at, newline_of, next_line_start


def opens_exactly(text: str, header: Header) -> bool:
    # An opener that ends the file lacks only its closer.
    return header.opener is not None and has_exact_opener(text[: header.opener.end + 2] + "\n", header.opener)


def is_read_by_uv(text: str, header: Header) -> bool:
    """Whether uv takes just this block for the header."""
    if not header.opener or not opens_exactly(text, header) or text.find(OPENER) != header.opener.start:
        return False
    return header.closer is not None and closer_for_uv(text, header.opener.end) == header.closer


def ends_in_bare_return(text: str, line: Span) -> bool:
    return text.startswith("\r", line.end) and not text.startswith("\r\n", line.end)


def is_broken(text: str, line: Line) -> bool:
    has_margin = line.margin.of(text) == "# " or line.span.of(text) == "#"
    return not has_margin or ends_in_bare_return(text, line.span)


def may_hold_live_code(text: str, header: Header) -> bool:
    """Whether a line between the fences that lacks its `#` may be Python that the script relies on."""
    assert header.span
    has_code = any(line.span.of(text).strip() and "#" not in line.margin.of(text) for line in header.lines)
    return has_code and (header.error is not None or "dependencies" in text[header.span.end :])


def exact_fence_edits(text: str, header: Header) -> tuple[Edit, ...]:
    """All that makes the fences and margins exact. One fault, such as indentation, is often on every line."""
    assert header.span
    lines = [OPENER]
    if header.opener and (words := trailing_words(header.opener.of(text))):
        # The whole header may be on one line. Any other words stay as a comment above it.
        toml = words.rstrip("/ ")
        is_content = header_key_in(words) and not header.lines and isinstance(load_toml(toml), dict)
        lines = [OPENER, f"# {toml}"] if is_content else [f"# {words.lstrip('# ')}", OPENER]
    for line in header.lines:
        content = text[line.margin.end : line.span.end]
        lines.append(f"# {content}".rstrip() if is_broken(text, line) else line.span.of(text))
    lines.append(CLOSER)
    if header.closer and (words := trailing_words(header.closer.of(text))):
        lines.append(f"# {words.lstrip('# ')}")
    start, end = header.span
    if line_at(text, start).start < start:  # It follows code.
        lines.insert(0, "")
    if start == content_start(text):  # Take any byte order mark too.
        start = 0
    if ends_in_bare_return(text, header.span):
        lines, end = [*lines, ""], end + 1
    newline = "\r\n" if newline_of(text) == "\r\n" else "\n"
    return (Edit(Span(start, end), newline.join(lines)),)


def header_in_docstring(text: str) -> tuple[Span, tuple[Edit, ...]] | None:
    """The opener of a header that starts the docstring and has no `#` marks, and the edits that make it comments."""
    quotes = DOCSTRING_START.match(text)
    if not quotes:
        return None
    pattern = rf"\s*+(/// script)[ \t]*+[\r\n]((?:(?!{quotes[1]}).)*?[\r\n])[ \t]*+///\s*+({quotes[1]})?"
    block = re.compile(pattern, re.DOTALL).match(text, quotes.end())
    if not block or not has_header_key(text, Span(*block.span(2))):
        return None
    lines = [OPENER, *(f"# {line}".rstrip() for line in LINE_END.split(block[2].strip())), CLOSER]
    start = line_at(text, quotes.start(1)).start
    if not block[3]:  # What else the docstring says stays in it.
        lines.append(text[start : quotes.end()])
    # It starts where a new header would go, so that `--fix` never makes both edits.
    top = min(insert_at_top(text, "").span.end, start)
    return Span(*block.span(1)), (Edit(Span(top, block.end()), text[top:start] + newline_of(text).join(lines)),)


def close_later_edits(text: str, closer: Span, end: int) -> tuple[Edit, ...]:
    """Move a closer below the line that ends at `end`, or drop it if that line is one. Never break the TOML."""
    edits = [Edit(Span(closer.start, next_line_start(text, closer.end)), "")]
    if line_at(text, end).of(text) != CLOSER:
        edits.append(Edit.insert(end, newline_of(text) + CLOSER))
    return () if parse_header(apply_edits(text, edits)).error else tuple(edits)
