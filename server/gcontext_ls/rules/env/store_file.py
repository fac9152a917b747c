"""Rules for the store's own file. `semantic/dotenv/` finds the faults, because a run stops on the same ones."""

from collections.abc import Iterator

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import StoreSource
from gcontext_ls.formats.dotenv.parser import parse_dotenv
from gcontext_ls.rules.model import Example, Fix, Problem, Related, Severity, rule
from gcontext_ls.semantic.dotenv.faults import find_faults
from gcontext_ls.semantic.dotenv.lines import LineFault

_FILE = "~/.gcontext/.env"


@query
def _faults(source: StoreSource) -> list[LineFault]:
    return find_faults(parse_dotenv(source.text))


def _store_rule(name: str, severity: Severity, example: Example, explanation: str) -> None:
    def check(source: StoreSource) -> Iterator[Problem]:
        for fault in _faults(source):
            if fault.rule == name:
                # None is automatic: each decides what a script gets, and a script may work with what it gets now.
                fixes = tuple(Fix(title, tuple(edits), automatic=False) for title, edits in fault.repairs.items())
                related = (Related(fault.overridden_at, "This line wins."),) if fault.overridden_at else ()
                yield Problem(fault.span, fault.message, fixes, related, Severity.INFO if fault.is_minor else None)

    check.__doc__ = explanation
    rule(name, severity, on=StoreSource, anywhere=True, example=example)(check)


_store_rule(
    "env-unclosed-quote",
    Severity.ERROR,
    Example(_FILE, bad="AWS_REGION='eu-west-1\n", good="AWS_REGION='eu-west-1'\n"),
    """A value in the store opens a quote that it does not close.

    The value is dropped. If a later line has the same kind of quote, every entry down to that line is lost too.""",
)
_store_rule(
    "env-invalid-line",
    Severity.ERROR,
    Example(_FILE, bad="AWS_REGION: eu-west-1\n", good="AWS_REGION=eu-west-1\n"),
    """A line of the store is not `NAME=value`.

    YAML, PowerShell and `set NAME=value` are not read. Nor is a line with text after its closing quote, which is
    what a quote inside a value looks like. One byte that is not UTF-8 makes the connector fail on the whole file.""",
)
_store_rule(
    "env-unquoted-lines",
    Severity.ERROR,
    Example(_FILE, bad='LABELS={\n  "team": "data"\n}\n', good='LABELS=\'{\n  "team": "data"\n}\'\n'),
    """A value of several lines in the store has no quotes.

    Only its first line is read, so a private key or a JSON credential arrives cut short.""",
)
_store_rule(
    "env-cut-at-comment",
    Severity.WARNING,
    Example(_FILE, bad="SLACK_CHANNELS=#sales #support\n", good="SLACK_CHANNELS='#sales #support'\n"),
    """A value in the store has no quotes, and ends early at ` #`.

    The rest of the line is a comment. Where it also reads like one, with a space after the `#`, the finding is only
    `info`, and there is none after a plain setting or two spaces.""",
)
_store_rule(
    "env-expanded-value",
    Severity.WARNING,
    Example(_FILE, bad="GREETING='Hello ${name}'\n", good="GREETING='Hello ${:-$}{name}'\n"),
    """A value in the store holds `${...}`, which is replaced even in single quotes.

    A name that is not set becomes nothing. Outside single quotes, a reference to an earlier entry, to `HOME` or
    with a default is taken as meant.""",
)
_store_rule(
    "env-altered-backslash",
    Severity.WARNING,
    Example(_FILE, bad='REPORT_PATH="C:\\new\\today.csv"\n', good="REPORT_PATH=C:\\new\\today.csv\n"),
    r"""A backslash in a quoted value of the store is read as an escape.

    In double quotes `\n` is a line break and `\t` a tab, which ruins a Windows path. In either kind of quotes, two
    backslashes become one.""",
)
_store_rule(
    "env-false-quotes",
    Severity.WARNING,
    Example(_FILE, bad="AWS_REGION=\u201ceu-west-1\u201d\n", good='AWS_REGION="eu-west-1"\n'),
    """A value in the store is in curly quotes or backticks.

    They are not quotes here, so they become part of the value. Word processors and chat programs put them in.""",
)
_store_rule(
    "env-dropped-value",
    Severity.WARNING,
    Example(_FILE, bad="AWS_REGION=eu-west-1\nAWS_REGION=\n", good="AWS_REGION=eu-west-1\n"),
    """A value in the store is replaced by a later line, or is too long to use.

    The last line for a name wins, even when it is blank. A value over 127 KiB does not fit in an environment
    variable, so it is left out and the other values still work.""",
)
