"""Keeps secrets out of what is shown of a file: its findings, their fixes, and its own text."""

from collections.abc import Iterable, Sequence

from gcontext_ls.db.sources import Source
from gcontext_ls.rules.model import Finding, Fix, Rule
from gcontext_ls.secrecy.redactor import Redaction, Redactor
from gcontext_ls.secrecy.unknown import UNKNOWN_PREFIX
from gcontext_ls.text import Span


def secrets_in(source: Source, redactor: Redactor, rules: Iterable[Rule]) -> list[Redaction]:
    """Known values, whatever looks like a credential, and all that the rules flag as one, even where it is silenced."""
    return redactor.for_agent().find(source.text, also=flagged_in(source, redactor, list(rules)))


def flagged_in(source: Source, redactor: Redactor, rules: Sequence[Rule]) -> list[tuple[Span, str]]:
    """The secrets that a search of the plain text may miss, each with the name for its mask."""
    if source.parts is not None:
        found = [(part, each) for part in source.parts for each in secrets_in(part.source, redactor, rules)]
        return [(part.source_map.span_in_file(each.span), each.name) for part, each in found]
    marking = [rule for rule in rules if rule.marks_secrets and isinstance(source, rule.on)]
    return [(problem.span, f"{UNKNOWN_PREFIX}a credential") for rule in marking for problem in rule.check(source)]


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
