"""Which arguments a script takes: those that it declares to a parser, and those that it reads from `sys.argv`."""

import ast
import re
from collections.abc import Mapping
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.bindings import assigned_values, bindings, scope_at
from gcontext_ls.semantic.imports import imported_modules
from gcontext_ls.semantic.names import ModuleNames, module_names, qualified_name
from gcontext_ls.semantic.syntax import SortedNodes, start_of
from gcontext_ls.text import Span, line_at

# Each parameter of these is declared by a call. The others take them from a signature or a docstring.
_READABLE_PARSERS = frozenset({"argparse", "click"})
_PARSERS = _READABLE_PARSERS | {"optparse", "getopt", "typer", "fire", "docopt", "cyclopts", "tyro"}
_DECLARING_CALLS = ("add_argument", "argument", "option")
_OPEN_ENDED_CALLS = ("add_subparsers", "group", "parse_known_args")
_SIMPLE_STATEMENTS = ast.Assign, ast.AnnAssign, ast.Expr, ast.Return
_CONDITIONAL = ast.IfExp, ast.BoolOp, ast.Lambda, ast.comprehension
# Line ends and comments, and then the indentation of the next statement.
_ONLY_COMMENTS = re.compile(r"(?:[ \t]*+(?:#[^\r\n]*+)?[\r\n])++([ \t]*+)")
_ARGV = re.compile(r"sys\.argv(?:\[(\d+):\])?")


class Parameter(NamedTuple):
    name: str  # `--days` for an option; empty where the script gives it none.
    required: bool


class ArgvRead(NamedTuple):
    """An argument that is taken by its position."""

    node: ast.expr
    span: Span
    position: int  # In `sys.argv`.
    variable: str  # What it is assigned to, if anything.
    statement: Span | None  # Where that is a simple one, which cannot run without the read.
    in_function: bool


class ArgvUse(NamedTuple):
    block: Block
    reads: list[ArgvRead]
    # Every other use, such as in `len(args)`, `main(args)` or `args += more`, and where in `sys.argv` that list starts.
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


def needed_together(source: PythonSource) -> list[ArgvRead]:
    """The first reads of `sys.argv`, for as long as they are plain assignments that follow one another."""
    found: list[ArgvRead] = []
    previous = None
    for index, read in ((index, read) for index, use in argv_uses(source) for read in use.reads):
        statement = read.statement and source.locate(index, read.statement)
        if not statement:
            break
        if previous and statement != previous:
            gap = _ONLY_COMMENTS.fullmatch(source.text, previous.end, statement.start)
            margin = source.text[line_at(source.text, previous.start).start : previous.start]
            if not gap or gap[1] != margin or not found[-1].variable:
                break
        found.append(read)
        previous = statement
    return found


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
        if argv := _ARGV.fullmatch(qualified_name(block, node, names) or ""):
            starts[node] = int(argv[1] or 0)
    others, reads = dict(starts), []
    variables = {value: target for target, value in assigned_values(block).items()}
    named = {_unconverted(value): getattr(target, "id", "") for value, target in variables.items()}
    for subscript in block.nodes(ast.Subscript):
        match subscript:
            case ast.Subscript(value, ast.Constant(int(index)), ast.Load()) if value in starts:
                reads.append(_read(block, subscript, starts[value] + index, named.get(subscript, "")))
                del others[value]
            case ast.Subscript(value, ctx=ast.Load()) if subscript in starts:
                others.pop(value, None)
    tested = {node.target for node in block.nodes(ast.NamedExpr)}  # As in `if args := sys.argv[1:]`.
    for value in [each for each in others if each in variables]:
        match variables[value]:
            case ast.Tuple(targets) | ast.List(targets):
                fixed = [getattr(each, "id", "") for each in targets if not isinstance(each, ast.Starred)]
                reads += [_read(block, value, position, name) for position, name in enumerate(fixed, starts[value])]
                del others[value]
            case ast.Name() as alias if alias not in tested and len(bindings(block)[alias.id]) == 1:
                del others[value]
                others.pop(alias, None)
    reads = sorted((read for read in reads if read.position > 0), key=lambda read: read.span)
    return ArgvUse(block, reads, others) if reads or others else None


def _read(block: Block, node: ast.expr, position: int, variable: str) -> ArgvRead:
    around = _unconditional_statements(block).around(node)
    statement = block.span(around) if around else None
    return ArgvRead(node, block.span(node), position, variable, statement, scope_at(block, start_of(node)) is not None)


@query
def _unconditional_statements(block: Block) -> SortedNodes[ast.stmt]:
    """The simple statements of which every part runs."""
    simple = (each for kind in _SIMPLE_STATEMENTS for each in block.nodes(kind))
    return SortedNodes(each for each in simple if not any(isinstance(part, _CONDITIONAL) for part in ast.walk(each)))


def _unconverted(value: ast.expr) -> ast.expr:
    """The `x` of `int(x)` or of `x.strip()`."""
    match value:
        case ast.Call(ast.Name("int" | "float" | "str" | "Path"), [inner]) | ast.Call(ast.Attribute(inner)):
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
