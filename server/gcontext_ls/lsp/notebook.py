"""A notebook that the editor has open. LSP sends its cells but not their outputs, so those are read from the disk."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from gcontext_ls.db.file import File
from gcontext_ls.db.sources import NOTEBOOK, NotebookSource, source_of
from gcontext_ls.disk import Stamp, read_text, stamp, write_text
from gcontext_ls.errors import UserError
from gcontext_ls.formats.notebook.parser import Notebook, Section
from gcontext_ls.lsp.diagnostics import Diagnostic, as_diagnostic, as_failure, as_related
from gcontext_ls.lsp.document import Document
from gcontext_ls.rules.fixing import fix_text
from gcontext_ls.rules.model import Action, Finding, Fix
from gcontext_ls.text import LINE_END, Edit, line_at
from gcontext_ls.workspace.checker import Checker

Json = dict[str, Any]
Publish = Callable[[str, list[Diagnostic], int | None], None]

_CELL_TYPES = {"python": "code", "markdown": "markdown"}  # Any other language is plain text, as a raw cell is.
_CLEAR = Fix("Clear this output", automatic=False, action=Action.CLEAR_OUTPUT)


class OpenCell(Document):
    """Its findings count from the start of the cell, so that fixes work as in any document."""

    def __init__(self, notebook: Document, item: Json) -> None:
        super().__init__(item["uri"], item["text"], notebook.content.encoding, item["version"])
        self.path = notebook.path
        self.language = item["languageId"]
        self.published: list[Diagnostic] | None = None
        self.published_version = self.version


class OpenNotebook:
    def __init__(self, uri: str, encoding: str, checker: Checker, publish: Publish) -> None:
        self.document = Document(uri, "", encoding)
        self.cells: list[OpenCell] = []
        self._checker = checker
        self._publish = publish
        self._files: dict[str, File] = {}  # The cells as they are now, and the saved file.
        self._stamp: Stamp = None
        self._saved_text = self._read_failure = ""
        # For each saved cell's number, the open cell that it is. Cells may be edited and moved between saves.
        self._owners: dict[int, OpenCell] = {}
        self.follow_disk()

    def splice(self, start: int, count: int, cells: list[Json], opened: list[Json]) -> None:
        """Replaces some cells. A cell that only moves is not among those that are opened."""
        known = {cell.uri: cell for cell in self.cells} | {
            item["uri"]: OpenCell(self.document, item) for item in opened
        }
        removed = self.cells[start : start + count]
        self.cells[start : start + count] = [known[cell["document"]] for cell in cells]
        for gone in {cell.uri for cell in removed} - {cell.uri for cell in self.cells}:
            self._publish(gone, [], None)

    def cell(self, uri: str) -> OpenCell | None:
        return next((cell for cell in self.cells if cell.uri == uri), None)

    def follow_disk(self) -> bool:
        """Says whether the saved file has changed."""
        current = stamp(self.document.path)
        if current == self._stamp:
            return False
        self._stamp, self._saved_text, self._read_failure, self._owners = current, "", "", {}
        try:
            self._saved_text = read_text(self.document.path) if current else ""
        except UserError as error:
            self._read_failure = str(error)
        return True

    def check(self) -> None:
        diagnostics: dict[OpenCell, list[Diagnostic]] = {cell: [] for cell in self.cells}
        for cell in self.cells:
            cell.findings = []
        try:
            self._check_cells(diagnostics)
            self._check_saved(diagnostics)
        except UserError as error:
            for cell in self.cells[:1]:
                diagnostics[cell].append(as_failure(str(error)))
        for cell, found in diagnostics.items():
            if found != cell.published or (found and cell.version != cell.published_version):
                self._publish(cell.uri, found, cell.version)
                cell.published, cell.published_version = found, cell.version

    def clear_outputs(self, cell: OpenCell) -> None:
        """No edit of LSP's can reach an output, so the saved file is changed. The editor loads it again."""
        saved, _ = self._checked("saved", self._saved_text)
        texts = [section.text for section in saved.sections if section.is_source]
        if [LINE_END.sub("\n", text) for text in texts] != [LINE_END.sub("\n", each.text) for each in self.cells]:
            raise UserError("Save the notebook first: the output is in the file on disk, so it is cleared there.")
        number = self.cells.index(cell) + 1

        def in_outputs(text: str) -> list[Finding]:
            notebook, findings = self._checked("saved", text)
            located = [(notebook.locate(finding.span)[0], finding) for finding in findings]
            return [
                finding._replace(fixes=(Fix("", (section.removal,)),))
                for section, finding in located
                if section.cell == number and section.removal
            ]

        write_text(self.document.path, fix_text(self._saved_text, in_outputs))

    def _checked(self, name: str, text: str) -> tuple[Notebook, list[Finding]]:
        """Each file is kept, so that only what has changed in it is worked out again."""
        location, file = self._checker.locate(self.document.path), self._files.get(name)
        if file is None or file.project is not location.project:
            file = self._files[name] = File(location.project, location.relative, text, NOTEBOOK)
        file.set(text)
        source = source_of(file)
        assert isinstance(source, NotebookSource)
        return source.notebook, self._checker.check_file(location, file).findings

    def _check_cells(self, diagnostics: dict[OpenCell, list[Diagnostic]]) -> None:
        cells = [{"cell_type": _CELL_TYPES.get(cell.language, "raw"), "source": cell.text} for cell in self.cells]
        notebook, findings = self._checked("open", json.dumps({"cells": cells}, ensure_ascii=False))
        for finding in findings:
            section, span = notebook.locate(finding.span)
            cell = self.cells[section.cell - 1]
            fixes = tuple(_in_cell(section, fix) for fix in finding.fixes)
            cell.findings.append(finding._replace(span=span, fixes=fixes, related=()))
            diagnostic = as_diagnostic(cell.findings[-1], cell.content, cell.uri)
            for related in finding.related:
                other = cell
                if not related.file:
                    section, span = notebook.locate(related.span)
                    other, related = self.cells[section.cell - 1], related._replace(span=span)
                diagnostic.setdefault("relatedInformation", []).append(as_related(related, other.content, other.uri))
            diagnostics[cell].append(diagnostic)

    def _check_saved(self, diagnostics: dict[OpenCell, list[Diagnostic]]) -> None:
        """What is found outside the cells' sources is shown on the last line of its cell."""
        if self._read_failure:
            raise UserError(self._read_failure)
        notebook, findings = self._checked("saved", self._saved_text)
        self._owners = {number: cell for number, cell in self._owners.items() if cell in diagnostics}
        self._find_owners(notebook)
        for finding in findings if self.cells else ():
            section, _ = notebook.locate(finding.span)
            if section.is_source:
                continue
            cell, is_own = self._owners.get(section.cell, self.cells[0]), section.cell in self._owners
            place = "this cell's output" if is_own and section.removal else section.label
            shown = finding._replace(
                span=line_at(cell.text, len(cell.text.rstrip())),
                message=f"In {place}, as saved: {finding.message}",
                fixes=(_CLEAR,) if is_own and section.removal else (),
            )
            if shown not in cell.findings:
                cell.findings.append(shown)
                diagnostics[cell].append(as_diagnostic(shown, cell.content, cell.uri))

    def _find_owners(self, saved: Notebook) -> None:
        """Just after a save or a load, each saved cell has an open one with the same text."""
        unowned = [each for each in saved.sections if each.is_source and each.cell not in self._owners]
        by_text, taken = defaultdict(list), set(self._owners.values())
        for cell in self.cells if unowned else ():
            if cell not in taken:
                by_text[LINE_END.sub("\n", cell.text)].append(cell)
        for section in unowned:
            if same := by_text[LINE_END.sub("\n", section.text)]:
                self._owners[section.cell] = same.pop(0)


def _in_cell(section: Section, fix: Fix) -> Fix:
    locate = section.mapped.from_original
    edits = tuple(Edit(locate(edit.span), json.loads(f'"{edit.text}"')) for edit in fix.edits)
    return fix._replace(edits=edits, value_at=fix.value_at and locate(fix.value_at))
