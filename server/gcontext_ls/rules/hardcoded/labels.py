"""The name that the code around a literal gives it: a variable, a keyword, a key of a dict, a login call."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.python.block import Block
from gcontext_ls.secrecy.labelled import SCHEME
from gcontext_ls.secrecy.names import Holds, holds, is_setting_name, words
from gcontext_ls.secrecy.vocabulary import ABOUT_SECRETS, word_set
from gcontext_ls.semantic.imports import dotted_name

# Calls whose result is their first argument, in another form.
_WRAPPERS = word_set(
    "SecretStr SecretBytes Secret Field Option Argument str bytes b64decode urlsafe_b64decode fromhex unhexlify dedent"
)
_CONVERSIONS = word_set("encode decode strip lstrip rstrip")
_LOOKUPS = word_set("get getenv getattr pop setdefault")
_DEFAULTS = word_set("default fallback value")
# The last word of a call that takes a user and a password, or a token.
_LOGINS = word_set("auth authenticate authorize credential credentials login logon signin oauth oauth1")
_READERS = word_set("get fetch find load lookup read delete remove revoke describe access")
# The path of an object, and the ids that make a request idempotent.
_AWS_PARAMETERS = word_set("Key ClientToken ClientRequestToken")
_CLIENTS = word_set("client api bot")
# Calls that take a key, and the place of that argument.
_KEYED = {
    "jwt.encode": 1,
    "jwt.decode": 1,
    "hmac.new": 0,
    "hmac.digest": 0,
    "AES.new": 0,
    **dict.fromkeys(word_set("AESGCM Fernet Github HMAC HOTP Signer TOTP URLSafeSerializer URLSafeTimedSerializer"), 0),
}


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
    pending = [pair for finder in _FINDERS for pair in finder(block) if pair[1].holds]
    for node, label in pending:
        if node not in found or found[node].holds < label.holds:
            found[node] = label
            pending += _inside(node, label)
    return found


def text_of(node: ast.expr | None) -> str:
    """The value of a plain string or bytes literal; empty for anything else."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Constant(bytes(data)):
            return data.decode("latin-1")
    return ""


def _named(name: str, owner: str = "") -> Label:
    # A sentence that ends in "password" names nothing.
    return Label(name, Holds.NOTHING if name.count(" ") > 2 or name in _AWS_PARAMETERS else holds(name), owner)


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
    pairs = [(target, node.value) for node in block.nodes(ast.Assign) for target in node.targets]
    single: list[ast.AnnAssign | ast.NamedExpr] = [*block.nodes(ast.AnnAssign), *block.nodes(ast.NamedExpr)]
    pairs += [(node.target, node.value) for node in single if node.value]
    for target, value in pairs:
        if isinstance(target, ast.Tuple | ast.List) and isinstance(value, ast.Tuple | ast.List):
            pairs += zip(target.elts, value.elts, strict=False)
        else:
            yield value, _label_of(target)


def _functions(block: Block) -> Iterator[Labelled]:
    for node in block.nodes(ast.arguments):
        positional = zip(reversed([*node.posonlyargs, *node.args]), reversed(node.defaults), strict=False)
        for argument, default in (*positional, *zip(node.kwonlyargs, node.kw_defaults, strict=True)):
            if default:
                yield default, _named(argument.arg)
    functions: list[ast.FunctionDef | ast.AsyncFunctionDef]
    functions = [*block.nodes(ast.FunctionDef), *block.nodes(ast.AsyncFunctionDef)]
    for function in functions:
        last = function.body[-1]
        if isinstance(last, ast.Return) and last.value:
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
            if len(sequence.elts) == 2 or text_of(name).startswith("-"):
                is_login = text_of(name) in ("-u", "--user") and ":" in text_of(value)
                yield value, Label("password", Holds.PASSWORD, after_user=True) if is_login else _named(text_of(name))


