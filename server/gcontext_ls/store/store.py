"""Secret values, wherever the user keeps them. The file always has a line for each name."""

import os
import re
from collections.abc import Collection, Iterable, Mapping

from gcontext_ls.errors import UserError
from gcontext_ls.formats.dotenv.edits import with_blank_lines
from gcontext_ls.formats.dotenv.parser import MAX_VALUE_BYTES, Dotenv, is_too_long
from gcontext_ls.secrecy.vendors import find_credentials
from gcontext_ls.store import envfile, keychain
from gcontext_ls.store.choice import uses_keychain
from gcontext_ls.store.envfile import store_path

__all__ = [
    "add_blank_lines",
    "check_name",
    "check_values",
    "indexed_names",
    "is_storable_name",
    "peek_values",
    "read_values",
    "set_values",
    "store_new",
    "store_path",
]

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,199}")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def read_values() -> dict[str, str]:
    """Every value that is not blank. It may open the keychain, whose value wins over the file's."""
    envfile.tighten_modes()
    return _values_of(envfile.read_file())


def peek_values() -> dict[str, str | None]:
    """For checking: it writes nothing, never fails, and gives None for a value in the keychain, which stays shut."""
    try:
        dotenv = envfile.read_file()
        in_keychain = dict.fromkeys(indexed_names(dotenv) if uses_keychain() else ())
    except UserError:
        return {}
    return in_keychain | {name: value for name, value in dotenv.values(os.environ).items() if value}


def indexed_names(dotenv: Dotenv) -> list[str]:
    """Like the connector, we write `NAME=''` for a value in the keychain, and `NAME=` for one still to be typed."""
    last_lines = {entry.name: entry for entry in dotenv.entries}
    return [name for name, entry in last_lines.items() if entry.quote and not entry.value]


def set_values(values: Mapping[str, str], remove: Collection[str] = ()) -> None:
    check_values(values)
    with envfile.locked() as dotenv:
        _write(dotenv, values, [name for name in remove if name not in values])


def store_new(name: str, value: str) -> None:
    check_values({name: value})
    with envfile.locked() as dotenv:
        if _values_of(dotenv).get(name, value) != value or any(line.name == name for line in dotenv.dropped):
            raise UserError(f"The store already holds a different value for {name}, and it was kept. Use another name.")
        _write(dotenv, {name: value}, ())


def add_blank_lines(names: Iterable[str]) -> list[str]:
    """Add `NAME=` for each name that has no line, for the user to fill in. Returns those names."""
    with envfile.locked() as dotenv:
        present = {entry.name for entry in dotenv.entries} | {line.name for line in dotenv.dropped}
        added = [name for name in dict.fromkeys(names) if name not in present and is_storable_name(name)]
        envfile.write_file(dotenv, with_blank_lines(dotenv, added))
    return added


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


def _values_of(dotenv: Dotenv) -> dict[str, str]:
    values = dotenv.values(os.environ)
    if uses_keychain():
        values |= keychain.read(values)
    return {name: value for name, value in values.items() if value}


def _write(dotenv: Dotenv, values: Mapping[str, str], remove: Collection[str]) -> None:
    if uses_keychain():
        keychain.write(values)
        keychain.delete(remove)
        values = dict.fromkeys(values, "")
    envfile.write_values(dotenv, values, remove)
