"""What a script does when its argument is missing. Any check of the arguments that is not plain is trusted."""

import ast
import json
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.rules.model import Example, Fix, Problem, Severity, rule
from gcontext_ls.semantic.arguments import ArgvRead, ArgvUse, argv_uses, has_parser
from gcontext_ls.semantic.bindings import scope_at
from gcontext_ls.semantic.import_edits import import_edits
from gcontext_ls.semantic.imports import is_imported
from gcontext_ls.semantic.syntax import EXITS, SortedNodes, dotted_name, gives_up, is_inside, start_of, suites_catching
from gcontext_ls.text import Edit, Span, line_at, newline_of

_MAX_ARGUMENTS = 20
_PRINTS = ("print", "sys.stderr.write", "sys.stdout.write")
_CONDITIONAL = ast.IfExp, ast.BoolOp, ast.Lambda, ast.comprehension
_CONVERSIONS = ("int", "float", "str", "Path", "print")
# The rest of a line, any blank lines and comments, and the indentation of the next line.
_NEXT_LINE = re.compile(r"(?:[ \t]*+(?:#[^\r\n]*+)?(?:\r\n?|\n))++([ \t]*+)")
_READ = 'email = sys.argv[1]\nprint(f"# {email}")\n'
_GUARD = 'if len(sys.argv) < 2:\n    print("Usage: find.py <email>")\n    sys.exit(1)\n'


