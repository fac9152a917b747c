"""Which names and values the store takes."""

import re
from collections.abc import Mapping

from gcontext_ls.errors import UserError
from gcontext_ls.formats.dotenv.parser import MAX_VALUE_BYTES, is_too_long
from gcontext_ls.secrecy.classifier import holds_credential
from gcontext_ls.secrecy.detector import find_credentials
from gcontext_ls.store.profiles import Note, require_person

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,199}")
# A NUL, or the surrogate that stands for a byte that is not UTF-8.
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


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


def check_sealed(name: str, note: Note, value: str | None) -> None:
    from gcontext_ls.secrecy.sealable import require_sealable

    if note.get("plain"):
        raise UserError(f"{name} is sealed, so it cannot be a setting. Unseal it first.")
    require_sealable(name, value)


def check_note(name: str, note: Note, value: str | None) -> None:
    check_name(name)
    if note.get("plain") and value and holds_credential(value):
        raise UserError(f"The value of {name} holds a credential, so it cannot be a setting. Store it as a secret.")
    if "hosts" in note:
        require_person("seal a key")
    if "command" in note:
        require_person("set a command that fetches a value")
        if not note["command"].strip() or _NOT_TEXT.search(note["command"]) or find_credentials(note["command"]):
            raise UserError(
                "That command is empty or holds a credential itself, so nothing was stored. "
                "Give one that prints the value, such as `gh auth token`."
            )
