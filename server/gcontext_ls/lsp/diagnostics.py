"""Findings as the JSON of LSP diagnostics.

Plain dictionaries, so that the scanner can start without lsprotocol, which takes 0.3 s to import.
"""

from pathlib import Path
from typing import Any

from gcontext_ls.lsp.positions import PositionedText
from gcontext_ls.rules.model import Finding, Related, Severity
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
        diagnostic["relatedInformation"] = [as_related(each, text, uri) for each in finding.related]
    return diagnostic


def as_failure(message: str) -> Diagnostic:
    """Stands in for the findings of a file that could not be checked, so that it does not look clean."""
    start = {"line": 0, "character": 0}
    place = {"start": start, "end": start}
    return {"range": place, "severity": 2, "code": "not-checked", "source": "gcontext", "message": message}


def as_related(related: Related, text: PositionedText, uri: str) -> dict[str, Any]:
    if related.file:
        text, uri = PositionedText.from_disk(related.file.text, text.encoding), Path(related.file.id).as_uri()
    return {"location": {"uri": uri, "range": _range(related.span, text)}, "message": related.message}


def _range(span: Span, text: PositionedText) -> dict[str, dict[str, int]]:
    start, end = text.position(span.start), text.position(span.end)
    return {"start": {"line": start[0], "character": start[1]}, "end": {"line": end[0], "character": end[1]}}
