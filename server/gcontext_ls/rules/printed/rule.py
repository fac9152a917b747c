"""The rule, and what it keeps from one check of a file to the next."""

from collections.abc import Mapping
from functools import lru_cache

from gcontext_ls.db.project import Project
from gcontext_ls.db.query import incremental_query, query
from gcontext_ls.db.sources import PythonSource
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
    try:
        return _analysed(source)[1]
    except RecursionError:  # The interpreter bounds its depth, but cannot know how deep its caller already is.
        return []


@incremental_query
def _analysed(
    source: PythonSource, previous: "tuple[_Analysis, list[Problem]] | None"
) -> "tuple[_Analysis, list[Problem]]":
    stored, known = source.project.stored, _classify(source.project)
    is_reusable = previous and previous[0].stored == stored and previous[0].known == known
    analysis = previous[0] if previous and is_reusable else _Analysis(stored, known)
    return analysis, analysis.problems(source)


@query
def _classify(project: Project) -> dict[str, bool]:
    return {name: is_secret(name, project.stored.get(name)) for name in (*project.declared, *project.stored)}


class _Analysis:
    def __init__(self, stored: Mapping[str, str | None], known: dict[str, bool]) -> None:
        self.stored = stored
        self.known = known
        self._is_secret = lambda name: known[name] if name in known else _is_credential_name(name)
        self._program: Program | None = None
        self._reports: dict[Site, Report] = {}

    def problems(self, python: PythonSource) -> list[Problem]:
        found = filter(None, python.facts(mentions))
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
        return any(value and self.known[name] and value in text for name, value in self.stored.items())
