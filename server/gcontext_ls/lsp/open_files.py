"""The files that the editor has open, and their diagnostics."""

import asyncio
from collections.abc import Callable, Iterator
from pathlib import Path

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.disk import stamp
from gcontext_ls.errors import UserError
from gcontext_ls.lsp.diagnostics import Diagnostic, as_diagnostic, as_failure
from gcontext_ls.lsp.document import Document, path_of
from gcontext_ls.lsp.notebook import OpenNotebook, Publish
from gcontext_ls.workspace.checker import Checker, Report

# While a manifest is being typed in, the files that depend on it wait for a pause this long.
_PAUSE_SECONDS = 0.1
# The files that import a Python file wait only for the edits that have already come.
_IMPORT_PAUSE_SECONDS = 0.005


class OpenFiles:
    def __init__(self, checker: Checker, publish: Publish, on_change: Callable[[], None]) -> None:
        self._checker = checker
        self._publish = publish
        self._on_change = on_change
        self._documents: dict[str, Document] = {}
        self.notebooks: dict[str, OpenNotebook] = {}
        self._edited: set[Document] = set()  # Their text has changed since their last check.
        self._affected: set[Document] = set()  # Something else has, on which their findings may depend.
        self._importing: set[Document] = set()  # A Python file has, which they may import.
        self._published: dict[Document, list[Diagnostic]] = {}
        self._has_news = False  # For `on_change`.
        # An editor may keep a file open for minutes after it is deleted. Until it is edited, it counts as gone.
        self._deleted: set[Document] = set()
        self._pause: asyncio.TimerHandle | None = None

    def __iter__(self) -> Iterator[Document]:
        return iter(list(self._documents.values()))

    @property
    def roots(self) -> list[Path]:
        """The roots of the workspaces that the files are in."""
        return sorted({root for document in self if (root := self._checker.root_of(document.path))})

    def get(self, uri: str) -> Document | None:
        """Clients spell one file's URI in several ways, so a path decides where the text does not."""
        if uri in self._documents:
            return self._documents[uri]
        for notebook in self.notebooks.values():
            if cell := notebook.cell(uri):
                return cell
        path = path_of(uri)
        return self.at(path) if path else None

    def at(self, path: Path) -> Document | None:
        return next((document for document in self if document.file == path), None)

    def shows(self, path: Path) -> bool:
        """Whether it is open, as a text or as a notebook."""
        return bool(self.at(path)) or any(each.document.file == path for each in self.notebooks.values())

    def parsed(self, uri: str) -> Document | None:
        """The document, with a source for its present text. A source follows edits, so this seldom needs a check."""
        document = self.get(uri)
        if document and document.source and document not in self._affected:
            return document
        return self.checked(uri)

    def checked(self, uri: str) -> Document | None:
        """The document, with findings for its present text."""
        document = self.get(uri)
        if document and (document in self._edited or document in self._affected or document in self._importing):
            self.check(document)
        return document

    def open(self, document: Document) -> None:
        if earlier := self.get(document.uri):
            self.close(earlier)
        self.follow_disk()
        self._documents[document.uri] = document
        self.edited(document)
        self.check(document)

    def edited(self, document: Document) -> None:
        """The check waits for `check_edited`, so that of a burst of edits only the last is checked."""
        self._edited.add(document)
        self._deleted.discard(document)
        if self._set_buffer(document):
            self._check_all_after_pause()
        elif len(self._documents) + len(self.notebooks) > 1 and isinstance(document.source, PythonSource):
            self._check_importers_soon()

    def check_edited(self) -> None:
        for document in list(self._edited):
            self.check(document)

    def close(self, document: Document) -> None:
        del self._documents[document.uri]
        self._edited.discard(document)
        self._affected.discard(document)
        self._importing.discard(document)
        self._published.pop(document, None)
        self._deleted.discard(document)
        if self._checker.close_buffer(document.path):
            self._check_all_after_pause()
        else:
            self._check_importers_soon()

    def follow_disk(self) -> None:
        """Check again whatever a change on disk may affect."""
        try:
            changed = self._checker.refresh()
        except UserError:  # Each file that this concerns says so when it is checked.
            changed = True
        for document in self:
            changed |= document.follow_saved_bom()
            changed |= self._follow_deletion(document)
        for notebook in self.notebooks.values():
            if notebook.follow_disk():
                notebook.check()
        if changed:
            for document in self:
                self._set_buffer(document)  # Its BOM or its workspace may be another now.
            self._check_all_after_pause()
        else:
            self._check_importers_soon()

    def check(self, document: Document) -> None:
        is_due = document in self._edited or document in self._affected or document not in self._importing
        self._edited.discard(document)
        self._affected.discard(document)
        self._importing.discard(document)
        try:
            is_gone = document in self._deleted
            report = Report(document.path, None, []) if is_gone else self._checker.check(document.path)
        except UserError as error:
            document.source, document.findings = None, []
            diagnostics = [as_failure(str(error))]
        else:
            document.source, document.findings = report.source, report.findings
            diagnostics = [as_diagnostic(finding, document.content, document.uri) for finding in report.findings]
        if is_due or diagnostics != self._published.get(document):
            self._has_news |= not is_due
            self._published[document] = diagnostics
            self._publish(document.uri, diagnostics, document.version)

    def _follow_deletion(self, document: Document) -> bool:
        """Says whether its file has gone or come back."""
        was_on_disk, document.is_on_disk = document.is_on_disk, bool(document.file and stamp(document.file))
        if document.is_on_disk:
            self._deleted.discard(document)
        elif was_on_disk:
            self._deleted.add(document)
        return document.is_on_disk != was_on_disk

    def _set_buffer(self, document: Document) -> bool:
        if document in self._deleted:
            return self._checker.close_buffer(document.path)
        return self._checker.set_buffer(document.path, document.text, as_python=document.is_python)

    def _check_all_after_pause(self) -> None:
        self._affected, self._has_news = set(self), True
        self._continue_in(_PAUSE_SECONDS)

    def _check_importers_soon(self) -> None:
        """The check of a file that the change does not reach runs no rule, and publishes nothing."""
        self._importing = set(self)
        if not self._affected:
            self._continue_in(_IMPORT_PAUSE_SECONDS)

    def _continue_in(self, seconds: float) -> None:
        if self._pause:
            self._pause.cancel()
        self._pause = asyncio.get_running_loop().call_later(seconds, self._check_next_affected)

    def _check_next_affected(self) -> None:
        """One at a time, so that an edit can come in between."""
        if waiting := self._affected or self._importing:
            self._continue_in(0)
            self.check(next(iter(waiting)))
            return
        for notebook in self.notebooks.values():
            notebook.check()
        if self._has_news:
            self._has_news = False
            self._on_change()
