"""Secrets in the editor. No value passes through a message: the form and the store are reached another way."""

from functools import partial
from itertools import islice
from typing import Any

from gcontext_ls.errors import UserError
from gcontext_ls.lsp import edits
from gcontext_ls.lsp.browser import open_in_browser
from gcontext_ls.lsp.document import Document
from gcontext_ls.lsp.features.actions import offered_fix
from gcontext_ls.lsp.options import Arguments
from gcontext_ls.lsp.server import Result, server
from gcontext_ls.lsp.threads import on_thread
from gcontext_ls.python.literals import literal_value
from gcontext_ls.rules.model import Action
from gcontext_ls.rules.secret.declared import declaration_fixes
from gcontext_ls.store import backend
from gcontext_ls.store.choice import Backend
from gcontext_ls.store.store import Store, store_new
from gcontext_ls.workspace import registry
from gcontext_ls.workspace.checker import current_project
from gcontext_ls.workspace.folder import Workspace

_ROTATE = "If this key was ever committed or shared, rotate it: git history and copies still hold it."


@server.handles("gcontext/secretsForm")
def secrets_form(params: Any) -> Result:
    from gcontext_ls.store.form.page import render_page

    server.files.follow_disk()
    arguments = Arguments.parse(params)
    workspace = server.workspace_for(arguments.uri)
    page = render_page(
        registry.list_secrets(server.checker.project(workspace)), focus=arguments.text("name"), webview=True
    )
    return {"html": page, "cwd": str(workspace.root if workspace else server.folder_at(arguments.uri))}


@server.executes(Action.SET_SECRET)
async def set_secrets(arguments: Arguments) -> Result:
    from gcontext_ls.cloud.names import submit_form
    from gcontext_ls.store.form.server import serve_form

    shared = server.workspace_for(arguments.uri)
    workspace = Workspace(shared.root) if shared else None  # The form's threads get one of their own.

    save = partial(submit_form if server.options.trusted else registry.save_form, workspace)
    form = serve_form(lambda: registry.list_secrets(current_project(workspace)), save, focus=arguments.text("name"))
    open_in_browser(form.url)
    return {"url": form.url, "message": f"The secrets form is at {form.url}"}


@server.executes(Action.MOVE_TO_STORE)
async def move_to_store(arguments: Arguments) -> Result:
    """The value is stored before the code loses it."""
    document, fix = offered_fix(arguments)
    value = literal_value(fix.value_at.of(document.text)) if fix.value_at else None
    if not value:
        raise UserError("That value could not be read from the code. Set it in the secrets form.")
    rewrite = edits.workspace_edit([(document, fix.edits)])
    version = document.version
    await on_thread(partial(store_new, fix.secret, value))
    await _declare(fix.secret, document)
    if document.version != version:
        raise UserError(f"{fix.secret} is stored, but the file changed meanwhile. Choose the fix again.")
    await edits.send_edit(rewrite, fix.title)
    server.tell(f"The value is now in the secret store as {fix.secret}. {_ROTATE}")
    return {}


async def _declare(name: str, script: Document) -> None:
    workspace = server.checker.workspace_of(script.path)
    project = server.checker.project(workspace)
    if workspace and name not in project.declared:
        for fix in islice(declaration_fixes(project, workspace.relative(script.path), name), 1):
            await edits.change_others(workspace, fix)


async def settle_backend() -> None:
    """Moves values that are left in the keychain, if that was chosen, or asks once."""
    question = await on_thread(backend.settle_at_start)
    answer = await server.ask(question, "Leave them", "Move them") if question else None
    if answer == "Move them":
        server.tell(await on_thread(partial(backend.change_backend, Store.default(), Backend.ENV)))
    elif answer:
        await on_thread(partial(backend.leave_in_keychain, Store.default()))
