"""Errors in TOML, YAML and requirements, and repairs for the usual ones: a pattern, and what to write instead."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from gcontext_ls.text import Edit, Span, apply_edits

# Web pages and word processors add these. They are for use inside a character class.
INVISIBLE = "\u200b-\u200d\u2060\ufeff"


class ParseError(NamedTuple):
    span: Span
    problem: str  # A phrase in lower case. It quotes nothing of the file.
    over_limit: bool = False


class Repair(NamedTuple):
    remedy: str  # An imperative, with no full stop.
    pattern: str
    replacement: str | Callable[[re.Match[str]], str]

    def expand(self, found: re.Match[str]) -> str:
        return found.expand(self.replacement) if isinstance(self.replacement, str) else self.replacement(found)


class Remedy(NamedTuple):
    title: str
    edits: tuple[Edit, ...] = ()


def best_remedy(text: str, remedies: Iterable[Remedy], lines_read: Callable[[str], float]) -> Remedy | None:
    """The first of those that let a parser read furthest. None if it gets no further with any."""
    best, furthest = None, lines_read(text)
    for remedy in remedies:
        if remedy.edits and (reached := lines_read(apply_edits(text, remedy.edits))) > furthest:
            best, furthest = remedy, reached
    return best
