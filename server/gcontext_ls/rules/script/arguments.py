"""How one block uses the command line: what it takes for granted, and what it does when that is missing."""

import ast
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.imports import aliases, dotted_name
from gcontext_ls.semantic.lookups import assignments
from gcontext_ls.semantic.regions import EXITS, InOrder, catches, function_of
from gcontext_ls.text import Span

PARSERS = frozenset({"argparse", "optparse", "getopt", "click", "typer", "fire", "docopt", "cyclopts", "tyro"})

ARGV = "argv"
_SPEAKING_OR_LEAVING = frozenset({"print", "sys.stderr.write", "sys.stdout.write", "SystemExit", *EXITS})
_BAIL_OUTS = ("usage", "help", "die", "fail", "fatal", "abort", "error", "exit", "bail")


class Fault(Enum):
    NONE = ""
    SILENT = "stops without a usage line"
    SUCCEEDS = "exits with 0, which says that it worked"
    GOES_ON = "prints its usage but goes on"


class Read(NamedTuple):
    """An argument that is taken for granted."""

    length: int  # The length that `sys.argv` must have.
    span: Span
    statement: int | None  # Where its statement starts, if that starts a line.
    variable: str


class Guard(NamedTuple):
    """A branch for missing arguments."""

    span: Span
    fault: Fault
    length: int | None  # The length that `sys.argv` has after it, where that is plain.


class Use(NamedTuple):
    reads: tuple[Read, ...]
    guards: tuple[Guard, ...]


def has_parser(python: PythonSource) -> bool:
    return any(target.partition(".")[0] in PARSERS for target in aliases(python).values())


def takes_arguments(python: PythonSource) -> bool:
    return any(map(_reads_arguments, python.blocks)) or (has_parser(python) and _declares_parameters(python))


def argument_uses(python: PythonSource) -> list[tuple[int, Use]]:
    return python.collect_with_offsets(_use, _all_holders) if any(python.facts(_shared_holders)) else []


@query
def _all_holders(python: PythonSource) -> object:
    return {name: cut for each in python.facts(_shared_holders) if each for name, cut in each.items()}


def _shared_holders(block: Block) -> dict[str, int]:
    """What a block hands the arguments to, and how many it cuts off first: variables, and `f()` for functions."""
    if ARGV not in block.text:
        return {}
    found = {ARGV: 0} | ({} if function_of(block) else _variables(block))
    for call in block.nodes(ast.Call):
        if isinstance(call.func, ast.Name) and call.args and (cut := _cut(call.args[0])) is not None:
            found[f"{call.func.id}()"] = cut
    return {name: cut for name, cut in found.items() if name not in ("len()", "print()")}


def _variables(block: Block) -> dict[str, int]:
    return {name: cut for name, value in assignments(block) if (cut := _cut(value)) is not None}


def _use(block: Block, shared: Mapping[str, int]) -> Use | None:
    if not any(name.removesuffix("()") in block.text for name in shared):
        return None
    holders = dict(shared)
    if function := function_of(block):
        for name in (each.arg for each in block.nodes(ast.arg) if each.arg != ARGV):
            holders.pop(name, None)
        if function.args.args and f"{function.name}()" in shared:
            holders[function.args.args[0].arg] = shared[f"{function.name}()"]
    use = _Reader(block, holders | _variables(block)).use()
    return use if use.reads or use.guards else None


def _reads_arguments(block: Block) -> bool:
    """`sys.argv[0]` is only the script's own name."""
    if ARGV not in block.text:
        return False
    own_name = {node.value for node in block.nodes(ast.Subscript) if _index(node) == 0}
    nodes: list[ast.expr] = [*block.nodes(ast.Attribute), *block.nodes(ast.Name)]
    return any(_is_argv(node) and node not in own_name for node in nodes)


def _declares_parameters(python: PythonSource) -> bool:
    """Only argparse and click show it plainly when a script has none."""
    plain = all(target.partition(".")[0] not in PARSERS - {"argparse", "click"} for target in aliases(python).values())
    return not plain or any(
        word in python.text for word in ("argument(", "option(", "add_subparsers(", "group(", "parse_known")
    )


def _is_argv(node: ast.expr) -> bool:
    return (isinstance(node, ast.Attribute) and node.attr == ARGV) or (isinstance(node, ast.Name) and node.id == ARGV)


def _index(node: ast.Subscript) -> int | None:
    return node.slice.value if isinstance(node.slice, ast.Constant) and type(node.slice.value) is int else None


