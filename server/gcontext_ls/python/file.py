"""A Python file as a list of blocks, carried from one edit to the next."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import compress
from typing import Any, TypeVar

from gcontext_ls.python.block import Block
from gcontext_ls.python.boundaries import Scope, cut_block
from gcontext_ls.text import common_prefix, common_suffix, content_start

Summary = TypeVar("Summary")
Facts = TypeVar("Facts")

# What some computation has read: the summaries that each function gave, and under None the text itself.
Reads = dict[Callable[[Block], Any] | None, object]


class PythonFile:
    """Given the file as it was before an edit, only the blocks that the edit touched are made anew.

    Each way of looking at the file notes itself in `reads`, so a later version can tell whether it would look the same.
    """

    def __init__(self, text: str, previous: "PythonFile | None" = None) -> None:
        self.reads: Reads = {}
        # Scratch space that outlives an edit, for an analysis that links incrementally. Keyed by its owner.
        self.carried: dict[object, Any] = {}
        self._text = text
        self._blocks: list[Block] = []
        self._starts: list[int] = []
        self._scopes: list[Scope] = []
        self._looked_ahead = bytearray()
        self._summaries: dict[Callable[[Block], Any] | None, Any] = {}
        self._derived: dict[Callable[[PythonFile], Any], tuple[Any, Reads]] = {}
        self._links: dict[Callable[..., Any], tuple[Any, Any]] = {}
        if previous is None or not previous._blocks or content_start(text) != content_start(previous._text):
            self._cut(content_start(text), Scope(), {}, lambda position, scope: False)
        else:
            self._update(previous)

    @property
    def text(self) -> str:
        self.reads[None] = self._text
        return self._text

    @property
    def blocks(self) -> list[Block]:
        self.reads[None] = self._text
        return self._blocks

    @property
    def starts(self) -> list[int]:
        self.reads[None] = self._text
        return self._starts

    def index_at(self, offset: int) -> int:
        """The index of the block that holds an offset; -1 where there is none."""
        return bisect_right(self.starts, offset) - 1

    def summaries(self, summarise: Callable[[Block], Summary]) -> list[Summary]:
        """One summary for each block, in order. It is the same list for as long as edits leave it equal."""
        known: list[Summary] | None = self._summaries.get(summarise)
        if known is None:
            known = self._summaries[summarise] = [block.summary(summarise) for block in self._blocks]
        self.reads[summarise] = known
        return known

    def collect(self, summarise: Callable[[Block], Summary | None]) -> list[tuple[int, Summary]]:
        """Each summary that is not empty, with the offset of its block."""
        summaries: list[Any] = self.summaries(summarise)
        return list(zip(compress(self._starts, summaries), filter(None, summaries), strict=True))

    def collect_given(self, judge: Callable[[Block, Facts], Summary | None], facts: Facts) -> list[tuple[int, Summary]]:
        """Like `collect`, for summaries that also depend on facts about the whole file, such as its imports."""
        earlier, summarise = self._links.get(judge, (None, None))
        if summarise is None or earlier != facts:
            if self._summaries.pop(summarise, None):
                for block in self._blocks:
                    block.summaries.pop(summarise, None)
            self._links[judge] = facts, lambda block: judge(block, facts)
        return self.collect(self._links[judge][1])

    def derived(self, derive: Callable[["PythonFile"], Summary]) -> Summary:
        """`derive(self)`, computed once for this version of the text and shared between rules."""
        if derive not in self._derived:
            outer, self.reads = self.reads, {}
            self._derived[derive] = derive(self), self.reads
            self.reads = outer
        result: Summary = self._derived[derive][0]
        self.reads |= self._derived[derive][1]
        return result

    def linked(self, link: Callable[..., Summary], *inputs: Any) -> Summary:
        """`link(*inputs)`, reused from before the edit when the inputs are equal. Pass summaries, not offsets."""
        known = self._links.get(link)
        if known is None or known[0] != inputs:
            known = self._links[link] = inputs, link(*inputs)
        result: Summary = known[1]
        return result

    def looks_the_same(self, reads: Reads) -> bool:
        """Whether what was read of an earlier version is unchanged, though its blocks may have moved."""
        for summarise, summaries in reads.items():  # noqa: SIM110 - `all` costs three times as much, for each rule
            if self._summaries.get(summarise) is not summaries:
                return False
        return True

    def _update(self, old: "PythonFile") -> None:
        text, old_text = self._text, old._text
        same_before = common_prefix(old_text, text)
        same_after = common_suffix(old_text, text, min(len(old_text), len(text)) - same_before)
        growth = len(text) - len(old_text)
        first = old._first_affected(same_before)
        resume = len(old._blocks)

        def rejoins(position: int, scope: Scope) -> bool:
            nonlocal resume
            if position < len(text) - same_after:
                return False
            index = bisect_left(old._starts, position - growth)
            if old._starts[index : index + 1] != [position - growth] or old._scopes[index] != scope:
                return False
            resume = index
            return True

        self._blocks, self._starts = old._blocks[:first], old._starts[:first]
        self._scopes, self._looked_ahead = old._scopes[:first], old._looked_ahead[:first]
        touched = old._blocks[first : bisect_right(old._starts, len(old_text) - same_after) + 1]
        reusable = {(block.text, block.owner, block.opens_class): block for block in touched}
        self._cut(old._starts[first], old._scopes[first], reusable, rejoins)
        self._carry_summaries(old, first, resume)
        self._blocks += old._blocks[resume:]
        self._starts += [start + growth for start in old._starts[resume:]]
        self._scopes += old._scopes[resume:]
        self._looked_ahead += old._looked_ahead[resume:]
        self._links, self.carried = old._links, old.carried

    def _first_affected(self, offset: int) -> int:
        """The first block whose end an edit at this offset may move."""
        index = max(bisect_right(self._starts, offset) - 1, 0)
        # A block's end depends on the first line of the next one.
        if self._text.find("\n", self._starts[index], offset) < 0:
            index = max(index - 1, 0)
        unsettled = self._looked_ahead.find(True, 0, index)
        return index if unsettled < 0 else unsettled

    def _carry_summaries(self, old: "PythonFile", first: int, resume: int) -> None:
        fresh = self._blocks[first:]
        replaces_one = len(fresh) == resume - first == 1
        for summarise, known in old._summaries.items():
            assert summarise
            if replaces_one and fresh[0].summary(summarise) == known[first]:  # Nearly always.
                self._summaries[summarise] = known
                continue
            middle = [block.summary(summarise) for block in fresh]
            unchanged = middle == known[first:resume]
            self._summaries[summarise] = known if unchanged else known[:first] + middle + known[resume:]

    def _cut(
        self,
        position: int,
        scope: Scope,
        reusable: dict[tuple[str, str | None, bool], Block],
        rejoins: Callable[[int, Scope], bool],
    ) -> None:
        while position < len(self._text) and not rejoins(position, scope):
            cut = cut_block(self._text, position, scope)
            key = self._text[position : cut.end], scope.owner, cut.opens_class
            self._blocks.append(reusable.pop(key) if key in reusable else Block(*key))
            self._starts.append(position)
            self._scopes.append(scope)
            self._looked_ahead.append(cut.looked_ahead)
            position, scope = cut.end, cut.next_scope
