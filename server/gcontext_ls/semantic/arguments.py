"""Which arguments a script takes: those that it declares to a parser, and those that it reads from `sys.argv`."""

import ast
import re
from collections.abc import Mapping
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.bindings import assigned_values
from gcontext_ls.semantic.imports import imported_modules
from gcontext_ls.semantic.names import ModuleNames, module_names, qualified_name

# Each parameter of these is declared by a call. The others take them from a signature or a docstring.
_READABLE_PARSERS = frozenset({"argparse", "click"})
_PARSERS = _READABLE_PARSERS | {"optparse", "getopt", "typer", "fire", "docopt", "cyclopts", "tyro"}
_DECLARING_CALLS = ("add_argument", "argument", "option")
_OPEN_ENDED_CALLS = ("add_subparsers", "group", "parse_known_args")
_ARGV = re.compile(r"sys\.argv(?:\[(\d+):\])?")


class Parameter(NamedTuple):
    name: str  # `--days` for an option; empty where the script gives it none.
    required: bool


class ArgvRead(NamedTuple):
    """An argument that is taken by its position."""

    node: ast.expr
    position: int  # In `sys.argv`.
    variable: str  # What it is assigned to, if anything.


class ArgvUse(NamedTuple):
    block: Block
    reads: list[ArgvRead]
    # Every other use, such as in `len(args)` or `main(args)`, and where in `sys.argv` that list starts.
    others: Mapping[ast.expr, int]


def has_parser(source: PythonSource) -> bool:
    return not _PARSERS.isdisjoint(imported_modules(source))


def takes_arguments(source: PythonSource) -> bool:
    if argv_uses(source) or script_parameters(source) or imported_modules(source) & (_PARSERS - _READABLE_PARSERS):
        return True
    return has_parser(source) and any(_calls_named(block, _OPEN_ENDED_CALLS) for block in source.blocks)


def script_parameters(source: PythonSource) -> list[Parameter]:
    """Those that can be told, in order: from argparse, click or `sys.argv`."""
    if has_parser(source):
        return [_declared(call) for block in source.blocks for call in _calls_named(block, _DECLARING_CALLS)]
    uses = [use for _, use in argv_uses(source)]
    reads = sorted((read for use in uses for read in use.reads), key=lambda read: (read.position, read.variable))
    variables = {read.position: read.variable.lower() for read in reads}
    # A script that counts its arguments may do without some.
    return [Parameter(name, required=not any(use.others for use in uses)) for name in variables.values()]


def argv_uses(source: PythonSource) -> list[tuple[int, ArgvUse]]:
    """With the index of each block. `sys.argv[0]` is only the script's name, and is left out."""
    return source.collect(_argv_use, _argv_names) if "sys" in imported_modules(source) else []


@query
def _argv_names(source: PythonSource) -> ModuleNames:
    names = module_names(source)
    found = {name: target for name, target in names.items() if target == "sys" or _ARGV.fullmatch(target)}
    return {"argv": "sys.argv", **found} if names.get("*") == "sys.*" else found


def _argv_use(block: Block, names: ModuleNames) -> ArgvUse | None:
    aliases = (name.rpartition(".")[2] for name, target in names.items() if target != "sys")
    if "argv" not in block.text and not any(alias in block.text for alias in aliases):
        return None
    starts: dict[ast.expr, int] = {}
    nodes: list[ast.Name | ast.Attribute | ast.Subscript]
    nodes = [*block.nodes(ast.Name), *block.nodes(ast.Attribute), *block.nodes(ast.Subscript)]
    for node in nodes:
        if isinstance(node.ctx, ast.Load) and (argv := _ARGV.fullmatch(qualified_name(block, node, names) or "")):
            starts[node] = int(argv[1] or 0)
    others, reads = dict(starts), []
    variables = {value: target for target, value in assigned_values(block).items()}
    named = {_unconverted(value): getattr(target, "id", "") for value, target in variables.items()}
    for subscript in block.nodes(ast.Subscript):
        match subscript:
            case ast.Subscript(value, ast.Constant(int(index)), ast.Load()) if value in starts:
                reads.append(ArgvRead(subscript, starts[value] + index, named.get(subscript, "")))
                del others[value]
            case ast.Subscript(value) if subscript in starts:
                others.pop(value, None)
    tested = {node.target for node in block.nodes(ast.NamedExpr)}  # As in `if args := sys.argv[1:]`.
    for value in [each for each in others if each in variables]:
        match variables[value]:
            case ast.Tuple(targets) | ast.List(targets):
                fixed = [getattr(each, "id", "") for each in targets if not isinstance(each, ast.Starred)]
                reads += [ArgvRead(value, position, name) for position, name in enumerate(fixed, starts[value])]
                del others[value]
            case ast.Name() as alias if alias not in tested:
                del others[value]
    reads = [read for read in reads if read.position > 0]
    reads.sort(key=lambda read: block.span(read.node))
    return ArgvUse(block, reads, others) if reads or others else None


def _unconverted(value: ast.expr) -> ast.expr:
    """The `x` of `int(x)` or of `x.strip()`."""
    match value:
        case ast.Call(ast.Name(), [inner]) | ast.Call(ast.Attribute(inner)):
            return inner
    return value


def _calls_named(block: Block, functions: tuple[str, ...]) -> list[ast.Call]:
    calls = block.nodes(ast.Call) if any(name in block.text for name in functions) else ()
    return [call for call in calls if getattr(call.func, "attr", getattr(call.func, "id", "")) in functions]


def _declared(call: ast.Call) -> Parameter:
    spellings = [str(each.value) for each in call.args if isinstance(each, ast.Constant)]
    name = max(spellings, key=lambda each: (each.startswith("-"), len(each)), default="")
    keywords = {each.arg: getattr(each.value, "value", None) for each in call.keywords}
    is_optional = name.startswith("-") or "default" in keywords or keywords.get("nargs") in ("?", "*")
    return Parameter(name, required=keywords.get("required", not is_optional) is True)
