"""Functions whose result still holds the secret: encodings, serialisers, templates and argument parsers."""

import re

from gcontext_ls.semantic.taint.frame import Argument, Behaviour, Call, Frame, by_name, gives, gives_field
from gcontext_ls.semantic.taint.language.conditions import name_test
from gcontext_ls.semantic.taint.language.containers import change, elements, item, keyword_entries, without_item
from gcontext_ls.semantic.taint.language.objects import as_data, with_attribute, wrapped
from gcontext_ls.semantic.taint.language.rendering import all_shown, dollar_format, shown
from gcontext_ls.semantic.taint.language.strings import call_string_method
from gcontext_ls.semantic.taint.library.sources import read_setting
from gcontext_ls.semantic.taint.values import (
    ENTRY_NAME,
    NAMESPACE,
    NONE,
    SHOWN,
    UNKNOWN,
    Class,
    Const,
    Object,
    Value,
    blur,
    bounded,
    field_of,
    is_bare_secret,
    literal,
    sequence,
    table,
)

_ESCAPE = re.compile(r"\\.")
_WILDCARD = re.compile(r"(?<!\\)[.\[]|\\[wdSD]")
_WORD = re.compile(r"[A-Za-z_-]{2,}")


def _encoded(frame: Frame, call: Call) -> Value:
    if len(call.arguments) == 1 and is_bare_secret(call.get(0)):
        return call.get(0)
    return blur([shown(frame, value, call.node) for value in call.values])


def _serialised(frame: Frame, call: Call) -> Value:
    data = call.get(0, "obj", "data")
    return all_shown(frame, [as_data(frame, data) if call.find(None, "default") == Object("vars") else data], call.node)


def _model_data(frame: Frame, call: Call) -> Value:
    """`model_dump` and its like, on a record of the file's own."""
    model = call.receiver.value
    if not isinstance(model, Object) or not isinstance(model.kind, Class):
        return UNKNOWN
    data = as_data(frame, model)
    for name in elements(frame, call.get(None, "exclude"), call.node).items:
        data = without_item(data, name)
    if only := call.find(None, "include"):
        data = table((name, item(frame, data, name, call.node)) for name in elements(frame, only, call.node).items)
    return all_shown(frame, [data], call.node) if "json" in call.name else data


def _remembering(kind: str) -> Behaviour:
    return lambda frame, call: bounded(Object(kind, (("source", call.get(0)),)))


def _substitute(frame: Frame, call: Call) -> Value:
    values, pattern = table(keyword_entries(frame, call)), literal(field_of(call.receiver.value, "source"))
    if pattern is None or call.name == "render":
        return blur([call.receiver.value, all_shown(frame, [values], call.node)])
    return dollar_format(pattern, lambda name: shown(frame, item(frame, values, Const(name), call.node), call.node))


def _expand_variables(frame: Frame, call: Call) -> Value:
    pattern = literal(call.get(0))
    if pattern is None:
        return call.get(0)
    return dollar_format(pattern, lambda name: read_setting(frame, Const(name), call.node))


def _pattern_and_rest(frame: Frame, call: Call) -> tuple[str, list[Value]]:
    """The user's patterns are never run, since one may take for ever."""
    receiver = call.receiver.value
    is_compiled = isinstance(receiver, Object) and receiver.kind == "<pattern>"
    given = [field_of(call.receiver.value, "source")] * is_compiled + call.positional + [UNKNOWN] * 3
    return literal(given[0]) or ".", given[1:]


def _substitute_pattern(frame: Frame, call: Call) -> Value:
    """A pattern of spaces and quotes, or one without a wildcard, tidies a text. Any other is taken to redact it."""
    pattern, (replacement, subject, *_) = _pattern_and_rest(frame, call)
    only_tidies = not re.search(r"[\w.=@]", re.sub(r"\\[snrt]", "", pattern)) or not _WILDCARD.search(pattern)
    return blur([replacement, subject if only_tidies else UNKNOWN])


def _search(frame: Frame, call: Call) -> Value:
    pattern, (subject, *_) = _pattern_and_rest(frame, call)
    words = _WORD.findall(_ESCAPE.sub(" ", pattern))
    if subject is ENTRY_NAME:
        return name_test(sequence(map(Const, words)))
    name = literal(subject)
    if name is not None and "|" in pattern:
        return Const(True) if any(word.lower() in name.lower() for word in words) else NONE
    return UNKNOWN


