"""Looks for many fixed byte strings in one pass."""

from collections.abc import Sequence
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import hyperscan

# What Hyperscan costs before it scans anything, counted in the table look-ups that take as long.
_COST_OF_IMPORT = 100_000
_COST_PER_NEEDLE = 100


class LiteralSearch:
    """Most scripts print too little to repay compiling, so a plain table serves until it has cost as much."""

    def __init__(self, needles: Sequence[bytes]) -> None:
        self._needles = needles
        self._indices = {needle: index for index, needle in enumerate(needles)}
        self._lengths = set(map(len, needles))
        self._lookups_left = _COST_OF_IMPORT + _COST_PER_NEEDLE * len(needles)
        self._scratch_space = Lock()

    def find(self, haystack: bytes) -> list[tuple[int, int]]:
        """The start and index of every occurrence, overlapping ones too, in order."""
        self._lookups_left -= len(haystack) * len(self._lengths)
        return sorted(self._look_up(haystack) if self._lookups_left > 0 else self._scan(haystack))

    def _look_up(self, haystack: bytes) -> list[tuple[int, int]]:
        return [
            (start, self._indices[window])
            for length in self._lengths
            for start in range(len(haystack) - length + 1)
            if (window := haystack[start : start + length]) in self._indices
        ]

    def _scan(self, haystack: bytes) -> list[tuple[int, int]]:
        found = []

        def note(index: int, _start: int, end: int, _flags: int, _context: object) -> None:
            found.append((end - len(self._needles[index]), index))

        with self._scratch_space:
            self._database.scan(haystack, match_event_handler=note)
        return found

    @cached_property
    def _database(self) -> "hyperscan.Database":
        import hyperscan

        # As escapes, because the library's literal mode ends a pattern at a NUL.
        patterns = [b"\\x" + needle.hex(" ").replace(" ", "\\x").encode() for needle in self._indices]
        database = hyperscan.Database()
        database.compile(patterns, ids=list(self._indices.values()), flags=0)
        return database
