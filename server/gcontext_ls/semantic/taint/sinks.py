"""Reaching a sink. Library models are built from these."""

from collections.abc import Sequence

from gcontext_ls.semantic.taint.accessors import options
from gcontext_ls.semantic.taint.arguments import Argument, Call, Node
from gcontext_ls.semantic.taint.frame import Frame
from gcontext_ls.semantic.taint.language.rendering import shown
from gcontext_ls.semantic.taint.lattice import opaque
from gcontext_ls.semantic.taint.masking import masks_for
from gcontext_ls.semantic.taint.model import Behaviour, kind_by_name
from gcontext_ls.semantic.taint.sources import note_exit
from gcontext_ls.semantic.taint.trace import SinkKind, TaintFlow, distinct
from gcontext_ls.semantic.taint.values import NONE, SHOWN, UNKNOWN, Either, Object, Value

STREAM, FILE, BUFFER, LOGGER = Object("<stream>"), Object("<file>"), Object("<buffer>"), Object("<logger>")


def reach_sink(
    frame: Frame, node: Node, kind: SinkKind, arguments: Sequence[Argument], takes_text: bool = True
) -> set[str]:
    """Records a flow if the arguments show any secret, and gives the names of those."""
    sanitised = frame.variables.top.sanitised
    taints, places = [], []
    for value, place, _ in arguments:
        if found := [taint for taint in shown(frame, value, node).taints if taint.name not in sanitised]:
            taints += found
            places.append(place)
    if taints:
        masks = masks_for(frame, places, takes_text)
        frame.effects.add_flow(TaintFlow(frame.block_id.site(node), kind, distinct(taints), masks))
    return {taint.name for taint in taints}


def shows(kind: SinkKind, *keywords: str) -> Behaviour:
    """A sink that shows all its arguments; or, given the names of its first parameter, that one alone."""

    def show(frame: Frame, call: Call) -> Value:
        given = [call.argument(0, *keywords) or Argument(UNKNOWN)] if keywords else call.arguments
        reach_sink(frame, call.node, kind, given)
        return UNKNOWN

    return show


def exits(frame: Frame, call: Call) -> Value:
    """A sink that shows its arguments and ends the script."""
    reach_sink(frame, call.node, SinkKind.EXITED, call.arguments)
    note_exit(frame, call.node, [argument.node for argument in call.arguments if argument.node])
    return UNKNOWN


def write_to(frame: Frame, call: Call, target: Argument, written: Sequence[Argument], takes_text: bool = True) -> Value:
    """Only the standard streams are sinks. A buffer keeps what it is given, and a file is not followed."""
    if isinstance(target.value, Either):  # It may be a file that needs the secret, so the text cannot be masked.
        written = [Argument(argument.value) for argument in written]
    for each in options(target.value):
        if each in (STREAM, NONE) or (each is UNKNOWN and kind_by_name(target.node) == STREAM.kind):
            reach_sink(frame, call.node, SinkKind.PRINTED, written, takes_text)
        elif isinstance(each, Object) and each.kind == BUFFER.kind:
            texts = [shown(frame, argument.value, call.node) for argument in written]
            frame.update(target.node, each.having(SHOWN, opaque([each, *texts])))
    return UNKNOWN
