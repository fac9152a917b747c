"""The file's own functions: defining one, and calling one through its summary."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

from gcontext_ls.semantic.taint.arguments import SPREAD, Argument, Call
from gcontext_ls.semantic.taint.frame import Frame
from gcontext_ls.semantic.taint.lattice import bounded, map_taints, without_traces
from gcontext_ls.semantic.taint.masking import masks_for
from gcontext_ls.semantic.taint.sources import add_callee_access
from gcontext_ls.semantic.taint.summaries import TOO_DEEP, CallContext, FunctionSummary
from gcontext_ls.semantic.taint.trace import StepKind, Taint, TaintFlow
from gcontext_ls.semantic.taint.values import UNKNOWN, Function, MethodKind, Object, Value

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
# Past this many calls, a function's further calls are followed only a little way.
_MAX_CALLS = 200
_SHALLOW_DEPTH = 2
# A call inside many brackets or blocks counts as several calls deep, which keeps Python's own stack bounded.
_NESTING_PER_CALL = 8


def define(frame: Frame, node: Definition, method_kind: MethodKind = MethodKind.PLAIN) -> Function:
    owner = frame.names.class_body
    function = captured(frame, Function(frame.block_id.site(node), (), method_kind, owner.name if owner else ""))
    receiver = None
    if owner and method_kind is not MethodKind.STATIC and not isinstance(node, ast.Lambda):
        receiver = owner if method_kind is MethodKind.CLASS else Object(owner, typical=True)
    frame.names.functions[function.site] = function.bound_to(receiver)
    return function


def captured(frame: Frame, function: Function) -> Function:
    """A function of this frame, with the values that the variables around it have now."""
    if not frame.names.in_function and frame.variables.depth == 1:
        return function
    node = function.site.node
    names = sorted(set(frame.block_id.names_within(node)) - {getattr(node, "name", "")})
    closure = tuple((name, value) for name in names if (value := frame.variables.get(name)))
    result = bounded(replace(function, closure=closure))
    return result if isinstance(result, Function) else function


def call_with_anything(frame: Frame, function: Function, receiver: ast.expr | None = None) -> None:
    """Looks into a function as if some other file, or a library, had called it."""
    node = function.site.node
    parameters = node.args
    count = len(parameters.posonlyargs + parameters.args + parameters.kwonlyargs)
    arguments = [Argument(UNKNOWN, keyword=SPREAD)] if count > (1 if function.receiver else 0) else []
    frame.call(function, Call(node, arguments, receiver=Argument(function.receiver or UNKNOWN, receiver)))


def call_function(frame: Frame, function: Function, call: Call) -> Value:
    budget, node = frame.budget, function.site.node
    distance = 1 + budget.nesting // _NESTING_PER_CALL
    depth = budget.depth_left - distance
    if budget.calls >= _MAX_CALLS:
        depth = min(depth, _SHALLOW_DEPTH)
    if depth < 1 or node is None:
        budget.depth_used = TOO_DEEP
        return UNKNOWN
    name = call.name if call.name and function.owner else getattr(node, "name", "lambda")
    arguments = list(call.arguments)
    if function.receiver:
        place = call.receiver.node if call.receiver.value == function.receiver else None
        arguments.insert(0, Argument(function.receiver, place))
    unbound = function.bound_to(None) if function.receiver else function
    context = CallContext(
        cast(Function, without_traces(unbound)),
        tuple((keyword, without_traces(value)) for value, _, keyword in arguments),
    )
    cached = frame.file.summary(context, frame.names.read_global, depth)
    summary = cached.summary
    frame.effects.callees.append(cached)
    budget.depth_used = min(max(budget.depth_used, summary.depth_used + distance), TOO_DEEP)
    budget.calls = min(budget.calls + summary.calls + 1, _MAX_CALLS)
    for access in summary.accesses:
        add_callee_access(frame, access, call)
    if not (summary.returned.taints or summary.flows or summary.thrown or summary.changed or summary.written):
        return summary.returned
    join_trace = _trace_joiner(frame, function, arguments, call, name)
    for flow in summary.flows:
        frame.effects.add_flow(_seen_from_caller(frame, flow, call, join_trace))
    _apply_changes(frame, function, arguments, summary, join_trace)
    return frame.traced(map_taints(summary.returned, join_trace), StepKind.RETURNED, call.node, name)


def _trace_joiner(
    frame: Frame, function: Function, arguments: Sequence[Argument], call: Call, name: str
) -> Callable[[Taint], Taint]:
    """Puts the caller's part of a trace back before the part that a summary holds."""
    origins = {taint.name: taint for taint in function.taints}
    for value, _, _ in arguments[1:] if function.receiver else arguments:
        origins |= {each.name: each.after(frame.step(StepKind.PASSED, call.node, name)) for each in value.taints}

    def join_trace(taint: Taint) -> Taint:
        origin = origins.get(taint.name)
        return origin.after(*taint.trace) if origin and taint.is_from_caller else taint

    return join_trace


def _seen_from_caller(frame: Frame, flow: TaintFlow, call: Call, join_trace: Callable[[Taint], Taint]) -> TaintFlow:
    masks = flow.masks
    if flow.only_shows_arguments:  # A helper that prints whatever it is given is not at fault.
        masks = masks_for(frame, [argument.node for argument in call.arguments if argument.value.taints]) or masks
    return TaintFlow(flow.sink, flow.sink_kind, tuple(map(join_trace, flow.taints)), masks)


def _apply_changes(
    frame: Frame,
    function: Function,
    arguments: Sequence[Argument],
    summary: FunctionSummary,
    join_trace: Callable[[Taint], Taint],
) -> None:
    for name, value in summary.written:
        frame.names.write_global(name, map_taints(value, join_trace))
    for slot, value in summary.changed:
        if isinstance(slot, int):
            frame.update(arguments[slot].node, map_taints(value, join_trace))
        elif function.site in frame.names.functions:
            frame.names.mutate(slot, map_taints(value, join_trace))
    for error in summary.thrown:
        frame.errors.throw(map_taints(error, join_trace))
