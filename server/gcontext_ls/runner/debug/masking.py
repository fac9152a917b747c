"""Hides the known values in a message from the debugger."""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.text import Edit, Span, apply_edits

# Half of a value may not be recognised, so a long text is cut only here, after masking. The launcher has moved
# debugpy's own cut far beyond this one.
MAX_SHOWN_LENGTH = 10_000
_LONGEST_PIECE = 30  # A longer piece of a value is recognised on its own.
# A string, bytes or a number in the `repr` of a container.
_ITEM = re.compile(r"""b?'(?:[^'\\]|\\.)*+'|b?"(?:[^"\\]|\\.)*+"|\b(?:0x[0-9a-f]{1,2}|\d{1,3})\b""")


def masked_message(message: dict[str, Any], redactor: Redactor, longest: int | None) -> dict[str, Any]:
    """All of its text is searched, so that no kind of message can be forgotten. A value is cut at `longest`."""
    # `list(key)` shows a character in each row.
    variables = (message.get("body") or {}).get("variables", [])
    for index, mask in _masks_across([each["value"] for each in variables], redactor).items():
        variables[index]["value"] = mask
    return message | {
        key: _masked(message[key], key, redactor, longest) for key in ("body", "message") if key in message
    }


def _masked(value: Any, key: str, redactor: Redactor, longest: int | None) -> Any:
    if isinstance(value, dict):
        return {name: _masked(item, name, redactor, longest) for name, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, key, redactor, longest) for item in value]
    if not isinstance(value, str) or (key == "path" and os.path.isfile(value)):  # noqa: PTH113 - never raises
        return value  # The editor has to open that file, even if a weak password is the name of its folder.
    text = redactor.redact(value)
    if key not in ("value", "result"):
        return text
    text = f"{text[:longest]}…" if longest and len(text) > longest else text
    items = list(_ITEM.finditer(text)) if text.endswith(("]", ")", "}", "…")) else []
    masks = _masks_across([item[0] for item in items], redactor)
    return apply_edits(text, [Edit(Span(*items[index].span()), mask) for index, mask in masks.items()])


def _masks_across(items: Sequence[str], redactor: Redactor) -> dict[int, str]:
    """For items that spell a value when they are joined, the index of each with its mask."""
    contents = [_content(item) for item in items]
    ends = list(accumulate(map(len, contents)))
    masks: dict[int, str] = {}
    for found in redactor.find("".join(contents)):
        first, last = bisect_right(ends, found.span.start), bisect_left(ends, found.span.end)
        if first < last:
            masks |= dict.fromkeys(range(first, last + 1), found.mask)
    return masks


def _content(item: str) -> str:
    """The text of a short string, or the character of a byte. Anything else gives a character that no value spans."""
    with suppress(ValueError):
        if _ITEM.fullmatch(item) and len(item) <= _LONGEST_PIECE:
            return chr(int(item, 0)) if item[0].isdigit() else item.removeprefix("b")[1:-1].replace("\\\\", "\\")
    return "\ufffd"
