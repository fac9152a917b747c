"""This family's findings alone, for commands that should not wait for every rule to be imported."""

from gcontext_ls.db.file import File
from gcontext_ls.db.project import Project
from gcontext_ls.db.sources import StoreSource
from gcontext_ls.rules.env import lines, values  # noqa: F401 - importing registers their rules
from gcontext_ls.rules.model import REGISTERED, Finding, Severity
from gcontext_ls.rules.silencing import without_silenced


def faults_in_store(text: str) -> list[Finding]:
    source = StoreSource(File(Project(), ".env", text))
    findings = [
        Finding(rule.name, severity, problem.span, problem.message)
        for rule in REGISTERED.values()
        if rule.on is StoreSource
        for problem in rule.check(source)
        if (severity := problem.severity or rule.severity) in (Severity.ERROR, Severity.WARNING)
    ]
    return without_silenced(source, sorted(findings, key=lambda finding: finding.span))
