"""Whether a file mentions any source of the library models. Most files do not, and are never interpreted.

The interpreter reaches a source such as `os.environ` only through its dotted name. So the file must hold the first
word of that name, and must take the last as an attribute, by an import, or in a string for `getattr`.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.taint.model import TaintSource, known_libraries

_NO_NAME = ast.Constant("")
_TESTS = (ast.In, ast.NotIn)


class _Trigger(NamedTuple):
    first_word: str
    last_word: str
    source: TaintSource


@query
def source_mentions(source: PythonSource) -> frozenset[str | None]:
    """The variables that the file reads by a literal name, and None if it may read anything else."""
    return frozenset().union(*source.facts(_mentions, _possible_triggers))


@cache
def _triggers() -> Mapping[str, Sequence[_Trigger]]:
    """By first word. A method of a made-up kind of object needs none, as the source that makes the object has one."""
    found: dict[str, list[_Trigger]] = {}
    for name, source in known_libraries().sources.items():
        words = name.removesuffix(".__init__").split(".")
        if not name.startswith("<"):
            found.setdefault(words[0], []).append(_Trigger(words[0], words[-1], source))
    return found


@query
def _possible_triggers(source: PythonSource) -> Sequence[_Trigger]:
    words = frozenset[str]().union(*source.facts(_first_words))
    return [trigger for word in sorted(words) for trigger in _triggers()[word]]


def _first_words(block: Block) -> frozenset[str]:
    return frozenset([word for word in _triggers() if word in block.text and _whole_word(word).search(block.text)])


@cache
def _whole_word(word: str) -> re.Pattern[str]:
    """The pattern starts with the word, and only then looks behind, since a literal start is found much faster."""
    return re.compile(rf"{word}\b(?<!\w{word})")


def _mentions(block: Block, triggers: Sequence[_Trigger]) -> frozenset[str | None]:
    found: set[str | None] = set()
    has_star = "*" in block.text and "import" in block.text
    for pattern in {trigger.source.only_with for trigger in triggers}:
        for match in pattern.finditer(block.text) if pattern else ():
            found.add(match.groupdict().get("name") or None)
    for trigger in triggers:
        if not trigger.source.only_with and (has_star or trigger.last_word in block.text):
            found.update(_uses(block, trigger))
    return frozenset(found)


def _uses(block: Block, trigger: _Trigger) -> Iterator[str | None]:
    word = trigger.last_word
    for statement in block.nodes(ast.ImportFrom):
        is_from_library = trigger.first_word in (word, (statement.module or "").partition(".")[0])
        if is_from_library and any(alias.name in (word, "*") for alias in statement.names):
            yield None
    if any(constant.value == word for constant in block.nodes(ast.Constant)):
        yield None
    if word == trigger.first_word and any(name.id == word for name in block.nodes(ast.Name)):
        yield None
    for attribute in block.nodes(ast.Attribute):
        if attribute.attr == word:
            yield _literal_keys(block).get(attribute) if trigger.source.takes_name else None


@query
def _literal_keys(block: Block) -> Mapping[ast.expr, str]:
    """The `x` of each `x["NAME"]`, `x("NAME")` and `x.get("NAME")`, with its name. A write or a test reads no value."""
    keys = {node.value: node.slice if type(node.ctx) is ast.Load else _NO_NAME for node in block.nodes(ast.Subscript)}
    keys |= {node.comparators[0]: _NO_NAME for node in block.nodes(ast.Compare) if type(node.ops[0]) in _TESTS}
    for call in block.nodes(ast.Call):
        match call:
            case ast.Call(ast.Attribute(mapping, "update")):
                keys[mapping] = _NO_NAME
            case ast.Call(ast.Attribute(mapping, "get" | "pop" | "setdefault") | mapping, [key, *_]):
                keys[mapping] = key
    return {node: key.value for node, key in keys.items() if isinstance(key, ast.Constant) and type(key.value) is str}
