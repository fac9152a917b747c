"""Connecting an agent, and keeping what it was given up to date."""

from functools import partial

from gcontext_ls.agents.clients import all_clients
from gcontext_ls.lsp.options import Arguments
from gcontext_ls.lsp.server import Result, server
from gcontext_ls.lsp.threads import on_thread
from gcontext_ls.workspace.folder import Workspace


@server.executes("connect")
async def connect(arguments: Arguments) -> Result:
    """Without a `client`, the extension is given the choices, and any other editor asks for one."""
    from gcontext_ls.agents.connect import ConnectPlan
    from gcontext_ls.agents.connections import Connections

    server.require_trust()
    root, name = server.required_workspace(arguments.uri).root, arguments.text("client")
    if name is None and server.options.extension:
        connected = Connections.load().clients_of(root)
        clients = all_clients().items()
        return {"clients": [{"name": key, "title": each.title, "connected": key in connected} for key, each in clients]}
    name = name or await server.ask("Which agent?", *all_clients())
    if name is None:
        return {"message": "Nothing was changed."}
    remove = arguments.flag("remove")
    plan = await on_thread(partial(ConnectPlan, name, Workspace(root), server.store, remove=remove))
    action = "Disconnect" if remove else "Connect"
    if plan.changes and await server.ask(plan.summary, action, "Cancel") != action:
        return {"message": "Nothing was changed."}
    plan.apply()
    return {"message": plan.outcome if plan.changes else plan.summary}


async def follow_upgrade() -> None:
    from gcontext_ls.agents import launcher

    if server.options.extension:
        await on_thread(launcher.follow_upgrade)
