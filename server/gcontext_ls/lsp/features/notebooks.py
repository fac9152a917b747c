"""Keeps notebooks in step with the editor."""

from lsprotocol import types

from gcontext_ls.errors import UserError
from gcontext_ls.lsp.background import scan
from gcontext_ls.lsp.notebook import Json, OpenNotebook
from gcontext_ls.lsp.options import Arguments
from gcontext_ls.lsp.protocol import look_up
from gcontext_ls.lsp.server import Result, server
from gcontext_ls.rules.model import Action


@server.handles(types.NOTEBOOK_DOCUMENT_DID_OPEN)
def did_open(params: Json) -> None:
    uri = params["notebookDocument"]["uri"]
    server.files.follow_disk()
    notebook = server.files.notebooks[uri] = OpenNotebook(uri, server.encoding, server.checker, server.publish)
    notebook.splice(0, 0, params["notebookDocument"]["cells"], params["cellTextDocuments"])
    notebook.check()
    server.publish(uri, [])  # The background scan's findings, which the cells now have.
    scan.wake()


@server.handles(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
def did_change(params: Json) -> None:
    notebook = server.files.notebooks.get(params["notebookDocument"]["uri"])
    if notebook is None:
        return
    if structure := look_up(params, "change", "cells", "structure"):
        array = structure["array"]
        notebook.splice(array["start"], array["deleteCount"], array.get("cells") or [], structure.get("didOpen") or [])
    for content in look_up(params, "change", "cells", "textContent") or ():
        if cell := notebook.cell(content["document"]["uri"]):
            for change in content["changes"]:
                cell.apply(change)
            cell.version = content["document"]["version"]
    notebook.check()


@server.handles(types.NOTEBOOK_DOCUMENT_DID_SAVE)
def did_save(params: Json) -> None:
    server.files.follow_disk()


@server.handles(types.NOTEBOOK_DOCUMENT_DID_CLOSE)
def did_close(params: Json) -> None:
    if notebook := server.files.notebooks.pop(params["notebookDocument"]["uri"], None):
        notebook.splice(0, len(notebook.cells), [], [])
        scan.take_over(notebook.document)


@server.executes(Action.CLEAR_OUTPUT)
async def clear_output(arguments: Arguments) -> Result:
    for notebook in server.files.notebooks.values():
        if cell := notebook.cell(arguments.uri or ""):
            notebook.clear_outputs(cell)
            return {"message": "The output is cleared. If the notebook was ever committed or shared, rotate the key."}
    raise UserError("That cell is no longer open.")
