"""What a script does when its argument is missing. Any check of the arguments that is not plain is trusted."""

import ast
import json
import posixpath
from collections.abc import Iterator

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.rules.model import Example, Fix, Problem, Severity, rule
from gcontext_ls.semantic.arguments import ArgvRead, ArgvUse, argv_uses, has_parser, needed_together
from gcontext_ls.semantic.import_edits import import_edits
from gcontext_ls.semantic.imports import is_imported
from gcontext_ls.semantic.scripts import is_script
from gcontext_ls.semantic.syntax import EXITS, dotted_name, function_of, is_inside, suites_catching
from gcontext_ls.text import Edit, line_at, newline_of

_MAX_ARGUMENTS = 20
_PRINTS = ("print", "sys.stderr.write", "sys.stdout.write")
_READ = 'email = sys.argv[1]\nprint(f"# {email}")\n'
_GUARD = 'if len(sys.argv) < 2:\n    print("Usage: find.py <email>")\n    sys.exit(1)\n'


@rule(
    "script-no-usage",
    Severity.INFO,
    PythonSource,
    Example("members/find.py", f"import sys\n\n{_READ}", f"import sys\n\n{_GUARD}{_READ}"),
)
def no_usage(source: PythonSource) -> Iterator[Problem]:
    """A script needs an argument, but does not print a usage line and exit 1 without it.

    An agent that gets a traceback sets out to repair a script that is not broken, and one that gets exit code 0
    reports success. argparse, click and typer do the right thing by themselves. An optional argument needs neither.
    """
    uses = [] if has_parser(source) else argv_uses(source)
    reads = [(index, read) for index, use in uses for read in use.reads]
    if not reads or _may_be_caught(source, *reads[0]):
        return
    index, first = reads[0]
    checks = [(place, use, node) for place, use in uses for node in use.others]
    if all(_is_too_late(index, first, *check) for check in checks):
        yield Problem(
            source.locate(index, first.span),
            "Without this argument the script ends in a traceback, which an agent takes for a bug. "
            "Check for it first: print a usage line and exit 1.",
            _add_guard(source, index, first),
        )
    elif len(checks) == 1:
        place, use, _ = checks[0]
        for test, branch in _branches_for_missing(use):
            if fault := _fault(use.block, branch):
                message = f"Without its argument this script {fault}. Print a usage line, then call `sys.exit(1)`."
                yield Problem(source.locate(place, use.block.span(test)), message)


def _is_too_late(index: int, read: ArgvRead, place: int, use: ArgvUse, node: ast.expr) -> bool:
    """Whether another use of `sys.argv` surely runs after a read, and so cannot protect it."""
    if not read.statement or (place, use.block.span(node).start) < (index, read.statement.end):
        return False
    return place == index or not (read.in_function or function_of(use.block))


def _may_be_caught(source: PythonSource, index: int, read: ArgvRead) -> bool:
    """By a `try` around the read, or, for one in a function, by a `try` anywhere else in the file."""
    block = source.blocks[index]
    errors = (
        ("IndexError", "LookupError") if isinstance(getattr(read.node, "slice", 0), ast.Constant) else ("ValueError",)
    )
    if any(is_inside(read.node, suite) for suite in suites_catching(block, *errors)):
        return True
    callers = (each for each in source.blocks if each is not block or not function_of(block))
    return read.in_function and any(suites_catching(each, *errors) for each in callers)


def _branches_for_missing(use: ArgvUse) -> Iterator[tuple[ast.expr, list[ast.stmt]]]:
    """Each plain test of how many arguments there are, and the branch that is taken with too few."""
    for statement in use.block.nodes(ast.If):
        match statement.test:
            case ast.UnaryOp(ast.Not(), counted) if counted in use.others:
                yield statement.test, statement.body
            case ast.Compare(ast.Call(ast.Name("len"), [counted]), [op], [ast.Constant(n)]) if counted in use.others:
                has_none = isinstance(op, ast.Eq) and n == 1 - use.others[counted]
                too_few = has_none or isinstance(op, ast.Lt | ast.LtE | ast.NotEq)
                yield statement.test, statement.body if too_few else statement.orelse


def _fault(block: Block, branch: list[ast.stmt]) -> str:
    """What is wrong with the branch for a missing argument. One that does any work of its own is right."""
    prints = [each for each in branch if isinstance(each, ast.Expr) and _callee(each.value) in _PRINTS]
    match [each for each in branch if each not in prints]:
        case []:
            shows_usage = any("usage" in block.span(each).of(block.text).lower() for each in prints)
            return "prints its usage but goes on" if shows_usage else ""
        case [ast.Expr(ast.Call(args=status) as call) | ast.Raise(ast.Call(args=status) as call)]:
            if _callee(call) not in (*EXITS, "SystemExit"):
                return ""
        case [ast.Return(value)]:
            status = [value] if value else []
        case _:
            return ""
    match status:
        case [] | [ast.Constant(0 | None)]:
            return "exits with 0, which says that it worked"
        case [ast.Constant(int())] if not prints:
            return "stops without a usage line"
    return ""


def _callee(node: ast.expr) -> str | None:
    return dotted_name(node.func) if isinstance(node, ast.Call) else None


def _add_guard(source: PythonSource, index: int, first: ArgvRead) -> tuple[Fix, ...]:
    if not first.statement:
        return ()
    start = source.locate(index, first.statement).start
    margin = source.text[line_at(source.text, start).start : start]
    names = {read.position: read.variable.lower() for read in needed_together(source)}
    if margin.strip() or max(names) > _MAX_ARGUMENTS or import_edits(source, "sys", start) != ():
        return ()
    blanks = [f"<{names.get(position) or 'argument'}>" for position in range(1, max(names) + 1)]
    usage = json.dumps(" ".join(["Usage:", posixpath.basename(source.path), *blanks]), ensure_ascii=False)
    step = "\t" if "\t" in margin else "    "
    lines = f"if len(sys.argv) < {max(names) + 1}:", f"{step}print({usage})", f"{step}sys.exit(1)", ""
    edit = Edit.insert(start, (newline_of(source.text) + margin).join(lines))
    # A file that imports this one may catch the IndexError, and would not catch an exit.
    is_helper = is_imported(source) or (first.in_function and not is_script(source))
    return (Fix("Add a usage line", (edit,), automatic=not is_helper),)
