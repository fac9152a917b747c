"""The methods of lists and mappings."""

import ast
from collections.abc import Sequence

from gcontext_ls.semantic.syntax import dotted_name
from gcontext_ls.semantic.taint.arguments import Call
from gcontext_ls.semantic.taint.frame import Frame
from gcontext_ls.semantic.taint.language.containers import (
    Pair,
    concatenated,
    elements,
    entries,
    item,
    keyword_entries,
    with_item,
    without_item,
)
from gcontext_ls.semantic.taint.lattice import join, opaque, sequence, table, without_traces
from gcontext_ls.semantic.taint.model import Behaviour, by_name, gives_receiver
from gcontext_ls.semantic.taint.sources import is_environ_itself, is_environment, note_access, or_default
from gcontext_ls.semantic.taint.trace import AccessKind, StepKind
from gcontext_ls.semantic.taint.values import ELEMENTS, SHOWN, UNKNOWN, Const, Items, Object, Table, Value


def change(frame: Frame, call: Call, value: Value) -> Value:
    """Replaces the object whose method was called."""
    frame.update(call.receiver.node, value)
    return UNKNOWN


def _stored(frame: Frame, call: Call, value: Value) -> Value:
    place = call.receiver.node
    return frame.traced(value, StepKind.STORED, place, dotted_name(place) or "") if place else value


def _own_elements(frame: Frame, call: Call) -> Items:
    return elements(frame, call.receiver.value, call.node)


def _own_entries(frame: Frame, call: Call) -> Sequence[Pair]:
    return entries(frame, call.receiver.value, call.node)


def _append(frame: Frame, call: Call) -> Value:
    added = Items((_stored(frame, call, join(call.values[-1:])),), exact=call.name == "append")
    return change(frame, call, concatenated([_own_elements(frame, call), added]))


def _extend(frame: Frame, call: Call) -> Value:
    added = elements(frame, _stored(frame, call, call.get(0)), call.node)
    return change(frame, call, concatenated([_own_elements(frame, call), added]))


def _pop_element(frame: Frame, call: Call) -> Value:
    index = Const(0) if call.name == "popleft" else call.find(0) or Const(-1)
    change(frame, call, without_item(call.receiver.value, index))
    return item(frame, call.receiver.value, index, call.node)


def _remove(frame: Frame, call: Call) -> Value:
    removed = without_traces(call.get(0))
    kept = [each for each in _own_elements(frame, call).items if without_traces(each) != removed]
    return change(frame, call, sequence(kept, exact=False))


def _keys(frame: Frame, call: Call) -> Value:
    """The repr of `os.environ.keys()` holds the whole environment, values and all."""
    names = _own_elements(frame, call)
    if is_environment(call.receiver.value) and is_environ_itself(frame, call.receiver.node):
        return Object("<keys>", ((ELEMENTS, names), (SHOWN, opaque([call.receiver.value]))))
    return names


def _get(frame: Frame, call: Call) -> Value:
    default = call.find(1, "default")
    raises = "KeyError" if call.name in ("pop", "__getitem__") and not default else ""
    found = item(frame, call.receiver.value, call.get(0, "key"), call.node, raises)
    return join([found, default or UNKNOWN]) if found is UNKNOWN else or_default(found, default)


def _pop_entry(frame: Frame, call: Call) -> Value:
    change(frame, call, without_item(call.receiver.value, call.get(0)))
    # As a statement, `env.pop("TOKEN", None)` only removes a variable, and is no read of it.
    may_be_removal = is_environment(call.receiver.value) and len(call.arguments) > 1
    if may_be_removal and any(statement.value is call.node for statement in frame.block_id.block.nodes(ast.Expr)):
        return UNKNOWN
    return _get(frame, call)


def _set_default(frame: Frame, call: Call) -> Value:
    value = _get(frame, call)
    _note_writes(frame, call, [call.get(0)])
    change(frame, call, with_item(frame, call.receiver.value, call.get(0), _stored(frame, call, value), call.node))
    return value


def _update(frame: Frame, call: Call) -> Value:
    added = [(key, _stored(frame, call, value)) for key, value in keyword_entries(frame, call)]
    _note_writes(frame, call, [key for key, _ in added])
    return change(frame, call, table([*_own_entries(frame, call), *added]))


def _note_writes(frame: Frame, call: Call, keys: Sequence[Value]) -> None:
    if is_environment(call.receiver.value) and is_environ_itself(frame, call.receiver.node):
        for key in keys:
            note_access(frame, AccessKind.WRITE, key, call.node)


LIST_METHODS: dict[str, Behaviour] = by_name(
    {
        "append appendleft add insert put put_nowait": _append,
        "extend update": _extend,
        "pop popleft get get_nowait": _pop_element,
        "remove discard": _remove,
        "clear": lambda frame, call: change(frame, call, Items(())),
        "sort reverse": lambda frame, call: change(frame, call, sequence(_own_elements(frame, call).items, False)),
        "copy": gives_receiver,
    }
)
MAPPING_METHODS: dict[str, Behaviour] = by_name(
    {
        "get __getitem__": _get,
        "pop": _pop_entry,
        "setdefault": _set_default,
        "update": _update,
        "clear": lambda frame, call: change(frame, call, Table(())),
        "copy": gives_receiver,
        "keys": _keys,
        "values": lambda frame, call: sequence(value for _, value in _own_entries(frame, call)),
        "items": lambda frame, call: sequence(map(Items, _own_entries(frame, call))),
    }
)
# For a value of unknown type: the method's name tells what it is.
FILLING_METHODS: dict[str, Behaviour] = by_name(
    {"append add insert": _append, "extend": _extend, "update": _update, "set": _set_default}
)
