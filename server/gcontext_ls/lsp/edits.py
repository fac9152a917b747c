"""Changing files: through the editor where it has them open, and on disk where it does not."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from lsprotocol import types

from gcontext_ls.disk import read_text, write_text
from gcontext_ls.errors import UserError
from gcontext_ls.lsp.document import Document
from gcontext_ls.lsp.protocol import look_up
from gcontext_ls.lsp.server import server
from gcontext_ls.rules.model import Fix
from gcontext_ls.text import BOM, LINE_END, Edit, apply_edits
from gcontext_ls.workspace.folder import Workspace
from gcontext_ls.workspace.roots import require_reach


def workspace_edit(changes: Iterable[tuple[Document, Sequence[Edit]]]) -> types.WorkspaceEdit:
    """With versions where the client takes them, so that it refuses an edit that typing has overtaken."""
    if not server.supports("workspace.workspaceEdit.documentChanges"):
        return types.WorkspaceEdit(changes={document.uri: document.text_edits(edits) for document, edits in changes})
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(
                types.OptionalVersionedTextDocumentIdentifier(document.uri, document.version),
                document.text_edits(edits),
            )
            for document, edits in changes
        ]
    )


async def send_edit(edit: types.WorkspaceEdit, label: str) -> None:
    request = types.ApplyWorkspaceEditParams(edit, label)
    if look_up(await server.protocol.send_request_async(types.WORKSPACE_APPLY_EDIT, request), "applied") is False:
        raise UserError("The editor did not make the edit, perhaps because the file changed meanwhile. Try again.")


async def change_others(workspace: Workspace, fix: Fix) -> None:
    """An editor would leave a file that it opened for an edit unsaved, and a file that it created empty."""
    for change in fix.elsewhere:
        path = workspace.root / change.path
        if document := server.files.at(path):
            await send_edit(workspace_edit([(document, change.edits)]), fix.title)
            continue
        if not _is_at_hand(path):
            require_reach(workspace.root, server.opened_folders)
        text = read_text(path) if path.exists() else ""
        write_text(workspace.resolve(change.path), apply_edits(text, change.edits))


def _is_at_hand(path: Path) -> bool:
    """In a folder that the user has opened, or beside an open file, as a module's own manifest is."""
    is_beside_open_file = any(document.path.parent == path.parent for document in server.files)
    return is_beside_open_file or any(path.is_relative_to(folder) for folder in server.opened_folders)


def removes_hidden_bom(document: Document, edits: Iterable[Edit]) -> bool:
    return document.content.hidden_bom and any(edit.span.start == 0 < edit.span.end for edit in edits)


def remove_hidden_bom(document: Document) -> None:
    """No text edit can reach a BOM that is not in the buffer. The editor reloads the file."""
    saved = read_text(document.path).removeprefix(BOM)
    if LINE_END.sub("\n", saved).rstrip("\n") != LINE_END.sub("\n", document.content.buffer).rstrip("\n"):
        raise UserError("Save the file first: the BOM is in the file on disk, so it is removed there.")
    write_text(document.path, saved)