class _Guard(NamedTuple):
    """An `if` on the number of arguments."""

    statement: ast.If
    length: int  # That `sys.argv` must have.
    when_missing: list[ast.stmt]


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
    `--fix` adds the check only at the top level or in `main`, where no caller can be catching the error.
    """
    uses = [] if has_parser(source) else argv_uses(source)
    reads = [(index, use.block, read) for index, use in uses for read in use.reads]
    if not reads or any(_is_caught(source, block, read) for _, block, read in reads[:_MAX_ARGUMENTS]):
        return
    index, block, read = reads[0]
    around = [block.span(each) for each in _simple_statements(block) if is_inside(read.node, [each])]
    statement = source.locate(index, around[0]) if around else None
    checks = [(place, use.block, node) for place, use in uses for node in use.others]
    if all(_comes_after(source, statement, _function_around(block, read.node), *check) for check in checks):
        yield Problem(
            source.locate(index, block.span(read.node)),
            "Without this argument the script ends in a traceback, which an agent takes for a bug. "
            "Check for it first: print a usage line and exit 1.",
            _add_guard(source, statement.start, _is_uncaught(source, index, block, read)) if statement else (),
        )
    elif len(checks) == 1:
        for index, use in uses:
            for guard in _guards(use):
                yield from _check_guard(source, index, use.block, guard)


def _comes_after(
    source: PythonSource, read: Span | None, function: str, index: int, block: Block, use: ast.expr
) -> bool:
    """Whether a use of `sys.argv` is too late to protect a read."""
    start = source.locate(index, block.span(use)).start
    return read is not None and start >= read.end and _function_around(block, use) == function


def _check_guard(source: PythonSource, index: int, block: Block, guard: _Guard) -> Iterator[Problem]:
    if fault := _fault(block, guard.when_missing):
        message = f"Without its argument this script {fault}. Print a usage line, then call `sys.exit(1)`."
        yield Problem(source.locate(index, block.span(guard.statement.test)), message)
    elif guard.when_missing and gives_up(guard.when_missing):
        after = _next_in_suite(source, source.locate(index, block.span(guard.statement)))
        if short := [span for span, read in _certain_reads(source, after) if read.position >= guard.length]:
            yield Problem(
                short[0],
                "The usage check lets a run through without this argument, and it then ends in a traceback. "
                "Make the check ask for it too.",
            )


def _guards(use: ArgvUse) -> Iterator[_Guard]:
    for statement in use.block.nodes(ast.If):
        match statement.test:
            case ast.UnaryOp(ast.Not(), counted) if counted in use.others:
                yield _Guard(statement, use.others[counted] + 1, statement.body)
            case ast.Compare(ast.Call(ast.Name("len"), [counted]), [op], [ast.Constant(int(n))]) if (
                counted in use.others
            ):
                length = use.others[counted] + n
                if isinstance(op, ast.LtE | ast.Gt):
                    length += 1
                if isinstance(op, ast.Eq) and length == 1:
                    yield _Guard(statement, 2, statement.body)
                elif length > 1:
                    too_few = isinstance(op, ast.Lt | ast.LtE | ast.NotEq)
                    yield _Guard(statement, length, statement.body if too_few else statement.orelse)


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


def _is_caught(source: PythonSource, block: Block, read: ArgvRead) -> bool:
    """Whether the read, or a call of its function, is where the error is handled."""
    error = "IndexError" if isinstance(getattr(read.node, "slice", None), ast.Constant) else "ValueError"
    if any(is_inside(read.node, suite) for suite in suites_catching(block, error, "LookupError")):
        return True
    function = _function_around(block, read.node)
    return bool(function) and any(function in called for called in source.facts(_called_in_try))


def _called_in_try(block: Block) -> set[str]:
    """The last word of each callee whose failure for want of an argument would be handled."""
    if "except" not in block.text and "suppress(" not in block.text:
        return set()
    calls = SortedNodes(block.nodes(ast.Call))
    suites = suites_catching(block, "IndexError", "LookupError", "ValueError")
    return {getattr(call.func, "attr", _callee(call)) or "" for suite in suites for call in calls.within(suite)}


def _function_around(block: Block, node: ast.expr) -> str:
    scope = scope_at(block, start_of(node))
    return getattr(scope.node, "name", "<anonymous>") if scope else ""


def _simple_statements(block: Block) -> list[ast.stmt]:
    return [*block.nodes(ast.Assign), *block.nodes(ast.AnnAssign), *block.nodes(ast.Expr), *block.nodes(ast.Return)]


def _certain_reads(source: PythonSource, start: int) -> list[tuple[Span, ArgvRead]]:
    """The reads of the statements that follow one another from an offset, up to one that might end the run."""
    uses, found = dict(argv_uses(source)), []
    for _ in range(_MAX_ARGUMENTS):
        index = source.index_at(start)
        if index not in uses:
            break
        block, reads, _ = uses[index]
        spans = {each: source.locate(index, block.span(each)) for each in _simple_statements(block)}
        statement = next((each for each, span in spans.items() if span.start == start), None)
        inside = set(ast.walk(statement)) if statement else set()
        if not statement or any(isinstance(node, _CONDITIONAL) for node in inside):
            break
        found += [(source.locate(index, block.span(read.node)), read) for read in reads if read.node in inside]
        if any(_callee(node) not in (None, *_CONVERSIONS) for node in inside if isinstance(node, ast.Call)):
            break
        start = _next_in_suite(source, spans[statement])
    return found


def _next_in_suite(source: PythonSource, statement: Span) -> int:
    """Where the next statement with the same indentation starts; -1 if the suite ends first."""
    following = _NEXT_LINE.match(source.text, statement.end)
    return following.end() if following and following[1] == _margin(source, statement.start) else -1


def _margin(source: PythonSource, offset: int) -> str:
    return source.text[line_at(source.text, offset).start : offset]


def _is_uncaught(source: PythonSource, index: int, block: Block, read: ArgvRead) -> bool:
    """Whether it is sure that no caller catches the IndexError. One that does would not catch an exit."""
    function = _function_around(block, read.node)
    if function not in ("", "main") or is_imported(source):
        return False
    return not function or all(place == index for place, _ in source.collect(_called_in_try))


def _add_guard(source: PythonSource, start: int, automatic: bool) -> tuple[Fix, ...]:
    certain = [each for _, each in _certain_reads(source, start)]
    last = max((each.position for each in certain), default=0)
    if not 0 < last <= _MAX_ARGUMENTS or _margin(source, start).strip() or import_edits(source, "sys", start) != ():
        return ()
    names = {each.position: each.variable.lower() for each in certain if each.variable}
    blanks = [f"<{names.get(position, 'argument')}>" for position in range(1, last + 1)]
    usage = json.dumps(" ".join(["Usage:", posixpath.basename(source.path), *blanks]), ensure_ascii=False)
    margin = _margin(source, start)
    step = "\t" if "\t" in margin else "    "
    lines = f"if len(sys.argv) < {last + 1}:", f"{step}print({usage})", f"{step}sys.exit(1)", ""
    edit = Edit.insert(start, (newline_of(source.text) + margin).join(lines))
    return (Fix("Add a usage line", (edit,), automatic=automatic),)
