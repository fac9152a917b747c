"""Commands that add files to a workspace: init, Save as script, and promote."""

from itertools import count

from lsprotocol import types

from gcontext_ls.lsp.options import Arguments
from gcontext_ls.lsp.server import Result, server
from gcontext_ls.text import BOM
from gcontext_ls.workspace.folder import Workspace


@server.executes("init")
async def init(arguments: Arguments) -> Result:
    from gcontext_ls.workspace.starter import init_workspace

    created = init_workspace(server.folder_at(arguments.uri))
    return {"uris": [path.as_uri() for path in created]}


@server.executes("saveAsScript")
async def save_as_script(arguments: Arguments) -> Result:
    from gcontext_ls.workspace.saving import save_script

    document, workspace = server.document(arguments.uri), server.required_workspace(arguments.uri)
    code = document.span(arguments.range).of(document.text) if arguments.range else document.text
    path = arguments.text("path") or _unused_path(workspace)
    saved = save_script(workspace, code.removeprefix(BOM), path, arguments.texts("modules"), store=server.store)
    if not server.options.extension and server.supports("window.showDocument.support"):
        server.window_show_document(types.ShowDocumentParams(saved.as_uri(), take_focus=True))
    return {"uri": saved.as_uri(), "message": f"Saved as {workspace.relative(saved)}."}


def _unused_path(workspace: Workspace) -> str:
    paths = (f"scripts/script_{number}.py" for number in count(1))
    return next(path for path in paths if not (workspace.root / path).exists())


@server.executes("promote")
async def promote(arguments: Arguments) -> Result:
    from gcontext_ls.workspace import promotion

    document, workspace = server.document(arguments.uri), server.required_workspace(arguments.uri)
    try:
        promoted = promotion.promote(
            workspace,
            document.path,
            server.store,
            text=document.text,
            name=arguments.text("name"),
            description=arguments.text("description"),
            update=arguments.flag("update"),
        )
    except promotion.AlreadyExists as error:
        if not server.options.extension:
            server.in_background(_offer_update(str(error), arguments))
        return {"exists": server.redact(str(error))}
    uris = {"scriptUri": promoted.script.as_uri(), "commandUri": promoted.command.as_uri()}
    return {"name": promoted.name, "message": promoted.message, **uris}


async def _offer_update(reason: str, arguments: Arguments) -> None:
    if await server.ask(reason, "Keep it", "Update it") == "Update it":
        server.tell((await promote(Arguments(arguments.given | {"update": True})))["message"])
