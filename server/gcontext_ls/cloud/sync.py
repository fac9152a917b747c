"""Status, pull and push. A sync may stop at any point: the next one finds what was done, and carries on."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gcontext_ls.cloud.client import BATCH_SIZE, Cloud, Refused, Throttled
from gcontext_ls.cloud.guard import Guard
from gcontext_ls.cloud.local import Unsyncable, content_fault
from gcontext_ls.cloud.names import fetch_names
from gcontext_ls.cloud.record import FOLDER_NAME, digest, sync_lock
from gcontext_ls.cloud.signin import describe_sign_in, require_account
from gcontext_ls.cloud.summary import LONGEST_LIST, Summary
from gcontext_ls.cloud.survey import Change, Progress, State, Survey
from gcontext_ls.cloud.wording import counted
from gcontext_ls.disk import stamp
from gcontext_ls.errors import UserError
from gcontext_ls.store import store
from gcontext_ls.store.account import Account, current_account
from gcontext_ls.workspace.roots import absolute, find_root


@dataclass
class SyncResult:
    summary: str = ""
    done: list[Change] = field(default_factory=list, repr=False)
    conflicts: list[tuple[Path, Path]] = field(default_factory=list)  # The local file, and the cloud's copy.
    failed: dict[str, str] = field(default_factory=dict)  # Path and reason.


@dataclass(frozen=True, repr=False)
class PushPlan:
    """What was shown and checked is what is sent, even if a file changes while the user decides."""

    summary: str
    account: Account
    survey: Survey
    to_send: list[Change]
    conflicts: list[Change]

    @property
    def empty(self) -> bool:
        return not self.to_send and not self.conflicts


def _silent(done: int, total: int) -> None:
    pass


def sync_root(path: Path) -> Path | None:
    """The folder that syncs: the nearest that has synced before, unless a workspace is nearer still."""
    path = absolute(path)
    synced = next((folder for folder in [path, *path.parents] if stamp(folder / FOLDER_NAME)), None)
    workspace = find_root(path)
    return max(filter(None, [synced, workspace]), key=lambda folder: len(folder.parts), default=None)


def status(root: Path | None) -> str:
    """It changes no file."""
    account, found = current_account(), sync_root(root) if root else None
    if account is None:
        return describe_sign_in()
    with Cloud(account) as cloud:
        if found is None:
            fetch_names(cloud)  # Shows that the token still works.
            return f"{describe_sign_in()}\n\nThis folder is not a workspace. Pull into an empty folder to start one."
        survey = Survey(found, cloud)
        changes = list(survey.changes(cloud, _silent))
    title = describe_sign_in() + ("" if changes else f" {found} is up to date.")
    summary = Summary(title, Guard(store.peek_values()))
    summary.changes("To pull, from the cloud:", _in_state(changes, State.INCOMING))
    summary.changes("To push, from here:", _in_state(changes, State.OUTGOING))
    return str(summary.conflicts(each.path for each in _in_state(changes, State.CONFLICT)).remarks(survey))


def pull(root: Path, *, delete: bool = False, restore: bool = False, progress: Progress = _silent) -> SyncResult:
    """`restore` brings back the files that were deleted here."""
    account, root = require_account(), sync_root(root) or _empty_folder(absolute(root))
    result, kept = SyncResult(), []
    with Cloud(account) as cloud:
        fetch_names(cloud)  # First, so that a bad token leaves nothing on the disk.
        with sync_lock(root):
            survey = Survey(root, cloud)
            for path in list(survey.record.entries) if restore else ():
                if not os.path.lexists(survey.local.file(path)):
                    survey.agree(path, None)
            try:
                for change in survey.changes(cloud, progress):
                    if change.kind == "deleted" and not (delete and change.state is State.INCOMING):
                        kept.append(change)
                    elif change.state is not State.OUTGOING:
                        _receive(change, survey, result)
                survey.remove_spent_copies()
            finally:
                survey.record.save()
    title = f"Pulled {counted(len(result.done), 'change')} into {root}." if result.done else "Nothing to pull."
    summary = _summary(title, result, survey, Guard(store.peek_values()))
    summary.changes("Deleted in the cloud, and kept. `pull --delete` deletes them:", _in_state(kept, State.INCOMING))
    summary.changes("Deleted here. `pull --restore` brings them back:", _in_state(kept, State.OUTGOING))
    result.summary = str(summary.remarks(survey))
    return result


def plan_push(root: Path, *, delete: bool = False) -> PushPlan:
    """It changes nothing, here or in the cloud. It fails if anything that would be sent holds a secret."""
    account, found = require_account(), sync_root(root)
    if found is None:
        raise UserError(
            f"{absolute(root)} is not in a gcontext workspace. Start one with `gcontext-ls init` or `pull`."
        )
    with Cloud(account) as cloud:
        survey = Survey(found, cloud)
        changes = list(survey.changes(cloud, _silent))
    outgoing = sorted(_in_state(changes, State.OUTGOING), key=lambda change: (change.here is None, change.path))
    to_send = [change for change in outgoing if delete or change.here]
    conflicts = _in_state(changes, State.CONFLICT)
    title = f"Push {counted(len(to_send), 'change')} to {account.origin}" if to_send else "Nothing to push."
    summary = Summary(title, _refuse_leaks(to_send), limit=None).changes(f"From {found}:", to_send)
    summary.changes("Deleted here, and kept in the cloud. `push --delete` deletes them:", outgoing[len(to_send) :])
    summary.conflicts(change.path for change in conflicts).remarks(survey)
    return PushPlan(str(summary), account, survey, to_send, conflicts)


def push(plan: PushPlan, progress: Progress = _silent) -> SyncResult:
    survey, result = plan.survey, SyncResult()
    guard = _refuse_leaks(plan.to_send)  # A value may have been stored since the plan was made.
    with sync_lock(survey.local.root), Cloud(plan.account) as cloud:
        if not survey.record.is_current():
            raise UserError("Another sync ran after this plan was made, so nothing was sent. Push again.")
        try:
            for change in plan.conflicts:
                _receive(change, survey, result)
            for number, change in enumerate(plan.to_send):
                progress(number, len(plan.to_send))
                _send(change, cloud, survey, result)
            progress(len(plan.to_send), len(plan.to_send))
            survey.remove_spent_copies()
            _learn_stamps([change for change in result.done if change.here], cloud, survey)
        except UserError as error:
            sent = f"{len(result.done):,} of {counted(len(plan.to_send), 'change')}"
            raise UserError(f"{error} The push stopped after {sent}, and the next one carries on from there.") from None
        finally:
            survey.record.save()
    title = f"Pushed {counted(len(result.done), 'change')}." if result.done else "Nothing was pushed."
    result.summary = str(_summary(title, result, survey, guard, list_done=False))
    return result


def _receive(change: Change, survey: Survey, result: SyncResult) -> None:
    try:
        if change.cloud_content is None:
            survey.local.delete(change.path)
        elif change.state is State.CONFLICT:
            result.conflicts.append(survey.keep_both(change.path, change.cloud_content))
            return
        else:
            survey.local.write(change.path, change.cloud_content)
    except Unsyncable as fault:
        result.failed[change.path] = str(fault)
    else:
        survey.agree(change.path, change.there)
        result.done.append(change)


def _send(change: Change, cloud: Cloud, survey: Survey, result: SyncResult) -> None:
    try:
        newer = cloud.retrying(lambda: _replace(change, cloud), after=Throttled)
    except Refused as refusal:
        result.failed[change.path] = str(refusal)
        return
    if newer is None:
        survey.stamps.pop(change.path, None)
        survey.agree(change.path, change.here)
        result.done.append(change)
    elif change.here and not content_fault(newer):
        _receive(change._replace(state=State.CONFLICT, cloud_content=newer), survey, result)
    else:
        result.failed[change.path] = "it has just changed in the cloud, and was left as it is; pull first"


def _replace(change: Change, cloud: Cloud) -> str | None:
    """The protocol has no conditional write, so look again first. Gives the cloud's content if that has changed.

    The look also shows that a path to delete is still a file.
    """
    current = cloud.read([change.path]).get(change.path)
    if current == change.local_content:
        return None
    if current is not None and digest(current) != change.there:
        return current
    if change.local_content is None:
        cloud.delete(change.path)
    else:
        cloud.write(change.path, change.local_content)
    return None


def _learn_stamps(written: list[Change], cloud: Cloud, survey: Survey) -> None:
    """Saves the next sync from fetching what we just sent. A stamp counts only if the content is still ours."""
    with suppress(UserError):
        survey.stamps = cloud.stamps() if written else survey.stamps
        for start in range(0, len(written), BATCH_SIZE):
            batch = written[start : start + BATCH_SIZE]
            contents = cloud.read([change.path for change in batch])
            for change in batch:
                if contents.get(change.path) == change.local_content:
                    survey.agree(change.path, change.here)


def _refuse_leaks(to_send: list[Change]) -> Guard:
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


def _summary(title: str, result: SyncResult, survey: Survey, guard: Guard, *, list_done: bool = True) -> Summary:
    summary = Summary(title, guard).changes("From the cloud:", result.done if list_done else ())
    summary.conflicts(local.relative_to(survey.local.root).as_posix() for local, _ in result.conflicts)
    return summary.reasons("Failed:", result.failed)


def _in_state(changes: list[Change], state: State) -> list[Change]:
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
