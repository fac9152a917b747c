"""Secrets, and the places that they pass. No place holds an offset, so all of them outlive edits elsewhere."""

import ast
from bisect import bisect_left
from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.python.block import Block
from gcontext_ls.text import Span

# Secrets are known by their names in the environment, but for these two kinds.
WHOLE_ENVIRONMENT = "*"
KEYRING = "keyring:"
_MAX_STEPS = 8
_MAX_SECRETS = 16


class Code:
    """A block's identity. An edit that leaves the block's functions behaving as before only swaps its `block`."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.rank = 0.0  # Between 0 and 1, in the order of the file.

    def site(self, node: ast.AST) -> "Site":
        return Site(self, type(node), query(_Numbering)(self.block).number(node))

    def names_within(self, node: ast.stmt | ast.expr) -> set[str]:
        """Every variable that a node mentions."""
        numbering = query(_Numbering)(self.block)
        start = bisect_left(numbering.names, (node.lineno, node.col_offset))
        end = bisect_left(numbering.names, (node.end_lineno, node.end_col_offset))
        return {name for _, _, name in numbering.names[start:end]}


class _Numbering:
    def __init__(self, block: Block) -> None:
        self._nodes = block.nodes_by_type  # Not the block: a cycle would keep old syntax trees in memory.
        self._numbers: dict[ast.AST, int] = {}

    def number(self, node: ast.AST) -> int:
        if node not in self._numbers:
            self._numbers.update((each, number) for number, each in enumerate(self._nodes[type(node)]))
        return self._numbers[node]

    @cached_property
    def names(self) -> list[tuple[int, int, str]]:
        return sorted((name.lineno, name.col_offset, name.id) for name in self._nodes.get(ast.Name, ()))


class Site(NamedTuple):
    """A node, as "the third call of this block": most keystrokes leave that true."""

    code: Code
    kind: type[ast.AST]
    number: int

    @property
    def node(self) -> Any:
        """None if an edit has removed it."""
        nodes = self.code.block.nodes(self.kind)
        return nodes[self.number] if self.number < len(nodes) else None

    @property
    def span(self) -> Span:
        return self.code.block.span(self.node)


class Move(Enum):
    READ = auto()
    STORED = auto()
    PASSED = auto()
    RETURNED = auto()
    SENT = auto()
    RAISED = auto()


class Step(NamedTuple):
    move: Move
    site: Site
    subject: str = ""  # The variable or function that the secret went into or came out of.


class Secret(NamedTuple):
    """Inside a function, an argument's trail starts empty, so that one summary serves every caller."""

    name: str
    trail: tuple[Step, ...] = ()

    @property
    def is_from_caller(self) -> bool:
        return not self.trail or self.trail[0].move is not Move.READ

    def after(self, *steps: Step) -> "Secret":
        trail = self.trail + steps
        return Secret(self.name, trail if len(trail) <= _MAX_STEPS else trail[: _MAX_STEPS - 2] + trail[-2:])


def distinct(secrets: Sequence[Secret]) -> tuple[Secret, ...]:
    """The first of each name."""
    if len(secrets) < 2:
        return tuple(secrets)
    found: dict[str, Secret] = {}
    for secret in secrets:
        found.setdefault(secret.name, secret)
    return tuple(found.values())[:_MAX_SECRETS]


class Exposure(Enum):
    PRINTED = "is printed"
    LOGGED = "is logged"
    WARNED = "is shown in a warning"
    EXITED = "is shown in the exit message"
    RAISED = "is shown in the text of an exception"
    ASSERTED = "is shown when this assertion fails"
    ECHOED = "is echoed by a shell command"


class Form(Enum):
    """What an expression holds, which decides what can be shown in its place."""

    TEXT = auto()
    MAPPING = auto()
    ERROR = auto()


class Carrier(NamedTuple):
    """The smallest expression that brings a secret into a message: what the quick fix replaces."""

    site: Site
    form: Form


class Leak(NamedTuple):
    sink: Site
    exposure: Exposure
    secrets: tuple[Secret, ...]
    carriers: tuple[Carrier, ...]
