"""Where the user chose to keep values: an environment variable, or else a small settings file."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.errors import UserError
from gcontext_ls.store.home import write_private
from gcontext_ls.versioned import DamagedFile, read_versioned

BACKEND_VARIABLE = "GCONTEXT_SECRET_BACKEND"
_FORMAT = 1
_CHOOSE_AGAIN = "Delete it, then say where values are kept: run `gcontext-ls secrets backend` with env or keychain."


class Backend(StrEnum):
    ENV = "env"
    KEYCHAIN = "keychain"


class StoreSettings(NamedTuple):
    backend: Backend | None = None
    asked: bool = False  # Whether the user declined to move leftover keychain values.
    searched: tuple[str, ...] = ()  # Names with a blank line for which the keychain held no leftover.


def load_settings(path: Path) -> StoreSettings:
    saved = read_versioned(path, _FORMAT, _CHOOSE_AGAIN)
    try:
        backend = Backend(saved["backend"]) if saved.get("backend") else None
        return StoreSettings(backend, bool(saved.get("asked")), tuple(map(str, saved.get("searched", ()))))
    except (ValueError, TypeError):
        raise DamagedFile(path, _CHOOSE_AGAIN) from None


def update_settings(path: Path, **changes: object) -> None:
    write_private(path, _FORMAT, load_settings(path)._asdict() | changes)


def forced_backend(environment: Mapping[str, str]) -> Backend | None:
    name = environment.get(BACKEND_VARIABLE, "").strip().lower()
    try:
        return Backend(name) if name else None
    except ValueError:
        raise UserError(f"{BACKEND_VARIABLE} must be env or keychain. Correct it, or unset it.") from None
