"""Finds a value that a neutral variable carries to a credential's name, as in `v = "…"` and `login(password=v)`."""

import ast
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.python.excerpts import excerpts
from gcontext_ls.rules.hardcoded.labels import Label, block_labels
from gcontext_ls.rules.hardcoded.leaks import Excerpted, search_excerpts, search_literals, under_label
from gcontext_ls.rules.hardcoded.suspects import block_words, is_cued, is_quoted
from gcontext_ls.secrecy.found import Credential
from gcontext_ls.secrecy.names import Holds, holds, is_setting_name
from gcontext_ls.secrecy.patterns import compiled
from gcontext_ls.secrecy.values import is_secret_value
from gcontext_ls.text import Span

# Each variable costs a search of its scope on every edit.
_MAX_VARIABLES = 8
_MAX_USES = 20
_LINE_BEFORE = 120
_ASSIGNMENT = r"(?<![^\r\n])([ \t]*+)([A-Za-z_]\w*+)(?:: [\w.\[\]]++)? *+= *+b?[\"']\Z"
_BEFORE_A_BINDING = r"(?:\b(?:for|as|lambda)|\bdef \w++\((?:[^)]*[ ,*])?) *+\Z"
_AFTER_A_BINDING = r" *+(?:: [\w.\[\]]++ *+|(?:, *+\w++)++ )?[:+]?=(?!=)"


class _Variable(NamedTuple):
    name: str
    value: Span  # In its block.
    is_global: bool


def relayed_leaks(python: PythonSource) -> Iterator[tuple[int, Excerpted]]:
    """Each with the offset of its block."""
    variables = ((start, variable) for start, found in python.collect_with_offsets(_variables) for variable in found)
    for start, variable in islice(variables, _MAX_VARIABLES):
        block = python.blocks[python.index_at(start)]
        scope = Span(0, len(python.text)) if variable.is_global else Span(start, start + len(block.text))
        if label := _label_of(python, variable.name, scope):
            yield start, _leaks(block, variable.value, label)


def _variables(block: Block) -> list[_Variable]:
    """Variables whose value could be a secret, and whose name does not say."""
    text, found = block.text, []
    for word in block_words(block):
        if not is_quoted(text, word) or "=" not in text[max(word.start - 4, 0) : word.start]:
            continue
        assigned = compiled(_ASSIGNMENT).search(text, max(word.start - _LINE_BEFORE, 0), word.start)
        if assigned and _is_neutral(assigned[2]) and is_secret_value(word.of(text), Holds.TOKEN):
            found.append(_Variable(assigned[2], word, is_global=not assigned[1]))
    return found


def _is_neutral(name: str) -> bool:
    return holds(name) < Holds.TOKEN and not is_setting_name(name)


def _label_of(python: PythonSource, name: str, scope: Span) -> Label | None:
    """The credential's name that a variable is used under, provided that it is bound only once."""
    text = python.text
    mentions = re.compile(rf"{name}(?<![\w.]{name})\b").finditer(text, *scope)
    places = [Span(*mention.span()) for mention in islice(mentions, _MAX_USES + 1)]
    bindings = [place for place in places if _is_bound(text, place)]
    if len(places) > _MAX_USES or len(bindings) != 1:
        return None
    uses = (place.start for place in places if place != bindings[0] and is_cued(text, place))
    return next((label for use in uses for label in _labels_at(python, use, name) if label.holds >= Holds.TOKEN), None)


def _is_bound(text: str, name: Span) -> bool:
    before = text[max(name.start - _LINE_BEFORE, 0) : name.start]
    if compiled(_BEFORE_A_BINDING).search(before):
        return True
    is_argument = before.rstrip().endswith(("(", ",", "="))
    return not is_argument and bool(compiled(_AFTER_A_BINDING).match(text, name.end))


def _labels_at(python: PythonSource, offset: int, name: str) -> Iterator[Label]:
    index = python.index_at(offset)
    for _, excerpt in excerpts(python.blocks[index], [offset - python.starts[index]]):
        for node, label in block_labels(excerpt).items():
            if isinstance(node, ast.Name) and node.id == name:
                yield label


def _leaks(block: Block, value: Span, label: Label) -> Excerpted:
    def in_code(text: str, _: Label | None) -> list[Credential]:
        return under_label(text, label) if text == value.of(block.text) else []

    return search_excerpts(block, [value.start], lambda part: search_literals(part, in_code, lambda *_: []))
