"""Finds the secrets in text that is about to be uploaded, or copied into a new file."""

from pathlib import Path

from gcontext_ls.db.project import MemoryProject
from gcontext_ls.db.sources import Source, parse_source
from gcontext_ls.rules.model import Finding, Severity
from gcontext_ls.rules.parts import findings_in_parts
from gcontext_ls.rules.silencing import without_silenced
from gcontext_ls.secrecy.detector import find_credentials
from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.semantic.hardcoded.detector import credentials_in
from gcontext_ls.text import LineIndex
from gcontext_ls.workspace.disk_project import DiskProject

_RULE = "hardcoded-secret"


def secret_in_text(text: str, redactor: Redactor) -> str | None:
    """What a name, a description or a path holds, such as "a Stripe key". Never the value."""
    found = [each.description for each in redactor.find(text)] + [each.description for each in find_credentials(text)]
    return found[0] if found else None


def source_to_search(root: Path | None, path: str, text: str) -> Source:
    """Whether a notebook's output is a key may rest on the helpers that it imports. Other files stand alone."""
    if root is None or not path.lower().endswith(".ipynb"):
        return parse_source(path, text, MemoryProject({}))
    drive = DiskProject(Path(root.anchor), is_workspace=False)
    return parse_source((root / path).relative_to(drive.folder).as_posix(), text, drive)


def secrets_by_line(path: str, text: str, redactor: Redactor, root: Path | None = None) -> dict[int, str]:
    """What each line holds, in order. An ignore comment can vouch for a flagged key, but never for a known value."""
    source = source_to_search(root, path, text)
    found = [(each.span.start, each.message) for each in _flagged(source)]
    for part in source.parts or ():  # There a value is not broken up by JSON's escapes or by colour codes.
        known = redactor.find(part.source.text)
        found += [(part.source_map.span_in_file(each.span).start, each.description) for each in known]
    found += [(each.span.start, each.description) for each in redactor.find(text)]
    if not found:
        return {}
    lines = LineIndex(text)
    by_line = {lines.position(start)[0] + 1: description for start, description in found}
    return dict(sorted(by_line.items()))


def _flagged(source: Source) -> list[Finding]:
    if source.parts is not None:
        return findings_in_parts(source, _flagged)
    findings = [Finding(_RULE, Severity.WARNING, each.span, each.description) for each in credentials_in(source)]
    return without_silenced(source, findings)
