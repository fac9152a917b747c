"""Moving values between the file and the keychain. A move writes, reads back, and only then deletes."""

import os
from collections.abc import Mapping

from gcontext_ls.errors import UserError
from gcontext_ls.formats.dotenv.parser import Dotenv
from gcontext_ls.store import envfile, keychain
from gcontext_ls.store.choice import VARIABLE, Backend, chosen_backend, forced_backend, load_settings, save_settings
from gcontext_ls.store.store import check_values, indexed_names

_REPLACED_SUFFIX = "_REPLACED"


def current_backend() -> Backend:
    return chosen_backend() or Backend.ENV


def place_of(backend: Backend) -> str:
    return "the keychain" if backend is Backend.KEYCHAIN else str(envfile.store_path())


def change_backend(name: str) -> str:
    """Keep values in this backend from now on, and move them there. Returns what to tell the user."""
    backend = Backend(name)
    if forced_backend() not in (None, backend):
        raise UserError(f"{VARIABLE} selects {forced_backend()}, and it wins over this choice. Unset it first.")
    with envfile.locked() as dotenv:
        return _move(dotenv, backend, remember=True)


def settle_at_start() -> str | None:
    """Move leftover keychain values to the file if the user chose `env`; with no choice made, return a question.

    It never fails, and looks in the keychain only when the file has a blank line that it has not yet looked into.
    """
    try:
        return _settle()
    except UserError:
        return None  # It is tried again at the next start, and `secrets backend env` gives the reason.


def record_answer(move: bool) -> None:
    if move:
        change_backend(Backend.ENV)
    else:
        with envfile.locked():
            save_settings(load_settings()._replace(asked=True))


def _settle() -> str | None:
    backend, settings = chosen_backend(), load_settings()
    if backend is Backend.KEYCHAIN or (backend is None and settings.asked):
        return None
    dotenv = envfile.read_file()
    if set(_blank_names(dotenv)) <= set(settings.searched):
        return None
    if backend is None and (indexed_names(dotenv) or _leftovers(_blank_names(dotenv))):
        return (
            f"Some secrets in {envfile.store_path()} seem to have their values in the keychain, where gcontext-ls "
            "does not look by default. Move them into that file? The gcontext connector may be using them."
        )
    with envfile.locked() as dotenv:
        if backend is Backend.ENV:
            _move(dotenv, backend, remember=False)
        save_settings(load_settings()._replace(searched=tuple(_blank_names(envfile.read_file()))))
    return None


def _blank_names(dotenv: Dotenv) -> list[str]:
    return [name for name, value in dotenv.values(os.environ).items() if not value]


def _leftovers(names: list[str]) -> dict[str, str]:
    try:
        return keychain.read(names) if names else {}
    except keychain.NoKeychain:
        return {}


def _move(dotenv: Dotenv, target: Backend, *, remember: bool) -> str:
    source, lines = current_backend(), dotenv.values(os.environ)
    in_file = {name: value for name, value in lines.items() if value}
    needs_keychain = target is Backend.KEYCHAIN or (source is Backend.KEYCHAIN and indexed_names(dotenv))
    in_keychain = keychain.read(lines) if needs_keychain else _leftovers(list(lines))
    in_use, shadowed = (in_keychain, in_file) if source is Backend.KEYCHAIN else (in_file, in_keychain)
    replaced = _renamed_conflicts(in_use, shadowed)
    values = shadowed | in_use | replaced
    there = in_keychain if target is Backend.KEYCHAIN else in_file
    moving = {name: value for name, value in values.items() if there.get(name) != value}

    if target is Backend.KEYCHAIN:
        keychain.write(moving)
    else:
        _write_and_read_back(dotenv, moving)
    if remember:
        save_settings(load_settings()._replace(backend=target, searched=()))
    if target is Backend.KEYCHAIN:
        envfile.write_values(dotenv, dict.fromkeys(values, ""))
    elif in_keychain:
        keychain.delete(in_keychain)
    return _summary(target, len(moving), list(replaced))


def _renamed_conflicts(in_use: Mapping[str, str], shadowed: Mapping[str, str]) -> dict[str, str]:
    """Where the two places disagree, the value that was not in use is kept under a new name."""
    renamed: dict[str, str] = {}
    for name, value in shadowed.items():
        if in_use.get(name, value) != value:
            while name in in_use or name in shadowed or name in renamed:
                name += _REPLACED_SUFFIX
            renamed[name] = value
    return renamed


def _write_and_read_back(dotenv: Dotenv, values: Mapping[str, str]) -> None:
    check_values(values)
    envfile.write_values(dotenv, values)
    if not values.items() <= envfile.read_file().values({}).items():
        raise UserError(f"{envfile.store_path()} did not keep the values, so they stay in the keychain. Try again.")


def _summary(target: Backend, moved: int, replaced: list[str]) -> str:
    lines = [f"Values are kept in {place_of(target)}. Moved {moved} value{'s' * (moved != 1)}."]
    if replaced:
        lines.append(f"The file and the keychain disagreed. What was not in use is kept as {', '.join(replaced)}.")
    if target is Backend.KEYCHAIN:
        lines.append(f"The gcontext connector finds them only if it runs with {VARIABLE}=keychain.")
    return "\n".join(lines)
