"""The notation of the vendor table.

A shape is literal text, `{one,of,these}`, and runs of random characters: `<hex:32>`, `<an:20-40>` or `<url:20+>`.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

ALPHABETS = {
    "an": "A-Za-z0-9",
    "any": "A-Za-z0-9_+/=.%-",
    "b64": "A-Za-z0-9+/=",
    "d": "0-9",
    "dot": "A-Za-z0-9_.-",
    "hex": "0-9a-fA-F",
    "low": "a-z0-9",
    "tilde": "A-Za-z0-9_.~-",
    "up": "A-Z0-9",
    "url": "A-Za-z0-9_-",
}
PART = re.compile(r"\{(?P<choices>[^}]*)\}|<(?P<alphabet>\w+):(?P<least>\d+)(?P<more>\+|-\d+)?>|(?P<text>[^{<]+)")
_UUID = "<hex:8>-<hex:4>-<hex:4>-<hex:4>-<hex:12>"


class Format(NamedTuple):
    service: str
    name: str  # To store it under. Its last word says what it is.
    shapes: str  # Separated by spaces.
    source: str
    is_valid: Callable[[str], bool] | None = None


def shapes_of(row: Format) -> list[str]:
    return row.shapes.replace("<uuid>", _UUID).split()


def anchor_of(shape: str) -> str:
    """Text that every match holds."""
    return max((part["text"] or "" for part in PART.finditer(shape)), key=len)


@cache
def pattern_of(shape: str) -> re.Pattern[str]:
    """Each random run is a group. A match stands alone: it is no part of a longer word, nor of some base64."""
    # Telegram's URLs put `bot` straight before the token.
    before = r"(?:(?<![A-Za-z0-9_+-])|(?<=\\[nrt])|(?<=/bot)|(?<=:-))"
    after = r"(?![A-Za-z0-9_])"
    if anchor_of(shape).isalnum():
        before, after = before + "(?<!/)", r"(?![A-Za-z0-9_+/=-])"
    return re.compile(before + "".join(map(_part_pattern, PART.finditer(shape))) + after)


def _part_pattern(part: re.Match[str]) -> str:
    if part["text"]:
        return re.escape(part["text"])
    if part["alphabet"] is None:
        return f"(?:{'|'.join(map(re.escape, part['choices'].split(',')))})"
    most = {None: part["least"], "+": ""}.get(part["more"], (part["more"] or "")[1:])
    return f"([{ALPHABETS[part['alphabet']]}]{{{part['least']},{most}}}+)"
