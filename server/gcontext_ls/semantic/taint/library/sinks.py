"""Where text is shown: streams, logs, consoles, warnings and exit messages."""

import ast
import re
from collections.abc import Iterable, Sequence

from gcontext_ls.semantic.taint.frame import Argument, Behaviour, Call, Frame, Node, by_name, gives
from gcontext_ls.semantic.taint.language.conditions import truth
from gcontext_ls.semantic.taint.language.rendering import all_shown, operands, percent_format, shown
from gcontext_ls.semantic.taint.library.errors import is_outside_error
from gcontext_ls.semantic.taint.trail import Carrier, Exposure, Form, Leak, distinct
from gcontext_ls.semantic.taint.values import (
    ELEMENTS,
    NONE,
    SHOWN,
    UNKNOWN,
    Class,
    Const,
    Items,
    Object,
    Table,
    Value,
    blur,
    bounded,
    literal,
    options,
    sequence,
)

STREAM, LOGGER, FILE, BUFFER = Object("<stream>"), Object("<logger>"), Object("<file>"), Object("<buffer>")
_KIND_BY_NAME = re.compile(
    r"(?:^|_)(?:(?P<logger>log|logging|\w*logger)|(?P<console>console)|(?P<stream>stdout|stderr)|(?P<parser>parser))$"
)
_SELECTIVE_FIELD = re.compile(r"%[.(r]")  # These show something other than the whole `str` of an argument.
_MAX_CARRIERS = 32
_FORMATTING_CALLS = frozenset({"format", "str", "repr", "dumps", "pformat", "style", "colored", "Panel"})


def expose(frame: Frame, node: Node, exposure: Exposure, arguments: Sequence[Argument]) -> set[str]:
    """Records a leak if the arguments show any secret, and gives the names of those."""
    found = [(shown(frame, value, node).secrets, place) for value, place, _ in arguments]
    if not any(each for each, _ in found):
        return set()
    harmless = frame.variables.top.harmless
    secrets = distinct([secret for each, _ in found for secret in each if secret.name not in harmless])
    if secrets:
        carriers = carriers_of(frame, [place for each, place in found if each])
        frame.record.add_leak(Leak(frame.code.site(node), exposure, secrets, carriers))
    return {secret.name for secret in secrets}


def carriers_of(frame: Frame, arguments: Iterable[ast.expr | None]) -> tuple[Carrier, ...]:
    found = []
    pending = [node for node in dict.fromkeys(arguments) if node]
    for node in pending:
        inner = [part for part in _message_parts(frame, node) if part in frame.carried]
        inner = [part for part in inner if shown(frame, frame.carried[part], part).secrets]
        if inner:
            pending += inner
        else:
            found.append(Carrier(frame.code.site(node), _form_of(frame.carried.get(node, UNKNOWN))))
    return tuple(found) if len(found) <= _MAX_CARRIERS else ()


def _form_of(value: Value) -> Form:
    return Form.MAPPING if isinstance(value, Table) else Form.ERROR if is_outside_error(value) else Form.TEXT


def _message_parts(frame: Frame, node: ast.expr) -> Sequence[ast.expr]:
    """The parts of an expression that can each be replaced by a string."""
    match node:
        case ast.JoinedStr(values):
            return [each.value for each in values if isinstance(each, ast.FormattedValue)]
        case ast.BinOp(_, ast.Add()) if not isinstance(frame.carried.get(node), Items):
            return operands(node)
        case ast.BinOp(ast.Constant(), ast.Mod(), right):
            is_one = isinstance(right, ast.Tuple) or not isinstance(frame.carried.get(right), Items)
            return [right] * is_one
        case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
            return parts
        case ast.Call(ast.Attribute(_, "join"), [ast.List(parts) | ast.Tuple(parts)]):
            return parts
        case ast.Call(ast.Attribute(receiver, "encode")):
            return [receiver]
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), arguments, keywords):
            made = frame.carried.get(node)
            is_error = isinstance(made, Object) and made.get("args")
            return [*arguments, *(each.value for each in keywords)] if is_error or name in _FORMATTING_CALLS else []
    return []


def kind_by_name(node: ast.expr | None) -> str:
    """What a variable of unknown origin must be, going by its name."""
    name = node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""
    found = _KIND_BY_NAME.search(name.lower()[-40:])
    return f"<{found.lastgroup}>" if found else ""


def write_to(frame: Frame, call: Call, target: Argument, written: Sequence[Argument]) -> Value:
    """Only the standard streams are sinks. A buffer keeps what it is given, and a file is not followed."""
    for each in options(target.value):
        if each in (STREAM, NONE) or (each is UNKNOWN and kind_by_name(target.node) == STREAM.kind):
            expose(frame, call.node, Exposure.PRINTED, written)
        elif isinstance(each, Object) and each.kind == BUFFER.kind:
            texts = [shown(frame, argument.value, call.node) for argument in written]
            frame.update(target.node, each.having(SHOWN, blur([each, *texts])))
        else:
            frame.record.uses_secrets = True
    return UNKNOWN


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


def _write_descriptor(frame: Frame, call: Call) -> Value:
    target = STREAM if call.get(0) in (Const(1), Const(2), STREAM) else FILE
    return write_to(frame, call, Argument(target), call.arguments[1:])


