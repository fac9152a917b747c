"""Findings as the JSON of LSP diagnostics.

Plain dictionaries, because this is the path of every keystroke, and the scanner must start without lsprotocol.
"""

from typing import Any

from gcontext_ls.lsp.positions import PositionedText
from gcontext_ls.rules.model import Finding, Severity
from gcontext_ls.text import Span

Diagnostic = dict[str, Any]

_SEVERITIES = {Severity.ERROR: 1, Severity.WARNING: 2, Severity.INFO: 3, Severity.HINT: 4}


def as_diagnostic(finding: Finding, text: PositionedText, uri: str) -> Diagnostic:
    diagnostic = {
        "range": _range(finding.span, text),
        "severity": _SEVERITIES[finding.severity],
        "code": finding.code,
        "source": "gcontext",
        "message": finding.message,
    }
    if finding.related:
        diagnostic["relatedInformation"] = [
            {"location": {"uri": uri, "range": _range(related.span, text)}, "message": related.message}
            for related in finding.related
        ]
    return diagnostic


def as_failure(message: str) -> Diagnostic:
    """Stands in for the findings of a file that could not be checked, so that it does not look clean."""
    start = {"line": 0, "character": 0}
    place = {"start": start, "end": start}
    return {"range": place, "severity": 2, "code": "not-checked", "source": "gcontext", "message": message}


def _range(span: Span, text: PositionedText) -> dict[str, dict[str, int]]:
    start, end = text.position(span.start), text.position(span.end)
    return {"start": {"line": start[0], "character": start[1]}, "end": {"line": end[0], "character": end[1]}}
