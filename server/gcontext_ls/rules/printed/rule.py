"""The rule, and what it keeps from one check of a file to the next."""

from functools import lru_cache

from gcontext_ls.db.project import Context
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.file import PythonFile
from gcontext_ls.rules.model import Example, Problem, Severity, rule
from gcontext_ls.rules.printed.report import Report
from gcontext_ls.secrecy.classifier import is_secret
from gcontext_ls.secrecy.names import is_credential_name
from gcontext_ls.semantic.taint.library.mentions import mentions
from gcontext_ls.semantic.taint.program import Program
from gcontext_ls.semantic.taint.trail import Site

_is_credential_name = lru_cache(maxsize=4096)(is_credential_name)


@rule(
    "printed-secret",
    Severity.WARNING,
    on=PythonSource,
    anywhere=True,
    example=Example(
        "billing.py",
        bad='import os\n\nheaders = {"Authorization": os.environ["STRIPE_API_KEY"]}\nprint(headers)\n',
        good='import os\n\nheaders = {"Authorization": os.environ["STRIPE_API_KEY"]}\nprint(list(headers))\n',
    ),
)
def printed_secret(source: PythonSource) -> list[Problem]:
    """A secret is printed, logged, or put in an error message.

    Output ends up in terminals, CI logs, bug reports and an agent's transcript, and anyone who reads it there can
    use the key. The rule follows each value from the environment or the keyring through strings, containers, objects
    and the file's own functions. Its length, whether it is set, a hash and a hint of a few characters are all safe.
    """
    python = source.python
    analysis: _Analysis | None = python.carried.pop(_Analysis, None)
    analysis = (analysis and analysis.in_context(source.context)) or _Analysis(source.context)
    try:
        problems = analysis.problems(python)
    except RecursionError:  # The interpreter bounds its depth, but cannot know how deep its caller already is.
        return []
    python.carried[_Analysis] = analysis
    return problems


def _classify(context: Context) -> dict[str, bool]:
    return {name: is_secret(name, context.stored.get(name)) for name in (*context.declared, *context.stored)}


class _Analysis:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._known = known = _classify(context)
        self._is_secret = lambda name: known[name] if name in known else _is_credential_name(name)
        self._program: Program | None = None
        self._reports: dict[Site, Report] = {}

    def in_context(self, context: Context) -> "_Analysis | None":
        """None if the change of context may change a result."""
        if context is not self._context:
            if context.stored != self._context.stored or _classify(context) != self._known:
                return None
            self._context = context
        return self

    def problems(self, python: PythonFile) -> list[Problem]:
        found = filter(None, python.summaries(mentions))
        if not any(open_ended or any(map(self._is_secret, names)) for names, open_ended in found):
            self._program, self._reports = None, {}
            return []
        program = self._program = self._program or Program(self._is_secret)
        edited = program.update(python.blocks)
        known, self._reports = self._reports, {}
        problems = []
        for sink, leak in program.leaks.items():
            report = known.get(sink)
            if not report or report.leak is not leak or edited in report.codes:
                report = Report(leak, self._holds_stored_value)
            self._reports[sink] = report
            problems.append(report.problem([python.starts[program.index_of(code)] for code in report.codes]))
        return problems

    def _holds_stored_value(self, text: str) -> bool:
        return any(value and self._known[name] and value in text for name, value in self._context.stored.items())
