"""The file's own functions: defining one, calling one through its summary, and running one to make that summary."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from gcontext_ls.semantic.taint.frame import SPREAD, SPREAD_NAMED, Argument, Call, Frame
from gcontext_ls.semantic.taint.language.containers import item
from gcontext_ls.semantic.taint.library.sinks import carriers_of
from gcontext_ls.semantic.taint.summaries import CUT_SHORT, Invocation, Outcome
from gcontext_ls.semantic.taint.trail import Leak, Move, Secret
from gcontext_ls.semantic.taint.values import (
    NONE,
    UNKNOWN,
    Class,
    Const,
    Either,
    Function,
    Object,
    Role,
    Table,
    Text,
    Value,
    blur,
    bounded,
    join,
    literal,
    parts_of,
    sequence,
    with_secrets,
    without_trails,
)
from gcontext_ls.semantic.taint.variables import GLOBAL

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
# Past this many calls, a function's further calls are followed only a little way.
_MAX_COST = 200
_LOW_FUEL = 2
_STRAIN_PER_CALL = 50
# A call inside many brackets or blocks takes more fuel, which keeps Python's own stack bounded.
_NESTING_PER_FUEL = 8
_MEANINGFUL = re.compile(r"[{%$]|[A-Z]_[A-Z]|^[A-Z_]+$")  # A template, or the name of a variable.


def define(frame: Frame, node: Definition, role: Role = Role.PLAIN) -> Function:
    owner = frame.class_body
    function = captured(frame, Function(frame.code.site(node), (), role, owner.name if owner else ""))
    receiver = None
    if owner and role is not Role.STATIC and not isinstance(node, ast.Lambda):
        receiver = owner if role is Role.CLASS else Object(owner, typical=True)
    frame.inner_functions[function.site] = function.bound_to(receiver)
    return function


def captured(frame: Frame, function: Function) -> Function:
    """A function of this frame, with the values that the variables around it have now."""
    if not frame.in_function and frame.variables.depth == 1:
        return function
    node = function.site.node
    names = sorted(frame.code.names_within(node) - {getattr(node, "name", "")})
    closure = tuple((name, value) for name in names if (value := frame.variables.get(name)))
    result = bounded(replace(function, closure=closure))
    return result if isinstance(result, Function) else function


def call_with_anything(frame: Frame, function: Function, receiver: ast.expr | None = None) -> None:
    """Looks into a function as if some other file, or a library, had called it."""
    node = function.site.node
    parameters = node.args
    takes = len(parameters.posonlyargs + parameters.args + parameters.kwonlyargs) > bool(function.receiver)
    arguments = [Argument(UNKNOWN, keyword=SPREAD)] * takes
    frame.call(function, Call(node, arguments, receiver=Argument(function.receiver or UNKNOWN, receiver)))


def call_function(frame: Frame, function: Function, call: Call) -> Value:
    record = frame.record
    distance = 1 + frame.nesting // _NESTING_PER_FUEL
    fuel = min(frame.fuel - distance, _LOW_FUEL) if record.cost >= _MAX_COST else frame.fuel - distance
    node = function.site.node
    if fuel < 1 or node is None:
        record.height = CUT_SHORT
        return UNKNOWN
    name = call.name if call.name and function.owner else getattr(node, "name", "lambda")
    arguments = list(call.arguments)
    if function.receiver:
        place = call.receiver.node if call.receiver.value == function.receiver else None
        arguments.insert(0, Argument(function.receiver, place))
    unbound = function.bound_to(None) if function.receiver else function
    invocation = Invocation(
        unbound.map(without_trails) if unbound.secrets else unbound,
        tuple((keyword, without_trails(value)) for value, _, keyword in arguments),
    )
    summary = frame.session.summary(invocation, frame.read_global, fuel)
    outcome = summary.outcome
    record.callees.append(summary)
    record.height = min(max(record.height, outcome.height + distance), CUT_SHORT)
    record.cost = min(record.cost + outcome.cost + 1, _MAX_COST)
    record.uses_secrets |= outcome.uses_secrets
    if not (outcome.returned.secrets or outcome.leaks or outcome.thrown or outcome.changed or outcome.written):
        return outcome.returned
    resume = _trail_resumer(frame, function, arguments, call, name)
    for leak in outcome.leaks:
        record.add_leak(_seen_from_caller(frame, leak, outcome, call, resume))
    _apply_changes(frame, function, arguments, outcome, resume)
    return frame.moved(with_secrets(outcome.returned, resume), Move.RETURNED, call.node, name)


def _trail_resumer(
    frame: Frame, function: Function, arguments: Sequence[Argument], call: Call, name: str
) -> Callable[[Secret], Secret]:
    """Puts the caller's part of a trail back before the part that a summary holds."""
    origins = {secret.name: secret for secret in function.secrets}
    for value, _, _ in arguments[bool(function.receiver) :]:
        origins |= {each.name: each.after(frame.step(Move.PASSED, call.node, name)) for each in value.secrets}

    def resume(secret: Secret) -> Secret:
        origin = origins.get(secret.name)
        return origin.after(*secret.trail) if origin and secret.is_from_caller else secret

    return resume


