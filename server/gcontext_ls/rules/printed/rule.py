"""The rule."""

from gcontext_ls.db.query import incremental_query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.rules.model import Example, Problem, Severity, rule
from gcontext_ls.rules.printed.report import FlowReport
from gcontext_ls.semantic.taint.analysis import taint_flows
from gcontext_ls.semantic.taint.trace import Site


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
    and functions, also those of the project's other files. Its length, whether it is set, a hash and a hint of a few
    characters are all safe.
    """
    return [report.problem(source) for report in _reports(source).values()]


@incremental_query
def _reports(source: PythonSource, previous: dict[Site, FlowReport] | None) -> dict[Site, FlowReport]:
    """Wording a flow takes longer than an edit should, so a report is kept while its flow and its blocks are."""
    reports = {}
    for sink, flow in taint_flows(source).items():
        known = previous.get(sink) if previous else None
        reports[sink] = known if known and known.is_current(flow) else FlowReport(flow)
        for file in reports[sink].other_files:
            file.get()  # An edit there may move a related location, and leave the flow as it is.
    return reports
