"""What one block looks up by name, as in `a["X"]` or `a.get("X")`. Whether `a` is the environment is decided later."""

import ast
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from gcontext_ls.python.block import Block
from gcontext_ls.semantic.imports import dotted_name
from gcontext_ls.semantic.regions import function_of, gives_up
from gcontext_ls.text import Located, Span

_NAME = re.compile(r"[\w.-]{1,200}")
_CATCH_KEY_ERROR = frozenset({"KeyError", "LookupError"})
_CONSTANT = re.compile(r"""[A-Z_][A-Z0-9_]*+ *+(?::[^=\n]++)?= *+["']""")


class Form(Enum):
    INDEX = auto()
    CALL = auto()
    CALL_WITH_DEFAULT = auto()
    TEST = auto()
    ASSIGN = auto()


class Lookup(NamedTuple):
    form: Form
    receiver: str  # Dotted, as written: what is indexed or called.
    name: str  # Empty where the key is a variable.
    key_variable: str
    span: Span  # Of the name.
    caught: bool  # In a `try` that expects a KeyError, and carries on.
    variable: str  # What the result is assigned to, if anything.


def lookups(block: Block) -> tuple[Lookup, ...]:
    variables = {value: target for target, value in assignments(block)}
    forgiving = [
        Span(block.span(node.body[0]).start, block.span(node.body[-1]).end)
        for node in block.nodes(ast.Try)
        if any(map(_carries_on, node.handlers))
    ]
    found = []
    for form, node, receiver, key in _candidates(block):
        name, key_variable = _literal_name(key), key.id if isinstance(key, ast.Name) else ""
        if (name or key_variable) and (dotted := dotted_name(receiver)):
            span = _inside_quotes(block, key, name)
            caught = any(map(span.touches, forgiving))
            found.append(Lookup(form, dotted, name, key_variable, span, caught, variables.get(node, "")))
    return tuple(sorted(found, key=lambda lookup: lookup.span))


def signature(block: Block) -> tuple[str, str] | None:
    """The name of the top-level function that the block is, and that of its first parameter, if any."""
    function = None if block.owner else function_of(block)
    if not function:
        return None
    parameters = [*function.args.posonlyargs, *function.args.args]
    return function.name, parameters[0].arg if parameters else ""


def constant(block: Block) -> tuple[str, Located] | None:
    """The variable and the name, for a top-level statement such as `KEY_NAME = "X"`."""
    if not block.owner and _CONSTANT.match(block.text):
        for variable, value in assignments(block):
            if name := _literal_name(value):
                return variable, Located(name, _inside_quotes(block, value, name))
    return None


def assignments(block: Block) -> Iterator[tuple[str, ast.expr]]:
    """Each plain variable that is given a value."""
    pairs: list[tuple[ast.expr, ast.expr | None]] = [(node.targets[0], node.value) for node in block.nodes(ast.Assign)]
    pairs += [(node.target, node.value) for node in block.nodes(ast.AnnAssign)]
    pairs += [(node.target, node.value) for node in block.nodes(ast.NamedExpr)]
    return ((target.id, value) for target, value in pairs if value and isinstance(target, ast.Name))


def demanded(block: Block) -> frozenset[str]:
    """The variables and literal names without which the block gives up, as in `if not key: sys.exit(...)`."""
    tests = [node.test for node in block.nodes(ast.If) if gives_up(node.body)]
    return frozenset(filter(None, (name for test in tests for name in _absent_in(test))))


def _absent_in(test: ast.expr) -> Iterator[str]:
    for part in test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or) else [test]:
        match part:
            case ast.UnaryOp(ast.Not(), subject) | ast.Compare(subject, [ast.Is()], [ast.Constant(None)]):
                key = subject.args[0] if isinstance(subject, ast.Call) and subject.args else subject
                key = key.target if isinstance(key, ast.NamedExpr) else key
                yield key.id if isinstance(key, ast.Name) else _literal_name(key)
            case ast.Compare(key, [ast.NotIn()]):
                yield _literal_name(key)


def _carries_on(handler: ast.ExceptHandler) -> bool:
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    catches = any(kind and dotted_name(kind) in _CATCH_KEY_ERROR for kind in kinds)
    return catches and not gives_up(handler.body)


def _candidates(block: Block) -> Iterator[tuple[Form, ast.expr, ast.expr, ast.expr]]:
    for index in block.nodes(ast.Subscript):
        if not isinstance(index.ctx, ast.Del):
            yield Form.INDEX if isinstance(index.ctx, ast.Load) else Form.ASSIGN, index, index.value, index.slice
    for call in block.nodes(ast.Call):
        keys = call.args or [keyword.value for keyword in call.keywords if keyword.arg in ("key", "name")]
        if keys:
            form = Form.CALL if len(call.args) + len(call.keywords) == 1 else Form.CALL_WITH_DEFAULT
            yield form, call, call.func, keys[0]
    for test in block.nodes(ast.Compare):
        if isinstance(test.ops[0], ast.In | ast.NotIn):
            yield Form.TEST, test, test.comparators[0], test.left


def _literal_name(node: ast.expr) -> str:
    value = node.value if isinstance(node, ast.Constant) else None
    name = value.decode(errors="replace") if isinstance(value, bytes) else value
    return name if isinstance(name, str) and _NAME.fullmatch(name) else ""


def _inside_quotes(block: Block, key: ast.expr, name: str) -> Span:
    """The whole literal where the name is not written plainly in it."""
    span = block.span(key)
    start = block.text.rfind(name, *span)
    return Span(start, start + len(name)) if start >= 0 else span
