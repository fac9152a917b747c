"""Where the user chose to keep values: an environment variable, or else a small settings file."""

import os
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.errors import UserError
from gcontext_ls.store.envfile import home_folder, write_private
from gcontext_ls.versioned import DamagedFile, read_versioned

VARIABLE = "GCONTEXT_SECRET_BACKEND"
FORMAT_VERSION = 1
_CHOOSE_AGAIN = "Delete it, then say where values are kept: run `gcontext-ls secrets backend` with env or keychain."


class Backend(StrEnum):
    ENV = "env"
    KEYCHAIN = "keychain"


class StoreSettings(NamedTuple):
    backend: Backend | None = None
    asked: bool = False  # Whether to move leftover keychain values.
    searched: tuple[str, ...] = ()  # Names with a blank line for which the keychain held no leftover.


def settings_path() -> Path:
    return home_folder() / "store-settings.json"


def load_settings() -> StoreSettings:
    saved = read_versioned(settings_path(), FORMAT_VERSION, _CHOOSE_AGAIN)
    try:
        backend = Backend(saved["backend"]) if saved.get("backend") else None
        return StoreSettings(backend, bool(saved.get("asked")), tuple(map(str, saved.get("searched", ()))))
    except (ValueError, TypeError):
        raise DamagedFile(settings_path(), _CHOOSE_AGAIN) from None


def save_settings(settings: StoreSettings) -> None:
    write_private(settings_path(), FORMAT_VERSION, settings._asdict())


def forced_backend() -> Backend | None:
    name = os.environ.get(VARIABLE, "").strip().lower()
    try:
        return Backend(name) if name else None
    except ValueError:
        raise UserError(f"{VARIABLE} must be env or keychain. Correct it, or unset it.") from None


def chosen_backend() -> Backend | None:
    return forced_backend() or load_settings().backend


def uses_keychain() -> bool:
    return chosen_backend() is Backend.KEYCHAIN
