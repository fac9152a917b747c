"""Functions of the standard library that call back into the file."""

from gcontext_ls.semantic.taint.accessors import field_of
from gcontext_ls.semantic.taint.arguments import SPREAD, Call
from gcontext_ls.semantic.taint.frame import Frame
from gcontext_ls.semantic.taint.language.containers import spread, spread_named
from gcontext_ls.semantic.taint.lattice import bounded, sequence
from gcontext_ls.semantic.taint.model import LibraryModel, gives_argument, gives_field
from gcontext_ls.semantic.taint.values import UNKNOWN, Items, Object, Table, Value


def _partial(frame: Frame, call: Call) -> Value:
    fields = ("func", call.get(0)), ("args", sequence(call.positional[1:])), ("keywords", call.named)
    return bounded(Object("<partial>", fields))


def _call_partial(frame: Frame, call: Call) -> Value:
    function, positional, named = (field_of(call.receiver.value, name) for name in ("func", "args", "keywords"))
    arguments = [*spread(frame, positional, call.node), *spread_named(frame, named, call.node), *call.arguments]
    arguments.sort(key=lambda argument: argument.keyword not in (None, SPREAD))
    return frame.call(function, Call(call.node, arguments))


def _call_first(frame: Frame, call: Call) -> Value:
    return frame.call(call.get(0), Call(call.node, call.arguments[1:]))


def _submit(frame: Frame, call: Call) -> Value:
    return bounded(Object("<future>", (("value", _call_first(frame, call)),)))


def _thread(frame: Frame, call: Call) -> Value:
    positional, named = call.find(None, "args") or Items(()), call.find(None, "kwargs") or Table(())
    arguments = spread(frame, positional, call.node) + spread_named(frame, named, call.node)
    frame.call(call.get(None, "target"), Call(call.node, arguments))
    return UNKNOWN


MODEL = LibraryModel(
    propagators={
        "functools.partial": _partial,
        "<partial>": _call_partial,
        "asyncio.to_thread atexit.register": _call_first,
        "asyncio.{run,create_task,wait_for,ensure_future}": gives_argument(0),
        "asyncio.gather": lambda frame, call: sequence(call.positional),
        "<any>.submit": _submit,
        "<future>.result": gives_field("value"),
        "threading.Thread multiprocessing.Process": _thread,
    },
)
