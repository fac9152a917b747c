"""Whether uv finds a header, and finds the whole of it and no more."""

import re
from collections.abc import Iterator

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.header.edits import move_to_top_edits
from gcontext_ls.formats.header.fences import (
    CLOSER,
    OPENER,
    Fenced,
    closer_for_uv,
    has_exact_opener,
    has_header_key,
    header_key_in,
    trailing_words,
)
from gcontext_ls.formats.header.parser import DOCSTRING_START, Header, Line, parse_header
from gcontext_ls.formats.header.toml_outline import load_toml
from gcontext_ls.rules.header.examples import in_header
from gcontext_ls.rules.model import Example, Fix, Problem, Related, Severity, rule
from gcontext_ls.rules.offers import offer
from gcontext_ls.text import BOM, Edit, Span, apply_edits, content_start, line_at, newline_of, next_line_start

_GOOD = in_header('dependencies = ["httpx"]')
_COMMENTS = re.compile(r"#[^\r\n]*+(?:\r?\n# [^\r\n]*+)*+")
_MAX_REPORTED = 20
_LOST = "so uv ignores this header and installs nothing"


def _example(bad: str, good: str = _GOOD) -> Example:
    return Example("report.py", bad, good)


@rule("header-ignored", Severity.WARNING, PythonSource, _example(_GOOD.replace("# ///", "#///")), anywhere=True)
def ignored(source: PythonSource) -> Iterator[Problem]:
    """The opening line of a header is not exactly `# /// script`.

    uv says nothing about such a header and runs the script without its dependencies. Other spacing, case or
    indentation, a misspelt word, and a byte order mark before the line all hide it.
    """
    text, header = source.text, source.header
    if header.span and header.toml and not _opens_rightly(text, header):
        cause, remedy = _opener_fault(text, header)
        span = header.opener or line_at(text, header.span.start)
        yield Problem(span, f"{cause}, {_LOST}. {remedy}.", (Fix(remedy, _repairs(text, header)),))


@rule(
    "header-hidden",
    Severity.WARNING,
    PythonSource,
    _example(f'"""Has a {OPENER} header."""\n{_GOOD}', f'{_GOOD}"""Has a {OPENER} header."""\n'),
    anywhere=True,
)
def hidden(source: PythonSource) -> Iterator[Problem]:
    """`# /// script` is mentioned above the header.

    uv looks only at the first place where those characters occur, even in a docstring or in the middle of a line.
    If that is not an opening line, it takes the script to have no header.
    """
    text, header = source.text, source.header
    if not (header.span and header.opener and _opens_rightly(text, header)):
        return
    first = text.find(OPENER, 0, header.span.start)
    mention = Span(first, first + len(OPENER))
    if first >= 0 and not any(other.span.touches(mention) for other in header.others):
        edits = move_to_top_edits(text, header.span) if header.closer else ()
        yield Problem(
            header.opener,
            f"`{OPENER}` is mentioned earlier in the file, {_LOST}. Move the header above the mention.",
            (Fix("Move the header to the top", edits),) if edits and edits[0].span.end <= first else (),
            (Related(mention, "uv looks here and no further."),),
        )


@rule(
    "header-in-docstring",
    Severity.WARNING,
    PythonSource,
    _example('"""\n/// script\ndependencies = ["httpx"]\n///\n"""\n'),
    anywhere=True,
)
def in_docstring(source: PythonSource) -> Iterator[Problem]:
    """A header is written as the docstring.

    A header is made of comment lines. uv does not look for one without its `#` marks.
    """
    text = source.text
    start = None if source.header.span else DOCSTRING_START.match(text)
    pattern = r"\s*+(/// script)[ \t]*+[\r\n]((?:(?!{0}).)*?[\r\n])[ \t]*+///"
    block = start and re.compile(pattern.format(start[1]), re.DOTALL).match(text, start.end())
    if start and block and has_header_key(text, Span(*block.span(2))):
        lines = [f"# {line}".rstrip() for line in re.split(r"\r\n?|\n", block[2].strip())]
        rest = re.compile(rf"\s*+({start[1]})?").match(text, block.end())
        assert rest
        # What else the docstring says stays in it.
        reopened = "" if rest[1] else newline_of(text) + text[line_at(text, start.start(1)).start : start.end()]
        place = Span(line_at(text, start.start(1)).start, rest.end())
        edit = Edit(place, newline_of(text).join([OPENER, *lines, CLOSER]) + reopened)
        yield Problem(
            Span(*block.span(1)),
            f"This is a string and not comments, {_LOST}. Write it as lines that start with `# `.",
            (Fix("Write the header as comments", (edit,)),),
        )


