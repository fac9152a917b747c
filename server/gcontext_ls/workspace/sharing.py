"""Keeps one workspace from using or destroying the values of another by accident."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from gcontext_ls import disk
from gcontext_ls.db.project import Profile
from gcontext_ls.errors import UserError
from gcontext_ls.formats import layout
from gcontext_ls.formats.dotenv.parser import parse_dotenv
from gcontext_ls.store.profiles import DEFAULT, changing_profiles, read_profiles
from gcontext_ls.store.store import Store

_MAX_FILES = 2000  # Of another workspace, to search for a name.


class ProfileUndecided(UserError):
    """A run needs values that may be another client's, and nobody has chosen a profile for its workspace."""

    def __init__(self, reason: str, store: Store) -> None:
        self.reason, self.store = reason, store
        own = f"`gcontext-ls secrets use {store.free_profile_name()}`" if store.root else "`gcontext-ls init`"
        share = f"`gcontext-ls secrets use {store.profile}`" if store.root else f"`--profile {store.profile}`"
        super().__init__(
            f"{reason}, so nothing ran. A person has to choose: {own} gives this folder values of its own, "
            f"and {share} uses the stored ones."
        )


def describe_profile(store: Store) -> Profile:
    """For checks and the form: it never opens the keychain."""
    notes, marks = store.notes(), store.marks(store.peek())
    root = str(store.root)
    return Profile(
        name=store.profile,
        is_only_one=len(store.every_profile()) == 1,
        marks=marks,
        settings=[name for name in marks if marks[name] and root in notes[name].get("owners", [root])],
        sources={name: key for name, note in notes.items() for key in ("command", "link") if key in note},
        linkable=[] if store.profile == DEFAULT else list(Store.default().peek()),
        seals=store.seals(),
    )


def remember_workspace(store: Store) -> None:
    """So that others ask before they replace a value that it uses. A read-only home must not stop a run."""
    with suppress(UserError, OSError):
        if store.root and str(store.root) not in read_profiles().workspaces:
            with changing_profiles() as known:
                known.add_workspace(store.root)


def doubtful_values(store: Store, values: dict[str, str], folders: Iterable[Path]) -> dict[str, str]:
    """The names whose value may not be meant for this workspace, each with the reason. `folders` may hold a `.env`."""
    if store.is_chosen:
        return {}
    notes, doubts = store.notes(), {}
    for folder in dict.fromkeys(folders):
        with suppress(UserError):  # Most have none.
            for name, value in parse_dotenv(disk.read_text(folder / ".env")).values(os.environ).items():
                if value and values.get(name, value) != value:
                    doubts[name] = f"{folder / '.env'} and the secret store differ on {name}"
    if store.root is None:
        return doubts
    for name, note in notes.items():
        owners = note.get("owners", [])
        if str(store.root) in owners:
            doubts.pop(name, None)
        elif owners:
            doubts[name] = f"{name} was stored for another workspace, {owners[0]}"
    if earlier := _moved_from(store.root):
        doubts |= dict.fromkeys([*values, *store.commands()], f"This workspace seems to have moved from {earlier}")
    return doubts


def other_users(store: Store, names: Collection[str], unasked: Collection[str] = ()) -> dict[str, list[str]]:
    """For each name, the other workspaces that would get a new value for it.

    The connector's workspaces are not known. So a name in `unasked` is listed with none, if no workspace stored it.
    """
    known, notes = read_profiles(), store.notes()
    may_be_shared = unasked if store.root and store.profile == DEFAULT else ()
    users: dict[str, list[str]] = {
        name: [] for name in names if name in may_be_shared and "owners" not in notes.get(name, {})
    }
    for root in known.workspaces.keys() - {str(store.root)}:
        profile = known.profile_of(Path(root)) or DEFAULT
        linked = {name for name, note in known.profiles[profile].items() if note.get("link")}
        if profile == store.profile:
            shared = set(names)
        else:
            shared = linked.intersection(names) if store.profile == DEFAULT else set()
        used = {name for name in shared if name in linked or root in notes.get(name, {}).get("owners", ())}
        for name in used | _mentioned(Path(root), shared - used):
            users[name] = sorted([*users.get(name, ()), root])
    return users


def describe_users(users: dict[str, list[str]]) -> str:
    return " ".join(
        f"{name} is also used by {', '.join(roots)}." if roots else f"Other workspaces on this machine may use {name}."
        for name, roots in sorted(users.items())
    )


def _moved_from(root: Path) -> str | None:
    """A binding goes by path. It does not follow a folder by itself, as a new folder may get a deleted one's inode."""
    for path, known in read_profiles().workspaces.items():
        if known.get("profile", DEFAULT) != DEFAULT and disk.stamp(path) is None:
            is_same = Path(path).name == root.name or known.get("inode") == root.stat().st_ino
            if is_same:
                return f"{path}, which has the profile {known['profile']}"
    return None


def _mentioned(root: Path, names: set[str]) -> set[str]:
    """The names that a workspace's scripts, manifests or registry spell out."""
    from gcontext_ls.workspace.known_values import project_files

    def may_name_secrets(file: str) -> bool:
        return layout.is_python(file) or file in (layout.MANIFEST_NAME, layout.REGISTRY_NAME)

    found: set[str] = set()
    for file in islice(project_files(root, may_name_secrets), _MAX_FILES) if names and root.is_dir() else ():
        with suppress(UserError):
            found |= names.intersection(re.findall(r"\w+", disk.read_text(file)))
    return found
