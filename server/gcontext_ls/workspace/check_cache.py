"""The cache of `check` and the editor's scanner: which files need no new check, and what that rests on.

It holds paths, fingerprints and some diagnostics, and no line of any file. So `check` uses it only for clean files.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.disk import write_text
from gcontext_ls.errors import UserError
from gcontext_ls.rules.engine import all_rules
from gcontext_ls.store.home import FILE_MODE, FOLDER_MODE, cache_folder
from gcontext_ls.workspace.checker import Report
from gcontext_ls.workspace.fingerprints import Fingerprints, digest

MAX_CACHES = 32  # One for each set of folders that was checked.
_FORMAT = 2


class CacheEntry(NamedTuple):
    was_read: bool  # Not so for an image, or a file that is excluded.
    fingerprints: dict[str, str]
    # For a file with findings: the scanner's diagnostics, under the encoding that their columns count in.
    diagnostics: dict[str, Any]

    @classmethod
    def of(
        cls, report: Report, current: Fingerprints, diagnostics: dict[str, Any] | None = None
    ) -> "CacheEntry | None":
        if report.findings and not (diagnostics and _tells_of_no_value(report)):
            return None
        facts = current.facts_of(report)
        known = {fact: fingerprint for fact in facts or () if (fingerprint := current[fact])}
        return (
            cls(report.source is not None, known, diagnostics or {}) if facts and known.keys() == set(facts) else None
        )


def _tells_of_no_value(report: Report) -> bool:
    """A message never holds a known value. But a finding on a key, or on a line of settings, gives its length."""
    source = report.source
    if not isinstance(source, PythonSource) or source.project.redactor.has_unread_values:
        return False
    return not any(all_rules()[finding.code].marks_secrets for finding in report.findings)


class CheckCache:
    """One writer replaces the whole file at once. Of two at a time the later wins, which only costs time."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._name = f"{digest(sorted(map(str, folders)))}.json"
        self._entries: dict[str, CacheEntry] = {}
        self._has_news = False
        with suppress(OSError, ValueError, RuntimeError):
            self._load()

    def get(self, path: Path, current: Fingerprints) -> CacheEntry | None:
        """A file's entry, if nothing that it rests on has changed."""
        entry = self._entries.get(str(path))
        return entry if entry and all(current[fact] == was for fact, was in entry.fingerprints.items()) else None

    def put(self, path: Path, entry: CacheEntry | None) -> None:
        if entry and entry != self._entries.get(str(path)):
            self._entries[str(path)], self._has_news = entry, True

    def save(self, paths: Iterable[Path]) -> None:
        """Keeps only these files. Where it cannot write, there is no cache."""
        if not self._has_news:
            return
        self._has_news = False
        self._entries = {name: self._entries[name] for name in map(str, paths) if name in self._entries}
        numbers: dict[tuple[str, str], int] = {}  # Many files share a fact, so each is written once.
        files = {
            name: [
                entry.was_read,
                [numbers.setdefault(pair, len(numbers)) for pair in entry.fingerprints.items()],
                entry.diagnostics,
            ]
            for name, entry in self._entries.items()
        }
        body = json.dumps({"facts": list(numbers), "files": files}, separators=(",", ":"))
        with suppress(OSError, UserError, RuntimeError):
            folder = cache_folder() / "checks"
            folder.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
            write_text(folder / self._name, f"{_checksum(body)}\n{body}", mode=FILE_MODE)
            for old in sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime)[:-MAX_CACHES]:
                old.unlink()

    def _load(self) -> None:
        checksum, _, body = (cache_folder() / "checks" / self._name).read_bytes().decode().partition("\n")
        if checksum == _checksum(body):
            saved = json.loads(body)
            for name, (was_read, numbers, diagnostics) in saved["files"].items():
                fingerprints = dict(saved["facts"][number] for number in numbers)
                self._entries[name] = CacheEntry(was_read, fingerprints, diagnostics)


def _checksum(body: str) -> str:
    """A file that is damaged, or in another format, fails it."""
    return digest((_FORMAT, body))