@rule("header-unclosed", Severity.ERROR, PythonSource, _example(_GOOD.removesuffix("# ///\n")), anywhere=True)
def unclosed(source: PythonSource) -> Iterator[Problem]:
    """A header has no closing line that is exactly `# ///`.

    uv refuses to run the script. Even a space after the slashes keeps the block open.
    """
    text, header = source.text, source.header
    if not (header.opener and _opens_rightly(text, header)):
        return
    if header.closer is None:
        fix = Fix(f"Add `{CLOSER}`", _repairs(text, header), automatic=not header.error)
        yield Problem(header.opener, f"This header is never closed, so uv refuses the script. {fix.title}.", (fix,))
    elif header.closer.of(text) != CLOSER or _ends_in_bare_return(text, header.closer):
        fix = Fix(f"Write exactly `{CLOSER}`", _repairs(text, header))
        cause = "A space follows" if header.closer.of(text).rstrip() == CLOSER else "There is a slip in"
        message = f"{cause} the closing line, so uv finds the header unclosed and refuses the script. {fix.title}."
        yield Problem(header.closer, message, (fix,))


@rule("header-broken-line", Severity.ERROR, PythonSource, _example(_GOOD.replace("]\n", "]\n\n")), anywhere=True)
def broken_line(source: PythonSource) -> Iterator[Problem]:
    """A line inside a header does not start with `#` and a space.

    Such a line, even an empty one, ends the block before its closing line, and uv refuses to run the script.
    """
    text, header = source.text, source.header
    if not (header.closer and header.closer.of(text) == CLOSER and _opens_rightly(text, header)):
        return
    if broken := [line.span for line in header.lines if _margin_repair(text, line)]:
        is_blank = not broken[0].of(text).strip()
        cause = "An empty line ends the header" if is_blank else "This line lacks the `# ` of a header's lines"
        fix = Fix("Write `#` on it" if is_blank else "Start it with `#` and one space", _repairs(text, header))
        span = Span(broken[0].start, next_line_start(text, broken[0].end)) if is_blank else broken[0]
        related = tuple(Related(other, "So does this line.") for other in broken[1:_MAX_REPORTED])
        message = f"{cause}, so uv finds the header unclosed and refuses the script. {fix.title}."
        yield Problem(span, message, (fix,), related)


@rule("header-extra-closer", Severity.ERROR, PythonSource, _example(f"{_GOOD}# ///\n"), anywhere=True)
def extra_closer(source: PythonSource) -> Iterator[Problem]:
    """Another `# ///` follows the header in the same run of comments.

    uv ends a header at the last closing line before the comments end, so it reads the first one as TOML and fails.
    """
    text, closer = source.text, source.header.closer
    last = closer_for_uv(text, closer.end) if closer and closer.of(text) == CLOSER else None
    if not (closer and last) or any(other.span.touches(Span(closer.end, last.end)) for other in source.header.others):
        return
    after = next_line_start(text, closer.end)
    removal = (Edit(Span(closer.start, after), ""),)
    belongs = after == last.start or has_header_key(text, Span(after, last.start))
    if belongs and not parse_header(apply_edits(text, removal)).error:
        fix = Fix("Remove the first closing line", removal)
    else:
        fix = Fix("Put an empty line after the header", (Edit.insert(after, newline_of(text)),))
    message = f"uv takes this line for the end of the header above, and so fails on what lies between. {fix.title}."
    yield Problem(last, message, (fix,), (Related(closer, "The first closing line."),))


@rule(
    "header-closed-early",
    Severity.WARNING,
    PythonSource,
    _example('# /// script\n# ///\n# dependencies = ["httpx"]\n'),
    anywhere=True,
)
def closed_early(source: PythonSource) -> Iterator[Problem]:
    """A key that the header lacks is written just below its closing line.

    There it is an ordinary comment, which uv ignores.
    """
    text, header, closer = source.text, source.header, source.header.closer
    if closer is None or header.error:
        return
    below = line_at(text, next_line_start(text, closer.end))
    key = header_key_in(below.of(text)) if text.startswith("# ", below.start) else None
    if key and key not in header.table and not closer_for_uv(text, closer.end):
        end = _COMMENTS.match(text, below.start)
        assert end
        edits = (Edit(Span(closer.start, below.start), ""), Edit.insert(end.end(), newline_of(text) + CLOSER))
        is_valid = not parse_header(apply_edits(text, edits)).error
        yield Problem(
            below,
            f"The header ends above this line, so uv ignores `{key}`. Move the closing line below it.",
            offer("Move the closing line down", edits if is_valid else (), automatic=False),
        )


