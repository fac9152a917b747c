"""Status, pull and push. A sync may stop at any point: the next one finds what was done, and carries on."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gcontext_ls.cloud.client import Cloud
from gcontext_ls.cloud.comparison import Comparison, OnProgress, SyncChange, SyncState
from gcontext_ls.cloud.names import fetch_names
from gcontext_ls.cloud.record import FOLDER_NAME, sync_lock
from gcontext_ls.cloud.report import LONGEST_LIST, SyncReport, counted, shown_path
from gcontext_ls.cloud.signin import describe_sign_in, require_account
from gcontext_ls.cloud.transfer import SyncResult, Transfer
from gcontext_ls.disk import stamp
from gcontext_ls.errors import UserError
from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.store.account import Account, current_account
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.known_values import redactor_for
from gcontext_ls.workspace.leak_check import secret_in_text, secrets_by_line
from gcontext_ls.workspace.roots import absolute, find_root, named_root, require_reach

__all__ = ["PushPlan", "SyncResult", "plan_push", "pull", "push", "status", "sync_root"]


@dataclass(frozen=True, repr=False)
class PushPlan:
    """What was shown and checked is what is sent, even if a file changes while the user decides."""

    summary: str
    account: Account
    store: Store
    redactor: Redactor  # The one that the files were checked with.
    comparison: Comparison
    to_send: list[SyncChange]
    conflicts: list[SyncChange]


def _silent(done: int, total: int) -> None:
    pass


def sync_root(folder: Path) -> Path | None:
    """The folder that syncs: the nearest that has synced before, unless a workspace is nearer still."""
    folder = absolute(folder)
    workspace = find_root(folder)
    for candidate in (folder, *folder.parents):
        if stamp(candidate / FOLDER_NAME):
            with suppress(UserError):  # A record in the home folder does not make that a workspace.
                return named_root(candidate)
        if candidate == workspace:
            return require_reach(workspace, [folder])
    return None


def status(folder: Path | None, store: Store) -> str:
    """It changes no file."""
    account = current_account()
    if account is None:
        return describe_sign_in()
    root = sync_root(folder) if folder else None
    with Cloud(account) as cloud:
        if root is None:
            fetch_names(cloud)  # Shows that the token still works.
            return f"{describe_sign_in()}\n\nThis folder is not a workspace. Pull into an empty folder to start one."
        comparison = Comparison(root, cloud, store.path)
        changes = list(comparison.changes(cloud, _silent))
    title = describe_sign_in() if changes else f"{describe_sign_in()} {root} is up to date."
    report = SyncReport(title, redactor_for(store.peek(), root))
    report.changes("To pull, from the cloud:", _in_state(changes, SyncState.INCOMING))
    report.changes("To push, from here:", _in_state(changes, SyncState.OUTGOING))
    report.conflicts(each.path for each in _in_state(changes, SyncState.CONFLICT))
    report.remarks(comparison)
    return str(report)


def pull(
    folder: Path,
    store: Store,
    *,
    delete: bool = False,
    restore: bool = False,
    progress: OnProgress = _silent,
) -> SyncResult:
    """`restore` brings back the files that were deleted here."""
    account, root = require_account(), sync_root(folder) or _empty_folder(named_root(folder))
    kept = []
    with Cloud(account) as cloud:
        fetch_names(cloud)  # First, so that a bad token leaves nothing on the disk.
        with sync_lock(root):
            comparison = Comparison(root, cloud, store.path)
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
    report = SyncReport(title, redactor_for(store.peek(), root))
    report.changes("From the cloud:", result.done)
    report.problems(result, root)
    report.changes("Deleted in the cloud, and kept. `pull --delete` deletes them:", _in_state(kept, SyncState.INCOMING))
    report.changes("Deleted here. `pull --restore` brings them back:", _in_state(kept, SyncState.OUTGOING))
    report.remarks(comparison)
    result.summary = str(report)
    return result


def plan_push(folder: Path, store: Store, *, delete: bool = False) -> PushPlan:
    """It changes nothing, here or in the cloud. It fails if anything that would be sent holds a secret."""
    account, root = require_account(), sync_root(folder)
    if root is None:
        raise UserError(
            f"{absolute(folder)} is not in a gcontext workspace. Start one with `gcontext-ls init` or `pull`."
        )
    with Cloud(account) as cloud:
        comparison = Comparison(root, cloud, store.path)
        changes = list(comparison.changes(cloud, _silent))
    outgoing = _in_state(changes, SyncState.OUTGOING)
    outgoing.sort(key=lambda change: (change.here is None, change.path))  # Deletions last.
    to_send = [change for change in outgoing if delete or change.here]
    conflicts = _in_state(changes, SyncState.CONFLICT)
    redactor = _push_redactor(to_send, root, store)
    _refuse_secrets(to_send, redactor)
    title = f"Push {counted(len(to_send), 'change')} to {account.origin}" if to_send else "Nothing to push."
    report = SyncReport(title, redactor, limit=None)
    report.changes(f"From {root}:", to_send)
    report.changes("Deleted here, and kept in the cloud. `push --delete` deletes them:", outgoing[len(to_send) :])
    report.conflicts(change.path for change in conflicts)
    report.remarks(comparison)
    return PushPlan(str(report), account, store, redactor, comparison, to_send, conflicts)


def push(plan: PushPlan, progress: OnProgress = _silent) -> SyncResult:
    """With nothing to send, it still saves the conflicts and the record."""
    root = plan.comparison.local.root
    redactor = _push_redactor(plan.to_send, root, plan.store)
    if redactor.values != plan.redactor.values:  # A value was stored while the user decided.
        _refuse_secrets(plan.to_send, redactor)
    with sync_lock(root), Cloud(plan.account) as cloud:
        if not plan.comparison.record.is_current():
            raise UserError("Another sync ran after this plan was made, so nothing was sent. Push again.")
        transfer = Transfer(plan.comparison, cloud)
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
    report = SyncReport(title, redactor)
    report.problems(result, root)
    result.summary = str(report) if plan.to_send or result.failed else plan.summary
    return result


def _push_redactor(to_send: list[SyncChange], root: Path, store: Store) -> Redactor:
    """The keychain is opened only if there is something to check."""
    return redactor_for(store.values() if to_send else store.peek(), root)


def _refuse_secrets(to_send: list[SyncChange], redactor: Redactor) -> None:
    reports = []
    for change in to_send:
        if change.local_content is None:
            continue
        path = change.path.removeprefix("/")
        if secret := secret_in_text(path, redactor):
            reports.append(f"{shown_path(path, redactor)}: its path holds {secret}")
        for line, secret in secrets_by_line(path, change.local_content, redactor).items():
            reports.append(f"{shown_path(path, redactor)}:{line}: {secret}")
    if reports:
        raise UserError(
            "Nothing was pushed, because secrets would leave this machine:\n"
            + "".join(f"  {report}\n" for report in reports[:LONGEST_LIST])
            + "Keep each in the secret store and read it from `os.environ`, or list its file in `.gitignore`. "
            "For a made-up key, put `gcontext: ignore[hardcoded-secret]` in a comment on its line."
        )


def _in_state(changes: list[SyncChange], state: SyncState) -> list[SyncChange]:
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
