"""Runs a block or a function over what the analysis knows of its values."""

import ast
from collections.abc import Iterable
from enum import IntEnum

from gcontext_ls.semantic.taint.frame import Call, Frame
from gcontext_ls.semantic.taint.language.assignment import update
from gcontext_ls.semantic.taint.language.calls import call_value
from gcontext_ls.semantic.taint.language.classes import add_to_listing
from gcontext_ls.semantic.taint.language.expressions import EXPRESSIONS
from gcontext_ls.semantic.taint.language.functions import call_with_anything, run_function
from gcontext_ls.semantic.taint.language.objects import FILLED, typical_field
from gcontext_ls.semantic.taint.language.statements import STATEMENTS
from gcontext_ls.semantic.taint.summaries import FULL_FUEL, GlobalReader, Invocation, Record, Session, Summary
from gcontext_ls.semantic.taint.trail import Code
from gcontext_ls.semantic.taint.values import UNKNOWN, Class, Function, Items, Object, Style, Value, join, without
from gcontext_ls.semantic.taint.variables import GLOBAL

_MAX_NESTING = 64
_MAX_LEAKS = 500  # Only generated code has more in one function or line.
_LARGE = 40


class Stage(IntEnum):
    """Each stage goes through the whole file, and sees what the earlier ones left in the globals."""

    RUN = 0  # The top-level code, with all that it calls.
    GATHER = 1  # Each function on its own, for the secrets that it may leave in globals and in `self`.
    INSPECT = 2  # Each function again, now that those are known.


class Interpreter(Frame):
    def evaluate(self, node: ast.expr) -> Value:
        handler = EXPRESSIONS.get(type(node))
        if not handler or self.nesting >= _MAX_NESTING:
            return UNKNOWN
        self.nesting += 1
        value = handler(self, node)
        self.nesting -= 1
        if value.size > _LARGE:
            self.strain += value.size
        if value.secrets:
            value = self.carried[node] = without(value, self.variables.top.harmless)
        return value

    def execute(self, statements: Iterable[ast.stmt]) -> None:
        self.nesting += 1
        for node in statements if self.nesting < _MAX_NESTING else ():
            if not self.variables.top.reachable or len(self.record.leaks) >= _MAX_LEAKS:
                break
            if handler := STATEMENTS.get(type(node)):
                handler(self, node)
        self.nesting -= 1

    def call(self, callee: Value, call: Call) -> Value:
        if self.nesting >= _MAX_NESTING:
            return UNKNOWN
        self.nesting += 1
        value = call_value(self, callee, call)
        self.nesting -= 1
        return value

    def update(self, place: ast.expr | None, value: Value) -> None:
        update(self, place, value)


def summarise(session: Session, invocation: Invocation, read: GlobalReader, fuel: int) -> Summary:
    frame = Interpreter(session, invocation.function.site.code, read, fuel, in_function=True)
    return Summary(invocation, fuel, run_function(frame, invocation), frame.record)


def run_block(
    session: Session, code: Code, stage: Stage, read: GlobalReader, functions_key: str
) -> tuple[Record, dict[str, Value]]:
    """What one stage of a block read and leaked, and the globals that it wrote.

    The first stage hands the block's functions to the others as the global `functions_key`.
    """
    frame = Interpreter(session, code, read, FULL_FUEL, in_function=False)
    if stage is Stage.RUN:
        _run_statements(frame, functions_key)
    else:
        functions = frame.read_global(functions_key)
        for function in functions.items if isinstance(functions, Items) else ():
            assert isinstance(function, Function)
            _visit(frame, function, gather=stage is Stage.GATHER)
    values = frame.variables.top.values
    return frame.record, {key.removeprefix(GLOBAL): value for key, value in values.items() if key.startswith(GLOBAL)}


def _run_statements(frame: Frame, functions_key: str) -> None:
    block = frame.code.block
    if block.owner:
        owner = frame.read_global(block.owner)
        frame.class_body = owner if isinstance(owner, Class) else Class(block.owner, (), Style.PLAIN)
    frame.execute(block.statements or ())
    if frame.inner_functions:
        frame.write_global(functions_key, Items(tuple(frame.inner_functions.values())))


def _visit(frame: Frame, function: Function, gather: bool) -> None:
    variables, place = frame.variables, ast.Name("<self>")
    variables.fork()
    frame.variables.set(place.id, function.receiver or UNKNOWN)
    call_with_anything(frame, function, place)
    effects = variables.close().values
    if not gather:
        return
    instance = effects.pop(place.id)
    if isinstance(instance, Object) and isinstance(kind := instance.kind, Class):
        is_constructor = getattr(function.site.node, "name", "") == "__init__"
        for name, value in instance.fields:
            if value.secrets:
                add_to_listing(frame, kind, FILLED, name)
            if value.secrets or (is_constructor and value is not UNKNOWN):
                _may_hold(frame, f"{kind.name}.{typical_field(name)}", value)
    for key, value in effects.items():
        if value.secrets:
            _may_hold(frame, key.removeprefix(GLOBAL), value)


def _may_hold(frame: Frame, name: str, value: Value) -> None:
    frame.write_global(name, join([frame.read_global(name) or UNKNOWN, value]))
