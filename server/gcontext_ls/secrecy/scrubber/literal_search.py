"""Looks for many fixed byte strings in one pass."""

from collections.abc import Set
from functools import cache, cached_property
from threading import Lock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import hyperscan

# What Hyperscan costs before it scans anything, counted in the table look-ups that take as long.
_COST_OF_IMPORT = 100_000
_COST_PER_LITERAL = 100


@cache
def _has_hyperscan() -> bool:
    """Windows on Arm has none, so there the table serves for any amount of output."""
    from importlib.util import find_spec

    return find_spec("hyperscan") is not None


class LiteralSearch:
    """Most scripts print too little to repay compiling, so a plain table serves until it has cost as much."""

    def __init__(self, literals: Set[bytes]) -> None:
        self._literals = literals
        self._by_id = list(literals)
        self._lengths = set(map(len, literals))
        self._lookups_left = _COST_OF_IMPORT + _COST_PER_LITERAL * len(literals)
        self._scratch_space = Lock()

    def find(self, text: bytes) -> list[tuple[int, bytes]]:
        """Every occurrence with its start, overlapping ones too, in order."""
        self._lookups_left -= len(text) * len(self._lengths)
        return sorted(self._look_up(text) if self._lookups_left > 0 or not _has_hyperscan() else self._scan(text))

    def _look_up(self, text: bytes) -> list[tuple[int, bytes]]:
        return [
            (start, window)
            for length in self._lengths
            for start in range(len(text) - length + 1)
            if (window := text[start : start + length]) in self._literals
        ]

    def _scan(self, text: bytes) -> list[tuple[int, bytes]]:
        found = []

        def note(number: int, _start: int, end: int, _flags: int, _context: object) -> None:
            literal = self._by_id[number]
            found.append((end - len(literal), literal))

        with self._scratch_space:
            self._database.scan(text, match_event_handler=note)
        return found

    @cached_property
    def _database(self) -> "hyperscan.Database":
        import hyperscan

        # As escapes, because the library's literal mode ends a pattern at a NUL.
        patterns = [b"\\x" + literal.hex(" ").replace(" ", "\\x").encode() for literal in self._by_id]
        database = hyperscan.Database()
        database.compile(patterns, ids=list(range(len(patterns))), flags=0)
        return database
