"""Replaces one table of a TOML file. All other text stays as it is.

It does not use tomlkit, which deletes the comments that follow a table along with it.
"""

import re
from collections.abc import Mapping
from typing import Any

import tomli
import tomli_w

from gcontext_ls.text import BOM, newline_of

# A line, with the line ends and blank lines before it.
_LINE = re.compile(r"\s*+[^\r\n]*+")
_HEADER = re.compile(r"\[\[?[\w\"' .-]+\]\]?\s*(?:#.*)?")


def loads(text: str) -> dict[str, Any]:
    return tomli.loads(text.removeprefix(BOM))


def replace_table(text: str, parent: str, name: str, table: Mapping[str, Any] | None) -> str:
    """The new table goes at the end; None only removes the old one. The caller checks what the result means."""
    bom = BOM if text.startswith(BOM) else ""
    kept, is_inside = "", False
    for line in _LINE.findall(text.removeprefix(BOM)):
        if _HEADER.fullmatch(line.strip()):
            is_inside = re.sub(r"[\s\"']", "", line).startswith((f"[{parent}.{name}]", f"[{parent}.{name}."))
        if not is_inside or not line.strip() or line.lstrip().startswith("#"):
            kept += line
    if table is None:
        return bom + kept
    newline = newline_of(text)
    added = tomli_w.dumps({parent: {name: table}}).rstrip().replace("\n", newline)
    body = kept.rstrip("\r\n")
    return bom + (f"{body}{newline}{newline}{added}{kept[len(body) :]}" if body else added + newline)
