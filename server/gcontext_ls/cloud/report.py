"""The text that reports a status, a plan or a sync. Its first line stands alone as a title."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from gcontext_ls.cloud.client import printable
from gcontext_ls.cloud.comparison import Comparison, SyncChange
from gcontext_ls.cloud.paths import CONFLICT_SUFFIX
from gcontext_ls.cloud.transfer import SyncResult
from gcontext_ls.secrecy.redactor import Redactor

LONGEST_LIST = 50


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shown_path(path: str, redactor: Redactor) -> str:
    return printable(redactor.redact_message(redactor.redact(path.removeprefix("/"))))


class SyncReport:
    def __init__(self, title: str, redactor: Redactor, limit: int | None = LONGEST_LIST) -> None:
        self._lines = [title]
        self._redactor = redactor
        self._limit = limit

    def __str__(self) -> str:
        return "\n".join(self._lines)

    def changes(self, heading: str, changes: Iterable[SyncChange]) -> None:
        in_order = sorted(changes, key=lambda change: change.path)
        self._section(heading, [f"{change.kind:<8} {self._shown(change.path)}" for change in in_order])

    def conflicts(self, paths: Iterable[str]) -> None:
        heading = (
            f"Conflicts, changed on both sides. A sync saves the cloud's version as NAME{CONFLICT_SUFFIX}. "
            "Merge it into your file, delete it, and push. "
            "If the cloud's file changes again meanwhile, that version is saved once you have deleted the copy:"
        )
        self._section(heading, [self._shown(path) for path in sorted(paths)])

    def problems(self, result: SyncResult, root: Path) -> None:
        self.conflicts(local.relative_to(root).as_posix() for local, _ in result.conflicts)
        self._reasons("Failed:", result.failed)

    def remarks(self, comparison: Comparison) -> None:
        self._reasons("Skipped:", comparison.skipped)
        self._section("Not looked at:", [printable(str(error)) for error in comparison.local.unlisted])
        if comparison.starts_over:
            self._lines += ["", "This folder last synced with another account, so files that differ are conflicts."]

    def _reasons(self, heading: str, reasons: Mapping[str, str]) -> None:
        self._section(heading, [f"{self._shown(path)}: {reason}" for path, reason in sorted(reasons.items())])

    def _section(self, heading: str, items: list[str]) -> None:
        shown = items[: self._limit]
        if len(shown) < len(items):
            shown.append(f"and {len(items) - len(shown):,} more")
        if items:
            self._lines += ["", heading, *(f"  {item}" for item in shown)]

    def _shown(self, path: str) -> str:
        return shown_path(path, self._redactor)