def _add_argument(frame: Frame, call: Call) -> Value:
    parser, default = call.receiver.value, call.get(None, "default")
    if isinstance(parser, Object) and default.secrets:
        change(frame, call, bounded(parser.having(_destination(call), default)))
    return UNKNOWN


def _destination(option: Call) -> str:
    longest = max((literal(flag) or "" for flag in option.positional), key=len, default="")
    return literal(option.find(None, "dest")) or longest.lstrip("-").replace("-", "_")


def _option_value(frame: Frame, call: Call) -> Value:
    default = call.get(0 if call.name != "option" else None, "default")
    return blur([default, read_setting(frame, call.get(None, "envvar"), call.node)])


def _parse_arguments(frame: Frame, call: Call) -> Value:
    parser = call.receiver.value
    parsed = Object(NAMESPACE, parser.fields if isinstance(parser, Object) else ())
    return parsed if call.name == "parse_args" else sequence([parsed, UNKNOWN])


TABLE = by_name(
    {
        "base64.{b64encode,b64decode,urlsafe_b64encode,urlsafe_b64decode,standard_b64encode,b32encode,b16encode} "
        "base64.{b85encode,encodebytes,decodebytes} binascii.{hexlify,unhexlify,b2a_hex,b2a_base64} "
        "codecs.{encode,decode} bytes.fromhex os.{fsencode,fsdecode} html.escape shlex.{quote,join} "
        "subprocess.list2cmdline urllib.parse.{quote,quote_plus,unquote,urlencode,urljoin,urlunparse,urlunsplit} "
        "urllib.parse.{parse_qs,parse_qsl} httpx.QueryParams "
        "requests.utils.quote os.path.join posixpath.join textwrap.{dedent,indent,fill,wrap} json.loads "
        "yaml.safe_load ast.literal_eval termcolor.colored click.style typer.style rich.markup.escape "
        "rich.panel.Panel rich.panel.Panel.fit rich.text.Text rich.markdown.Markdown rich.syntax.Syntax "
        "rich.pretty.{Pretty,pretty_repr} rich.json.JSON tabulate.tabulate pandas.{DataFrame,Series} "
        "traceback.{format_exception,format_exception_only}": _encoded,
        "json.dumps simplejson.dumps ujson.dumps orjson.dumps toml.dumps tomli_w.dumps pprint.{pformat,saferepr} "
        "pickle.dumps": _serialised,
        "traceback.format_exc": lambda frame, call: shown(frame, frame.handling, call.node),
        "<any>.{model_dump,model_dump_json,dict,json,_asdict}": _model_data,
        "pydantic.{SecretStr,SecretBytes} pydantic.types.SecretStr": lambda frame, call: wrapped(call.get(0)),
        "<wrapped>.get_secret_value": gives_field("_secret_value"),
        "string.Template jinja2.Template": _remembering("<template>"),
        "<template>.{substitute,safe_substitute,render}": _substitute,
        "os.path.expandvars": _expand_variables,
        "re.compile": _remembering("<pattern>"),
        "re.split <pattern>.split": lambda frame, call: blur(_pattern_and_rest(frame, call)[1][:1]),
        "re.sub <pattern>.sub": _substitute_pattern,
        "re.{search,match,fullmatch} <pattern>.{search,match,fullmatch}": _search,
        "shlex.split": lambda frame, call: call_string_method(
            frame, Call(call.node, (), "split", Argument(call.get(0)))
        ),
        "<exception>.add_note": lambda frame, call: change(
            frame,
            call,
            with_attribute(frame, call.receiver.value, SHOWN, blur([call.receiver.value, call.get(0)]), call.node),
        ),
        "textwrap.shorten": lambda frame, call: UNKNOWN if is_bare_secret(call.get(0)) else blur([call.get(0)]),
        "typer.{Option,Argument}": _option_value,
        "click.option": lambda frame, call: Object("<option>", ((_destination(call), _option_value(frame, call)),)),
        "argparse.ArgumentParser": gives(Object("<parser>")),
        "<parser>.add_argument": _add_argument,
        "<parser>.{parse_args,parse_known_args}": _parse_arguments,
    }
)
