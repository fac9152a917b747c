"""The name that the code around a literal gives it: a variable, a keyword, a key of a dict, a login call."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.python.block import Block
from gcontext_ls.secrecy.credential import Credential
from gcontext_ls.secrecy.data import load_table, word_list
from gcontext_ls.secrecy.labelled import SCHEME, under_name
from gcontext_ls.secrecy.names import Holds, holds, is_setting_name, words
from gcontext_ls.secrecy.values import is_password_digest
from gcontext_ls.semantic.bindings import assigned_values
from gcontext_ls.semantic.syntax import dotted_name
from gcontext_ls.text import Span

_USER_OPTIONS = "-u", "--user"
_LDAP_LOGIN = "simple_bind"
_CONNECTORS = "connect", "FTP", "FTP_TLS"  # They take a host, a user and a password.
_ENCODER = "b64encode"


class Label(NamedTuple):
    name: str
    holds: Holds
    owner: str = ""  # The dotted name of what is called or assigned to, which may say what service it is for.
    after_user: bool = False  # Whether the value is written `user:password`.


Labelled = tuple[ast.expr, Label]


@query
def block_labels(block: Block) -> dict[ast.expr, Label]:
    """Each expression that stands under a credential's name. Of two names, the more telling one counts."""
    found: dict[ast.expr, Label] = {}
    finders = _assignments, _functions, _dicts, _sequences, _comparisons, _authorizations, _calls
    pending = [(node, label) for finder in finders for node, label in finder(block) if label.holds]
    for node, label in pending:
        if node not in found or found[node].holds < label.holds:
            found[node] = label
            pending += _inside(node, label)
    return found


def under_label(text: str, label: Label) -> list[Credential]:
    """The credential in a literal's value, if it is one. White space, a scheme or a user may stand before it."""
    lead = r"[^\s:]*+:" if label.after_user else r"[\w-]++ ++" if "auth" in label.name.lower() else SCHEME
    match = re.fullmatch(rf"\s*+(?:{lead})?(\S++(?: \S++)*+)\s*+", text)
    if not match:
        return []
    credential = under_name(label.name, label.holds, text, Span(*match.span(1)))
    return [credential] if credential else []


def known_calls() -> dict[str, Any]:
    return load_table("calls", __package__)


def call_keywords() -> tuple[list[str], list[str]]:
    """What a call or a command line has in it if it takes a key by position, and if it takes a password."""
    known, options = known_calls(), [option + quote for option in _USER_OPTIONS for quote in "'\""]
    calls = [*known["key_positions"], *known["clients"], *_CONNECTORS, _ENCODER]
    return calls, [*known["logins"], "creds", "log_in", "sign_in", _LDAP_LOGIN, *options]


