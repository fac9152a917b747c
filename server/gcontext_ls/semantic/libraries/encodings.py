"""Functions whose result still shows the secret: encodings, serialisers, templates and styles."""

from gcontext_ls.semantic.taint.accessors import field_of, is_bare_secret, literal
from gcontext_ls.semantic.taint.arguments import Argument, Call
from gcontext_ls.semantic.taint.frame import Frame
from gcontext_ls.semantic.taint.language.containers import item, keyword_entries
from gcontext_ls.semantic.taint.language.objects import as_data
from gcontext_ls.semantic.taint.language.rendering import all_shown, dollar_format, shown
from gcontext_ls.semantic.taint.language.strings import call_string_method
from gcontext_ls.semantic.taint.lattice import opaque, table
from gcontext_ls.semantic.taint.model import LibraryModel, keeps_argument
from gcontext_ls.semantic.taint.values import UNKNOWN, Const, Object, Value


def _encoded(frame: Frame, call: Call) -> Value:
    if len(call.arguments) == 1 and is_bare_secret(call.get(0)):
        return call.get(0)
    return opaque([shown(frame, value, call.node) for value in call.values])


def _styled(frame: Frame, call: Call) -> Value:
    frame.formatting_calls.add(call.node)
    return _encoded(frame, call)


def _serialised(frame: Frame, call: Call) -> Value:
    frame.formatting_calls.add(call.node)
    data = call.get(0, "obj", "data")
    return all_shown(frame, [as_data(frame, data) if call.find(None, "default") == Object("vars") else data], call.node)


def _substitute(frame: Frame, call: Call) -> Value:
    values, pattern = table(keyword_entries(frame, call)), literal(field_of(call.receiver.value, "value"))
    if pattern is None or call.name == "render":
        return opaque([call.receiver.value, all_shown(frame, [values], call.node)])
    return dollar_format(pattern, lambda name: shown(frame, item(frame, values, Const(name), call.node), call.node))


def _split_words(frame: Frame, call: Call) -> Value:
    return call_string_method(frame, Call(call.node, (), "split", Argument(call.get(0))))


MODEL = LibraryModel(
    propagators={
        "base64.{b64encode,b64decode,urlsafe_b64encode,urlsafe_b64decode,standard_b64encode,b32encode,b16encode} "
        "base64.{b85encode,encodebytes,decodebytes} binascii.{hexlify,unhexlify,b2a_hex,b2a_base64} "
        "codecs.{encode,decode} bytes.fromhex os.{fsencode,fsdecode} html.escape shlex.{quote,join} "
        "subprocess.list2cmdline urllib.parse.{quote,quote_plus,unquote,urlencode,urljoin,urlunparse,urlunsplit} "
        "urllib.parse.{parse_qs,parse_qsl} httpx.QueryParams requests.utils.quote os.path.join posixpath.join "
        "textwrap.{dedent,indent,fill,wrap} json.loads yaml.safe_load ast.literal_eval rich.json.JSON "
        "tabulate.tabulate pandas.{DataFrame,Series} traceback.{format_exception,format_exception_only}": _encoded,
        "termcolor.colored click.style typer.style rich.markup.escape rich.panel.Panel rich.panel.Panel.fit "
        "rich.text.Text rich.markdown.Markdown rich.syntax.Syntax rich.pretty.{Pretty,pretty_repr}": _styled,
        "json.dumps simplejson.dumps ujson.dumps orjson.dumps toml.dumps tomli_w.dumps pickle.dumps "
        "pprint.{pformat,saferepr}": _serialised,
        "traceback.format_exc": lambda frame, call: shown(frame, frame.errors.current or UNKNOWN, call.node),
        "string.Template jinja2.Template": keeps_argument("<template>"),
        "<template>.{substitute,safe_substitute,render}": _substitute,
        "shlex.split": _split_words,
        "textwrap.shorten": lambda frame, call: UNKNOWN if is_bare_secret(call.get(0)) else opaque([call.get(0)]),
    },
)