def _open(frame: Frame, call: Call) -> Value:
    is_stream = literal(call.get(0)) in ("/dev/stdout", "/dev/stderr", "/dev/tty") or call.get(0) == STREAM
    frame.record.uses_secrets |= bool(call.get(0).secrets)
    return STREAM if is_stream else FILE


def _shows(exposure: Exposure, *keywords: str) -> Behaviour:
    """Given the names of its first parameter, the function shows that one alone."""

    def show(frame: Frame, call: Call) -> Value:
        given = [call.argument(0, *keywords) or Argument(UNKNOWN)] if keywords else call.arguments
        expose(frame, call.node, exposure, given)
        return UNKNOWN

    return show


def _log(frame: Frame, call: Call) -> Value:
    arguments = [argument for argument in call.arguments if argument.keyword != "exc_info"]
    template, *values = call.positional or [UNKNOWN]
    if values and _SELECTIVE_FIELD.search(literal(template) or ""):
        given = values[0] if len(values) == 1 and isinstance(values[0], Table) else sequence(values)
        line = percent_format(frame, template, given, call.node)
        arguments = [each if each.keyword else each._replace(value=line) for each in arguments if each.value.secrets]
    with_error = call.find(None, "exc_info")
    if truth(with_error or Const(call.name == "exception")) is not False:
        arguments.append(Argument(frame.handling))
    bound = call.receiver.value
    if isinstance(bound, Object) and not isinstance(bound.kind, Class):
        arguments.append(Argument(bound.get("context") or UNKNOWN))
    expose(frame, call.node, Exposure.LOGGED, arguments)
    return UNKNOWN


def _bind_logger(frame: Frame, call: Call) -> Value:
    context = blur([call.receiver.value, all_shown(frame, call.values, call.node)])
    return LOGGER.having("context", context) if context.secrets else LOGGER


def _print_error(frame: Frame, call: Call) -> Value:
    expose(frame, call.node, Exposure.PRINTED, [Argument(frame.handling)])
    return UNKNOWN


def _debug_print(frame: Frame, call: Call) -> Value:
    expose(frame, call.node, Exposure.PRINTED, call.arguments)
    return call.get(0)


def _write(frame: Frame, call: Call) -> Value:
    return write_to(frame, call, call.receiver, call.arguments)


_LEVELS = "debug,info,warning,warn,error,critical,fatal,exception,log,trace,success,msg,notice,ainfo,adebug,aerror"
TABLE = by_name(
    {
        "print pprint pprint.{pprint,pp} rich.{print,print_json,inspect} rich.pretty.pprint click.{echo,secho} "
        "click.echo_via_pager typer.{echo,secho} termcolor.cprint tqdm.write tqdm.tqdm.write tqdm.auto.tqdm.write "
        "prompt_toolkit.print_formatted_text IPython.display.display display streamlit.{write,text,code,markdown,json} "
        "<console>.{print,log,out,print_json,rule,status,pprint,input} "
        "<progress>.{write,set_description,set_postfix}": _print,
        "icecream.ic devtools.debug": _debug_print,
        "input getpass.getpass click.{prompt,confirm} typer.{prompt,confirm}": _shows(
            Exposure.PRINTED, "prompt", "text"
        ),
        "<stream>.{write,writelines,writerow,writerows}": _shows(Exposure.PRINTED),
        "<buffer>.{write,writelines,writerow,writerows,add_row,add_rows,add,append}": _write,
        "json.dump simplejson.dump yaml.{dump,safe_dump,dump_all} toml.dump tomli_w.dump": _dump,
        "os.write": _write_descriptor,
        "traceback.{print_exc,print_exception} <console>.print_exception": _print_error,
        f"logging.{{{_LEVELS}}} <logger>.{{{_LEVELS}}}": _log,
        "syslog.syslog sentry_sdk.capture_message": _shows(Exposure.LOGGED),
        "warnings.{warn,warn_explicit}": _shows(Exposure.WARNED, "message"),
        "sys.exit exit quit <parser>.{error,exit} pytest.{fail,exit,skip}": _shows(Exposure.EXITED),
        "<logger>.{bind,new,opt,getChild} logging.{getLogger,LoggerAdapter,Logger} structlog.{get_logger,getLogger} "
        "structlog.stdlib.get_logger <any>.{getLogger,get_logger}": _bind_logger,
        "rich.console.Console rich.get_console pprint.PrettyPrinter": gives(Object("<console>")),
        "tqdm.{tqdm,trange} tqdm.auto.tqdm rich.progress.track": lambda frame, call: bounded(
            Object("<progress>", ((ELEMENTS, call.get(0, "iterable")),))
        ),
        "io.{StringIO,BytesIO}": lambda frame, call: BUFFER.having(SHOWN, blur(call.values)),
        "rich.table.Table rich.tree.Tree prettytable.PrettyTable": gives(BUFFER),
        "<buffer>.{getvalue,read,get_string}": lambda frame, call: blur([call.receiver.value]),
        "open io.open os.fdopen <any>.open": _open,
        "csv.{writer,DictWriter} io.TextIOWrapper": _open,
        "<stream>.fileno click.get_text_stream": gives(STREAM),
    }
)
