"""Keeps a file's analysis between edits, and redoes only the blocks whose text or inputs have changed.

Blocks talk through globals alone, and a unit sees only what earlier units wrote. So one pass over the stale units,
in order, leaves exactly what a fresh analysis would.
"""

import ast
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Sequence
from heapq import heapify, heappop, heappush
from itertools import compress, count
from operator import attrgetter, is_not

from gcontext_ls.db.query import query
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.imports import block_imports
from gcontext_ls.semantic.taint.interpreter import Stage, run_block, summarise
from gcontext_ls.semantic.taint.summaries import Record, Session, Summary, combined, still_hold
from gcontext_ls.semantic.taint.trail import Code, Leak, Site
from gcontext_ls.semantic.taint.values import Value

_SMALLEST_GAP = 1e-12
_time = attrgetter("time")


class Unit:
    """One stage of one block."""

    def __init__(self, stage: Stage, code: Code, functions_key: str) -> None:
        self.stage = stage
        self.code = code
        self.functions_key = functions_key
        self.time = stage + code.rank
        self.edited = True
        self.reads: dict[str, Value | None] = {}
        self.writes: dict[str, Value] = {}
        self.leaks: dict[Site, Leak] = {}
        self.callees: list[Summary] = []  # Keeps them alive.

    def __lt__(self, other: "Unit") -> bool:
        return self.time < other.time


class Timeline(dict[object, list[Unit]]):
    """For each key, the units that have to do with it, in order."""

    def move(self, unit: Unit, old: Iterable[object], new: Iterable[object]) -> None:
        before, now = set(old), set(new)
        for key in before - now:
            units = self[key]
            del units[bisect_left(units, unit.time, key=_time)]
            if not units:
                del self[key]
        for key in now - before:
            insort(self.setdefault(key, []), unit)


