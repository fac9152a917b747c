"""Cuts single statements out of a long block, so that a look at a few places need not parse all of it."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import product

from gcontext_ls.python.block import Block
from gcontext_ls.python.boundaries import COMMENT, STRING

_SHORTEST_LONG_BLOCK = 1000
_DEEPEST_BRACKETS = 6
_NEWLINE = r"(?:\r\n?|\n)"
# What completes a line such as `if …:`, however deep that is.
_BODY = " " * 200 + "pass"
# A value that is returned is known by its function's name.
_NEEDS_ITS_FUNCTION = re.compile(r"return[ (]*+b?[\"']")


def excerpts(block: Block, offsets: Sequence[int]) -> list[tuple[int, Block]]:
    """The logical lines at some ascending offsets, each as a block with its start and the comments above it.

    The block itself is the answer if it is short, or if a line cannot be read alone.
    """
    text, whole = block.text, [(0, block)]
    if len(text) < _SHORTEST_LONG_BLOCK:
        return whole if offsets else []
    lines, line = _patterns()
    found, position, taken = [], 0, 0
    for offset in offsets:
        if offset < position:
            continue
        before = lines.match(text, position, offset)
        here = before and line.match(text, before.end())
        if not here or here.end() <= offset:
            return whole
        taken += len(here[0])
        excerpt = _parsed(here[0]) if taken < len(text) // 2 else None
        if excerpt is None:
            return whole
        found.append((here.start(), excerpt))
        position = here.end()
    return found


def _parsed(line: str) -> Block | None:
    if _NEEDS_ITS_FUNCTION.search(line):
        return None
    # A block may be indented only if it has an owner.
    readings = (Block(line + body, owner) for body, owner in product(("", _BODY), ("_", None)))
    return next((each for each in readings if each.statements is not None), None)


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """For any number of whole logical lines, and for one.

    A logical line is any blank lines and comments, then code up to a line end that is in no string or bracket.
    """
    token = rf"{STRING}|{COMMENT}|\\(?:\r\n|.)"
    brackets = ""
    for _ in range(_DEEPEST_BRACKETS):  # A regular expression cannot recurse, so each level is written out.
        brackets = rf"""|[(\[{{](?:[^"'#\\()\[\]{{}}]++|{token}{brackets})*+[)\]}}]"""
    line = rf"""(?:[ \t\f]*+(?:{COMMENT})?{_NEWLINE})*+(?:[^"'#\\()\[\]{{}}\r\n]++|{token}{brackets})*+"""
    return re.compile(f"(?:{line}{_NEWLINE})*+", re.DOTALL), re.compile(rf"{line}(?:{_NEWLINE}|\Z)", re.DOTALL)
