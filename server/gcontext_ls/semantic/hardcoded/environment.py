"""How a script gives values to its own environment: by fallbacks, and by changing it."""

import ast
import re
from collections import defaultdict
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.python.literals import Literal
from gcontext_ls.semantic.hardcoded.labels import text_of
from gcontext_ls.semantic.helpers import helpers
from gcontext_ls.semantic.names import ModuleNames, module_names, qualified_name
from gcontext_ls.text import Span

_ENVIRON = "os.environ"
_READERS = "os.getenv", "os.environ.get", "os.environ.setdefault"
# What each kind of node must index or call, in order to supply a variable.
_RECEIVERS = {ast.Assign: (_ENVIRON,), ast.Expr: ("os.environ.setdefault",), ast.Call: _READERS, ast.BoolOp: _READERS}
_BULK_CHANGES = "os.environ.clear", "os.environ.popitem", "os.environ.update", "patch.dict"
_Use = tuple[ast.expr | ast.stmt, ast.expr, ast.expr]


class Supply(NamedTuple):
    name: str  # Of the variable.
    node: ast.expr | ast.stmt  # The read that has the literal as its fallback, or the statement that sets it.


def variable_supplied_by(source: PythonSource, literal: Literal) -> Supply | None:
    if literal.is_bytes or literal.node is None:
        return None
    for node, receiver, key in _uses_with_a_key(literal.block).get(literal.node, ()):
        is_name = re.fullmatch(r"[A-Za-z_]\w{0,99}", text_of(key), re.ASCII)
        if is_name and qualified_name(literal.block, receiver, module_names(source)) in _RECEIVERS[type(node)]:
            return Supply(text_of(key), node)
    return None


def may_change(source: PythonSource, name: str, except_at: Span) -> bool:
    """Whether the script, outside `except_at`, or a file that it imports may replace or remove a variable."""
    for module in (source, *helpers(source)):
        for start, changes in module.collect_with_offsets(_changes, module_names):
            spans = [span.shifted(start) for changed, span in changes if changed in (name, "")]
            if any(module is not source or not span.touches(except_at) for span in spans):
                return True
    return False


@query
def _uses_with_a_key(block: Block) -> dict[ast.expr, list[_Use]]:
    """For each value: the code around it, what that calls or indexes, and the key."""
    found: dict[ast.expr, list[_Use]] = defaultdict(list)
    for node in (node for kind in _RECEIVERS for node in block.nodes_by_type.get(kind, ())):
        match node:
            case (
                ast.Assign([ast.Subscript(receiver, key)], value)
                | ast.Expr(ast.Call(receiver, [key, value], []))
                | ast.Call(receiver, [key, value], [])
                | ast.Call(receiver, [key], [ast.keyword("default", value)])
                | ast.BoolOp(ast.Or(), [ast.Call(receiver, [key], []), value])
            ):
                found[value].append((node, receiver, key))
    return found


def _changes(block: Block, names: ModuleNames) -> list[tuple[str, Span]]:
    """The variable that each changes; empty where that could be any."""
    aliases = [name.rpartition(".")[2] for name, target in names.items() if "env" in target]
    if not any(word in block.text for word in ("env", *aliases)):
        return []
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
