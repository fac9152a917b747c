"""Keeps secrets out of what is sent to the cloud, and out of what is said about it."""

from collections.abc import Mapping
from typing import NamedTuple

from gcontext_ls.cloud.wording import printable
from gcontext_ls.db.project import MemoryProject
from gcontext_ls.db.sources import parse_source
from gcontext_ls.rules.model import Finding, Severity
from gcontext_ls.rules.silencing import without_silenced
from gcontext_ls.secrecy.vendors import find_credentials
from gcontext_ls.store.hiding import scrubber_for
from gcontext_ls.text import LineIndex, Span

_RULE = "hardcoded-secret"


class Leak(NamedTuple):
    span: Span
    what: str  # Never the value.


class Guard:
    def __init__(self, values: Mapping[str, str | None]) -> None:
        self._scrubber = scrubber_for({name: value for name, value in values.items() if value})

    def leak_in(self, text: str) -> str | None:
        """What a name, a description or a path holds that must not be sent."""
        return next((leak.what for leak in [*self._stored(text), *_shaped(text)]), None)

    def leaks_in_file(self, path: str, text: str) -> list[str]:
        """One line of a report for each. A comment can vouch for a credential's shape, never for a stored value."""
        stored = self._stored(text)
        shaped = _not_silenced(path, text, _shaped(text))
        in_path = self.leak_in(path)
        if not (stored or shaped or in_path):
            return []
        lines, shown = LineIndex(text), self.shown(path)
        by_line = {lines.position(leak.span.start)[0] + 1: leak.what for leak in [*shaped, *stored]}
        found = [f"{shown}:{line}: {what}" for line, what in sorted(by_line.items())]
        return [f"{shown}: its path holds {in_path}", *found] if in_path else found

    def shown(self, path: str) -> str:
        path = self._scrubber.scrub(path)
        for leak in reversed(_shaped(path)):
            path = f"{path[: leak.span.start]}«…»{path[leak.span.end :]}"
        return printable(path)

    def _stored(self, text: str) -> list[Leak]:
        return [Leak(span, f"the value of {name}") for span, name in self._scrubber.find(text)]


def _shaped(text: str) -> list[Leak]:
    return [Leak(credential.span, credential.description) for credential in find_credentials(text)]


def _not_silenced(path: str, text: str, leaks: list[Leak]) -> list[Leak]:
    source = parse_source(path, text, MemoryProject({})) if leaks else None
    if source is None:
        return leaks
    findings = [Finding(_RULE, Severity.WARNING, leak.span, leak.what) for leak in leaks]
    return [Leak(finding.span, finding.message) for finding in without_silenced(source, findings)]
