"""LSP's notebook sync."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support.editor import eventually
from tests.support.fakes import fill
from tests.support.notebooks import code, notebook
from tests.support.scratch import write_files

READ = 'import os\nkey = os.environ["ACME_API_KEY"]'
TOKEN = fill("ghp_<<crc>>")


class NotebookEditor:
    """A cell is known by a name. The editor's helpers for text files take that name too."""

    def __init__(self, editor, saved, **texts):
        self.editor, self.file = editor, write_files(editor.root, {"a.ipynb": saved}) / "a.ipynb"
        editor.uri = lambda name: self.file.as_uri() if name == "a.ipynb" else f"vscode-notebook-cell:/a.ipynb#{name}"
        editor.client.text_document_did_change = self._edit
        self.identifier = types.VersionedNotebookDocumentIdentifier(1, self.file.as_uri())
        document = types.NotebookDocument(self.file.as_uri(), "jupyter-notebook", 1, self._cells(texts))
        editor.client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(document, self._items(texts)))

    def splice(self, start, count, *moved, **opened):
        array = types.NotebookCellArrayChange(start, count, self._cells([*moved, *opened]))
        self._change(structure=types.NotebookDocumentCellChangeStructure(array, self._items(opened)))

    async def has(self, **codes):
        await eventually(lambda: all(self.editor.codes(name) == expected for name, expected in codes.items()))

    def _cells(self, names):
        return [types.NotebookCell(types.NotebookCellKind.Code, self.editor.uri(name)) for name in names]

    def _items(self, texts):
        for name, text in texts.items():
            self.editor.buffers[self.editor.uri(name)], self.editor.versions[self.editor.uri(name)] = text, 1
        return [types.TextDocumentItem(self.editor.uri(name), "python", 1, text) for name, text in texts.items()]

    def _edit(self, params):
        self._change(
            text_content=[types.NotebookDocumentCellContentChanges(params.text_document, params.content_changes)]
        )

    def _change(self, **cells):
        change = types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(**cells))
        self.editor.client.notebook_document_did_change(types.DidChangeNotebookDocumentParams(self.identifier, change))


async def test_findings_follow_cells_as_they_are_edited_added_moved_and_deleted(editor):
    cells = NotebookEditor(editor, "", read=READ, show='print("🙂", key)')
    (found,) = await editor.diagnostics("show")
    assert editor.covered("show", found.range) == 'print("🙂", key)'
    related = found.related_information[0].location
    assert (related.uri, related.range.start.line) == (editor.uri("read"), 1)
    cells.splice(0, 2, "show", "read")
    await cells.has(show=[])
    cells.splice(2, 0, last="key")
    await cells.has(last=["printed-secret"])
    await editor.choose("last", "key", "whether it is set")
    await cells.has(last=[])
    assert editor.text("last") == '"set" if key else "not set"'
    cells.splice(3, 0, more="key")
    await cells.has(more=["printed-secret"])
    cells.splice(3, 1)
    await cells.has(more=[])


async def test_a_key_moves_from_a_cell_to_the_store(editor, store):
    cells = NotebookEditor(editor, "", first="x = 1", login=f'login(\n    "{TOKEN}")')
    await cells.has(login=["hardcoded-secret"])
    await editor.choose("login", TOKEN, "Move to secret store")
    assert editor.text("login") == 'import os\n\nlogin(\n    os.environ["GITHUB_TOKEN"])'
    assert store.values()["GITHUB_TOKEN"] == TOKEN


async def test_a_saved_output_is_reported_on_its_cell_and_cleared_in_the_file(editor):
    cells = NotebookEditor(editor, notebook("a()", code("b()", "fine", TOKEN)), a="a()", b="b()")
    await cells.has(a=[], b=["hardcoded-secret"])
    assert len(await editor.replace("b", "b", "c")) == 1
    with pytest.raises(JsonRpcException, match="Save the notebook first"):
        await editor.choose("b", "c()", "Clear this output")
    await editor.replace("b", "c", "b")
    await editor.choose("b", "b()", "Clear this output")
    await cells.has(b=[])
    assert cells.file.read_text() == notebook("a()", code("b()", "fine"))


async def test_the_background_scan_takes_over_a_closed_notebook(editor):
    cells = NotebookEditor(editor, notebook(READ, "key"), read=READ, show="key")
    await cells.has(show=["printed-secret"])
    closed = types.NotebookDocumentIdentifier(cells.file.as_uri())
    editor.client.notebook_document_did_close(types.DidCloseNotebookDocumentParams(closed, []))
    await cells.has(show=[], **{"a.ipynb": ["printed-secret"]})
    assert editor.published[cells.file.as_uri()].diagnostics[0].message.startswith("In cell 2: ")
