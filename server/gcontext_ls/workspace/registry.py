"""The names of a workspace's secrets: listing and editing them, and saving the form."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

from gcontext_ls import disk
from gcontext_ls.db.project import Project
from gcontext_ls.errors import UserError
from gcontext_ls.formats.layout import REGISTRY_NAME
from gcontext_ls.formats.registry.edits import declaration_edits, removal_edits
from gcontext_ls.formats.registry.parser import Registry, parse_registry
from gcontext_ls.rules.discretion import is_safe
from gcontext_ls.secrecy.descriptions import holds_value
from gcontext_ls.secrecy.names import is_well_spelt
from gcontext_ls.store.account import cloud_names
from gcontext_ls.store.form.submission import parse_submission
from gcontext_ls.store.home import home_folder, lock_on
from gcontext_ls.store.status import SecretStatus
from gcontext_ls.store.store import Store
from gcontext_ls.store.validation import check_name, is_storable_name
from gcontext_ls.text import Edit, apply_edits
from gcontext_ls.workspace.disk_project import DiskProject
from gcontext_ls.workspace.folder import Workspace
from gcontext_ls.workspace.readable import require_readable

if TYPE_CHECKING:
    from gcontext_ls.db.sources import PythonSource


def list_secrets(project: Project) -> list[SecretStatus]:
    """Each declared name, missing ones first. Outside a workspace, the stored names too."""
    names = {*project.declared, *(() if project.is_workspace else project.stored)}
    statuses = [
        SecretStatus(name, project.description_of(name), _modules_of(name, project), name in project.stored)
        for name in names
        if _is_showable(project, name)
    ]
    return sorted(statuses, key=lambda status: (status.present, status.name))


def current_statuses(workspace: Workspace | None, store: Store | None = None) -> list[SecretStatus]:
    """For someone who asked. Unlike checking it may open the keychain, and fails where it would list too little."""
    if workspace:
        workspace.refresh()
        require_readable(workspace, [REGISTRY_NAME, *workspace.project.manifests])
    return list_secrets(_project(workspace, (store or Store.default()).values()))


def as_listing(statuses: Iterable[SecretStatus]) -> dict[str, Any]:
    secrets = [{"name": each.name, "description": each.description, "present": each.present} for each in statuses]
    return {"all_set": all(each["present"] for each in secrets), "secrets": secrets}


def missing_secrets(source: "PythonSource", modules: Iterable[str] = (), store: Store | None = None) -> list[str]:
    """What a run would lack: the unset names that the script cannot do without, or reads and its modules list."""
    from gcontext_ls.semantic.environ import env_reads

    facts = source.project
    listed = {name.value for path in facts.manifests_of(source.path, modules) for name in facts.manifests[path].secrets}
    needed = dict.fromkeys(read.name for read in env_reads(source) if read.required or read.name in listed)
    missing = [name for name in needed if name not in source.project.stored and name not in os.environ]
    with suppress(UserError):  # The run reports it.
        if missing:
            store = store or Store.default()
            held = store.values().keys() | store.broken_lines().keys()  # The run names a broken line.
            missing = [name for name in missing if name not in held]
    return [name for name in missing if _is_showable(source.project, name)]


def _is_showable(project: Project, name: str) -> bool:
    """A value may have been typed where a name belongs."""
    return is_storable_name(name) and is_safe(project, name)


def check_registration(name: str, description: str | None, store: Store | None = None) -> None:
    check_name(name)
    if not is_well_spelt(name):
        raise UserError("A secret's name is written in UPPER_SNAKE_CASE, as in STRIPE_API_KEY. Nothing was registered.")
    if description and holds_value(name, description, (store or Store.default()).peek().get(name)):
        raise UserError(
            f"The description of {name} looks like a secret value, and descriptions are shared, so it was not "
            f"registered. Say what the secret is for, and store its value with `gcontext-ls secrets set {name}`."
        )


def register(workspace: Workspace, name: str, description: str | None = None, store: Store | None = None) -> None:
    """With no description, one that is already there is kept."""
    check_registration(name, description, store)
    _change_registry(workspace, lambda registry: declaration_edits(registry, name, description))


def unregister(workspace: Workspace, name: str) -> bool:
    """Says whether the registry had the name. Its value stays in the store."""
    return _change_registry(workspace, lambda registry: removal_edits(registry, name))


def save_form(workspace: Workspace | None, payload: str) -> dict[str, str | None]:
    """Store what was typed, then register the new names. Returns those, each with any description."""
    form = parse_submission(payload)
    declared = _project(workspace, {}).declared
    new: dict[str, str | None] = {name: None for name in form.values if name not in declared and is_well_spelt(name)}
    new |= {name: description.strip() or None for name, description in form.add.items()}
    for name, description in new.items():
        check_registration(name, description)
        if description and holds_value(name, description, form.values.get(name)):
            raise UserError(f"The description of {name} holds its value, so nothing was saved. Take the value out.")
    if form.values or form.remove:
        Store.default().set(form.values, form.remove)
    _register_all(workspace, new, form.values)
    return new


def _register_all(workspace: Workspace | None, new: Mapping[str, str | None], stored: Mapping[str, str]) -> None:
    if workspace is None:
        if blank := [name for name in new if name not in stored]:
            Store.default().add_blank_lines(blank)
        return
    try:
        for name, description in new.items():
            register(workspace, name, description)
    except UserError as error:
        raise UserError(f"Any values were saved, but a name was not registered. {error}") from None


def _project(workspace: Workspace | None, values: Mapping[str, str]) -> Project:
    project = DiskProject(workspace.root, is_workspace=True) if workspace else Project()
    project.set_secrets(values, cloud_names())
    return project


def _modules_of(name: str, project: Project) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.module for each in project.declared.get(name, ()) if each.module))


def _change_registry(workspace: Workspace, change: Callable[[Registry], tuple[Edit, ...] | None]) -> bool:
    path = workspace.resolve(REGISTRY_NAME)
    with ExitStack() as held:
        with suppress(UserError):  # The lock is kept out of the workspace, and a read-only home need not stop the edit.
            held.enter_context(lock_on(home_folder() / "registry"))
        text = disk.read_text(path) if path.exists() else ""
        edits = change(parse_registry(text))
        if edits is None:
            raise UserError(
                f"{path} is not plain `NAME: description` lines, so it was left as it is. "
                "`gcontext-ls check` shows what to correct."
            )
        if edits:
            disk.write_text(path, apply_edits(text, edits))
    workspace.refresh()
    return bool(edits)
