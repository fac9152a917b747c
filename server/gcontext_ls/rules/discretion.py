"""The last guard of the promise that nothing we say of a file holds a stored value.

Messages quote bits of the user's file, and fixes repeat them. A value can be typed anywhere, even as a package's name.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gcontext_ls.db.project import Project

if TYPE_CHECKING:  # Listing secrets asks `is_safe`, and need not load the rules.
    from gcontext_ls.rules.model import Finding, Fix

# Anything shorter may be an everyday word of a message, where hiding it would give it away.
_SHORTEST_VALUE = 8


def masked(project: Project, text: str) -> str:
    for name, value in _values_in(project, text):
        text = text.replace(value, f"«{name}»")
    return text


def is_safe(project: Project, text: str) -> bool:
    return not _values_in(project, text)


def without_values(project: Project, findings: list[Finding]) -> list[Finding]:
    if not findings or not project.secret_values:
        return findings
    written = "\n".join({text for finding in findings for text in _texts(finding)})
    return findings if is_safe(project, written) else [_cleaned(project, finding) for finding in findings]


def _values_in(project: Project, text: str) -> list[tuple[str, str]]:
    """Longest first, since one value may lie inside another."""
    found = [entry for entry in project.secret_values.items() if entry[1] in text and len(entry[1]) >= _SHORTEST_VALUE]
    return sorted(found, key=lambda entry: -len(entry[1]))


def _texts(finding: Finding) -> Iterator[str]:
    yield finding.message
    for related in finding.related:
        yield related.message
    for fix in finding.fixes:
        yield from _fix_texts(fix)


def _fix_texts(fix: Fix) -> list[str]:
    edits = [*fix.edits, *(edit for change in fix.elsewhere for edit in change.edits)]
    return [fix.title, *(edit.text for edit in edits)]


def _cleaned(project: Project, finding: Finding) -> Finding:
    return finding._replace(
        message=masked(project, finding.message),
        related=tuple(related._replace(message=masked(project, related.message)) for related in finding.related),
        fixes=tuple(fix for fix in finding.fixes if all(is_safe(project, text) for text in _fix_texts(fix))),
    )
