"""Applies automatic fixes until none is left."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from gcontext_ls.rules.model import Finding
from gcontext_ls.text import Edit, Span, apply_edits

# A fix may reveal another fault, but a long chain means that two fixes undo each other.
_MAX_ROUNDS = 50

Check = Callable[[str], Iterable[Finding]]
_Piece = range | str  # Offsets of the original text, or what a fix wrote.


def fix_text(text: str, check: Check) -> str:
    return apply_edits(text, fixing_edits(text, check))


def fixing_edits(text: str, check: Check) -> list[Edit]:
    """Every round of fixes, as edits of the text that was given. They repeat nothing that no fix wrote."""
    length = len(text)
    pieces: list[_Piece] = [range(length)]
    for _ in range(_MAX_ROUNDS):
        edits = compatible_edits(check(text))
        fixed = apply_edits(text, edits)
        if fixed == text:
            break
        text, pieces = fixed, list(filter(None, _edited(pieces, edits)))
    return list(_as_edits(pieces, length))


def compatible_edits(findings: Iterable[Finding]) -> list[Edit]:
    """The edits of each finding's first automatic fix, less the fixes that touch an earlier one."""
    chosen: list[Edit] = []
    for finding in findings:
        fix = finding.automatic_fix
        if not fix:
            continue
        neighbours = {edit: _neighbours(chosen, edit) for edit in fix.edits}
        # Two fixes may share an edit, such as an import.
        new = [edit for edit in fix.edits if edit not in neighbours[edit]]
        if not any(edit.span.touches(other.span) for edit in new for other in neighbours[edit]):
            for edit in new:
                insort(chosen, edit, key=lambda each: each.span)
    return chosen


def _neighbours(chosen: list[Edit], edit: Edit) -> list[Edit]:
    index = bisect_left(chosen, edit.span, key=lambda each: each.span)
    return chosen[max(index - 1, 0) : index + 2]


def _edited(pieces: list[_Piece], edits: list[Edit]) -> Iterator[_Piece]:
    starts, position = [0, *accumulate(map(len, pieces))], 0
    for (start, end), written in [*edits, Edit.insert(starts[-1], "")]:
        for index in range(bisect_right(starts, position) - 1, bisect_left(starts, start)):
            yield pieces[index][max(position - starts[index], 0) : start - starts[index]]
        yield written
        position = end


def _as_edits(pieces: list[_Piece], length: int) -> Iterator[Edit]:
    position, written = 0, ""
    for piece in [*pieces, range(length, length)]:
        if isinstance(piece, str):
            written += piece
            continue
        if written or piece.start > position:
            yield Edit(Span(position, piece.start), written)
        position, written = piece.stop, ""
