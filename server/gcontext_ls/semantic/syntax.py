"""Small questions that the syntax tree answers by itself."""

import ast
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from gcontext_ls.python.block import Block

Node = TypeVar("Node", bound=ast.expr | ast.stmt)
Position = tuple[int, int]  # A line and a column, as `ast` counts them.

EXITS = frozenset({"sys.exit", "exit", "quit", "os._exit"})


def start_of(node: ast.expr | ast.stmt | ast.arg | ast.excepthandler | ast.pattern) -> Position:
    return node.lineno, node.col_offset


def end_of(node: ast.expr | ast.stmt) -> Position:
    return node.end_lineno or 0, node.end_col_offset or 0


def is_inside(node: ast.expr | ast.stmt, suite: Sequence[ast.expr | ast.stmt]) -> bool:
    return start_of(suite[0]) <= start_of(node) < end_of(suite[-1])


class SortedNodes(Generic[Node]):
    """Nodes in the order of the text, so that those inside another node are found without a walk."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = sorted(nodes, key=start_of)

    def within(self, suite: Sequence[ast.expr | ast.stmt]) -> list[Node]:
        if not suite:
            return []
        first = bisect_left(self.nodes, start_of(suite[0]), key=start_of)
        return self.nodes[first : bisect_left(self.nodes, end_of(suite[-1]), lo=first, key=start_of)]

    def around(self, inner: ast.expr) -> Node | None:
        """The one that holds an expression, where none holds another."""
        index = bisect_right(self.nodes, start_of(inner), key=start_of) - 1
        return self.nodes[index] if index >= 0 and is_inside(inner, [self.nodes[index]]) else None


def dotted_name(node: ast.expr) -> str | None:
    """`a.b.c` as it is written; None for anything but a name and its attributes."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


def function_of(block: Block) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    """The function or method that a block defines, if it is one."""
    first = block.statements[0] if block.statements else None
    return first if isinstance(first, ast.FunctionDef | ast.AsyncFunctionDef) else None


def gives_up(suite: Sequence[ast.stmt]) -> bool:
    """Whether it ends by raising or by exiting."""
    match suite[-1]:
        case ast.Expr(ast.Call(function)):
            return dotted_name(function) in EXITS
        case last:
            return isinstance(last, ast.Raise)


def catches(handler: ast.ExceptHandler, *errors: str) -> bool:
    """Whether it names one of these exceptions, or takes any."""
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(kind is None or dotted_name(kind) in (*errors, "Exception", "BaseException") for kind in kinds)


def suites_catching(block: Block, *errors: str) -> list[list[ast.stmt]]:
    """The body of each `try` that handles one of these exceptions, and of each `with suppress(...)`."""
    attempts: list[ast.Try | ast.TryStar] = [*block.nodes(ast.Try), *block.nodes(ast.TryStar)]
    handled = [each.body for each in attempts if any(catches(handler, *errors) for handler in each.handlers)]
    return handled + suppressed_suites(block)


def suppressed_suites(block: Block) -> list[list[ast.stmt]]:
    """The body of each `with suppress(...)`."""
    return [
        statement.body
        for statement in block.nodes(ast.With)
        if any("suppress(" in block.span(item.context_expr).of(block.text) for item in statement.items)
    ]