def _seen_from_caller(
    frame: Frame, leak: Leak, outcome: Outcome, call: Call, resume: Callable[[Secret], Secret]
) -> Leak:
    if not any(secret.is_from_caller for secret in leak.secrets):
        return leak
    carriers = leak.carriers
    given = [argument for argument in call.arguments if argument.value.secrets]
    only_prints = not (outcome.uses_secrets or outcome.returned.secrets or outcome.changed or outcome.written)
    # A helper that prints whatever it is given is not at fault: the fix belongs in what it is given.
    if only_prints and all(isinstance(argument.value, Text) for argument in given):
        carriers = carriers_of(frame, [argument.node for argument in given]) or carriers
    return Leak(leak.sink, leak.exposure, tuple(map(resume, leak.secrets)), carriers)


def _apply_changes(
    frame: Frame,
    function: Function,
    arguments: Sequence[Argument],
    outcome: Outcome,
    resume: Callable[[Secret], Secret],
) -> None:
    for name, value in outcome.written:
        frame.write_global(name, with_secrets(value, resume))
    for slot, value in outcome.changed:
        if isinstance(slot, int):
            frame.update(arguments[slot].node, with_secrets(value, resume))
        elif function.site in frame.inner_functions:
            frame.mutate(slot, with_secrets(value, resume))
    for error in outcome.thrown:
        frame.throw(error, resume)


def run_function(frame: Frame, invocation: Invocation) -> Outcome:
    """Runs the body in a new frame."""
    function = invocation.function
    node: Definition = function.site.node
    for name, value in function.closure:
        frame.variables.set(name, value)
    slots: dict[str, int | str] = {name: name for name, _ in function.closure}
    slots |= _bind_parameters(frame, node, Call(node, [Argument(v, None, k) for k, v in invocation.arguments]))
    frame.borrowed = set(slots)
    before = dict(frame.variables.top.values)
    if function.owner and (positional := node.args.posonlyargs + node.args.args):
        frame.method = function.owner, positional[0].arg
    if isinstance(node, ast.Lambda):
        frame.returned.append(frame.evaluate(node.body))
    else:
        frame.execute(node.body)
    if frame.variables.top.reachable:
        frame.returned += [NONE] * (not isinstance(node, ast.Lambda))
        frame.leave()
    after = _final_values(frame, before)
    _visit_inner_functions(frame)
    record = frame.record
    return Outcome(
        sequence(frame.yielded, exact=False) if frame.yielded else frame.verdict or _result(frame, invocation),
        tuple(frame.thrown.values()),
        tuple((slots[key], value) for key, value in after.items() if key in slots),
        tuple((key.removeprefix(GLOBAL), value) for key, value in after.items() if key.startswith(GLOBAL)),
        tuple(record.leaks.values()),
        record.uses_secrets,
        record.height,
        record.cost + frame.strain // _STRAIN_PER_CALL,
    )


def _result(frame: Frame, invocation: Invocation) -> Value:
    result = join(frame.returned)
    if result is NONE:  # The body may be a stub, so this decides no branch.
        return UNKNOWN
    works_on_names = any(literal(value) for _, value in invocation.arguments)
    return result if works_on_names else _without_wording(result)


def _without_wording(value: Value) -> Value:
    """Forgets strings that no caller can make anything of, so that rewording one leaves the summary as it is."""
    if isinstance(value, Table):
        return Table(tuple((key, _without_wording(each)) for key, each in value.entries))
    if isinstance(value, Either):
        return value.map(_without_wording)
    if (isinstance(value, Text) and not value.secrets) or literal(value) is not None:
        return value if any(_MEANINGFUL.search(part) for part in parts_of(value) if isinstance(part, str)) else UNKNOWN
    return value


def _final_values(frame: Frame, before: dict[str, Value]) -> dict[str, Value]:
    """The variables that the caller sees changed, by whichever way the function ends."""
    found = {}
    for key in frame.escaping:
        ends = [end.get(key) for end in frame.exits]
        initial = before.get(key)
        if key.startswith(GLOBAL) and not all(ends):
            initial = frame.record.read(key.removeprefix(GLOBAL))
        value = join([each for end in ends if (each := end or initial)])
        if ends and value != initial:
            found[key] = value
    return found


def _visit_inner_functions(frame: Frame) -> None:
    """Callbacks are called from elsewhere. Their leaks count, and their effects do not."""
    thrown, frame.thrown = frame.thrown, {}
    for function in list(frame.inner_functions.values()):
        frame.variables.fork()
        call_with_anything(frame, captured(frame, function))
        frame.variables.close()
    frame.thrown = thrown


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
    """What a parameter holds by its annotation, or because click or typer fills it from the environment."""
    match parameter.annotation:
        case ast.Name(name) if isinstance(kind := frame.load(name), Class):
            return Object(kind, typical=True)
        case ast.Subscript(_, ast.Tuple([_, ast.Call() as option])):
            return blur([frame.evaluate(option)])
    for decorator in getattr(node, "decorator_list", ()):
        match decorator:
            case ast.Call(ast.Name("option") | ast.Attribute(_, "option")):
                made = frame.evaluate(decorator)
                if isinstance(made, Object) and (found := made.get(parameter.arg)):
                    return found
    return UNKNOWN
