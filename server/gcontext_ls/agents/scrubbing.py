"""Pieces of redaction that MCP results and hooks share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gcontext_ls.disk import read_text
from gcontext_ls.errors import UserError
from gcontext_ls.secrecy.unknown import UNKNOWN_PREFIX

_LONGEST_WRITTEN_KEY = 300  # A longer one is a private key or a JWT, which its shape gives away.
_BINARY_TYPES = ("image", "audio", "pdf")


def redacted_strings(data: Any, redact: Callable[[str], str]) -> Any:
    """JSON data of the same shape. An image stays as it is, since a chance match in its base64 would break it."""
    if isinstance(data, dict) and data.get("type") not in _BINARY_TYPES and data.get("isImage") is not True:
        return {key: redacted_strings(value, redact) for key, value in data.items()}
    if isinstance(data, list):
        return [redacted_strings(item, redact) for item in data]
    return redact(data) if isinstance(data, str) else data


def keys_written_in(script: Path) -> list[tuple[str, str]]:
    """Names and values for a redactor. `cat`, `grep` and tracebacks show a script's lines without their syntax."""
    from gcontext_ls.semantic.hardcoded.detector import credentials_in
    from gcontext_ls.workspace.leak_check import source_to_search

    try:
        text = read_text(script)
    except UserError:  # Whatever `cat` shows of such a file is still searched by its looks.
        return []
    found = credentials_in(source_to_search(script.parent, script.name, text))
    keys = [(UNKNOWN_PREFIX + each.description, each.span.of(text)) for each in found]
    return [(name, value) for name, value in keys if len(value) <= _LONGEST_WRITTEN_KEY]
