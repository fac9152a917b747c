"""What the page sends when it saves: `{"values": {NAME: value}, "remove": [NAME], "add": {NAME: description}}`."""

import json
from dataclasses import dataclass, field

from gcontext_ls.errors import UserError

MAX_PAYLOAD_BYTES = 4 * 1024 * 1024


@dataclass(frozen=True)
class Submission:
    values: dict[str, str] = field(repr=False)
    remove: list[str]
    add: dict[str, str] = field(repr=False)


def parse_submission(payload: str) -> Submission:
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise UserError(f"The form holds over {MAX_PAYLOAD_BYTES >> 20} MiB, so nothing was saved. Save less at once.")
    try:
        sent = json.loads(payload)
    except (ValueError, RecursionError):
        sent = None
    match {"values": {}, "remove": [], "add": {}} | sent if isinstance(sent, dict) else None:
        case {"values": dict(values), "remove": list(remove), "add": dict(add), **unknown} if not unknown and all(
            isinstance(text, str) for text in (*values.values(), *remove, *add.values())
        ):
            typed = {name: _without_stray_newline(value) for name, value in values.items() if value.strip()}
            return Submission(typed, remove, add)
    raise UserError("This is not what the secrets form sends, so nothing was saved. Open the form again.")


def _without_stray_newline(value: str) -> str:
    """A key of one line is often copied with its line end, which a masked input does not show."""
    line = value.strip("\n")
    return value if "\n" in line else line