def _comparisons(block: Block) -> Iterator[Labelled]:
    pairs = [pair for node in block.nodes(ast.Compare) for pair in pairwise([node.left, *node.comparators])]
    pairs += [
        (call.args[0], call.args[1])
        for call in block.nodes(ast.Call)
        if len(call.args) == 2 and _callee(call) == "compare_digest"
    ]
    for left, right in pairs:
        yield right, _label_of(left)
        yield left, _label_of(right)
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
        titles = [_named(text_of(argument), owner) for argument in call.args]
        # As in `getenv("API_KEY", …)` and `add_header("X-Api-Key", …)`.
        yield from zip(call.args[1:], titles, strict=False)
        titles += [_named(text_of(each.value), owner) for each in call.keywords if each.arg in ("name", "key", "dest")]
        for keyword in call.keywords:
            yield keyword.value, _named(keyword.arg or "", owner)
            if keyword.arg in _DEFAULTS:
                yield from ((keyword.value, title) for title in titles)
        match call:
            case ast.Call(ast.Attribute(ast.Call(_, [*_, field]), "send_keys" | "fill" | "type"), [typed]):
                yield typed, _named(text_of(field))
        if call.args:
            yield from _positional(call.args, _callee(call), owner)


def _positional(arguments: Sequence[ast.expr], callee: str, owner: str) -> Iterator[Labelled]:
    """Arguments that the name of the call gives away."""
    parts = words(re.sub(r"(?<=sign)_(?=in)|(?<=log)_(?=in)|(?<=Auth)\w*Handler$|_set$", "", callee))
    if not parts or parts[0] in _READERS:
        return
    place = _KEYED.get(".".join(owner.split(".")[-2:]), _KEYED.get(callee))
    if place is not None:
        yield from ((key, Label("secret_key", Holds.TOKEN, owner)) for key in arguments[place : place + 1])
    elif parts[-1] in _LOGINS or callee.startswith("simple_bind"):
        if len(arguments) == 2:
            yield arguments[1], Label("password", Holds.PASSWORD, owner)
            yield arguments[0], Label("key", Holds.MAYBE_KEY, owner) if len(text_of(arguments[1])) < 2 else _named("")
        else:
            yield from ((each, Label("token", Holds.TOKEN, owner)) for each in {arguments[-1], *arguments[1:4:2]})
    elif (held := holds(callee.removesuffix("_set"))) >= Holds.TOKEN:
        yield arguments[-1], Label(parts[-1], held, owner)
    elif (parts[-1] in _CLIENTS and callee[0].isupper()) or owner.endswith("Client.create"):
        yield arguments[-1], Label("key", Holds.MAYBE_KEY, owner)
    elif callee == "connect" or callee.startswith("FTP"):
        yield from ((each, Label("password", Holds.TOKEN, owner)) for each in arguments[2:4])
    elif callee == "b64encode" and text_of(arguments[0]).count(":") == 1:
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
            return [(value, label)] if re.fullmatch(r"\w+ (?:%s|\{0?\})", text_of(form)) else []
        case ast.BinOp(scheme, ast.Add(), value) | ast.JoinedStr([scheme, ast.FormattedValue(value)]):
            return [(value, label)] if re.fullmatch(SCHEME, text_of(scheme)) else []
        case ast.Call():
            return [(part, label) for part in _passed_through(node)]
        case ast.Tuple([user, password]) if words(label.name)[-1] in _LOGINS | {"creds"}:
            return [(user, Label("key", Holds.MAYBE_KEY)), (password, Label("password", Holds.PASSWORD))]
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            return [(item, label._replace(holds=min(label.holds, Holds.TOKEN))) for item in items]
        case ast.Dict(keys, values) if label.holds >= Holds.TOKEN and label.name[-1] in "sS":
            entries = zip(map(text_of, keys), values, strict=True)
            return [(value, Label(f"{key}_{label.name[:-1]}", Holds.TOKEN)) for key, value in entries if _is_open(key)]
    return []


def _passed_through(call: ast.Call) -> list[ast.expr]:
    callee = _callee(call)
    if callee in _CONVERSIONS and isinstance(call.func, ast.Attribute):
        return [call.func.value]
    parts = call.args[:1] if callee in _WRAPPERS else call.args[1:][-1:] if callee in _LOOKUPS else []
    return parts + [keyword.value for keyword in call.keywords if keyword.arg in _DEFAULTS]


def _is_open(key: str) -> bool:
    """Whether a key in a dict of credentials leaves open what its value is, as `emea` does and `client_id` does not."""
    return not is_setting_name(key) and ABOUT_SECRETS.isdisjoint(words(key)[-1:])


_FINDERS = _assignments, _functions, _dicts, _sequences, _comparisons, _authorizations, _calls
