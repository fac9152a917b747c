"""Choosing a workspace's profile, and importing a `.env` file. The server reads that file; messages hold only names."""

from functools import partial
from pathlib import Path
from typing import Any

from gcontext_ls.errors import UserError
from gcontext_ls.lsp.options import Arguments
from gcontext_ls.lsp.server import Result, server
from gcontext_ls.lsp.threads import on_thread
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.roots import find_root
from gcontext_ls.workspace.sharing import ProfileUndecided, describe_users, other_users

_NEW_PROFILE, _KEEP, _REPLACE, _SHARE = "New Profile", "Keep Stored", "Replace", "Use Stored Values"


@server.handles("gcontext/profiles")
def list_profiles(params: Any) -> Result:
    store = server.store.at(server.required_workspace(Arguments.parse(params).uri).root)
    return {"profiles": [each.profile for each in store.every_profile()], "proposed": store.free_profile_name()}


@server.executes("useProfile")
async def use_profile(arguments: Arguments) -> Result:
    root = server.required_workspace(arguments.uri).root
    store = await _bind(server.store.at(root), arguments.text("name") or "", new=arguments.flag("new"))
    return {"message": f"{root.name} now uses the profile {store.profile}."}


async def decide_profile(undecided: ProfileUndecided) -> bool:
    """Asks the person, and says whether the workspace now has a profile."""
    store = undecided.store
    if store.root is None:
        raise undecided
    question = f"{undecided.reason}. Should {store.root.name} use what is stored, or a new profile of its own?"
    answer = await server.ask(question, _NEW_PROFILE, _SHARE)
    if answer:
        await _bind(store, store.profile if answer == _SHARE else store.free_profile_name())
    return answer is not None


@server.handles("gcontext/importPlan")
async def import_plan(params: Any) -> Result:
    from gcontext_ls.workspace.env_import import plan_import

    file, store = _file_and_store(Arguments.parse(params))
    plan = await on_thread(partial(plan_import, file, store))
    entries = [{"name": name, "isSetting": is_setting, "state": state} for name, is_setting, state in plan.entries]
    return {"profile": store.profile, "entries": entries}


@server.executes("importEnv")
async def import_env(arguments: Arguments) -> Result:
    """`settings` names the entries that are settings. By default, they are those that are proposed."""
    from gcontext_ls.workspace.env_import import apply_import, plan_import

    file, store = _file_and_store(arguments)
    plan = await on_thread(partial(plan_import, file, store))
    answer = None
    if plan.different:
        users = describe_users(await on_thread(partial(other_users, store, plan.different)))
        question = f"The store has another value for {', '.join(plan.different)}. {users}"
        answer = await server.ask(question, *([_NEW_PROFILE] if store.root else []), _KEEP, _REPLACE)
        if answer is None:
            return {"message": "Nothing was imported."}
        if answer == _NEW_PROFILE:
            store = await _bind(store, store.free_profile_name())
    settings = arguments.texts("settings") if "settings" in arguments.given else None
    done = await on_thread(partial(apply_import, plan, store, settings, plan.different if answer == _REPLACE else ()))
    server.files.follow_disk()
    return {"message": server.redact("\n".join([done, *(f"Skipped {line}" for line in plan.skipped)]))}


def _file_and_store(arguments: Arguments) -> tuple[Path, Store]:
    """The values go to the profile of `workspaceUri`, or else to that of the file's own workspace."""
    server.require_trust()
    if not arguments.uri:
        raise UserError("Name the .env file to import.")
    file = server.target_path(arguments.uri)
    folder = server.target_path(arguments.text("workspaceUri") or arguments.uri)
    return file, server.store.at(find_root(folder), folder)


async def _bind(store: Store, profile: str, *, new: bool = False) -> Store:
    server.require_trust()
    bound = await on_thread(partial(store.bind, profile, new=new))
    server.files.follow_disk()
    server.announce_change()
    return bound
