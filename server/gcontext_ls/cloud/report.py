"""The text that reports a status, a plan or a sync. Its first line stands alone as a title."""

from collections.abc import Iterable, Mapping

from gcontext_ls.cloud.comparison import Comparison, FileChange
from gcontext_ls.cloud.guard import Guard
from gcontext_ls.cloud.paths import CONFLICT_SUFFIX
from gcontext_ls.cloud.wording import printable

LONGEST_LIST = 50


class SyncReport:
    def __init__(self, title: str, guard: Guard, limit: int | None = LONGEST_LIST) -> None:
        self._lines = [title]
        self._guard = guard
        self._limit = limit

    def __str__(self) -> str:
        return "\n".join(self._lines)

    def changes(self, heading: str, changes: Iterable[FileChange]) -> "SyncReport":
        in_order = sorted(changes, key=lambda change: change.path)
        return self._section(heading, [f"{change.kind:<8} {self._shown(change.path)}" for change in in_order])

    def conflicts(self, paths: Iterable[str]) -> "SyncReport":
        heading = (
            f"Conflicts, changed on both sides. A sync saves the cloud's version as NAME{CONFLICT_SUFFIX}. "
            "Merge it into your file, delete it, and push. "
            "If the cloud's file changes again meanwhile, that version is saved once you have deleted the copy:"
        )
        return self._section(heading, [self._shown(path) for path in sorted(paths)])

    def reasons(self, heading: str, reasons: Mapping[str, str]) -> "SyncReport":
        return self._section(heading, [f"{self._shown(path)}: {reason}" for path, reason in sorted(reasons.items())])

    def remarks(self, comparison: Comparison) -> "SyncReport":
        self.reasons("Skipped:", comparison.skipped)
        self._section("Not looked at:", [printable(str(error)) for error in comparison.local.unlisted])
        if comparison.starts_over:
            self._lines += ["", "This folder last synced with another account, so files that differ are conflicts."]
        return self

    def _section(self, heading: str, items: list[str]) -> "SyncReport":
        shown = items[: self._limit]
        if len(shown) < len(items):
            shown.append(f"and {len(items) - len(shown):,} more")
        if items:
            self._lines += ["", heading, *(f"  {item}" for item in shown)]
        return self

    def _shown(self, path: str) -> str:
        return self._guard.shown(path.removeprefix("/"))
