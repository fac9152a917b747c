"""What a function does for one set of arguments, and when that can be reused."""

from collections.abc import Callable, Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakSet, WeakValueDictionary

from gcontext_ls.semantic.taint.trail import Code, Leak, Site, distinct
from gcontext_ls.semantic.taint.values import Fields, Function, Value

GlobalReader = Callable[[str], Value | None]
FULL_FUEL = 12
CUT_SHORT = 1000  # The height of a summary that ran out of fuel somewhere.


class Invocation(NamedTuple):
    function: Function
    arguments: tuple[tuple[str | None, Value], ...]


class Outcome(NamedTuple):
    """All that a caller can observe."""

    returned: Value
    thrown: tuple[Value, ...]
    changed: tuple[tuple[int | str, Value], ...]  # Arguments by position, and captured variables by name.
    written: Fields  # Globals.
    leaks: tuple[Leak, ...]
    uses_secrets: bool  # For anything but printing them.
    height: int  # The fuel that it needs.
    cost: int  # The calls that it stands for, counted as if none were cached, so that no cache changes a result.


class Record:
    """What a frame has depended on and found so far, its callees included."""

    def __init__(self, read_outside: GlobalReader) -> None:
        self._read_outside = read_outside
        self.reads: dict[str, Value | None] = {}
        self.callees: list[Summary] = []
        self.leaks: dict[Site, Leak] = {}
        self.uses_secrets = False
        self.height = 0
        self.cost = 0

    def read(self, name: str) -> Value | None:
        if name not in self.reads:
            self.reads[name] = self._read_outside(name)
        return self.reads[name]

    def add_leak(self, leak: Leak) -> None:
        self.leaks[leak.sink] = combined([self.leaks.get(leak.sink, leak), leak])


def combined(leaks: list[Leak]) -> Leak:
    """One finding for one sink, however many ways lead there."""
    return leaks[0]._replace(secrets=distinct([secret for leak in leaks for secret in leak.secrets]))


class Summary:
    """Lives as long as some block's analysis rests on it, which keeps memory flat."""

    def __init__(self, invocation: Invocation, fuel: int, outcome: Outcome, record: Record) -> None:
        self.invocation = invocation
        self.fuel = fuel
        self.outcome = outcome
        self.reads = record.reads
        self.callees = record.callees


def still_hold(reads: dict[str, Value | None], read: GlobalReader) -> bool:
    return all((now := read(name)) is value or now == value for name, value in reads.items())


class Session:
    """What the frames of one file share."""

    def __init__(self, is_secret: Callable[[str], bool], run: "Runner") -> None:
        self.is_secret = is_secret
        # The names that some block defines. Any other is a builtin, on which nothing needs to depend.
        self.bound: dict[str, int] = {}
        self._run = run
        self._latest: WeakValueDictionary[tuple[Invocation, int | None], Summary] = WeakValueDictionary()
        self._by_code: WeakKeyDictionary[Code, WeakSet[Summary]] = WeakKeyDictionary()

    def summary(self, invocation: Invocation, read: GlobalReader, fuel: int) -> Summary:
        for key in (None, fuel):
            known = self._latest.get((invocation, key))
            if known and (key or known.outcome.height < fuel) and still_hold(known.reads, read):
                return known
        summary = self._run(self, invocation, read, fuel)
        self._latest[invocation, None if summary.outcome.height < fuel else fuel] = summary
        code = invocation.function.site.code
        if code not in self._by_code:
            self._by_code[code] = WeakSet()
        self._by_code[code].add(summary)
        return summary

    def summaries_of(self, code: Code) -> Iterable[Summary]:
        return list(self._by_code.get(code, ()))

    def replays(self, summary: Summary) -> bool:
        """Whether an edited function still does the same, in which case none of its callers needs another look."""
        if summary.invocation.function.site.node is None:
            return False
        again = self._run(self, summary.invocation, summary.reads.get, summary.fuel)
        if again.outcome != summary.outcome or not again.reads.keys() <= summary.reads.keys():
            return False
        summary.callees = again.callees
        return True


Runner = Callable[[Session, Invocation, GlobalReader, int], Summary]
