"""A client's configuration, in JSON, JSON with comments or TOML. It is edited in memory."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from gcontext_ls.agents import jsonc, toml_tables
from gcontext_ls.agents.changes import text_if_any
from gcontext_ls.agents.jsonc import Location
from gcontext_ls.errors import UserError
from gcontext_ls.text import BOM, newline_of

_KINDS: dict[type, str] = {dict: "a map", list: "a list"}


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.saved = text_if_any(path)
        self.text = self.saved or ""
        self.added: list[Location] = []  # What `ensure` had to add.
        self._is_toml = path.suffix == ".toml"
        if not self._is_toml and jsonc.is_blank(self.text):
            newline = newline_of(self.text)
            self.text += f"{newline}{{}}{newline}" if self.text.removeprefix(BOM).strip() else f"{{}}{newline}"
        self.container((), dict)

    def get(self, location: Location) -> Any:
        value = self._parsed()
        for key in location:
            if isinstance(key, str) and (not isinstance(value, dict) or key not in value):
                return None
            value = value[key]
        return value

    def container(self, location: Location, kind: type) -> Any:
        """The map or the list at a location, which is empty if there is none."""
        value = self.get(location)
        if value is None and location:
            return kind()
        if not isinstance(value, kind):
            where = f"`{'.'.join(map(str, location))}`" if location else "the top level"
            raise UserError(f"In {self.path}, {where} is not {_KINDS[kind]}, so nothing was changed. Correct it first.")
        return value

    def ensure(self, location: Location, default: object) -> None:
        if self.get(location) is None:
            self.put(location, default)
            self.added.append(location)

    def put(self, location: Location, value: object) -> None:
        if self._is_toml:
            self._edit_toml(location, value)
        else:
            self.text = jsonc.put(self.text, location, value)

    def remove(self, location: Location) -> None:
        if self._is_toml:
            self._edit_toml(location, None)
        else:
            self.text = jsonc.remove(self.text, location)

    @property
    def is_empty(self) -> bool:
        return self.text.strip() in ("", "{}")

    def _parsed(self) -> Any:
        try:
            return toml_tables.loads(self.text) if self._is_toml else jsonc.loads(self.text)
        except (ValueError, RecursionError) as error:  # Its own text may quote a key.
            fault = f"has a syntax error at line {error.lineno}" if hasattr(error, "lineno") else "cannot be parsed"
            raise UserError(f"{self.path} {fault}, so nothing was changed. Correct it first.") from None

    def _edit_toml(self, location: Location, value: object) -> None:
        """Only tables such as `[mcp_servers.NAME]` are edited, whose parent is implied. None removes the table."""
        if len(location) == 1:
            return
        parent, name, *key = map(str, location)
        expected = {parent: {}} | self._parsed()
        if value is None:
            del expected[parent][name]
        else:
            expected[parent][name] = expected[parent][name] | {key[0]: value} if key else value
        edited = toml_tables.replace_table(self.text, parent, name, expected[parent].get(name))
        with suppress(ValueError):
            if {parent: {}} | toml_tables.loads(edited) == expected:
                self.text = edited
                return
        raise UserError(
            f"In {self.path}, `{parent}` cannot be edited as it is written, so nothing was changed. Give each server "
            f"a table of its own, as in `[{parent}.NAME]`."
        )
