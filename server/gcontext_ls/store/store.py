"""Secret values, in the `.env` file or the keychain. Either way, the file has a line for each name."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from gcontext_ls.errors import UserError
from gcontext_ls.formats.dotenv.edits import with_blank_lines
from gcontext_ls.formats.dotenv.parser import Dotenv
from gcontext_ls.store import keychain
from gcontext_ls.store.choice import Backend, forced_backend, load_settings
from gcontext_ls.store.envfile import EnvFile
from gcontext_ls.store.home import home_folder
from gcontext_ls.store.validation import check_values, is_storable_name


class NameTaken(UserError):
    """A write would have replaced values that the caller did not mean to replace."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(f"Nothing was stored: {', '.join(names)} already has a different value, and it was kept.")
        self.names = names


class Store:
    """Each face makes one as it starts, and passes it on. It caches nothing, so threads can share it."""

    def __init__(self, path: Path, settings_path: Path, environment: Mapping[str, str]) -> None:
        self.path = path
        self.file = EnvFile(path)
        self.settings_path = settings_path
        self.environment = environment  # It may select the backend, and `${NAME}` may refer to it.

    @classmethod
    def default(cls) -> "Store":
        """The store that the gcontext connector uses too."""
        path = home_folder() / ".env"
        if moved := os.environ.get("MCP_MINIMAL_ENV_FILE"):
            path = Path(os.path.expanduser(moved)).absolute()  # noqa: PTH111 - as in `home_folder`
        return cls(path, home_folder() / "store-settings.json", os.environ)

    @property
    def files(self) -> list[Path]:
        """The files whose change may change what `peek` gives."""
        return [self.path, self.settings_path]

    def chosen_backend(self) -> Backend | None:
        return forced_backend(self.environment) or load_settings(self.settings_path).backend

    def uses_keychain(self) -> bool:
        return self.chosen_backend() is Backend.KEYCHAIN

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
        broken = self.file.broken_lines(dotenv, self.environment)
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
        lost = set(self.file.broken_lines(dotenv, self.environment))
        for old in (dotenv.values(self.environment), self._in_keychain(new)):
            lost.update(name for name, value in old.items() if value and value != new.get(name))
        return [name for name in new if name in lost]


def indexed_names(dotenv: Dotenv) -> list[str]:
    """Like the connector, we write `NAME=''` for a value in the keychain, and `NAME=` for one still to be typed."""
    last_lines = {entry.name: entry for entry in dotenv.entries}
    return [name for name, entry in last_lines.items() if entry.quote and not entry.value]