def _cut(node: ast.expr) -> int | None:
    """How many items an expression cuts off the front of `sys.argv`; None if it is something else."""
    match node:
        case ast.Subscript(value, ast.Slice(ast.Constant(int(start)), None, None)) if _is_argv(value):
            return start
        case ast.IfExp(orelse=ast.List([_, *_])) | ast.BoolOp(_, [_, ast.List([_, *_])]):
            return None  # It has a default.
        case ast.IfExp(_, first, second) | ast.BoolOp(_, [first, second]):
            return max((cut for cut in map(_cut, (first, second)) if cut is not None), default=None)
        case ast.ListComp(generators=[ast.comprehension(iter=source)]) | ast.Call(ast.Name("list"), [source]):
            return _cut(source)
        # These are empty or zero exactly when the arguments are missing.
        case ast.Call(ast.Name("len") | ast.Attribute(attr="join"), [source]) | ast.Call(
            ast.Attribute(source, "strip")
        ):
            return _cut(source)
    return 0 if _is_argv(node) else None


class _Reader:
    def __init__(self, block: Block, holders: Mapping[str, int]) -> None:
        self.block = block
        self.holders = holders
        self.calls = InOrder(block.nodes(ast.Call))
        nodes: list[ast.expr] = [*block.nodes(ast.Name), *block.nodes(ast.Attribute)]
        self.mentions = InOrder(node for node in nodes if self._offset(node) is not None)

    def use(self) -> Use:
        reads = dict(self._reads())
        ordered = InOrder(reads)
        guards = []
        for test, branches, covered in self._tests(ordered):
            faults = [fault for fault in map(self._fault, branches) if fault]
            # `len(argv) > 1 and argv[1] == "--help"` may well end in success.
            if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
                faults = [fault for fault in faults if fault is Fault.NONE]
            guards += [Guard(self.block.span(test), fault, self._length_after(test)) for fault in faults]
            for node in ordered.within([covered]):
                reads.pop(node, None)
        needed = (read for read in reads.values() if read.length > 1)
        return Use(tuple(sorted(needed, key=lambda read: read.span)), tuple(guards))

    def _offset(self, node: ast.expr) -> int | None:
        """Where in `sys.argv` an expression starts; None if it is no part of it."""
        return self.holders.get(node.id) if isinstance(node, ast.Name) else _cut(node)

    def _reads(self) -> Iterator[tuple[ast.expr, Read]]:
        kinds = ast.Assign, ast.AnnAssign, ast.Expr, ast.Return
        simple: list[ast.stmt] = [node for kind in kinds for node in self.block.nodes(kind)]
        subscripts = InOrder(self.block.nodes(ast.Subscript))
        statements = {node: statement for statement in simple for node in subscripts.within([statement])}
        for node in subscripts.nodes:
            index, offset = _index(node), self._offset(node.value)
            if index is not None and offset is not None and isinstance(node.ctx, ast.Load):
                yield node, self._read(offset + index + 1, node, statements.get(node))
        for assignment in self.block.nodes(ast.Assign):
            target, offset = assignment.targets[0], self._offset(assignment.value)
            if isinstance(target, ast.Tuple | ast.List) and offset is not None:
                fixed = sum(not isinstance(each, ast.Starred) for each in target.elts)
                yield assignment.value, self._read(offset + fixed, assignment.value, assignment)

    def _read(self, length: int, node: ast.expr, statement: ast.stmt | None) -> Read:
        start = self.block.span(statement).start if statement else None
        # Columns count bytes, but only a margin, which is ASCII, can pass this test.
        if statement and start and self.block.text[max(0, start - statement.col_offset) : start].strip():
            start = None
        target = statement.targets[0] if isinstance(statement, ast.Assign) else None
        return Read(length, self.block.span(node), start, target.id if isinstance(target, ast.Name) else "")

    def _tests(self, reads: InOrder[ast.expr]) -> Iterator[tuple[ast.expr, list[list[ast.stmt]], ast.expr | ast.stmt]]:
        """Each test of how many arguments there are, its branches, and the code that it covers."""
        block = self.block
        yield from (
            (each.test, [each.body, each.orelse], each) for each in block.nodes(ast.If) if self._counts(each.test)
        )
        others: list[ast.IfExp | ast.While] = [*block.nodes(ast.IfExp), *block.nodes(ast.While)]
        yield from ((each.test, [], each) for each in others if self._counts(each.test))
        yield from ((each, [], each) for each in block.nodes(ast.BoolOp) if self._counts(each))
        for choice in block.nodes(ast.Match):
            if self._counts(choice.subject):
                yield choice.subject, [choice.cases[-1].body], choice
        for attempt in block.nodes(ast.Try):
            for read in reads.within(attempt.body)[:1]:
                is_index = isinstance(read, ast.Subscript) and _index(read) is not None
                errors = ("IndexError", "LookupError") if is_index else ("ValueError",)
                if handlers := [each.body for each in attempt.handlers if catches(each, *errors)]:
                    yield read, handlers, attempt

    def _counts(self, test: ast.expr) -> bool:
        pending = [test]
        for node in pending:
            match node:
                case ast.BoolOp(values=values):
                    pending += values
                case ast.UnaryOp(ast.Not(), inner) | ast.NamedExpr(value=inner) | ast.Subscript(inner, ast.Slice()):
                    pending.append(inner)
                case ast.Call(ast.Name("len"), [inner]) | ast.Compare(inner, _, [ast.List([])]) | ast.BinOp(inner):
                    pending.append(inner)
                case ast.Compare(ast.Name() as inner, _, [ast.Constant(int())]):
                    pending.append(inner)
                case ast.Compare(left, _, [right, *_]):
                    pending += [side for side in (left, right) if isinstance(side, ast.Call | ast.BinOp)]
                case _ if self._offset(node) is not None:
                    return True
        return False

    def _length_after(self, test: ast.expr) -> int | None:
        match test:
            case ast.Compare(ast.Call(ast.Name("len"), [counted]), [ast.Lt()], [ast.Constant(int(least))]):
                offset = self._offset(counted)
                return None if offset is None else offset + least
        return None

    def _makes_do(self, branch: list[ast.stmt]) -> bool:
        """Whether it puts a default in the arguments' place, or is the only one to hand them on."""
        for call in self.calls.within(branch):
            match call.func:
                case ast.Attribute(holder, "append" | "extend") if self._offset(holder) is not None:
                    return True
                case ast.Name(function) if f"{function}()" in self.holders:
                    return True
        return any(isinstance(each, ast.Name) and type(each.ctx) is ast.Store for each in self.mentions.within(branch))

    def _fault(self, branch: list[ast.stmt]) -> Fault | None:
        """None for a branch that carries on. One that does work of its own and then leaves is no fault."""
        if not branch:
            return None
        written = Span(self.block.span(branch[0]).start, self.block.span(branch[-1]).end).of(self.block.text).lower()
        shows_usage = "usage" in written or "__doc__" in written
        callees = {dotted_name(call.func) for call in self.calls.within(branch)}
        fault = _ending(branch[-1], speaks=not callees <= {*EXITS, "SystemExit"}, shows_usage=shows_usage)
        if fault is None:
            return Fault.NONE if self._makes_do(branch) else None
        works = not callees <= _SPEAKING_OR_LEAVING or self.mentions.within(branch)
        return Fault.NONE if fault is Fault.SUCCEEDS and works and not shows_usage else fault


