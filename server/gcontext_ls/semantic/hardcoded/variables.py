"""Finds a value that a neutral variable carries to a credential's name, as in `v = "…"` and `login(password=v)`."""

import ast
import re
from collections.abc import Iterator

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.python.literals import block_texts
from gcontext_ls.secrecy.names import Holds, holds, is_setting_name
from gcontext_ls.secrecy.values import is_secret_value
from gcontext_ls.semantic.bindings import assigned_values
from gcontext_ls.semantic.hardcoded.labels import Label, block_labels, text_of, under_label
from gcontext_ls.semantic.hardcoded.passages import Occurrence, Passage, Role
from gcontext_ls.semantic.hardcoded.prefilter import may_assign_a_token
from gcontext_ls.semantic.names import value_of


def through_variables(source: PythonSource) -> Iterator[Occurrence]:
    if not _neutral_variables(source):
        return
    for index, uses in source.collect(_labelled_uses, _neutral_variables):
        for name, label in uses:
            block, value = value_of(source, source.blocks[index], name)
            for credential in under_label(text_of(value), label) if _is_token(value) else ():
                literal = next((each for each in block_texts(block).literals if each.node is value), None)
                if literal:
                    passage = Passage(literal.value, Role.STRING, 0, literal, label)
                    found = Occurrence(literal.source_of(credential.span), credential, passage)
                    yield found.in_file(source.starts[source.blocks.index(block)])


@query
def _neutral_variables(source: PythonSource) -> frozenset[str]:
    """The variables whose value could be a secret, and whose name does not say."""
    return frozenset(name for _, names in source.collect(_assigned_tokens) for name in names)


def _assigned_tokens(block: Block) -> list[str]:
    if not may_assign_a_token(block.text):
        return []
    assigned = assigned_values(block).items()
    names = [target.id for target, value in assigned if isinstance(target, ast.Name) and _is_token(value)]
    return [name for name in names if holds(name) < Holds.TOKEN and not is_setting_name(name)]


def _is_token(value: ast.expr) -> bool:
    return is_secret_value(text_of(value), Holds.TOKEN)


def _labelled_uses(block: Block, variables: frozenset[str]) -> list[tuple[ast.Name, Label]]:
    if variables.isdisjoint(re.findall(r"\w+", block.text)):
        return []
    return [
        (node, label)
        for node, label in block_labels(block).items()
        if isinstance(node, ast.Name) and node.id in variables and label.holds >= Holds.TOKEN
    ]
