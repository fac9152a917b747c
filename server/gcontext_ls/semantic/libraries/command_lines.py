"""argparse, click and typer, whose options may take their values from the environment."""

import re

from gcontext_ls.semantic.taint.accessors import literal
from gcontext_ls.semantic.taint.constants import NAMESPACE, UNKNOWN
from gcontext_ls.semantic.taint.frame import Call, Frame
from gcontext_ls.semantic.taint.language.containers import change
from gcontext_ls.semantic.taint.lattice import bounded, join, sequence, without_variable
from gcontext_ls.semantic.taint.model import LibraryModel, TaintSource, gives
from gcontext_ls.semantic.taint.sinks import exits
from gcontext_ls.semantic.taint.sources import read_variable
from gcontext_ls.semantic.taint.values import Items, Object, Value

_HAS_ENVVAR = re.compile("envvar")


def _add_argument(frame: Frame, call: Call) -> Value:
    parser, default = call.receiver.value, call.get(None, "default")
    if isinstance(parser, Object) and default.taints:
        change(frame, call, bounded(parser.having(_destination(call), without_variable(default))))
    return UNKNOWN


def _destination(option: Call) -> str:
    longest = max((literal(flag) or "" for flag in option.positional), key=len, default="")
    return literal(option.find(None, "dest")) or longest.lstrip("-").replace("-", "_")


def _parse_arguments(frame: Frame, call: Call) -> Value:
    parser = call.receiver.value
    parsed = Object(NAMESPACE, parser.fields if isinstance(parser, Object) else ())
    return parsed if call.name == "parse_args" else sequence([parsed, UNKNOWN])


def _option_value(frame: Frame, call: Call) -> Value:
    default = call.get(0 if call.name != "option" else None, "default")
    names = call.get(None, "envvar")
    read = read_variable(frame, join(names.items) if isinstance(names, Items) else names, call.node)
    return without_variable(join([each for each in (read, default) if each.taints]))


def _click_option(frame: Frame, call: Call) -> Value:
    return Object("<option>", ((_destination(call), _option_value(frame, call)),))


MODEL = LibraryModel(
    sources={
        "typer.{Option,Argument}": TaintSource(_option_value, only_with=_HAS_ENVVAR),
        "click.option": TaintSource(_click_option, only_with=_HAS_ENVVAR),
    },
    sinks={"<parser>.{error,exit}": exits},
    propagators={
        "argparse.ArgumentParser": gives(Object("<parser>")),
        "<parser>.add_argument": _add_argument,
        "<parser>.{parse_args,parse_known_args}": _parse_arguments,
    },
    variable_names={"parser": "<parser>"},
)
