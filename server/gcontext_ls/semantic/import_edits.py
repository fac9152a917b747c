"""Edits that add an import for a fix."""

import ast

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.bindings import Binding, bindings
from gcontext_ls.semantic.syntax import function_of
from gcontext_ls.text import Edit, Span, content_start, newline_of


def import_edits(source: PythonSource, module: str, offset: int) -> tuple[Edit, ...] | None:
    """What makes a top-level module usable under its own name at an offset: nothing, or one new import.

    None where that cannot be done safely, as the name means something else there. The fix must then not be offered.
    """
    index = source.index_at(offset)
    if index < 0 or source.blocks[index].statements is None:
        return None
    block, place = source.blocks[index], offset - source.starts[index]
    function = function_of(block)
    local = [each for each in bindings(block).get(module, ()) if each.scope and _holds(block, each.scope.node, place)]
    if local:
        # A function that binds the name anywhere hides the global in all of its body.
        above = [each for each in function.body if block.span(each).end <= place] if function else []
        return () if local[0].node in above and all(each.imported == module for each in local) else None
    everywhere = _top_level_bindings(source, module)
    if any(each.imported != module for _, each in everywhere):
        return None
    earlier = [(source.blocks[at], each.node) for at, each in everywhere if at < index]
    if any(not other.owner and statement in (other.statements or ()) for other, statement in earlier):
        return ()
    start = code_start(source)
    if start > offset:
        return None
    newline = newline_of(source.text)
    is_beside_imports = source.text.startswith(("import ", "from "), start)
    return (Edit.insert(start, f"import {module}{newline}" + ("" if is_beside_imports else newline)),)


def code_start(source: PythonSource) -> int:
    """The offset after the leading comments, the docstring and the imports from `__future__`."""
    offset = content_start(source.text)
    for start, block in zip(source.starts, source.blocks, strict=True):
        match block.statements:
            case [] | [ast.Expr(ast.Constant(str())), *_] | [ast.ImportFrom("__future__"), *_]:
                offset = start + len(block.text)
            case _:
                return start
    return offset


@query
def _top_level_bindings(source: PythonSource, name: str) -> list[tuple[int, Binding]]:
    """With the index of each one's block."""
    blocks = ((index, block) for index, block in enumerate(source.blocks) if name in block.text)
    return [(index, each) for index, block in blocks for each in bindings(block).get(name, ()) if not each.scope]


def _holds(block: Block, node: ast.expr | ast.stmt, offset: int) -> bool:
    return block.span(node).touches(Span(offset, offset))