def _ending(last: ast.stmt, *, speaks: bool, shows_usage: bool) -> Fault | None:
    match last:
        case ast.Raise(ast.Call(ast.Name("SystemExit"), status)):
            return _fault_of(status, speaks)
        case ast.Expr(ast.Call(function, status)) if dotted_name(function) in EXITS:
            return _fault_of(status, speaks)
        case ast.Raise(ast.Name("SystemExit")) | ast.Return(None):
            return Fault.SUCCEEDS
        case ast.Return(ast.Constant(int()) as code):
            return _fault_of([code], speaks)
        case ast.Raise() | ast.Return():
            return Fault.NONE
        case ast.Expr(ast.Call(ast.Name("print") | ast.Attribute(attr="write"))):
            return Fault.GOES_ON if shows_usage else None
        case ast.Expr(ast.Call(function)):
            name = (dotted_name(function) or "").lower()
            return Fault.NONE if shows_usage or any(word in name for word in _BAIL_OUTS) else None
    return None


def _fault_of(status: list[ast.expr], speaks: bool) -> Fault:
    match status:
        case [] | [ast.Constant(0 | None)]:
            return Fault.SUCCEEDS
        case [ast.Constant(int())]:
            return Fault.NONE if speaks else Fault.SILENT
    return Fault.NONE
