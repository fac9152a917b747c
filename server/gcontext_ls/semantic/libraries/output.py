"""Standard streams, consoles, prompts, logs, warnings and exit messages."""

import ast
import re

from gcontext_ls.python.block import Block
from gcontext_ls.semantic.syntax import dotted_name
from gcontext_ls.semantic.taint.accessors import literal, options, truth
from gcontext_ls.semantic.taint.constants import ELEMENTS, SHOWN, UNKNOWN
from gcontext_ls.semantic.taint.frame import Argument, Call, Frame
from gcontext_ls.semantic.taint.language.rendering import all_shown, percent_format
from gcontext_ls.semantic.taint.lattice import bounded, opaque, sequence
from gcontext_ls.semantic.taint.model import LibraryModel, gives
from gcontext_ls.semantic.taint.sinks import BUFFER, FILE, LOGGER, STREAM, exits, reach_sink, shows, write_to
from gcontext_ls.semantic.taint.trace import SinkKind
from gcontext_ls.semantic.taint.values import Class, Const, Object, Table, Value
from gcontext_ls.text import Span

_LEVELS = "debug,info,warning,warn,error,critical,fatal,exception,log,trace,success,msg,notice,ainfo,adebug,aerror"
_SHOWING_LOCALS = ("show_locals", "capture_locals", "diagnose")
_LOW_LEVELS = {"DEBUG": "DEBUG", "10": "DEBUG", "INFO": "INFO", "20": "INFO"}
_SELECTIVE_FIELD = re.compile(r"%[.(r]")  # These show something other than the whole `str` of an argument.


def switches_that_show_locals(block: Block) -> list[Span]:
    """The `True` of each keyword by which rich, typer, loguru or `traceback` puts local variables in a traceback."""
    if not any(name in block.text for name in _SHOWING_LOCALS):
        return []
    values = [each.value for each in block.nodes(ast.keyword) if (each.arg or "").endswith(_SHOWING_LOCALS)]
    return [block.span(value) for value in values if isinstance(value, ast.Constant) and value.value is True]


def logs_at(level: str) -> str:
    """A global that is set once the root logger shows this level."""
    return f"<logs at {level}>"


def tunes_logger(library: str) -> str:
    return f"<tunes {library}>"


def _print(frame: Frame, call: Call) -> Value:
    target = call.argument(1 if call.name in ("pprint", "pp") else None, "file", "stream")
    written = [argument for argument in call.arguments if argument is not target]
    return write_to(frame, call, target or Argument(STREAM), written)


def _dump(frame: Frame, call: Call) -> Value:
    """`json.dump(data, stream)`; YAML's gives text where there is no stream."""
    target = call.argument(1, "fp", "stream", "f")
    if not target:
        return all_shown(frame, call.values[:1], call.node)
    return write_to(frame, call, target, call.arguments[:1])


def _write(frame: Frame, call: Call) -> Value:
    """Only a standard stream under its own name surely takes text rather than bytes."""
    name = dotted_name(call.receiver.node) if call.receiver.node else None
    takes_text = call.name.startswith("writerow") or (name or "").endswith(("stdout", "stderr"))
    reach_sink(frame, call.node, SinkKind.PRINTED, call.arguments, takes_text)
    return UNKNOWN


def _write_descriptor(frame: Frame, call: Call) -> Value:
    target = STREAM if call.get(0) in (Const(1), Const(2), STREAM) else FILE
    return write_to(frame, call, Argument(target), call.arguments[1:], takes_text=False)


def _open(frame: Frame, call: Call) -> Value:
    is_stream = literal(call.get(0)) in ("/dev/stdout", "/dev/stderr", "/dev/tty") or call.get(0) == STREAM
    return STREAM if is_stream else FILE


def _print_error(frame: Frame, call: Call) -> Value:
    reach_sink(frame, call.node, SinkKind.PRINTED, [Argument(frame.errors.current or UNKNOWN)])
    return UNKNOWN


def _debug_print(frame: Frame, call: Call) -> Value:
    """It gives its argument back, so that cannot be masked."""
    reach_sink(frame, call.node, SinkKind.PRINTED, [Argument(value) for value in call.values])
    return call.get(0)


