"""Secret values, in the `.env` file or the keychain. Either way, the file has a line for each name."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any

from gcontext_ls.errors import UserError
from gcontext_ls.formats.dotenv.edits import with_blank_lines
from gcontext_ls.formats.dotenv.parser import MAX_VALUE_BYTES, Dotenv, is_too_long
from gcontext_ls.secrecy.detector import find_credentials
from gcontext_ls.store import keychain
from gcontext_ls.store.envfile import EnvFile
from gcontext_ls.store.home import home_folder, write_private
from gcontext_ls.versioned import DamagedFile, read_versioned

BACKEND_VARIABLE = "GCONTEXT_SECRET_BACKEND"
_FORMAT = 1
_CHOOSE_AGAIN = "Delete it, then say where values are kept: run `gcontext-ls secrets backend` with env or keychain."
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,199}")
# A NUL, or the surrogate that stands for a byte that is not UTF-8.
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class Backend(StrEnum):
    ENV = "env"
    KEYCHAIN = "keychain"


class NameTaken(UserError):
    """A write would have replaced values that the caller did not mean to replace."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(f"Nothing was stored: {', '.join(names)} already has a different value, and it was kept.")
        self.names = names


class Store:
    """Each face makes one as it starts, and passes it on. It caches nothing, so threads can share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.file = EnvFile(path)
        self.settings_path = home_folder() / "store-settings.json"
        self.environment = os.environ  # It may select the backend, and `${NAME}` may refer to it.

    @classmethod
    def default(cls) -> "Store":
        """The store that the gcontext connector uses too."""
        moved = os.environ.get("MCP_MINIMAL_ENV_FILE")
        return cls(Path(os.path.expanduser(moved)).absolute() if moved else home_folder() / ".env")  # noqa: PTH111

    @property
    def files(self) -> list[Path]:
        """The files whose change may change what `peek` gives."""
        return [self.path, self.settings_path]

    def settings(self) -> dict[str, Any]:
        saved = read_versioned(self.settings_path, _FORMAT, _CHOOSE_AGAIN)
        if saved.get("backend") not in (None, *Backend) or not isinstance(saved.get("searched", []), list):
            raise DamagedFile(self.settings_path, _CHOOSE_AGAIN)
        return saved

    def update_settings(self, **changes: object) -> None:
        write_private(self.settings_path, _FORMAT, self.settings() | changes)

    def forced_backend(self) -> str:
        name = self.environment.get(BACKEND_VARIABLE, "").strip().lower()
        if name not in ("", *Backend):
            raise UserError(f"{BACKEND_VARIABLE} must be env or keychain. Correct it, or unset it.")
        return name

    def chosen_backend(self) -> str | None:
        return self.forced_backend() or self.settings().get("backend")

    def uses_keychain(self) -> bool:
        return self.chosen_backend() == Backend.KEYCHAIN

    def location(self) -> str:
        """Where the values are, for a message."""
        return "the keychain" if self.uses_keychain() else str(self.path)

    def values(self) -> dict[str, str]:
        """What a run is given: every value that is not blank. A value in the keychain wins over one in the file."""
        self.file.tighten_modes()
        dotenv = self.file.read()
        in_keychain = self._in_keychain({entry.name for entry in dotenv.entries})
        values = dotenv.values(self.environment, in_keychain) | in_keychain
        return {name: value for name, value in values.items() if value}

    def peek(self) -> dict[str, str | None]:
        """For checks: it never writes, fails or opens the keychain. A value in the keychain is given as None."""
        try:
            dotenv = self.file.read()
            in_keychain = dict.fromkeys(indexed_names(dotenv) if self.uses_keychain() else ())
        except UserError:
            return {}
        return in_keychain | {name: value for name, value in dotenv.values(self.environment).items() if value}

    def names(self) -> list[str]:
        """Each name that has a line in the file, even a blank one."""
        return sorted({entry.name for entry in self.file.read().entries})

    def broken_lines(self) -> dict[str, str]:
        """As `EnvFile.broken_lines`, less the lines that a value in the keychain overrides."""
        dotenv = self.file.read()
        broken = self.file.broken_lines(dotenv)
        overridden = self._in_keychain(broken.keys() & {entry.name for entry in dotenv.entries})
        return {name: sentence for name, sentence in broken.items() if name not in overridden}

    def require_intact(self, names: Iterable[str]) -> None:
        """Stop work that needs these names if one would arrive cut, altered or not at all."""
        broken = self.broken_lines()
        reports = [f"The value of {name} cannot be read whole. {broken[name]}" for name in names if name in broken]
        if reports:
            raise UserError("\n".join(dict.fromkeys(reports)))

    def set(self, values: Mapping[str, str], remove: Collection[str] = (), *, keep: Collection[str] = ()) -> list[str]:
        """Store `values` and delete `remove`. Returns the names that lost an old value.

        If a name in `keep` would lose one, it raises `NameTaken` and changes nothing.
        """
        check_values(values)
        remove = [name for name in remove if name not in values]
        with self.file.locked() as dotenv:
            lost = self._old_values_lost(dotenv, dict.fromkeys(remove, "") | dict(values))
            if taken := [name for name in lost if name in keep]:
                raise NameTaken(taken)
            uses_keychain = self.uses_keychain()
            text = self.file.edited(dotenv, dict.fromkeys(values, "") if uses_keychain else values, remove)
            if uses_keychain:
                keychain.write(values)
                keychain.delete(remove)
            self.file.write(dotenv, text)
        return lost

    def add_blank_lines(self, names: Iterable[str]) -> list[str]:
        """Add `NAME=` for each name that has no line, for the user to fill in. Returns those names."""
        with self.file.locked() as dotenv:
            present = {entry.name for entry in dotenv.entries} | {line.name for line in dotenv.dropped}
            added = [name for name in dict.fromkeys(names) if name not in present and is_storable_name(name)]
            self.file.write(dotenv, with_blank_lines(dotenv, added))
        return added

    def _in_keychain(self, names: Collection[str]) -> dict[str, str]:
        return keychain.read(names) if names and self.uses_keychain() else {}

    def _old_values_lost(self, dotenv: Dotenv, new: Mapping[str, str]) -> list[str]:
        """A broken line counts as an old value: it may be the only copy of a key."""
        lost = set(self.file.broken_lines(dotenv))
        for old in (dotenv.values(self.environment), self._in_keychain(new)):
            lost.update(name for name, value in old.items() if value and value != new.get(name))
        return [name for name in new if name in lost]


def indexed_names(dotenv: Dotenv) -> list[str]:
    """Like the connector, we write `NAME=''` for a value in the keychain, and `NAME=` for one still to be typed."""
    last_lines = {entry.name: entry for entry in dotenv.entries}
    return [name for name, entry in last_lines.items() if entry.quote and not entry.value]


def is_storable_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not find_credentials(name)


def check_name(name: str) -> None:
    # The name is not quoted: it may be a value that was typed in the wrong place.
    if not is_storable_name(name):
        raise UserError(
            "That is not a secret's name. Use up to 200 letters, digits and underscores, as in STRIPE_API_KEY, "
            "and give the value apart from it."
        )


def check_values(values: Mapping[str, str]) -> None:
    for name, value in values.items():
        check_name(name)
        if not value:
            raise UserError(f"The value of {name} is empty, so nothing was stored. To remove a value, unset it.")
        if _NOT_TEXT.search(value):
            raise UserError(
                f"The value of {name} holds a NUL or is not UTF-8, so no script could read it and nothing was stored. "
                "Give it as UTF-8 text, or as base64."
            )
        if is_too_long(value):
            raise UserError(
                f"The value of {name} is over {MAX_VALUE_BYTES >> 10} KiB, too long for an environment variable, "
                "so nothing was stored. Keep it in a file, and store that file's path."
            )
