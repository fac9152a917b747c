"""Secrets in the editor. No value passes through a message: the form and the store are reached another way."""

from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types

from gcontext_ls.db.sources import place_in_notebook
from gcontext_ls.errors import UserError
from gcontext_ls.formats import layout
from gcontext_ls.lsp import edits
from gcontext_ls.lsp.browser import open_in_browser
from gcontext_ls.lsp.document import Document
from gcontext_ls.lsp.features.actions import offered_fix
from gcontext_ls.lsp.options import Arguments
from gcontext_ls.lsp.server import Result, server
from gcontext_ls.lsp.store_fixes import store_file, store_fixes
from gcontext_ls.lsp.threads import on_thread
from gcontext_ls.python.literals import literal_value
from gcontext_ls.rules.model import Action
from gcontext_ls.rules.secret.declared import declaration_fixes
from gcontext_ls.store import backend
from gcontext_ls.store.store import Backend, NameTaken
from gcontext_ls.workspace import registry
from gcontext_ls.workspace.folder import Workspace

_ROTATE = "If this key was ever committed or shared, rotate it: git history and copies still hold it."


@server.handles("gcontext/secretsForm")
def secrets_form(params: Any) -> Result:
    from gcontext_ls.store.form.page import render_page

    server.files.follow_disk()
    arguments = Arguments.parse(params)
    workspace = server.workspace_for(arguments.uri)
    state = registry.form_state(server.checker.project(workspace), _asked_for(arguments))
    return {
        "html": render_page(state, webview=True),
        "state": state.as_json(),
        "cwd": str(_working_folder(arguments.uri)),
    }


@server.executes(Action.SET_SECRET)
async def set_secrets(arguments: Arguments) -> Result:
    from gcontext_ls.cloud.form import open_form

    workspace = server.workspace_for(arguments.uri)
    root, opened = workspace.root if workspace else None, _working_folder(arguments.uri)
    names, trusted = _asked_for(arguments), server.options.trusted
    form = await on_thread(partial(open_form, root, server.store, names, opened=opened, use_cloud=trusted))
    open_in_browser(form.url)
    return {"url": form.url, "message": f"The secrets form is at {form.url}"}


@server.executes("unregister")
async def unregister(arguments: Arguments) -> Result:
    from gcontext_ls.cloud.names import unregister_name

    root, name = server.required_workspace(arguments.uri).root, arguments.text("name") or ""
    question = f"Unregister {name}?\nIf you are signed in, the name leaves the cloud too. Any value is kept."
    if await server.ask(question, "Unregister", "Cancel") != "Unregister":
        return {"message": "Nothing was unregistered."}
    # The thread reads the workspace for itself.
    return {
        "message": await on_thread(partial(unregister_name, Workspace(root), name, use_cloud=server.options.trusted))
    }


def _asked_for(arguments: Arguments) -> tuple[str, ...]:
    name = arguments.text("name")
    return (name,) if name else arguments.texts("names")


def _working_folder(uri: str | None) -> Path:
    """Where the form is saved from: the root, unless that is only guessed and lies above the editor's folders."""
    workspace = server.workspace_for(uri)
    return workspace.root if workspace and server.is_within_reach(workspace.root) else server.folder_at(uri)


@server.handles("gcontext/storeFixes")
def offer_store_fixes(params: Any) -> list[types.CodeAction]:
    """For the extension. It sends no `textDocument/codeAction` for the store, as other tools' findings may quote it."""
    arguments = Arguments.parse(params)
    return store_fixes(arguments.uri or "", _line(arguments))


@server.executes("fixStore")
async def fix_store(arguments: Arguments) -> Result:
    await on_thread(partial(store_file(arguments.uri).repair, _line(arguments), arguments.text("title") or ""))
    return {}


def _line(arguments: Arguments) -> int:
    line = arguments.given.get("line")
    if not isinstance(line, int):
        raise UserError("`line` must be a number.")
    return line


@server.executes(Action.MOVE_TO_STORE)
async def move_to_store(arguments: Arguments) -> Result:
    """The value is stored before the code loses it."""
    document, fix = offered_fix(arguments)
    text, span = document.text, fix.value_at
    if span and document.source and (place := place_in_notebook(document.source, span)):  # It is open as JSON.
        text, span = place[0].text, place[1]
    value = literal_value(span.of(text)) if span else None
    if not value:
        raise UserError("That value could not be read from the code. Set it in the secrets form.")
    rewrite = edits.workspace_edit([(document, fix.edits)])
    version = document.version
    store = server.store.at(server.checker.root_of(document.path), document.path.parent)
    try:
        await on_thread(partial(store.set, {fix.secret: value}, keep=[fix.secret]))
    except NameTaken as error:
        raise UserError(f"{error} Store this one under another name, in the secrets form.") from None
    await _declare(fix.secret, document)
    if document.version != version:
        raise UserError(f"{fix.secret} is stored, but the file changed meanwhile. Choose the fix again.")
    await edits.send_edit(rewrite, fix.title)
    stored = f"The value is now in the secret store as {fix.secret}."
    if not server.options.extension:  # The extension saves it.
        stored += " Save this file, which still holds it on disk."
    if any(edit.text.startswith("$") for edit in fix.edits):  # It was in a comment or a docstring.
        server.tell(f"{stored} {_ROTATE}")
    else:
        needs = f"Start this program with `gcontext-ls run`, or set {fix.secret} for it, or it stops with KeyError."
        if layout.is_notebook(document.path.name):
            needs = f"A kernel does not read the store: set {fix.secret} in its environment, or this raises KeyError."
        kind = types.MessageType.Info if server.checker.workspace_of(document.path) else types.MessageType.Warning
        server.tell(f"{stored} {needs} {_ROTATE}", kind)
    return {}


async def _declare(name: str, script: Document) -> None:
    workspace = server.checker.workspace_of(script.path)
    project = server.checker.project(workspace)
    if workspace and name not in project.declared:
        fix = next(iter(declaration_fixes(project, workspace.relative(script.path), name)), None)
        try:
            if fix:
                await edits.change_others(workspace, fix)
        except UserError as error:  # The key should leave the code all the same.
            server.tell(f"{name} was not declared. {error}", types.MessageType.Warning)


async def settle_backend() -> None:
    """Moves values that are left in the keychain, if that was chosen, or asks once."""
    question = await on_thread(partial(backend.settle_at_start, server.store))
    answer = await server.ask(question, "Leave them", "Move them") if question else None
    if answer == "Move them":
        server.tell(await on_thread(partial(backend.change_backend, server.store, Backend.ENV)))
    elif answer:
        await on_thread(partial(backend.leave_in_keychain, server.store))
