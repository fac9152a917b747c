"""Keeps results within what clients accept. Claude Code moves one of over 50,000 characters to a file."""

import json
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")

MAX_CHARACTERS = 40_000  # Of a result's main part.
MAX_ASIDE_CHARACTERS = 6_000  # Of what comes with it, such as the findings of a failed run.


def json_length(value: object) -> int:
    """The length as it is sent, where a quote or a line end takes two characters, and a control character six."""
    return len(json.dumps(value, ensure_ascii=False))


def fitting(items: Iterable[Item], room: int = MAX_CHARACTERS) -> list[Item]:
    """As many of the first items as there is room for."""
    kept = []
    for item in items:
        room -= json_length([item])
        if room < 0:
            break
        kept.append(item)
    return kept
