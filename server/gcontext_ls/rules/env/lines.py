"""Lines of the store that set nothing, or not what they seem to."""

import re
from collections.abc import Iterator

from gcontext_ls.db.sources import StoreSource
from gcontext_ls.formats.dotenv.parser import Cause, Dropped, Entry, parse_dotenv
from gcontext_ls.rules.model import Example, Problem, Severity, rule
from gcontext_ls.text import LineIndex, Span, line_at

STORE = "~/.gcontext/.env"
_PLAUSIBLE_NAME = re.compile(r"[\w.-]+")
# Not the last line of some base64, which also ends in `=`.
_ASSIGNMENT_BELOW = re.compile(r"[\r\n][ \t]*+(?:export[ \t]++)?[A-Z][A-Z0-9]*+(?:_[A-Z0-9_]*+ *=| *=[^=\s'\"])")
_STRAY_BYTE = re.compile("[\ud800-\udfff]")
_BY_FORM = "or set it with `gcontext-ls secrets set NAME`"

Statement = Entry | Dropped


def sound_entries(source: StoreSource) -> list[Entry]:
    """The entries that the rules of this file have nothing against."""
    return [first for first in _first_lines(source) if isinstance(first, Entry) and _is_sound(first)]


def _first_lines(source: StoreSource) -> Iterator[Statement]:
    """Every statement, less the debris that follows a value whose lines are not held together by quotes."""
    dotenv = parse_dotenv(source.text)
    statements: list[Statement] = [*dotenv.entries, *dotenv.dropped]
    in_broken_value = False
    for statement in sorted(statements, key=lambda each: each.span):
        if not (in_broken_value and _is_debris(statement)):
            is_stray_key = source.text.startswith("-----BEGIN", statement.span.start)
            is_badly_quoted = isinstance(statement, Dropped) and bool(statement.name)
            in_broken_value = is_stray_key or is_badly_quoted or _continues(statement)
            yield statement


def _is_debris(statement: Statement) -> bool:
    if isinstance(statement, Dropped):
        return not statement.name
    return not _is_assignment(statement) or (statement.value in ("", "=") and not statement.name.isupper())


def _is_assignment(entry: Entry) -> bool:
    return entry.assigned and bool(_PLAUSIBLE_NAME.fullmatch(entry.name))


def _continues(statement: Statement) -> bool:
    """Whether a value without quotes plainly goes on in the next line."""
    if isinstance(statement, Dropped) or statement.quote:
        return False
    value = statement.value
    is_open_key = value.startswith("-----BEGIN") and "-----END" not in value
    is_open_json = value in ("{", "[") or (value.startswith(('{"', "[{", '["')) and not value.endswith(("}", "]")))
    return is_open_key or is_open_json or value.endswith(" \\")


def _cause(statement: Statement) -> Cause | None:
    if isinstance(statement, Dropped):
        return statement.cause
    return None if _is_assignment(statement) else Cause.NO_ASSIGNMENT


def _is_sound(entry: Entry) -> bool:
    return _is_assignment(entry) and not _continues(entry)


def _runs_on(text: str, statement: Statement) -> bool:
    """Whether a quote was closed only by that of a later entry."""
    span = statement.value_span if isinstance(statement, Entry) else statement.span
    return bool(statement.name and _ASSIGNMENT_BELOW.search(text, *span))


def _first_line(text: str, statement: Statement) -> Span:
    return Span(statement.span.start, line_at(text, statement.span.start).end)


@rule(
    "env-unclosed-quote",
    Severity.ERROR,
    on=StoreSource,
    anywhere=True,
    example=Example(STORE, bad="AWS_REGION='eu-west-1\n", good="AWS_REGION='eu-west-1'\n"),
)
def unclosed_quote(source: StoreSource) -> Iterator[Problem]:
    """A value in the store opens a quote that it does not close.

    The value is dropped. If a later line has the same kind of quote, every entry down to that line is lost too.
    """
    lines = LineIndex(source.text)
    for statement in _first_lines(source):
        if _runs_on(source.text, statement):
            last = lines.position(statement.span.end - 1)[0] + 1
            effect = f"It runs on to line {last}, so the entries down to there are lost."
        elif _cause(statement) is Cause.UNCLOSED_QUOTE:
            effect = "The value is dropped."
        else:
            continue
        message = f"This value's quote is not closed. {effect} Close the quote, {_BY_FORM}."
        yield Problem(_first_line(source.text, statement), message)


@rule(
    "env-invalid-line",
    Severity.ERROR,
    on=StoreSource,
    anywhere=True,
    example=Example(STORE, bad="AWS_REGION: eu-west-1\n", good="AWS_REGION=eu-west-1\n"),
)
def invalid_line(source: StoreSource) -> Iterator[Problem]:
    """A line of the store is not `NAME=value`.

    YAML, PowerShell and `set NAME=value` are not read. Nor is a line with text after its closing quote, which is
    what a quote inside a value looks like. One byte that is not UTF-8 makes the connector fail on the whole file.
    """
    if stray := _STRAY_BYTE.search(source.text):
        message = "This byte is not UTF-8, so the connector reads no value from this file. Save the file as UTF-8."
        yield Problem(Span(*stray.span()), message)
    for statement in _first_lines(source):
        cause = _cause(statement)
        if cause is Cause.TEXT_AFTER_QUOTE and not _runs_on(source.text, statement):
            yield Problem(
                _first_line(source.text, statement),
                "There is text after this value's closing quote, so the value is dropped. "
                f"Remove that text, put a backslash before each quote inside the value, {_BY_FORM}.",
            )
        elif cause is Cause.NO_ASSIGNMENT:
            yield Problem(
                _first_line(source.text, statement),
                "This line is not `NAME=value`, so no script gets a value from it. Write a plain name, `=` and the "
                "value, which needs quotes if it has several lines. A comment starts with `#`.",
            )


@rule(
    "env-unquoted-lines",
    Severity.ERROR,
    on=StoreSource,
    anywhere=True,
    example=Example(STORE, bad='LABELS={\n  "team": "data"\n}\n', good='LABELS=\'{\n  "team": "data"\n}\'\n'),
)
def unquoted_lines(source: StoreSource) -> Iterator[Problem]:
    """A value of several lines in the store has no quotes.

    Only its first line is read, so a private key or a JSON credential arrives cut short.
    """
    for statement in _first_lines(source):
        if _continues(statement):
            yield Problem(
                _first_line(source.text, statement),
                f"This value has no quotes, so it is cut at the end of this line. Put it in single quotes, {_BY_FORM}.",
            )