def _progress(frame: Frame, call: Call) -> Value:
    return bounded(Object("<progress>", ((ELEMENTS, call.get(0, "iterable")),)))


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


def _configure_logging(frame: Frame, call: Call) -> Value:
    for level in options(call.get(0 if call.name == "setLevel" else None, "level")):
        name = level.kind if isinstance(level, Object) else level.value if isinstance(level, Const) else None
        if found := _LOW_LEVELS.get(str(name).removeprefix("logging.")):
            frame.names.write_global(logs_at(found), Const(True))
    return UNKNOWN


def _set_level(frame: Frame, call: Call) -> Value:
    is_root = isinstance(call.receiver.node, ast.Call) and not call.receiver.node.args
    return _configure_logging(frame, call) if is_root else UNKNOWN


def _bind_logger(frame: Frame, call: Call) -> Value:
    # A script that asks for a library's own logger does so to set its level.
    if (name := (literal(call.get(0)) or "").partition(".")[0]) in ("httpx", "urllib3"):
        frame.names.write_global(tunes_logger(name), Const(True))
    context = opaque([call.receiver.value, all_shown(frame, call.values, call.node)])
    return LOGGER.having("context", context) if context.taints else LOGGER


MODEL = LibraryModel(
    sinks={
        "print pprint pprint.{pprint,pp} rich.{print,print_json,inspect} rich.pretty.pprint click.{echo,secho} "
        "click.echo_via_pager typer.{echo,secho} termcolor.cprint tqdm.write tqdm.tqdm.write tqdm.auto.tqdm.write "
        "prompt_toolkit.print_formatted_text IPython.display.display display streamlit.{write,text,code,markdown,json} "
        "<console>.{print,log,out,print_json,rule,status,pprint,input} "
        "<progress>.{write,set_description,set_postfix}": _print,
        "icecream.ic devtools.debug": _debug_print,
        "input click.{prompt,confirm} typer.{prompt,confirm}": shows(SinkKind.PRINTED, "prompt", "text"),
        "<stream>.{write,writelines,writerow,writerows}": _write,
        "json.dump simplejson.dump yaml.{dump,safe_dump,dump_all} toml.dump tomli_w.dump": _dump,
        "os.write": _write_descriptor,
        "traceback.{print_exc,print_exception} <console>.print_exception": _print_error,
        "warnings.{warn,warn_explicit}": shows(SinkKind.WARNED, "message"),
        "sys.exit exit quit pytest.{fail,exit}": exits,
        "pytest.skip": shows(SinkKind.EXITED),
        f"logging.{{{_LEVELS}}} <logger>.{{{_LEVELS}}}": _log,
        "syslog.syslog sentry_sdk.capture_message": shows(SinkKind.LOGGED),
    },
    propagators={
        "logging.basicConfig": _configure_logging,
        "<logger>.setLevel": _set_level,
        "rich.console.Console rich.get_console pprint.PrettyPrinter": gives(Object("<console>")),
        "tqdm.{tqdm,trange} tqdm.auto.tqdm rich.progress.track": _progress,
        "io.{StringIO,BytesIO}": lambda frame, call: BUFFER.having(SHOWN, opaque(call.values)),
        "rich.table.Table rich.tree.Tree prettytable.PrettyTable": gives(BUFFER),
        "<buffer>.{write,writelines,writerow,writerows,add_row,add_rows,add,append}": lambda frame, call: write_to(
            frame, call, call.receiver, call.arguments
        ),
        "<buffer>.{getvalue,read,get_string}": lambda frame, call: opaque([call.receiver.value]),
        "open io.{open,TextIOWrapper} os.fdopen <any>.open csv.{writer,DictWriter}": _open,
        "<stream>.fileno click.get_text_stream": gives(STREAM),
        "<logger>.{bind,new,opt,getChild} logging.{getLogger,LoggerAdapter,Logger} structlog.{get_logger,getLogger} "
        "structlog.stdlib.get_logger <any>.{getLogger,get_logger}": _bind_logger,
    },
    aliases={
        "sys.{stdout,stderr,__stdout__,__stderr__} <stream>.buffer": "<stream>",
        "loguru.logger logzero.logger logging.root absl.logging logfire": "<logger>",
    },
    variable_names={"console": "<console>", "stdout stderr": "<stream>", "log logging logger": "<logger>"},
)
