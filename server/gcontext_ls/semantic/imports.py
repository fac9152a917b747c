"""What a file imports, and the names that its imports bind."""

import ast
from collections.abc import Mapping
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.text import Edit, Span, content_start, newline_of


class Import(NamedTuple):
    module: str  # As written; a relative import starts with a dot.
    bound: str  # The name that it binds, or "*".
    target: str  # The dotted name that `bound` stands for.
    span: Span  # Of the statement, within its block.
    unconditional: bool  # Directly at the top level.


@query
def block_imports(block: Block) -> tuple[Import, ...]:
    if "import" not in block.text:
        return ()
    found = []
    top_level = () if block.owner else block.statements or ()
    for plain in block.nodes(ast.Import):
        for alias in plain.names:
            target = alias.name if alias.asname else alias.name.partition(".")[0]
            found.append(Import(alias.name, alias.asname or target, target, block.span(plain), plain in top_level))
    for node in block.nodes(ast.ImportFrom):
        module = "." * node.level + (node.module or "")
        found += [
            Import(module, alias.asname or alias.name, f"{module}.{alias.name}", block.span(node), node in top_level)
            for alias in node.names
        ]
    return tuple(found)


@query
def aliases(python: PythonSource) -> Mapping[str, str]:
    """Each imported name and what it stands for. The same object is returned until an import changes."""
    return _link_aliases(list(filter(None, python.facts(_bindings))))


def _bindings(block: Block) -> tuple[tuple[str, str], ...]:
    return tuple((found.bound, found.target) for found in block_imports(block))


def _link_aliases(bindings: list[tuple[tuple[str, str], ...]]) -> Mapping[str, str]:
    return {bound: target for pairs in bindings for bound, target in pairs}


def dotted_name(node: ast.expr) -> str | None:
    """`a.b.c` for that expression; None for anything but a name and its attributes."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


def resolve(name: str, known: Mapping[str, str]) -> str:
    """A dotted name with its first part replaced by what was imported under it."""
    head, dot, rest = name.partition(".")
    return known.get(head, head) + dot + rest


def import_edits(python: PythonSource, module: str, before: int) -> tuple[Edit, ...]:
    """The edit, if one is needed, that makes `module` usable under its own name at an offset."""
    for start, imports in python.collect_with_offsets(block_imports):
        if start < before and any(each.unconditional and each.bound == each.target == module for each in imports):
            return ()
    newline = newline_of(python.text)
    offset, beside_imports = first_statement(python)
    return (Edit.insert(offset, f"import {module}{newline}" + newline * (not beside_imports)),)


def first_statement(python: PythonSource) -> tuple[int, bool]:
    """Where the code starts, after comments, the docstring and `__future__`, and whether it starts with an import."""
    offset = content_start(python.text)
    for start, block in zip(python.starts, python.blocks, strict=True):
        match block.statements:
            case [] | [ast.Expr(ast.Constant(str()))] | [ast.ImportFrom("__future__"), *_]:
                offset = start + len(block.text)
            case [ast.Import() | ast.ImportFrom(), *_]:
                return start, True
            case _:
                return start, False
    return offset, False
