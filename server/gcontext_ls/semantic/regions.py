"""Which parts of a block lie inside which, and how a suite of statements ends."""

import ast
import sys
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from gcontext_ls.python.block import Block
from gcontext_ls.semantic.imports import dotted_name

Placed = TypeVar("Placed", bound=ast.expr | ast.stmt)

EXITS = frozenset({"sys.exit", "exit", "quit", "os._exit"})


def start_of(node: ast.expr | ast.stmt) -> tuple[int, int]:
    return node.lineno, node.col_offset


class InOrder(Generic[Placed]):
    """Nodes in the order of the text, so that those inside another are found without a walk."""

    def __init__(self, nodes: Iterable[Placed]) -> None:
        self.nodes = sorted(nodes, key=start_of)

    def within(self, suite: Sequence[ast.expr | ast.stmt], limit: int = sys.maxsize) -> list[Placed]:
        if not suite:
            return []
        end = suite[-1].end_lineno or 0, suite[-1].end_col_offset or 0
        first = bisect_left(self.nodes, start_of(suite[0]), key=start_of)
        return self.nodes[first : min(first + limit, bisect_left(self.nodes, end, lo=first, key=start_of))]


def function_of(block: Block) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    first = block.statements[0] if block.statements else None
    return first if isinstance(first, ast.FunctionDef | ast.AsyncFunctionDef) else None


def gives_up(suite: Sequence[ast.stmt]) -> bool:
    """Whether it ends by raising or by exiting."""
    match suite[-1]:
        case ast.Expr(ast.Call(function)):
            return dotted_name(function) in EXITS
        case last:
            return isinstance(last, ast.Raise)


def catches(handler: ast.ExceptHandler, *names: str) -> bool:
    """Whether it names one of these exceptions, or takes any."""
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(kind is None or dotted_name(kind) in (*names, "Exception", "BaseException") for kind in kinds)
