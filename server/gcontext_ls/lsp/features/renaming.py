"""Renaming a secret, and keeping commands right when files move."""

from collections import defaultdict
from functools import partial
from pathlib import Path

from lsprotocol import types

from gcontext_ls.assist import renaming
from gcontext_ls.errors import UserError
from gcontext_ls.lsp.document import Document, path_of
from gcontext_ls.lsp.edits import workspace_edit
from gcontext_ls.lsp.server import server
from gcontext_ls.lsp.threads import on_thread
from gcontext_ls.store.store import Store
from gcontext_ls.text import Edit, Located
from gcontext_ls.workspace.folder import Workspace

_ANY_FILE_OR_FOLDER = types.FileOperationFilter(types.FileOperationPattern("**/*"), scheme="file")


@server.handles(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: types.PrepareRenameParams) -> types.Range | None:
    """Anywhere but on a secret's name, renaming is left to other servers."""
    document = server.files.parsed(params.text_document.uri)
    name = _name_at(document, params.position) if document else None
    return document.range(name.span) if document and name else None


@server.handles(types.TEXT_DOCUMENT_RENAME, types.RenameOptions(prepare_provider=True))
def rename(params: types.RenameParams) -> types.WorkspaceEdit | None:
    server.files.follow_disk()
    document, new = server.files.parsed(params.text_document.uri), params.new_name.strip()
    old = _name_at(document, params.position) if document else None
    if not old or old.value == new:
        return None
    workspace = server.required_workspace(params.text_document.uri)
    plan = renaming.rename_secret(workspace.project, old.value, new)
    edit = _as_workspace_edit({workspace.root / path: edits for path, edits in plan.edits.items()})
    if plan.not_renamed:
        places = ", ".join(plan.not_renamed)
        server.tell(f"{old.value} is still read in {places}. Change that by hand.", types.MessageType.Warning)
    if old.value in workspace.project.stored and new not in workspace.project.stored:
        server.in_background(_offer_to_carry(workspace, old.value, new))
    return edit


def _name_at(document: Document, position: types.Position) -> Located | None:
    source = document.source
    return renaming.name_at(source, document.offset(position)) if source and source.project.is_workspace else None


async def _offer_to_carry(workspace: Workspace, old: str, new: str) -> None:
    """The old name keeps its value: other projects may use it, and the rename may be undone."""
    if await server.ask(f"{old} has a value, and {new} has none. Copy it over?", "Copy the Value") is None:
        return
    try:
        await on_thread(partial(_copy_value, server.store.at(workspace.root), old, new))
    except UserError as error:
        server.tell(str(error), types.MessageType.Error)
    else:
        server.files.follow_disk()
        server.tell(f"{new} is set. {old} keeps its value too, as other projects may use it.")


def _copy_value(store: Store, old: str, new: str) -> None:
    """With all that is noted of it, such as the command that fetches it."""
    store.require_intact([old])
    value = store.values().get(old)
    note = store.notes().get(old, {}).copy()
    note.pop("link", None)  # It leads to a value under the old name.
    if value:
        note.pop("command", None)
    store.set({new: value} if value else {}, keep=[new], notes={new: note})


@server.handles(types.WORKSPACE_WILL_RENAME_FILES, types.FileOperationRegistrationOptions([_ANY_FILE_OR_FOLDER]))
def will_rename(params: types.RenameFilesParams) -> types.WorkspaceEdit | None:
    server.files.follow_disk()
    changes: dict[Path, list[Edit]] = defaultdict(list)
    for renamed in params.files:
        old, new = path_of(renamed.old_uri), path_of(renamed.new_uri)
        workspace = server.checker.workspace_of(old) if old else None
        if old and new and workspace and new.is_relative_to(workspace.root):
            edits = renaming.edits_for_move(workspace.project, workspace.relative(old), workspace.relative(new))
            for path, edit in edits:
                changes[workspace.root / path].append(edit)
    return _as_workspace_edit(changes) if changes else None


def _as_workspace_edit(changes: dict[Path, list[Edit]]) -> types.WorkspaceEdit:
    return workspace_edit((server.document_at(path), edits) for path, edits in changes.items())