class Program:
    def __init__(self, is_secret: Callable[[str], bool]) -> None:
        self.leaks: dict[Site, Leak] = {}
        self._session = Session(is_secret, summarise)
        self._blocks: list[Block] = []
        self._units: list[list[Unit]] = []
        self._ranks: list[float] = []
        self._readers, self._writers, self._leakers = Timeline(), Timeline(), Timeline()
        self._stale: set[Unit] = set()
        self._changed_sinks: set[Site] = set()
        self._serial = count()

    def index_of(self, code: Code) -> int:
        """The place of its block in the file."""
        return bisect_left(self._ranks, code.rank)

    def update(self, blocks: list[Block]) -> Code | None:
        """Brings `leaks` up to date. Gives the Code, if any, whose sites are the same but have moved in its block."""
        edited = None
        start, old_end, new_end = _changed_range(self._blocks, blocks)
        gone, fresh = self._blocks[start:old_end], blocks[start:new_end]
        self._blocks = blocks
        rebound = self._count_bindings(gone, fresh)
        if len(gone) == len(fresh) == 1 and len(self._units[start]) == len(_stages(fresh[0])):
            edited = self._units[start][0].code
            self._edit(start, fresh[0])
        else:
            self._splice(start, old_end, fresh)
        if rebound and len(fresh) < len(blocks):
            rebound |= {"globals", "locals", "vars"}  # These mention every name.
            for index, block in enumerate(blocks):
                if not rebound.isdisjoint(_mentioned_names(block)):
                    self._renew(index, Code(block))
        self._settle()
        return edited

    def _count_bindings(self, gone: Sequence[Block], fresh: Sequence[Block]) -> set[str]:
        """Gives the names that have come to be defined, or have ceased to be."""
        bound, flipped = self._session.bound, set[str]()
        for blocks, change in ((fresh, 1), (gone, -1)):
            for name in (name for block in blocks for name in _bound_names(block)):
                before = bound.pop(name, 0)
                if before + change:
                    bound[name] = before + change
                if not before or not before + change:
                    flipped.add(name)
        return flipped

    def _edit(self, index: int, block: Block) -> None:
        code = self._units[index][0].code
        code.block = block
        # Trying the old calls again can spare other blocks, and is wasted where no other block uses this one.
        unchanged = self._is_used(index) and all(map(self._session.replays, self._session.summaries_of(code)))
        self._renew(index, code if unchanged else Code(block))

    def _is_used(self, index: int) -> bool:
        own = self._units[index]
        return any(reader not in own for unit in own for name in unit.writes for reader in self._readers.get(name, ()))

    def _renew(self, index: int, code: Code) -> None:
        """A new Code makes new values of the block's functions, which in turn makes their users stale."""
        code.rank = self._ranks[index]
        for unit in self._units[index]:
            unit.code, unit.edited = code, True
            self._stale.add(unit)

    def _splice(self, start: int, end: int, fresh: Sequence[Block]) -> None:
        removed = [unit for units in self._units[start:end] for unit in units]
        for unit in reversed(removed):
            self._stale.update(self._store(unit, Record(lambda name: None), {}))
        self._stale.difference_update(removed)
        low = self._ranks[start - 1] if start else 0.0
        high = self._ranks[end] if end < len(self._ranks) else 1.0
        gap = (high - low) / (len(fresh) + 1)
        self._ranks[start:end] = [low + gap * (index + 1) for index in range(len(fresh))]
        self._units[start:end] = map(self._make_units, fresh, self._ranks[start : start + len(fresh)])
        if gap < _SMALLEST_GAP:
            self._spread_ranks()

    def _make_units(self, block: Block, rank: float) -> list[Unit]:
        code, key = Code(block), f"<functions {next(self._serial)}>"
        code.rank = rank
        units = [Unit(stage, code, key) for stage in _stages(block)]
        self._stale.update(units)
        return units

    def _spread_ranks(self) -> None:
        self._ranks = [(index + 1) / (len(self._units) + 1) for index in range(len(self._units))]
        for rank, units in zip(self._ranks, self._units, strict=True):
            for unit in units:
                unit.code.rank, unit.time = rank, unit.stage + rank

    def _settle(self) -> None:
        queue = list(self._stale)
        heapify(queue)
        while queue:
            for affected in self._refresh(heappop(queue)):
                if affected not in self._stale:
                    self._stale.add(affected)
                    heappush(queue, affected)
        self._stale = set()
        for sink in self._changed_sinks:
            if sink in self._leakers:
                self.leaks[sink] = combined([unit.leaks[sink] for unit in self._leakers[sink]])
            else:
                self.leaks.pop(sink, None)
        self._changed_sinks = set()

    def _refresh(self, unit: Unit) -> list[Unit]:
        def read(name: str) -> Value | None:
            writers = self._writers.get(name, ())
            index = bisect_left(writers, unit.time, key=_time)
            return writers[index - 1].writes[name] if index else None

        if not unit.edited and still_hold(unit.reads, read):
            return []
        return self._store(unit, *run_block(self._session, unit.code, unit.stage, read, unit.functions_key))

    def _store(self, unit: Unit, record: Record, writes: dict[str, Value]) -> list[Unit]:
        """Gives the later units that read something that has changed."""
        changed = [name for name in unit.writes.keys() | writes.keys() if unit.writes.get(name) != writes.get(name)]
        self._readers.move(unit, unit.reads, record.reads)
        self._writers.move(unit, unit.writes, writes)
        if unit.leaks != record.leaks:
            self._leakers.move(unit, unit.leaks, record.leaks)
            self._changed_sinks.update(unit.leaks, record.leaks)
        unit.reads, unit.writes, unit.leaks, unit.callees = record.reads, writes, record.leaks, record.callees
        unit.edited = False
        return [reader for name in changed for reader in self._reached_readers(name, unit.time)]

    def _reached_readers(self, name: str, time: float) -> list[Unit]:
        """The units after a time that read a name, up to the next that writes it."""
        readers, writers = self._readers.get(name, []), self._writers.get(name, [])
        following = bisect_right(writers, time, key=_time)
        end = bisect_right(readers, writers[following].time, key=_time) if following < len(writers) else len(readers)
        return readers[bisect_right(readers, time, key=_time) : end]


def _changed_range(old: list[Block], new: list[Block]) -> tuple[int, int, int]:
    shorter = min(len(old), len(new))
    start = next(compress(count(), map(is_not, old, new)), shorter)
    same_after = min(next(compress(count(), map(is_not, reversed(old), reversed(new))), shorter), shorter - start)
    return start, len(old) - same_after, len(new) - same_after


def _stages(block: Block) -> Sequence[Stage]:
    return list(Stage) if "def" in block.text or "lambda" in block.text else [Stage.RUN]


@query
def _mentioned_names(block: Block) -> frozenset[str]:
    return frozenset(name.id for name in block.nodes(ast.Name))


@query
def _bound_names(block: Block) -> frozenset[str]:
    """The globals that a block may define. A few too many do no harm."""
    names = {name for node in block.nodes(ast.Global) for name in node.names}
    if block.owner:
        return frozenset(names)
    match block.statements:
        case [ast.FunctionDef(name) | ast.AsyncFunctionDef(name)]:
            return frozenset({name, *names})
    names |= {node.id for node in block.nodes(ast.Name) if not isinstance(node.ctx, ast.Load)}
    names |= {found.bound for found in block_imports(block)}
    for kind in (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler, ast.MatchAs, ast.MatchStar):
        names |= {getattr(node, "name", None) or "_" for node in block.nodes(kind)}
    return frozenset(names | {node.rest for node in block.nodes(ast.MatchMapping) if node.rest})
