"""Status, pull and push. A sync may stop at any point: the next one finds what was done, and carries on."""

import os
from dataclasses import dataclass
from pathlib import Path

from gcontext_ls.cloud.client import Cloud
from gcontext_ls.cloud.comparison import Comparison, FileChange, OnProgress, SyncState
from gcontext_ls.cloud.guard import Guard
from gcontext_ls.cloud.names import fetch_names
from gcontext_ls.cloud.record import FOLDER_NAME, sync_lock
from gcontext_ls.cloud.report import LONGEST_LIST, SyncReport
from gcontext_ls.cloud.signin import describe_sign_in, require_account
from gcontext_ls.cloud.transfer import SyncResult, Transfer
from gcontext_ls.cloud.wording import counted
from gcontext_ls.disk import stamp
from gcontext_ls.errors import UserError
from gcontext_ls.store import store
from gcontext_ls.store.account import Account, current_account
from gcontext_ls.workspace.roots import absolute, find_root

__all__ = ["PushPlan", "SyncResult", "plan_push", "pull", "push", "status", "sync_root"]


@dataclass(frozen=True, repr=False)
class PushPlan:
    """What was shown and checked is what is sent, even if a file changes while the user decides."""

    summary: str
    account: Account
    comparison: Comparison
    to_send: list[FileChange]
    conflicts: list[FileChange]

    @property
    def empty(self) -> bool:
        return not self.to_send and not self.conflicts


def _silent(done: int, total: int) -> None:
    pass


def sync_root(path: Path) -> Path | None:
    """The folder that syncs: the nearest that has synced before, unless a workspace is nearer still."""
    path = absolute(path)
    synced = next((folder for folder in [path, *path.parents] if stamp(folder / FOLDER_NAME)), None)
    found = [folder for folder in (synced, find_root(path)) if folder]
    return max(found, key=lambda folder: len(folder.parts), default=None)


def status(root: Path | None) -> str:
    """It changes no file."""
    account, found = current_account(), sync_root(root) if root else None
    if account is None:
        return describe_sign_in()
    with Cloud(account) as cloud:
        if found is None:
            fetch_names(cloud)  # Shows that the token still works.
            return f"{describe_sign_in()}\n\nThis folder is not a workspace. Pull into an empty folder to start one."
        comparison = Comparison(found, cloud)
        changes = list(comparison.changes(cloud, _silent))
    title = describe_sign_in() + ("" if changes else f" {found} is up to date.")
    summary = SyncReport(title, Guard(store.peek_values()))
    summary.changes("To pull, from the cloud:", _in_state(changes, SyncState.INCOMING))
    summary.changes("To push, from here:", _in_state(changes, SyncState.OUTGOING))
    return str(summary.conflicts(each.path for each in _in_state(changes, SyncState.CONFLICT)).remarks(comparison))


def pull(root: Path, *, delete: bool = False, restore: bool = False, progress: OnProgress = _silent) -> SyncResult:
    """`restore` brings back the files that were deleted here."""
    account, root = require_account(), sync_root(root) or _empty_folder(absolute(root))
    kept = []
    with Cloud(account) as cloud:
        fetch_names(cloud)  # First, so that a bad token leaves nothing on the disk.
        with sync_lock(root):
            comparison = Comparison(root, cloud)
            if restore:
                for path in list(comparison.record.entries):
                    if not os.path.lexists(comparison.local.file(path)):
                        comparison.agree(path, None)
            transfer = Transfer(comparison, cloud)
            with transfer.recording():
                for change in comparison.changes(cloud, progress):
                    if change.kind == "deleted" and not (delete and change.state is SyncState.INCOMING):
                        kept.append(change)
                    elif change.state is not SyncState.OUTGOING:
                        transfer.receive(change)
    result = transfer.result
    title = f"Pulled {counted(len(result.done), 'change')} into {root}." if result.done else "Nothing to pull."
    summary = _report(title, result, comparison, Guard(store.peek_values()))
    summary.changes(
        "Deleted in the cloud, and kept. `pull --delete` deletes them:", _in_state(kept, SyncState.INCOMING)
    )
    summary.changes("Deleted here. `pull --restore` brings them back:", _in_state(kept, SyncState.OUTGOING))
    result.summary = str(summary.remarks(comparison))
    return result


