"""Values in the store that reach a script cut or altered."""

import re
from collections.abc import Iterator

from gcontext_ls.db.sources import StoreSource
from gcontext_ls.formats.dotenv.parser import (
    ESCAPE,
    ESCAPES,
    LITERAL_DOLLAR,
    MAX_VALUE_BYTES,
    Entry,
    is_too_long,
    references,
)
from gcontext_ls.rules.env.lines import STORE, sound_entries
from gcontext_ls.rules.model import Example, Problem, Related, Severity, rule
from gcontext_ls.secrecy.names import is_setting_name, words

_SYSTEM_FOLDERS = frozenset({"HOME", "USER", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PATH", "TMPDIR", "TEMP"})
_WINDOWS_PATH = re.compile(r"(?:[A-Za-z]:|\.\.?|~|%\w++%)\\[^\\]")
_HAS_BACKSLASHES = frozenset({"path", "file", "dir", "folder", "user", "username", "login"})
_PATH_OR_USER = re.compile(r"\w[\w .\\-]{0,260}+")
_FALSE_QUOTES = "`\u2018\u2019\u201c\u201d\u201e"


@rule(
    "env-cut-at-comment",
    Severity.WARNING,
    on=StoreSource,
    anywhere=True,
    example=Example(STORE, bad="SLACK_CHANNELS=#sales #support\n", good="SLACK_CHANNELS='#sales #support'\n"),
)
def cut_at_comment(source: StoreSource) -> Iterator[Problem]:
    """A value in the store has no quotes, and ends early at ` #`.

    The rest of the line is a comment. Where it also reads like one, with a space after the `#`, the finding is only
    `info`, and there is none after a plain setting or two spaces.
    """
    text = source.text
    for entry in sound_entries(source):
        if entry.quote or not entry.comment:
            continue
        reads_as_comment = not text[entry.comment.start + 1 : entry.comment.end][:1].strip()
        is_set_apart = not entry.value or entry.comment.start - entry.value_span.end > 1
        if not (reads_as_comment and (is_set_apart or is_setting_name(entry.name))):
            yield Problem(
                entry.name_span,
                "` #` starts a comment, so this value is cut there. Put the whole value in single quotes.",
                severity=Severity.INFO if reads_as_comment else None,
            )


@rule(
    "env-expanded-value",
    Severity.WARNING,
    on=StoreSource,
    anywhere=True,
    example=Example(STORE, bad="GREETING='Hello ${name}'\n", good="GREETING='Hello ${:-$}{name}'\n"),
)
def expanded_value(source: StoreSource) -> Iterator[Problem]:
    """A value in the store holds `${...}`, which is replaced even in single quotes.

    A name that is not set becomes nothing. Outside single quotes, a reference to an earlier entry, to `HOME` or
    with a default is taken as meant.
    """
    known = set(_SYSTEM_FOLDERS)
    for entry in sound_entries(source):
        found = [each for each in references(entry.value) if each.span.of(entry.value) != LITERAL_DOLLAR]
        if any(entry.quote == "'" or (each.name not in known and each.default is None) for each in found):
            yield Problem(
                entry.name_span,
                "`${...}` is expanded here, even in single quotes, so a script gets a different value. "
                f"To keep it as it is, write `{LITERAL_DOLLAR}` for its `$`.",
            )
        known.add(entry.name)


@rule(
    "env-altered-backslash",
    Severity.WARNING,
    on=StoreSource,
    anywhere=True,
    example=Example(STORE, bad='REPORT_PATH="C:\\new\\today.csv"\n', good="REPORT_PATH=C:\\new\\today.csv\n"),
)
def altered_backslash(source: StoreSource) -> Iterator[Problem]:
    r"""A backslash in a quoted value of the store is read as an escape.

    In double quotes `\n` is a line break and `\t` a tab, which ruins a Windows path. In either kind of quotes, two
    backslashes become one.
    """
    for entry in sound_entries(source):
        if entry.quote and _is_altered(entry, entry.value_span.of(source.text)[1:-1]):
            yield Problem(
                entry.name_span,
                "A backslash in these quotes is read as an escape, such as a line break or a tab, so a script gets "
                "a different value. Double every backslash, or take the quotes away.",
            )


def _is_altered(entry: Entry, written: str) -> bool:
    escaped = set(ESCAPE.findall(written))
    decoded = escaped & ESCAPES[entry.quote].keys() - {"'", '"'}
    # Whoever leaves one backslash single does not know that the others are escapes.
    is_unaware = bool(escaped - ESCAPES[entry.quote].keys() - {"n", '"'})
    is_named_so = not _HAS_BACKSLASHES.isdisjoint(words(entry.name)[-1:]) and _PATH_OR_USER.fullmatch(written)
    is_path = is_named_so or _WINDOWS_PATH.match(written)
    controls = decoded - {"\\"}
    return bool((decoded and is_unaware) or (controls and is_path) or controls & set("abfv"))


@rule(
    "env-false-quotes",
    Severity.WARNING,
    on=StoreSource,
    anywhere=True,
    example=Example(STORE, bad="AWS_REGION=\u201ceu-west-1\u201d\n", good='AWS_REGION="eu-west-1"\n'),
)
def false_quotes(source: StoreSource) -> Iterator[Problem]:
    """A value in the store is in curly quotes or backticks.

    They are not quotes here, so they become part of the value. Word processors and chat programs put them in.
    """
    for entry in sound_entries(source):
        value = entry.value
        if not entry.quote and len(value) > 1 and value[0] in _FALSE_QUOTES and value[-1] in _FALSE_QUOTES:
            message = "Curly quotes and backticks become part of the value. Replace them with straight quotes."
            yield Problem(entry.name_span, message)


@rule(
    "env-dropped-value",
    Severity.WARNING,
    on=StoreSource,
    anywhere=True,
    example=Example(STORE, bad="AWS_REGION=eu-west-1\nAWS_REGION=\n", good="AWS_REGION=eu-west-1\n"),
)
def dropped_value(source: StoreSource) -> Iterator[Problem]:
    """A value in the store is replaced by a later line, or is too long to use.

    The last line for a name wins, even when it is blank. A value over 127 KiB does not fit in an environment
    variable, so it is left out and the other values still work.
    """
    entries = sound_entries(source)
    winners = {entry.name: entry for entry in entries}
    for entry in entries:
        winner = winners[entry.name]
        if entry.value and entry.value != winner.value and f"${{{entry.name}}}" not in winner.value:
            yield Problem(
                entry.name_span,
                "A later line sets the same name, so this value is dropped. Delete one of the two.",
                related=(Related(winner.name_span, "This line wins."),),
            )
        elif is_too_long(entry.value):
            yield Problem(
                entry.name_span,
                f"This value is over {MAX_VALUE_BYTES >> 10} KiB, too long for an environment variable, so it is "
                "dropped. Keep it in a file, and store that file's path.",
            )
