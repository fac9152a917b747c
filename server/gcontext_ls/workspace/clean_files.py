"""The cache of `check` and the editor's scanner: which files were clean, and what that rested on.

It holds paths and fingerprints. A file with findings is checked afresh, so no message or piece of text is kept.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.disk import write_text
from gcontext_ls.errors import UserError
from gcontext_ls.store.home import FILE_MODE, FOLDER_MODE, cache_folder
from gcontext_ls.workspace.checker import Report
from gcontext_ls.workspace.fingerprints import Fingerprints, digest

MAX_CACHES = 32  # One for each set of folders that was checked.
_FORMAT = 1


class Clean(NamedTuple):
    """A file without findings."""

    was_read: bool  # Not so for an image, or a file that is excluded.
    fingerprints: dict[str, str]

    @classmethod
    def of(cls, report: Report, current: Fingerprints) -> "Clean | None":
        facts = None if report.findings else current.facts_of(report)
        known = {fact: fingerprint for fact in facts or () if (fingerprint := current[fact])}
        return cls(report.source is not None, known) if facts and known.keys() == set(facts) else None


class CleanFiles:
    """One writer replaces the whole file at once. Of two at a time the later wins, which only costs time."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._name = f"{digest(sorted(map(str, folders)))}.json"
        self._entries: dict[str, Clean] = {}
        self._has_news = False
        with suppress(OSError, ValueError, RuntimeError):
            self._load()

    def get(self, path: Path, current: Fingerprints) -> Clean | None:
        """The entry of a file that is still clean."""
        entry = self._entries.get(str(path))
        return entry if entry and all(current[fact] == was for fact, was in entry.fingerprints.items()) else None

    def put(self, path: Path, entry: Clean | None) -> None:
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
            name: [entry.was_read, [numbers.setdefault(pair, len(numbers)) for pair in entry.fingerprints.items()]]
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
            for name, (was_read, numbers) in saved["files"].items():
                self._entries[name] = Clean(was_read, dict(saved["facts"][number] for number in numbers))


def _checksum(body: str) -> str:
    """A file that is damaged, or in another format, fails it."""
    return digest((_FORMAT, body))
