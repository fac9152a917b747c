"""Saving the secrets form: values go to the store, and new names to the workspace and the cloud."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gcontext_ls.cloud.names import check_shareable, register_name, report_presence, unregister_name
from gcontext_ls.errors import UserError
from gcontext_ls.secrecy.names import is_well_spelt
from gcontext_ls.store.account import cloud_names, current_account
from gcontext_ls.store.checks import check_values
from gcontext_ls.store.form.page import Answer, FormState, Submission, parse_submission
from gcontext_ls.store.profiles import is_agent
from gcontext_ls.store.seals import unseal
from gcontext_ls.store.store import NameTaken, Store
from gcontext_ls.workspace import registry
from gcontext_ls.workspace.folder import Workspace
from gcontext_ls.workspace.roots import require_reach
from gcontext_ls.workspace.seals import sealing_warnings
from gcontext_ls.workspace.sharing import describe_users, other_users

if TYPE_CHECKING:
    from gcontext_ls.store.form.server import FormServer


def open_form(
    root: Path | None, store: Store, names: Sequence[str] = (), *, opened: Path | None = None, use_cloud: bool = True
) -> "FormServer":
    """Serve the form to a browser. Each request has its own thread, and so reads the workspace for itself."""
    from gcontext_ls.store.form.server import FormServer

    def state() -> FormState:
        return registry.form_state(registry.complete_project(Workspace(root) if root else None, store), names)

    def save(payload: str) -> Answer:
        return save_form(Workspace(root) if root else None, store, payload, opened=opened, use_cloud=use_cloud)

    state()  # A store that cannot be read is reported now, before anything is typed.
    return FormServer(state, save)


def save_form(
    workspace: Workspace | None, store: Store, payload: str, *, opened: Path | None = None, use_cloud: bool = True
) -> Answer:
    """`opened` is the folder that the person works in, by default the root. A guessed root above it is not written."""
    users: dict[str, list[str]] = {}
    try:
        form, store = parse_submission(payload), store.at(workspace.root) if workspace else store
        if form.profile not in ("", store.profile):
            raise UserError(f"The profile is now {store.profile}, so nothing was saved. Open the form again.")
        new_names = _new_names(workspace, store, form)
        if form.new_profile and store.root:
            check_values(form.values)
            store = store.bind(form.new_profile, new=True)
        links = [name for name, note in form.notes.items() if note.get("link")]
        changed = {*form.values, *form.remove, *links}.difference(form.replace_shared)
        users = other_users(store, changed, form.unasked)
        keep = changed.difference(form.replace, form.remove) | users.keys()
        lost = store.set(form.values, form.remove, keep=keep, notes=form.notes)
        for name in form.unseal:
            unseal(store, name)
        if workspace is None:
            store.add_blank_lines(new_names)  # With no registry, a line in the store is what lists a name.
    except NameTaken as error:
        if shared := {name: users[name] for name in error.names if name in users}:
            offer = store.free_profile_name() if store.root and not store.is_pinned and not is_agent() else ""
            advice = "" if offer else " For values of its own, a workspace needs `gcontext-ls secrets use NAME`."
            return Answer(False, f"{describe_users(shared)} Nothing was saved.{advice}", shared=[*shared], offer=offer)
        return Answer(False, f"{error} Choose to replace it, or use another name.", taken=error.names)
    except UserError as error:
        return Answer(False, str(error))

    failures = list(_register(workspace, store, new_names, opened or workspace.root, use_cloud)) if workspace else []
    try:
        unregistered = _unregister(workspace, form.unregister, opened, use_cloud)
    except UserError as error:
        unregistered, failures = [], [*failures, f"A name was not unregistered. {error}"]
    if use_cloud:
        report_presence()
    sentences = ["Values are saved on this machine.", *failures] if failures else ["Saved."]
    sentences += [*unregistered, *_remarks(form, store, lost)]
    return Answer(True, " ".join(sentences), warning=bool(failures))


def _remarks(form: Submission, store: Store, lost: Sequence[str]) -> list[str]:
    """What a save has done besides storing new values."""
    sentences = []
    if form.new_profile:
        sentences.append(f"This workspace now uses the profile {store.profile}.")
    if replaced := [name for name in lost if name in form.values]:
        sentences.append(f"Replaced the old value of {', '.join(replaced)}.")
    if sealed := [name for name, note in form.notes.items() if "hosts" in note]:
        sentences += [f"Sealed {name} to {', '.join(store.seals()[name])}." for name in sealed]
        sentences += sealing_warnings(store, sealed)
    return sentences


def _new_names(workspace: Workspace | None, store: Store, form: Submission) -> dict[str, str | None]:
    """The names to register, each with any description. They are checked before anything is saved."""
    declared = {*cloud_names(), *(each.name for each in (workspace.project.declarations if workspace else ()))}
    new: dict[str, str | None] = {name: None for name in form.values if name not in declared and is_well_spelt(name)}
    new |= {name: description.strip() or None for name, description in form.add.items()}
    check_shareable(new, store, workspace, form.values)
    return new


def _register(
    workspace: Workspace, store: Store, names: Mapping[str, str | None], opened: Path, use_cloud: bool
) -> Iterator[str]:
    """Yields a sentence for each name that fails. The values are stored by now, so a failure does not undo the save."""
    for name, description in names.items():
        try:
            require_reach(workspace.root, [opened])
            registry.register(workspace, name, description, store)
        except UserError as error:
            yield f"{name} was not registered. {error}"
            continue
        try:
            if use_cloud and current_account():
                register_name(None, name, description, store)  # With no workspace, it goes to the cloud alone.
        except UserError as error:
            yield f"The cloud did not take the name {name}. {error}"


def _unregister(workspace: Workspace | None, names: Sequence[str], opened: Path | None, use_cloud: bool) -> list[str]:
    """Gives a sentence for each name."""
    if workspace and names:
        require_reach(workspace.root, [opened or workspace.root])
    return [unregister_name(workspace, name, use_cloud=use_cloud) for name in names]