def plan_push(root: Path, *, delete: bool = False) -> PushPlan:
    """It changes nothing, here or in the cloud. It fails if anything that would be sent holds a secret."""
    account, found = require_account(), sync_root(root)
    if found is None:
        raise UserError(
            f"{absolute(root)} is not in a gcontext workspace. Start one with `gcontext-ls init` or `pull`."
        )
    with Cloud(account) as cloud:
        comparison = Comparison(found, cloud)
        changes = list(comparison.changes(cloud, _silent))
    outgoing = sorted(_in_state(changes, SyncState.OUTGOING), key=lambda change: (change.here is None, change.path))
    to_send = [change for change in outgoing if delete or change.here]
    conflicts = _in_state(changes, SyncState.CONFLICT)
    title = f"Push {counted(len(to_send), 'change')} to {account.origin}" if to_send else "Nothing to push."
    summary = SyncReport(title, _refuse_leaks(to_send), limit=None).changes(f"From {found}:", to_send)
    summary.changes("Deleted here, and kept in the cloud. `push --delete` deletes them:", outgoing[len(to_send) :])
    summary.conflicts(change.path for change in conflicts).remarks(comparison)
    return PushPlan(str(summary), account, comparison, to_send, conflicts)


def push(plan: PushPlan, progress: OnProgress = _silent) -> SyncResult:
    comparison = plan.comparison
    guard = _refuse_leaks(plan.to_send)  # A value may have been stored since the plan was made.
    with sync_lock(comparison.local.root), Cloud(plan.account) as cloud:
        if not comparison.record.is_current():
            raise UserError("Another sync ran after this plan was made, so nothing was sent. Push again.")
        transfer = Transfer(comparison, cloud)
        result = transfer.result
        try:
            with transfer.recording():
                for change in plan.conflicts:
                    transfer.receive(change)
                for number, change in enumerate(plan.to_send):
                    progress(number, len(plan.to_send))
                    transfer.send(change)
                progress(len(plan.to_send), len(plan.to_send))
                transfer.learn_stamps()
        except UserError as error:
            sent = f"{len(result.done):,} of {counted(len(plan.to_send), 'change')}"
            raise UserError(f"{error} The push stopped after {sent}, and the next one carries on from there.") from None
    title = f"Pushed {counted(len(result.done), 'change')}." if result.done else "Nothing was pushed."
    summary = _report(title, result, comparison, guard, list_done=False)
    result.summary = str(summary) if plan.to_send or result.failed else plan.summary
    return result


def _refuse_leaks(to_send: list[FileChange]) -> Guard:
    """Gives the guard that it used. The keychain is opened only if there is something to check."""
    guard = Guard(store.read_values() if to_send else store.peek_values())
    leaks = [
        leak for each in to_send if each.here for leak in guard.leaks_in_file(each.path[1:], each.local_content or "")
    ]
    if leaks:
        raise UserError(
            "Nothing was pushed, because secrets would leave this machine:\n"
            + "".join(f"  {leak}\n" for leak in leaks[:LONGEST_LIST])
            + "Keep each in the secret store and read it from `os.environ`, or list its file in `.gitignore`."
        )
    return guard


def _report(
    title: str, result: SyncResult, comparison: Comparison, guard: Guard, *, list_done: bool = True
) -> SyncReport:
    summary = SyncReport(title, guard).changes("From the cloud:", result.done if list_done else ())
    summary.conflicts(local.relative_to(comparison.local.root).as_posix() for local, _ in result.conflicts)
    return summary.reasons("Failed:", result.failed)


def _in_state(changes: list[FileChange], state: SyncState) -> list[FileChange]:
    return [change for change in changes if change.state is state]


def _empty_folder(folder: Path) -> Path:
    """A pull makes a folder a workspace, and a push then offers all that is in it. So not any folder will do."""
    try:
        is_empty = not folder.exists() or all(entry.name.startswith(".") for entry in folder.iterdir())
    except OSError as error:
        raise UserError(f"Cannot pull into {folder}: {error.strerror}.") from None
    if not is_empty:
        raise UserError(
            f"{folder} is neither empty nor a gcontext workspace, so nothing was pulled. "
            "Name a new folder, or make this one a workspace with `gcontext-ls init`."
        )
    return folder
