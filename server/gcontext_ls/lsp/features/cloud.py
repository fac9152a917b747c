"""Sign-in and sync. The work blocks, so it runs on threads; its modules load only when it is first needed."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING

from gcontext_ls.cloud.paths import CONFLICT_SUFFIX
from gcontext_ls.disk import stamp
from gcontext_ls.errors import UserError
from gcontext_ls.lsp.browser import open_in_browser
from gcontext_ls.lsp.options import Arguments
from gcontext_ls.lsp.progress import Progress
from gcontext_ls.lsp.server import Result, server
from gcontext_ls.lsp.threads import Outcome, from_any_thread, on_thread
from gcontext_ls.workspace.roots import find_root, is_marked_root, require_reach

if TYPE_CHECKING:
    from gcontext_ls.cloud.transfer import Transfer

_REFRESH_SECONDS = 300


async def keep_names_fresh() -> None:
    from gcontext_ls.cloud.names import refresh_names

    while server.options.trusted:
        await _if_trusted(refresh_names)
        await asyncio.sleep(_REFRESH_SECONDS)


@server.executes("login")
async def login(arguments: Arguments) -> Result:
    from gcontext_ls.cloud.names import refresh_names
    from gcontext_ls.cloud.signin import login_in_browser

    tokens: SimpleQueue[str] = SimpleQueue()
    give_up = partial(tokens.put, "")
    try:
        with Progress("gcontext: waiting for sign-in in the browser", give_up):
            message = await _if_trusted(partial(login_in_browser, from_any_thread(open_in_browser), tokens))
    finally:
        give_up()  # If the request was cancelled, the thread still listens.
    server.in_background(_if_trusted(refresh_names))
    return {"message": message}


@server.executes("logout")
async def logout(arguments: Arguments) -> Result:
    from gcontext_ls.cloud import signin

    return {"message": await _if_trusted(signin.logout)}


@server.executes("status")
async def status(arguments: Arguments) -> Result:
    from gcontext_ls.cloud import sync

    return {"message": await _if_trusted(partial(sync.status, _folder_to_sync(arguments), server.store))}


@server.executes("pull")
async def pull(arguments: Arguments) -> Result:
    from gcontext_ls.cloud import sync

    folder, delete, restore = _folder_to_sync(arguments), arguments.flag("delete"), arguments.flag("restore")
    return await _sync("pulling", partial(sync.pull, folder, server.store, delete=delete, restore=restore))


@server.executes("push")
async def push(arguments: Arguments) -> Result:
    from gcontext_ls.cloud import sync

    make_plan = partial(sync.plan_push, _folder_to_sync(arguments), server.store, delete=arguments.flag("delete"))
    plan = await _if_trusted(make_plan)
    if plan.to_send and await server.ask(plan.summary, "Push", "Cancel") != "Push":
        return {"message": "Nothing was pushed.", "conflicts": []}
    return await _sync("pushing", partial(sync.push, plan))


@server.executes("mergeConflict")
async def merge_conflict(arguments: Arguments) -> Result:
    """Names the two files, for the extension to show side by side."""
    local, copy = _conflict_at(arguments)
    return {"localUri": local.as_uri(), "cloudUri": copy.as_uri()}


@server.executes("markResolved")
async def mark_resolved(arguments: Arguments) -> Result:
    """The next sync takes the deleted copy to mean that the local file has all that is wanted of it."""
    local, copy = _conflict_at(arguments)
    copy.unlink()
    message = f"{local.name} is resolved. Send it to the cloud with `gcontext-ls push`."
    return {"message": message, "cloudUri": copy.as_uri()}


def conflict_copy(local: Path) -> Path | None:
    copy = Path(f"{local}{CONFLICT_SUFFIX}")
    return copy if stamp(copy) else None


def _conflict_at(arguments: Arguments) -> tuple[Path, Path]:
    local = server.target_path(arguments.uri)
    if not (copy := conflict_copy(local)):
        raise UserError(f"{local.name} is not in conflict with the cloud, so there is nothing to resolve.")
    return local, copy


def _folder_to_sync(arguments: Arguments) -> Path:
    """Sync takes this folder for the one that the user opened, and refuses a guessed root above it."""
    folder = server.folder_at(arguments.uri)
    root = find_root(folder)
    if root and not is_marked_root(root) and (root == folder or server.is_within_reach(root)):
        return require_reach(root, server.opened_folders)
    return folder


async def _sync(title: str, work: Callable[..., "Transfer"]) -> Result:
    with Progress(f"gcontext: {title}", counts=True) as progress:
        result = await _if_trusted(partial(work, progress=from_any_thread(progress.report)))
    conflicts = [{"localUri": local.as_uri(), "cloudUri": cloud.as_uri()} for local, cloud in result.conflicts]
    return {"message": result.summary, "conflicts": conflicts}


async def _if_trusted(work: Callable[[], Outcome]) -> Outcome:
    server.require_trust()
    return await on_thread(work)
