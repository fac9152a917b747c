"""How a script uses `sys.argv`."""

import ast
import re
from collections.abc import Mapping
from itertools import count, takewhile
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.bindings import assigned_values, binding_of, bindings
from gcontext_ls.semantic.imports import imported_modules
from gcontext_ls.semantic.names import ModuleNames, callees, module_names, qualified_name
from gcontext_ls.semantic.syntax import function_of, nodes_in, start_of

_PARSERS = frozenset({"argparse", "click", "optparse", "getopt", "typer", "fire", "docopt", "cyclopts", "tyro"})
_SIMPLE_STATEMENTS = ast.Assign, ast.AnnAssign, ast.Expr, ast.Return
_CONDITIONAL = {ast.IfExp, ast.BoolOp, ast.Lambda, ast.comprehension}
_ARGV = re.compile(r"sys\.argv(?:\[(\d+):\])?")


class ArgvRead(NamedTuple):
    """An argument that is taken by its position."""

    node: ast.expr
    position: int  # In `sys.argv`.
    variable: str  # What it is assigned to, if anything.


class ArgvUse(NamedTuple):
    block: Block
    reads: list[ArgvRead]
    # Every other use, such as in `len(args)` or `args += more`, and where in `sys.argv` that list starts.
    others: Mapping[ast.expr, int]


def has_parser(source: PythonSource) -> bool:
    return not _PARSERS.isdisjoint(imported_modules(source))


def takes_arguments(source: PythonSource) -> bool:
    if imported_modules(source) & _PARSERS == {"argparse"} and "add_" not in source.text:
        return bool(argv_uses(source))
    return has_parser(source) or bool(argv_uses(source))


def argv_uses(source: PythonSource) -> list[tuple[int, ArgvUse]]:
    """With the index of each block. `sys.argv[0]` is only the script's name, and is left out."""
    return source.collect(_argv_use, _argv_names) if "sys" in imported_modules(source) else []


@query
def needed_together(source: PythonSource) -> dict[ArgvRead, ast.stmt]:
    """The first read of `sys.argv` and those that surely follow it, each with its statement."""
    uses = {index: use for index, use in argv_uses(source) if use.reads}
    first = min(uses, default=0)
    adjacent = [uses[index] for index in takewhile(uses.__contains__, count(first))]
    reads = [read for use in adjacent for read in use.reads]
    top_level = [each for use in adjacent for each in use.block.statements or ()]
    found: dict[ArgvRead, ast.stmt] = {}
    for statement in _suite_from(top_level, reads[0].node) if reads else ():
        parts = nodes_in([statement])
        own = [read for read in reads if read.node in parts]
        if not own or not isinstance(statement, _SIMPLE_STATEMENTS) or _CONDITIONAL & set(map(type, parts)):
            break
        found |= dict.fromkeys(own, statement)
        if not all(read.variable for read in own):  # It is passed to something, which may end the script.
            break
    return found


def _suite_from(suite: list[ast.stmt], node: ast.expr) -> list[ast.stmt]:
    """The innermost statement that holds a node, and those that follow it in its suite."""
    for at, statement in enumerate(suite):
        if node in ast.walk(statement):
            inner = (_suite_from(getattr(statement, field, []), node) for field in ("body", "orelse", "cases"))
            return max(inner, key=len) or suite[at:]
    return []


@query
def _argv_names(source: PythonSource) -> ModuleNames:
    """The globals that lead to `sys.argv`. After `main(sys.argv)`, "main(" stands for the parameter of `main`."""
    known = module_names(source)
    names = {name: target for name, target in known.items() if target == "sys" or _ARGV.fullmatch(target)}
    if known.get("*") == "sys.*":
        names["argv"] = "sys.argv"
    passed = [each for _, found in source.collect(_passed_to_main) for each in found]
    return {**names, "main(": passed[0]} if len(passed) == 1 and _ARGV.fullmatch(passed[0]) else names


def _passed_to_main(block: Block) -> list[str]:
    calls = [call for call, name in callees(block).items() if name == "main"] if "main(" in block.text else []
    return [ast.unparse(call.args[0]) if len(call.args) == 1 else "" for call in calls]


def _start_in_argv(block: Block, node: ast.expr, names: ModuleNames) -> int | None:
    """Where in `sys.argv` a list starts, if it is the rest of that."""
    name, function = qualified_name(block, node, names), function_of(block)
    if function and function.name == "main" and isinstance(node, ast.Name):
        binding = binding_of(block, node)
        name = names.get("main(") if binding and binding.node in function.args.args[:1] else name
    argv = _ARGV.fullmatch(name or "")
    return int(argv[1] or 0) if argv else None


def _argv_use(block: Block, names: ModuleNames) -> ArgvUse | None:
    aliases = (name.rpartition(".")[2] for name, target in names.items() if target != "sys")
    if "argv" not in block.text and not any(alias in block.text for alias in aliases):
        return None
    nodes: list[ast.expr] = [*block.nodes(ast.Name), *block.nodes(ast.Attribute), *block.nodes(ast.Subscript)]
    starts = {node: start for node in nodes if (start := _start_in_argv(block, node, names)) is not None}
    passed = [call.args[0] for call, name in callees(block).items() if name == "main" and "main(" in names]
    others, reads = {node: start for node, start in starts.items() if node not in passed}, []
    variables = {value: target for target, value in assigned_values(block).items()}
    named = {_unconverted(value): getattr(target, "id", "") for value, target in variables.items()}
    for subscript in block.nodes(ast.Subscript):
        match subscript:
            case ast.Subscript(value, ast.Constant(int(index)), ast.Load()) if value in starts:
                reads.append(ArgvRead(subscript, starts[value] + index, named.get(subscript, "")))
                del others[value]
            case ast.Subscript(value, ctx=ast.Load()) if subscript in starts:
                others.pop(value, None)
    tested = {node.target for node in block.nodes(ast.NamedExpr)}  # As in `if args := sys.argv[1:]`.
    for value in [each for each in others if each in variables]:
        match variables[value]:
            case ast.Tuple(targets) | ast.List(targets):
                fixed = [getattr(each, "id", "") for each in targets if not isinstance(each, ast.Starred)]
                reads += [ArgvRead(value, position, name) for position, name in enumerate(fixed, starts[value])]
                del others[value]
            case ast.Name() as alias if alias not in tested and len(bindings(block)[alias.id]) == 1:
                del others[value]
                others.pop(alias, None)
    reads = sorted((read for read in reads if read.position > 0), key=lambda read: start_of(read.node))
    return ArgvUse(block, reads, others) if reads or others else None


def _unconverted(value: ast.expr) -> ast.expr:
    """The `x` of `int(x)` or of `x.strip()`."""
    match value:
        case ast.Call(ast.Name("int" | "float" | "str" | "Path"), [inner]) | ast.Call(ast.Attribute(inner)):
            return inner
    return value
