"""Edits that add an import for a fix, or remove a statement and the import that served it."""

import ast

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.bindings import Binding, bindings, imported_names
from gcontext_ls.semantic.syntax import function_of
from gcontext_ls.text import Edit, Span, content_start, line_at, newline_of, next_line_start


def import_edits(source: PythonSource, module: str, offset: int) -> tuple[Edit, ...] | None:
    """What makes a top-level module usable under its own name at an offset: nothing, or one new import.

    None where that cannot be done safely, as the name means something else there. The fix must then not be offered.
    """
    index = source.index_at(offset)
    if index < 0 or source.blocks[index].statements is None:
        return None
    block, offset_in_block = source.blocks[index], offset - source.starts[index]
    local = [each for each in bindings(block).get(module, ()) if _is_local_at(block, each, offset_in_block)]
    if local:
        # A function that binds the name anywhere hides the global in all of its body.
        imported = {each.scope for each in local if _has_run_by(block, each, offset_in_block)}
        return () if all(each.imported == module and each.scope in imported for each in local) else None
    is_taken, imported_in = _top_level_use(source, module)
    if is_taken:
        return None
    if imported_in is not None and imported_in < index:
        return ()
    start = code_start(source)
    if start > offset:
        return None
    newline = newline_of(source.text)
    is_beside_imports = source.text.startswith(("import ", "from "), start)
    return (Edit.insert(start, f"import {module}{newline}" + ("" if is_beside_imports else newline)),)


def unused_import_removal(source: PythonSource, module: str, last_use: Span) -> tuple[Edit, ...]:
    """Removes the first top-level import of a module, if nothing outside `last_use` needs it."""
    for index, block in enumerate(source.blocks):
        match block.statements if module in block.text and not block.owner else None:
            case [ast.Import([ast.alias(name)]) | ast.ImportFrom(name) as statement] if name == module:
                bound = {each for each, _ in imported_names(statement)}
                uses = (
                    source.locate(place, other.span(node))
                    for place, other in enumerate(source.blocks)
                    for node in other.nodes(ast.Name)
                    if node.id in bound
                )
                is_unused = "*" not in bound and all(use.touches(last_use) for use in uses)
                return (statement_removal(source, index, statement),) if is_unused else ()
    return ()


def statement_removal(source: PythonSource, index: int, statement: ast.stmt) -> Edit:
    """It keeps a comment, and leaves `pass` where a suite could be left empty."""
    block, text = source.blocks[index], source.text
    span, function = source.locate(index, block.span(statement)), function_of(block)
    first, last = line_at(text, span.start), line_at(text, span.end)
    before, after = text[first.start : span.start], text[span.end : last.end].lstrip()
    has_neighbour = function and statement in function.body and len(function.body) > 1
    if before.strip() or after.startswith(";") or (before and not has_neighbour):
        return Edit(span, "pass")
    if after:
        return Edit(Span(span.start, last.end - len(after)), "")
    return Edit(Span(first.start, next_line_start(text, last.end)), "")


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
def _top_level_use(source: PythonSource, module: str) -> tuple[bool, int | None]:
    """Whether a global or a class variable has the module's name, and the first block that surely imports it."""
    first = None
    for index, block in enumerate(source.blocks):
        for binding in bindings(block).get(module, ()) if module in block.text else ():
            if binding.scope is None and binding.imported != module:
                return True, None
            if first is None and not block.owner and binding.node in (block.statements or ()):
                first = index
    return False, first


def _is_local_at(block: Block, binding: Binding, offset: int) -> bool:
    span = block.span(binding.scope.node) if binding.scope else None
    return span is not None and span.start <= offset < span.end


def _has_run_by(block: Block, binding: Binding, offset: int) -> bool:
    """Whether it is an import that is above the offset, and in no branch of its function."""
    statement, function = binding.node, binding.scope and binding.scope.node
    if not isinstance(statement, ast.Import) or not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
        return False
    return statement in function.body and block.span(statement).end <= offset
