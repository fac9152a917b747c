"""Runs the body of a function, to make its summary."""

import ast
import re

from gcontext_ls.semantic.taint.accessors import literal, parts_of
from gcontext_ls.semantic.taint.arguments import SPREAD, SPREAD_NAMED, Argument, Call
from gcontext_ls.semantic.taint.frame import Frame
from gcontext_ls.semantic.taint.language.containers import item
from gcontext_ls.semantic.taint.language.functions import Definition, call_with_anything, captured
from gcontext_ls.semantic.taint.lattice import join, map_children, opaque, sequence
from gcontext_ls.semantic.taint.masking import drop_unsteady_masks, mark_shown_arguments
from gcontext_ls.semantic.taint.summaries import CallContext, FunctionSummary
from gcontext_ls.semantic.taint.values import (
    NONE,
    UNKNOWN,
    Class,
    Const,
    Either,
    MethodKind,
    Object,
    Table,
    Text,
    Value,
)
from gcontext_ls.semantic.taint.variables import GLOBAL

_WORK_PER_CALL = 50  # This much work on large values counts as one call.
_MEANINGFUL = re.compile(r"[{%$]|[A-Z]_[A-Z]|^[A-Z_]+$")  # A template, or the name of a variable.


def run_function(frame: Frame, context: CallContext) -> FunctionSummary:
    function = context.function
    node: Definition = function.site.node
    for name, value in function.closure:
        frame.variables.set(name, value)
    slots: dict[str, int | str] = {name: name for name, _ in function.closure}
    slots |= _bind_parameters(frame, node, Call(node, [Argument(v, None, k) for k, v in context.arguments]))
    frame.names.borrowed = set(slots)
    before = dict(frame.variables.top.values)
    parameters = before.keys() - dict(function.closure).keys()
    if function.owner and (positional := node.args.posonlyargs + node.args.args):
        frame.names.method = function.owner, positional[0].arg
        if function.method_kind is not MethodKind.STATIC:
            parameters.discard(positional[0].arg)
    if isinstance(node, ast.Lambda):
        frame.results.returned.append(frame.evaluate(node.body))
    else:
        frame.execute(node.body)
    if frame.variables.top.reachable:
        if not isinstance(node, ast.Lambda):
            frame.results.returned.append(NONE)
        frame.leave()
    after = _final_values(frame, before)
    _visit_inner_functions(frame)
    if frame.effects.flows:
        drop_unsteady_masks(frame)
        mark_shown_arguments(frame, node, [name for name in parameters if before[name].taints])
    return FunctionSummary(
        sequence(frame.results.yielded, exact=False)
        if frame.results.yielded
        else frame.results.name_test or _result(frame, context),
        tuple(frame.errors.thrown.values()),
        tuple((slots[key], value) for key, value in after.items() if key in slots),
        tuple((key.removeprefix(GLOBAL), value) for key, value in after.items() if key.startswith(GLOBAL)),
        tuple(frame.effects.flows.values()),
        tuple(frame.effects.accesses),
        frame.budget.depth_used,
        frame.budget.calls + frame.budget.work // _WORK_PER_CALL,
    )


def _result(frame: Frame, context: CallContext) -> Value:
    result = join(frame.results.returned)
    if result is NONE:  # The body may be a stub, so this decides no branch.
        return UNKNOWN
    works_on_names = any(literal(value) for _, value in context.arguments)
    return result if works_on_names else _without_wording(result)


def _without_wording(value: Value) -> Value:
    """Forgets strings that no caller can make anything of, so that rewording one leaves the summary as it is."""
    if isinstance(value, Table):
        return Table(tuple((key, _without_wording(each)) for key, each in value.entries))
    if isinstance(value, Either):
        return map_children(value, _without_wording)
    if (isinstance(value, Text) and not value.taints and not value.variable) or literal(value) is not None:
        return value if any(_MEANINGFUL.search(part) for part in parts_of(value) if isinstance(part, str)) else UNKNOWN
    return value


def _final_values(frame: Frame, before: dict[str, Value]) -> dict[str, Value]:
    """The variables that the caller sees changed, by whichever way the function ends."""
    found = {}
    for key in frame.names.escaping:
        ends = [end.get(key) for end in frame.results.exits]
        initial = before.get(key)
        if key.startswith(GLOBAL) and not all(ends):
            initial = frame.effects.read(key.removeprefix(GLOBAL))
        value = join([each for end in ends if (each := end or initial)])
        if ends and value != initial:
            found[key] = value
    return found


def _visit_inner_functions(frame: Frame) -> None:
    """Callbacks are called from elsewhere. Their flows count, and their effects do not."""
    thrown, frame.errors.thrown = frame.errors.thrown, {}
    for function in list(frame.names.functions.values()):
        frame.variables.fork()
        call_with_anything(frame, captured(frame, function))
        frame.variables.close()
    frame.errors.thrown = thrown


def _bind_parameters(frame: Frame, node: Definition, call: Call) -> dict[str, int]:
    """Gives the position of the argument that each parameter got."""
    signature = node.args
    positional = signature.posonlyargs + signature.args
    defaults = dict(zip(reversed(positional), reversed(signature.defaults), strict=False))
    defaults |= {each: value for each, value in zip(signature.kwonlyargs, signature.kw_defaults, strict=True) if value}
    unnamed = [index for index, argument in enumerate(call.arguments) if argument.keyword is None]
    slots = {each.arg: index for each, index in zip(positional, unnamed, strict=False)}
    names = {each.arg for each in positional + signature.kwonlyargs}
    slots |= {keyword: index for index, (_, _, keyword) in enumerate(call.arguments) if keyword and keyword in names}
    spreads = [argument for argument in call.arguments if argument.keyword in (SPREAD, SPREAD_NAMED)]
    values = {}
    for each in positional + signature.kwonlyargs:
        if each.arg in slots:
            value = call.arguments[slots[each.arg]].value
        else:
            found = [v if kind == SPREAD else item(frame, v, Const(each.arg), node) for v, _, kind in spreads]
            value = join([*found, frame.evaluate(defaults[each])] if each in defaults else found)
        values[each.arg] = _declared_value(frame, node, each) if value is UNKNOWN else value
    if signature.vararg:
        extra = [call.arguments[index].value for index in unnamed[len(positional) :]]
        open_ended = [value for value, _, kind in spreads if kind == SPREAD]
        values[signature.vararg.arg] = sequence(extra + open_ended, exact=not open_ended)
    if signature.kwarg:
        others = [argument for argument in call.arguments if argument.keyword not in names]
        values[signature.kwarg.arg] = Call(node, others).named
    for name, value in values.items():
        frame.variables.set(name, value)
    return slots


def _declared_value(frame: Frame, node: Definition, parameter: ast.arg) -> Value:
    """What a parameter holds by its annotation, or because a decorator such as `click.option` fills it."""
    match parameter.annotation:
        case ast.Name(name) if isinstance(kind := frame.names.load(name), Class):
            return Object(kind, typical=True)
        case ast.Subscript(_, ast.Tuple([_, ast.Call() as option])):
            return opaque([frame.evaluate(option)])
    for decorator in getattr(node, "decorator_list", ()):
        match decorator:
            case ast.Call(ast.Name("option") | ast.Attribute(_, "option")):
                made = frame.evaluate(decorator)
                if isinstance(made, Object) and (found := made.get(parameter.arg)):
                    return found
    return UNKNOWN
