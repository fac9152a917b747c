"""One top-level statement or class member: the unit of parsing and of caching."""

import ast
import re
import warnings
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from gcontext_ls.text import LineIndex, Span

Node = TypeVar("Node", bound=ast.AST)

# Parsing warns of things such as "\d" in the user's code, quoting it on stderr.
_FILE_NAME = "<checked>"
warnings.filterwarnings("ignore", module=_FILE_NAME)
_SURROGATE = re.compile("[\ud800-\udfff]")
_LEAF_FIELDS = frozenset({"ctx", "op", "ops", "id", "attr", "kind", "type_comment", "arg", "conversion", "level"})
_CHILD_FIELDS: dict[type, tuple[str, ...]] = {ast.Constant: ()}


def walk(roots: Iterable[ast.AST]) -> list[Any]:
    """Like `ast.walk`, but several times as fast, and without operators and contexts such as `ast.Load`."""
    nodes: list[Any] = list(roots)
    for node in nodes:
        fields = _CHILD_FIELDS.get(type(node))
        if fields is None:
            names = getattr(node, "_fields", ())
            fields = _CHILD_FIELDS[type(node)] = tuple(name for name in names if name not in _LEAF_FIELDS)
        for name in fields:
            child = getattr(node, name)
            if type(child) is list:
                nodes += child
            elif child is not None:
                nodes.append(child)
    return nodes


class Block:
    """Knows nothing of its place in the file, so facts about it stay true when other text changes.

    A class is an opener block (decorators and the `class` line; its body parses as `pass`), followed by one block
    for each member, whose `owner` is the class's name. Comments belong to the block before them.
    """

    def __init__(self, text: str, owner: str | None = None, opens_class: bool = False) -> None:
        self.text = text
        self.owner = owner
        self.opens_class = opens_class
        self.memos: dict[Any, Any] = {}

    @cached_property
    def statements(self) -> list[ast.stmt] | None:
        """Parsed on first use, so look at `text` first where that can rule a block out. None if it is not Python."""
        # A stray byte becomes one character of the same UTF-8 width that `_offset` gives it.
        source = self.text if self.text.isascii() else _SURROGATE.sub("\u3164", self.text)
        source = f"if 1:\n{source}" if self.owner else source
        if self.opens_class:
            source += "\n pass"
        try:
            body = ast.parse(source, _FILE_NAME).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
        return body[0].body if self.owner and isinstance(body[0], ast.If) else body

    def nodes(self, kind: type[Node]) -> Sequence[Node]:
        """Every node of exactly this type, outer ones first, from a walk that all queries share."""
        return self.nodes_by_type.get(kind, ())

    def span(self, node: ast.expr | ast.stmt | ast.arg | ast.keyword | ast.alias | ast.excepthandler) -> Span:
        """Where a node is, counted from the start of the block."""
        start = self._offset(node.lineno, node.col_offset)
        return Span(start, max(start, self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)))

    @cached_property
    def nodes_by_type(self) -> dict[type, list[Any]]:
        found: dict[type, list[Any]] = defaultdict(list)
        for node in walk(self.statements or ()):
            found[type(node)].append(node)
        return found

    @cached_property
    def _line_starts(self) -> list[int]:
        return [*LineIndex(self.text).starts, len(self.text)]

    @cached_property
    def _wide_lines(self) -> dict[int, Sequence[int]]:
        return {}

    def _offset(self, line_number: int, byte_column: int) -> int:
        line = min(max(line_number - 1 - bool(self.owner), 0), len(self._line_starts) - 2)
        start, end = self._line_starts[line], self._line_starts[line + 1]
        if self.text.isascii():
            return min(start + byte_column, end)
        if line not in self._wide_lines:
            encoded = self.text[start:end].encode(errors="surrogatepass")
            self._wide_lines[line] = [index for index, byte in enumerate(encoded) if byte & 0xC0 != 0x80]
        return start + bisect_left(self._wide_lines[line], byte_column)
