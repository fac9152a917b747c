"""The files that the editor has open, and their diagnostics."""

import asyncio
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from gcontext_ls.errors import UserError
from gcontext_ls.lsp.diagnostics import Diagnostic, as_diagnostic, as_failure
from gcontext_ls.lsp.document import Document, path_of
from gcontext_ls.workspace.checker import Checker

Publish = Callable[[str, list[Diagnostic], int | None], None]

# An edit is checked at once. Only a file this slow to check waits a moment, so that keystrokes cannot queue up.
_SLOW_CHECK_SECONDS = 0.1
_MOMENT_SECONDS = 0.005
_OTHER_FILES_SECONDS = 0.1


class OpenFiles:
    def __init__(self, checker: Checker, publish: Publish, on_change: Callable[[], None]) -> None:
        self._checker = checker
        self._publish = publish
        self._on_change = on_change
        self._documents: dict[str, Document] = {}
        self._announcement: asyncio.TimerHandle | None = None
        self._due: dict[str, asyncio.TimerHandle] = {}

    def __iter__(self) -> Iterator[Document]:
        return iter(list(self._documents.values()))

    @property
    def roots(self) -> list[Path]:
        """Of the workspaces that the files are in."""
        return sorted({root for document in self if (root := self._checker.root_of(document.path))})

    def get(self, uri: str) -> Document | None:
        """Clients spell one file's URI in several ways, so a path decides where the text does not."""
        path = None if uri in self._documents else path_of(uri)
        return self.at(path) if path else self._documents.get(uri)

    def at(self, path: Path) -> Document | None:
        return next((document for document in self._documents.values() if document.file == path), None)

    def checked(self, uri: str) -> Document | None:
        """The document, with findings for its present text."""
        document = self.get(uri)
        if document and document.uri in self._due:
            self._check(document)
        return document

    def open(self, document: Document) -> None:
        self.follow_disk()
        self._documents[document.uri] = document
        self.changed(document)

    def changed(self, document: Document) -> None:
        if self._share(document, document.text):
            self._check_all_soon()
        if document.check_seconds > _SLOW_CHECK_SECONDS:
            self._check_in(_MOMENT_SECONDS, document)
        else:
            self._check(document)

    def close(self, document: Document) -> None:
        del self._documents[document.uri]
        self._cancel(document)
        if self._share(document, None):
            self._check_all_soon()

    def follow_disk(self) -> None:
        """Check again whatever a change on disk may affect."""
        try:
            changed = self._checker.refresh()
        except UserError:  # Each file that this concerns says so when it is checked.
            changed = True
        if any([document.follow_disk() for document in self]) or changed:  # noqa: C419 - every document must look
            for document in self:
                self._share(document, document.text)
            self._check_all_soon()

    def recheck(self, document: Document) -> None:
        self._check_in(0, document)

    def _share(self, document: Document, text: str | None) -> bool:
        if text is None:
            return self._checker.close_buffer(document.path)
        return self._checker.set_buffer(document.path, text, as_python=document.is_python)

    def _check_all_soon(self) -> None:
        for document in self:
            self._check_in(_OTHER_FILES_SECONDS, document)
        if self._announcement:
            self._announcement.cancel()
        self._announcement = asyncio.get_running_loop().call_later(_OTHER_FILES_SECONDS, self._on_change)

    def _check_in(self, seconds: float, document: Document) -> None:
        self._cancel(document)
        self._due[document.uri] = asyncio.get_running_loop().call_later(seconds, self._check, document)

    def _cancel(self, document: Document) -> None:
        if timer := self._due.pop(document.uri, None):
            timer.cancel()

    def _check(self, document: Document) -> None:
        self._cancel(document)
        started = time.perf_counter()
        try:
            report = self._checker.check(document.path)
        except UserError as error:
            document.source, document.findings = None, []
            diagnostics = [as_failure(str(error))]
        else:
            document.source, document.findings = report.source, report.findings
            diagnostics = [as_diagnostic(finding, document.content, document.uri) for finding in report.findings]
        self._publish(document.uri, diagnostics, document.version)
        document.check_seconds = time.perf_counter() - started