@rule("header-repeated", Severity.ERROR, PythonSource, _example(f"{_GOOD}\n{_GOOD}"), anywhere=True)
def repeated(source: PythonSource) -> Iterator[Problem]:
    """A script has more than one header.

    uv refuses a script with two, and counts one inside a string too. A second one that it does not recognise is
    ignored, with all that it lists.
    """
    text, header = source.text, source.header
    if header.span is None:
        return
    related = (Related(line_at(text, header.span.start), "The script's header."),)
    for other in header.others[:_MAX_REPORTED]:
        line = line_at(text, other.span.start)
        counts = other.span < header.span or closer_for_uv(text, line.end)
        fails = counts and has_exact_opener(text, other.span)
        if other.in_string and fails:
            message = (
                "uv takes this block for a second header, though it is in a string, and refuses the script. "
                'Break up its opening line, as in `"# /// " + "script"`.'
            )
            yield Problem(line, message, related=related)
        elif not other.in_string:
            effect = "refuses the script" if fails else "does not read both"
            harmless = not fails and other.span > header.span and not has_header_key(text, other.span)
            severity = None if fails else Severity.INFO if harmless else Severity.WARNING
            message = f"A script has one header, so uv {effect}. Keep one block, with all the entries."
            yield Problem(line, message, (_removal(text, header.span, other),), related, severity)


def _removal(text: str, header: Span, other: Fenced) -> Fix:
    lines = Span(other.span.start, next_line_start(text, other.span.end))
    is_whole_lines = line_at(text, lines.start).start == lines.start
    loses_nothing = other.span.of(text) in (header.of(text), OPENER)
    return Fix("Remove this block", (Edit(lines if is_whole_lines else other.span, ""),), automatic=loses_nothing)


def _opens_rightly(text: str, header: Header) -> bool:
    opener = header.opener
    return opener is not None and (has_exact_opener(text, opener) or _is_last_text(text, opener))


def _is_last_text(text: str, opener: Span) -> bool:
    return opener.end == len(text) and opener.of(text) == OPENER and text[opener.start - 1 : opener.start] != BOM


def _ends_in_bare_return(text: str, line: Span) -> bool:
    return text.startswith("\r", line.end) and not text.startswith("\r\n", line.end)


def _opener_fault(text: str, header: Header) -> tuple[str, str]:
    if header.opener is None:
        return "The opening line is missing", f"Add `{OPENER}`"
    written, exactly = header.opener.of(text), f"Write exactly `{OPENER}`"
    if line_at(text, header.opener.start).start < header.opener.start:
        return "The opening line follows code", "Put it on a line of its own"
    if written == OPENER and _ends_in_bare_return(text, header.opener):
        return "Its lines end in a carriage return alone", "End them with line feeds"
    if written == OPENER:
        return "A byte order mark comes before the opening line", "Remove the byte order mark"
    if written.lstrip(" \t") == OPENER:
        return "The opening line is indented", "Start the header's lines in the first column"
    if not written.isascii() or not written.replace("\t", "").isprintable():
        return "The opening line holds an unusual or invisible character", exactly
    return (
        "A space follows the opening line" if written.rstrip() == OPENER else "The opening line is mistyped"
    ), exactly


def _repairs(text: str, header: Header) -> tuple[Edit, ...]:
    """All that makes the fences and margins exact. One slip, such as indentation, is often on every line."""
    assert header.span
    newline = "\r\n" if newline_of(text) == "\r\n" else "\n"
    lines = [OPENER]
    if header.opener and (words := trailing_words(header.opener.of(text))):
        is_content = header_key_in(words) and not header.lines and isinstance(load_toml(words.rstrip("/ ")), dict)
        lines = [OPENER, f"# {words.rstrip('/ ')}"] if is_content else [f"# {words.lstrip('# ')}", OPENER]
    for line in header.lines:
        margin = _margin_repair(text, line)
        lines.append(
            line.span.of(text) if margin is None else (margin + text[line.margin.end : line.span.end]).rstrip()
        )
    lines.append(CLOSER)
    if header.closer and (words := trailing_words(header.closer.of(text))):
        lines.append(f"# {words.lstrip('# ')}")
    start, end = header.span
    follows_code = line_at(text, start).start < start
    bare_return = _ends_in_bare_return(text, header.span)
    place = Span(0 if start == content_start(text) else start, end + bare_return)
    return (Edit(place, newline * follows_code + newline.join(lines) + newline * bare_return),)


def _margin_repair(text: str, line: Line) -> str | None:
    """The margin that a line should have, if it has another."""
    is_right = line.margin.of(text) == "# " or line.span.of(text) == "#"
    return None if is_right and not _ends_in_bare_return(text, line.span) else "# "