def text_of(node: ast.expr | None) -> str:
    """The value of a plain string or bytes literal; empty for anything else."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Constant(bytes(data)):
            return data.decode("latin-1")
    return ""


def _named(name: str, owner: str = "") -> Label:
    is_sentence = name.count(" ") > 2
    is_path_in_s3 = name == "Key"
    return Label(name, Holds.NOTHING if is_sentence or is_path_in_s3 else holds(name), owner)


def _label_of(node: ast.expr) -> Label:
    match node:
        case ast.Name(name):
            return _named(name)
        case ast.Attribute(owner, name):
            return _named(name, dotted_name(owner) or "")
        case ast.Subscript(_, key) | ast.Call(ast.Attribute(_, "get" | "getenv") | ast.Name("getenv"), [key, *_]):
            return _named(text_of(key))
        case ast.Call(ast.Name("input" | "getpass") | ast.Attribute(_, "getpass"), [prompt]):
            return _named(text_of(prompt).strip())
    return _named("")


def _callee(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else dotted_name(call.func) or ""


def _assignments(block: Block) -> Iterator[Labelled]:
    for target, value in assigned_values(block).items():
        yield value, _label_of(target)


def _functions(block: Block) -> Iterator[Labelled]:
    """The defaults of parameters, and what a getter returns."""
    for node in block.nodes(ast.arguments):
        positional = zip(reversed([*node.posonlyargs, *node.args]), reversed(node.defaults), strict=False)
        for argument, default in (*positional, *zip(node.kwonlyargs, node.kw_defaults, strict=True)):
            if default:
                yield default, _named(argument.arg)
    functions: list[ast.FunctionDef | ast.AsyncFunctionDef]
    functions = [*block.nodes(ast.FunctionDef), *block.nodes(ast.AsyncFunctionDef)]
    for function in functions:
        if isinstance(last := function.body[-1], ast.Return) and last.value:
            yield last.value, _named(function.name.removeprefix("_").removeprefix("get_"))


def _dicts(block: Block) -> Iterator[Labelled]:
    for mapping in block.nodes(ast.Dict):
        names = [text_of(key) or _label_of(key).name if key else "" for key in mapping.keys]
        entries = dict(zip(names, mapping.values, strict=True))
        for name, value in zip(names, mapping.values, strict=True):
            # In `{"name": "API_KEY", "value": …}`, it is the value that has the name.
            if name in ("name", "key") and "value" in entries:
                yield entries["value"], _named(text_of(value))
            else:
                yield value, _named(name)


def _sequences(block: Block) -> Iterator[Labelled]:
    """Pairs such as headers, and the options of a command line."""
    sequences: list[ast.Tuple | ast.List] = [*block.nodes(ast.Tuple), *block.nodes(ast.List)]
    for sequence in sequences:
        for name, value in pairwise(sequence.elts):
            if text_of(name) in _USER_OPTIONS and ":" in text_of(value):
                yield value, Label("password", Holds.PASSWORD, after_user=True)
            elif len(sequence.elts) == 2 or text_of(name).startswith("-"):
                yield value, _named(text_of(name))


def _comparisons(block: Block) -> Iterator[Labelled]:
    pairs = [pair for node in block.nodes(ast.Compare) for pair in pairwise([node.left, *node.comparators])]
    pairs += [
        pair for call in block.nodes(ast.Call) if _callee(call) == "compare_digest" for pair in pairwise(call.args)
    ]
    for left, right in pairs:
        for value, label in (right, _label_of(left)), (left, _label_of(right)):
            if not is_password_digest(text_of(value), label.holds):
                yield value, label
    for choice in block.nodes(ast.BoolOp):
        yield choice.values[-1], _label_of(choice.values[0])
    for match in block.nodes(ast.Match):
        patterns = [case.pattern for case in match.cases]
        yield from ((each.value, _label_of(match.subject)) for each in patterns if isinstance(each, ast.MatchValue))


def _authorizations(block: Block) -> Iterator[Labelled]:
    """The field of `f"Bearer {…}"`, wherever that stands."""
    for string in block.nodes(ast.JoinedStr):
        match string.values:
            case [ast.Constant("Bearer "), ast.FormattedValue(value)]:
                yield value, Label("token", Holds.TOKEN)


def _calls(block: Block) -> Iterator[Labelled]:
    for call in block.nodes(ast.Call):
        owner = dotted_name(call.func) or ""
        # An argument may name the next one or the default, as in `add_header("X-Api-Key", …)`.
        names = [_named(text_of(argument), owner) for argument in call.args]
        yield from zip(call.args[1:], names, strict=False)
        names += [_named(text_of(each.value), owner) for each in call.keywords if each.arg in ("name", "key", "dest")]
        for keyword in call.keywords:
            yield keyword.value, _named(keyword.arg or "", owner)
            if keyword.arg in known_calls()["defaults"]:
                yield from ((keyword.value, name) for name in names)
        match call:  # A browser is told to fill in a field.
            case ast.Call(ast.Attribute(ast.Call(_, [*_, field]), "send_keys" | "fill" | "type"), [typed]):
                yield typed, _named(text_of(field))
        if call.args:
            yield from _positional(call.args, _callee(call), owner)


def _positional(arguments: Sequence[ast.expr], callee: str, owner: str) -> Iterator[Labelled]:
    """Arguments that the name of the call gives away."""
    known = known_calls()
    # `sign_in`, `log_in`, `HTTPBasicAuthHandler` and `auth_set` are all logins.
    parts = words(re.sub(r"(?<=sign)_(?=in)|(?<=log)_(?=in)|(?<=Auth)\w*Handler$|_set$", "", callee))
    if not parts or parts[0] in known["readers"]:
        return
    position = known["key_positions"].get(".".join(owner.split(".")[-2:]), known["key_positions"].get(callee))
    if position is not None:
        yield from ((key, Label("secret_key", Holds.TOKEN, owner)) for key in arguments[position : position + 1])
    elif parts[-1] in known["logins"] or callee.startswith(_LDAP_LOGIN):
        if len(arguments) != 2:  # A token alone, or OAuth 1's pairs of an id and a secret.
            yield from ((each, Label("token", Holds.TOKEN, owner)) for each in {arguments[-1], *arguments[1:4:2]})
            return
        yield arguments[1], Label("password", Holds.PASSWORD, owner)
        if len(text_of(arguments[1])) < 2:  # Some services take the key as the user, with no password.
            yield arguments[0], Label("key", Holds.MAYBE_KEY, owner)
    elif (held := holds(callee.removesuffix("_set"))) >= Holds.TOKEN:
        yield arguments[-1], Label(parts[-1], held, owner)
    elif (parts[-1] in known["clients"] and callee[0].isupper()) or owner.endswith("Client.create"):
        yield arguments[-1], Label("key", Holds.MAYBE_KEY, owner)
    elif callee in _CONNECTORS:
        yield from ((each, Label("password", Holds.TOKEN, owner)) for each in arguments[2:4])
    elif callee == _ENCODER and text_of(arguments[0]).count(":") == 1:
        yield arguments[0], Label("password", Holds.TOKEN, after_user=True)


def _inside(node: ast.expr, label: Label) -> list[Labelled]:
    """The parts of an expression that its value may come from."""
    match node:
        case ast.IfExp(_, first, second):
            return [(first, label), (second, label)]
        case ast.BoolOp(_, values):
            return [(value, label) for value in values]
        case ast.Lambda(_, value) | ast.NamedExpr(_, value):
            return [(value, label)]
        case ast.BinOp(form, ast.Mod(), value) | ast.Call(ast.Attribute(form, "format"), [value]):
            return [(value, label)] if re.fullmatch(r"\w+ (?:%s|\{0?\})", text_of(form)) else []  # "Bearer %s"
        case ast.BinOp(scheme, ast.Add(), value) | ast.JoinedStr([scheme, ast.FormattedValue(value)]):
            return [(value, label)] if re.fullmatch(SCHEME, text_of(scheme)) else []
        case ast.Call():
            return [(part, label) for part in _passed_through(node)]
        case ast.Tuple([user, password]) if words(label.name)[-1] in (*known_calls()["logins"], "creds"):
            return [(user, Label("key", Holds.MAYBE_KEY)), (password, Label("password", Holds.PASSWORD))]
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            # A lexer's `tokens` are regular expressions.
            values = [item for item in items if not re.search(r"[\[\\]", text_of(item))]
            return [(value, label._replace(holds=min(label.holds, Holds.TOKEN))) for value in values]
        case ast.Dict(keys, values) if label.holds >= Holds.TOKEN and label.name[-1] in "sS":  # TOKENS = {"eu": …}
            entries = zip(map(text_of, keys), values, strict=True)
            return [(value, Label(f"{key}_{label.name[:-1]}", Holds.TOKEN)) for key, value in entries if _is_open(key)]
    return []


def _passed_through(call: ast.Call) -> list[ast.expr]:
    known, callee = known_calls(), _callee(call)
    if callee in known["conversions"] and isinstance(call.func, ast.Attribute):
        return [call.func.value]
    parts = [keyword.value for keyword in call.keywords if keyword.arg in known["defaults"]]
    if callee in known["wrappers"]:
        parts += call.args[:1]
    elif callee in known["lookups"] and len(call.args) > 1:
        parts.append(call.args[-1])
    return parts


def _is_open(key: str) -> bool:
    """Whether a key in a dict of credentials leaves open what its value is, as `emea` does and `client_id` does not."""
    return not is_setting_name(key) and word_list("about_secrets").isdisjoint(words(key)[-1:])
