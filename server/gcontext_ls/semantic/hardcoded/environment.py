"""How a script gives values to its own environment: by fallbacks, and by changing it."""

import ast
import re
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.python.literals import Literal
from gcontext_ls.semantic.hardcoded.labels import text_of
from gcontext_ls.semantic.names import ModuleNames, module_names, qualified_name
from gcontext_ls.text import Span

_ENVIRON = "os.environ"
_READERS = "os.getenv", "os.environ.get", "os.environ.setdefault"
_SETTERS = "os.putenv", "os.environ.setdefault"
_BULK_CHANGES = "os.environ.clear", "os.environ.popitem", "os.environ.update", "patch.dict"


class Supply(NamedTuple):
    name: str  # Of the variable.
    node: ast.expr | ast.stmt  # The read that has the literal as its fallback, or the statement that sets it.


def variable_supplied_by(source: PythonSource, literal: Literal) -> Supply | None:
    if literal.is_bytes or literal.node is None:
        return None
    for node, receiver, expected, key in _uses_with_a_key(literal.block).get(literal.node, ()):
        is_name = re.fullmatch(r"[A-Za-z_]\w{0,99}", text_of(key), re.ASCII)
        if is_name and qualified_name(literal.block, receiver, module_names(source)) in expected:
            return Supply(text_of(key), node)
    return None


def may_change(source: PythonSource, name: str, except_at: Span) -> bool:
    """Whether the script may replace or remove a variable, in any code but that which touches `except_at`."""
    for start, changes in source.collect_with_offsets(_changes, module_names):
        if any(changed in (name, "") and not span.shifted(start).touches(except_at) for changed, span in changes):
            return True
    return False


_Use = tuple[ast.expr | ast.stmt, ast.expr, tuple[str, ...], ast.expr]


@query
def _uses_with_a_key(block: Block) -> dict[ast.expr, list[_Use]]:
    """For each value: the code around it, what that calls or indexes, what this must be, and the key."""
    found: dict[ast.expr, list[_Use]] = {}
    for kind in ast.Assign, ast.Expr, ast.Call, ast.BoolOp:
        for node in block.nodes(kind):
            match node:
                case ast.Assign([ast.Subscript(receiver, key)], value):
                    found.setdefault(value, []).append((node, receiver, (_ENVIRON,), key))
                case ast.Expr(ast.Call(receiver, [key, value], [])):
                    found.setdefault(value, []).append((node, receiver, _SETTERS, key))
                case (
                    ast.Call(receiver, [key, value], [])
                    | ast.Call(receiver, [key], [ast.keyword("default", value)])
                    | ast.BoolOp(ast.Or(), [ast.Call(receiver, [key], []), value])
                ):
                    found.setdefault(value, []).append((node, receiver, _READERS, key))
    return found


def _changes(block: Block, names: ModuleNames) -> list[tuple[str, Span]]:
    """The variable that each changes; empty where that could be any."""
    found = []
    statements: list[ast.Assign | ast.AugAssign | ast.Delete]
    statements = [*block.nodes(ast.Assign), *block.nodes(ast.AugAssign), *block.nodes(ast.Delete)]
    for statement in statements:
        for target in [statement.target] if isinstance(statement, ast.AugAssign) else statement.targets:
            mapping, key = (target.value, target.slice) if isinstance(target, ast.Subscript) else (target, None)
            makes_an_alias = isinstance(statement, ast.Assign) and isinstance(target, ast.Name)
            if not makes_an_alias and qualified_name(block, mapping, names) == _ENVIRON:
                found.append((text_of(key), block.span(statement)))
    for call in block.nodes(ast.Call):
        callee = qualified_name(block, call.func, names) or ""
        overrides = callee.endswith("load_dotenv") and any(each.arg == "override" for each in call.keywords)
        if overrides or callee.endswith(_BULK_CHANGES):
            found.append(("", block.span(call)))
        elif callee == "os.environ.pop" and call.args:
            found.append((text_of(call.args[0]), block.span(call)))
    return found
