"""Keeps secrets out of findings, whose messages quote the file and whose fixes repeat it."""

from gcontext_ls.rules.model import Finding, Fix
from gcontext_ls.secrecy.redactor import Redactor


def redact_findings(redactor: Redactor, findings: list[Finding]) -> list[Finding]:
    """With masks in their messages, and without the fixes that would carry a known value."""
    return [_redacted(redactor, finding) for finding in findings]


def _redacted(redactor: Redactor, finding: Finding) -> Finding:
    redact = redactor.redact_message
    return finding._replace(
        message=redact(finding.message),
        related=tuple(related._replace(message=redact(related.message)) for related in finding.related),
        fixes=tuple(fix._replace(title=redact(fix.title)) for fix in finding.fixes if _is_safe(redactor, fix)),
    )


def _is_safe(redactor: Redactor, fix: Fix) -> bool:
    edits = [*fix.edits, *(edit for change in fix.elsewhere for edit in change.edits)]
    return not any(redactor.quotes_value(text) for text in [fix.title, *(edit.text for edit in edits)])
