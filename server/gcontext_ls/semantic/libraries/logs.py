"""logging, loguru, structlog and other loggers."""

import re

from gcontext_ls.semantic.taint.accessors import literal, truth
from gcontext_ls.semantic.taint.arguments import Argument, Call
from gcontext_ls.semantic.taint.frame import Frame
from gcontext_ls.semantic.taint.language.rendering import all_shown, percent_format
from gcontext_ls.semantic.taint.lattice import opaque, sequence
from gcontext_ls.semantic.taint.model import LibraryModel
from gcontext_ls.semantic.taint.sinks import LOGGER, reach_sink, shows
from gcontext_ls.semantic.taint.trace import SinkKind
from gcontext_ls.semantic.taint.values import UNKNOWN, Class, Const, Object, Table, Value

_LEVELS = "debug,info,warning,warn,error,critical,fatal,exception,log,trace,success,msg,notice,ainfo,adebug,aerror"
_SELECTIVE_FIELD = re.compile(r"%[.(r]")  # These show something other than the whole `str` of an argument.


def _log(frame: Frame, call: Call) -> Value:
    arguments = [argument for argument in call.arguments if argument.keyword != "exc_info"]
    template, *values = call.positional or [UNKNOWN]
    if values and _SELECTIVE_FIELD.search(literal(template) or ""):
        given = values[0] if len(values) == 1 and isinstance(values[0], Table) else sequence(values)
        line = percent_format(frame, template, given, call.node)
        arguments = [each if each.keyword else each._replace(value=line) for each in arguments if each.value.taints]
    with_error = call.find(None, "exc_info")
    if truth(with_error or Const(call.name == "exception")) is not False:
        arguments.append(Argument(frame.errors.current or UNKNOWN))
    bound = call.receiver.value
    if isinstance(bound, Object) and not isinstance(bound.kind, Class):
        arguments.append(Argument(bound.get("context") or UNKNOWN))
    reach_sink(frame, call.node, SinkKind.LOGGED, arguments)
    return UNKNOWN


def _bind_logger(frame: Frame, call: Call) -> Value:
    context = opaque([call.receiver.value, all_shown(frame, call.values, call.node)])
    return LOGGER.having("context", context) if context.taints else LOGGER


MODEL = LibraryModel(
    sinks={
        f"logging.{{{_LEVELS}}} <logger>.{{{_LEVELS}}}": _log,
        "syslog.syslog sentry_sdk.capture_message": shows(SinkKind.LOGGED),
    },
    propagators={
        "<logger>.{bind,new,opt,getChild} logging.{getLogger,LoggerAdapter,Logger} structlog.{get_logger,getLogger} "
        "structlog.stdlib.get_logger <any>.{getLogger,get_logger}": _bind_logger,
    },
    aliases={"loguru.logger logzero.logger logging.root absl.logging logfire": "<logger>"},
    variable_names={"log logging logger": "<logger>"},
)
