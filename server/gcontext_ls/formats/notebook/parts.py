"""The texts that rules read in a notebook, each with its source map: the program, and every other section alone."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from gcontext_ls.formats.notebook.magics import CellCode
from gcontext_ls.formats.notebook.parser import Section
from gcontext_ls.text import Edit, Span

_BETWEEN_CELLS = "\n\n"  # With an empty line, a comment at the end of one cell does not silence the next.


class SectionMap:
    """For a section that is read as it is."""

    def __init__(self, section: Section) -> None:
        self.section = section

    def span_in_file(self, span: Span) -> Span:
        return self.section.mapped.to_original(span)

    def edits_in_file(self, edits: Sequence[Edit], finding: Span) -> tuple[Edit, ...] | None:
        section = self.section
        if section.removal and list(edits) == [Edit(Span(0, len(section.text)), "")]:
            return (section.removal,)
        return tuple(map(section.edit_in_file, edits)) if section.is_source else None


class ProgramMap:
    """For the Python cells, which are read as one program, from top to bottom."""

    def __init__(self, cells: list[tuple[Section, CellCode]]) -> None:
        texts = [code.mapped.text + _BETWEEN_CELLS for _, code in cells]
        self.text = "".join(texts)
        self._cells = cells
        self._starts = [0, *accumulate(map(len, texts[:-1]))]

    def span_in_file(self, span: Span) -> Span:
        index = self._index_at(span.start)
        section, code = self._cells[index]
        return section.mapped.to_original(code.mapped.to_original(span.shifted(-self._starts[index])))

    def edits_in_file(self, edits: Sequence[Edit], finding: Span) -> tuple[Edit, ...] | None:
        """A fix stays in its cell. So a new import goes to the top of that, which can then be run again alone."""
        index = self._index_at(finding.start)
        section, code = self._cells[index]
        moved = []
        for edit in edits:
            span = edit.span.shifted(-self._starts[index])
            if span.start == span.end <= 0:
                span = Span(0, 0)
                if section.text.startswith((" ", "\t")):
                    return None
            in_cell = code.mapped.to_original(span)
            is_in_magic = any(magic.start < in_cell.end and in_cell.start < magic.end for magic in code.magics)
            is_in_cell = span.start >= 0 and span.end <= len(code.mapped.text)
            if is_in_magic or not is_in_cell or in_cell.of(section.text) != span.of(code.mapped.text):
                return None
            moved.append(section.edit_in_file(Edit(in_cell, edit.text)))
        return tuple(moved)

    def _index_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1
