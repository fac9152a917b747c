"""A file as the editor shows it, and the LSP types for places in it."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.uris import to_fs_path

from gcontext_ls.db.sources import Source
from gcontext_ls.disk import read_text, stamp
from gcontext_ls.lsp.positions import PositionedText
from gcontext_ls.rules.model import Finding
from gcontext_ls.text import BOM, Edit, Span
from gcontext_ls.workspace.roots import absolute

# Where a buffer with no file is taken to be: in no workspace.
_UNTITLED_PATHS = (absolute(Path(f"/untitled-{number}/untitled")) for number in count())


def path_of(uri: str) -> Path | None:
    """None for a buffer with no file on this machine. pygls would take `localhost` for a Windows share."""
    path = to_fs_path(uri.replace("file://localhost/", "file:///", 1))
    return absolute(Path(path)) if path and "\0" not in path else None


def key_of(uri: str) -> Path | str:
    """The same for every spelling of a file's URI."""
    return path_of(uri) or uri


class Document:
    def __init__(self, uri: str, text: str, encoding: str, version: int | None = None, language: str = "") -> None:
        self.uri = uri
        self.file = path_of(uri)
        self.path = self.file or next(_UNTITLED_PATHS)
        self.key = key_of(uri)
        self.version = version
        self.is_on_disk = bool(self.file and stamp(self.file))
        self.is_python = language == "python"
        self.source: Source | None = None
        self.findings: list[Finding] = []
        self._encoding = encoding
        self._set_buffer(text)

    @classmethod
    def from_disk(cls, path: Path, encoding: str) -> "Document":
        return cls(path.as_uri(), read_text(path).removeprefix(BOM), encoding)

    @property
    def text(self) -> str:
        """As it would be saved: with the BOM that the file has and the buffer hides."""
        return self.content.text

    def apply(self, change: dict[str, Any]) -> None:
        """Take the JSON of one `TextDocumentContentChangeEvent`."""
        if place := change.get("range"):
            ends = sorted(self.content.offset(place[end]["line"], place[end]["character"]) for end in ("start", "end"))
            self.content.replace(Span(*ends), change["text"])
        else:
            self._set_buffer(change["text"])

    def follow_saved_bom(self) -> bool:
        """Say whether the file on disk has gained or lost a BOM, and follow it."""
        changed = self._hides_bom(self.content.buffer[:1]) != self.content.hidden_bom
        if changed:
            self._set_buffer(self.content.buffer)
        return changed

    def offset(self, position: types.Position) -> int:
        return self.content.offset(position.line, position.character)

    def span(self, place: types.Range) -> Span:
        return Span(*sorted([self.offset(place.start), self.offset(place.end)]))

    def range(self, span: Span) -> types.Range:
        return types.Range(*(types.Position(*self.content.position(offset)) for offset in span))

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri, self.range(span))

    def text_edits(self, edits: Iterable[Edit]) -> list[types.TextEdit]:
        return [types.TextEdit(self.range(edit.span), edit.text) for edit in sorted(edits, key=lambda edit: edit.span)]

    def _set_buffer(self, buffer: str) -> None:
        hidden = self._hides_bom(buffer)
        self.content = PositionedText(BOM + buffer if hidden else buffer, self._encoding, hidden_bom=hidden)

    def _hides_bom(self, buffer: str) -> bool:
        with suppress(OSError):
            if self.file and self.file.is_file() and not buffer.startswith(BOM):
                with self.file.open("rb") as saved:
                    return saved.read(3) == BOM.encode()
        return False
