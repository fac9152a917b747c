"""Whether a script changes anything at a service. Where that cannot be told, it is taken not to."""

import ast
import re
from itertools import islice

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.secrecy.names import words
from gcontext_ls.semantic.data import word_list
from gcontext_ls.semantic.libraries import clients
from gcontext_ls.semantic.libraries.clients import ServiceKind
from gcontext_ls.semantic.names import Expression, value_of
from gcontext_ls.semantic.services import ExternalCall, Services, external_calls, services, uses_services
from gcontext_ls.semantic.syntax import function_of
from gcontext_ls.text import Span

_CHANGING_HTTP_VERBS = ("put", "patch", "delete")
_MAX_CALLS = 50  # Whose address and payload are read, after every edit.
_MAX_DEPTH = 6
_MAX_TEXT = 500
# SQL or GraphQL, after any comments. A temporary table changes nothing that lasts.
_CHANGING_STATEMENT = re.compile(
    r"(?:\s++|(?:--|#)[^\n]*+)*+"
    r"(?:mutation\b|(?i:(?:insert|merge|replace)\s+into|delete\s+from|update(?:\s+\S+){1,3}\s+set\s"
    r"|(?:drop|alter|truncate|create)\s+(?:table|index|view|schema|database)\b))"
)
_HOST = re.compile(r"^\w+://[^/]*")
_PLACEHOLDER = re.compile(r"\{[^{}]*+\}")


def first_write(source: PythonSource) -> Span | None:
    found = source.collect(_possible_writes, services) if uses_services(source) else []
    calls = ((index, block, call) for index, in_block in found for block, call in in_block)
    for index, block, call in islice(calls, _MAX_CALLS):
        if _is_write(source, block, call):
            return source.locate(index, block.span(call.node.func))
    return None


def _possible_writes(block: Block, known: Services) -> list[tuple[Block, ExternalCall]]:
    calls = [call for call in external_calls(block, known) if _may_write(call)]
    return [(block, call) for call in sorted(calls, key=lambda call: block.span(call.node))]


def _may_write(call: ExternalCall) -> bool:
    """By the name of its method alone."""
    if call.kind is ServiceKind.MODEL:
        return call.method == "delete"
    if call.kind is not ServiceKind.SDK:
        return call.method not in ("get", "head", "options")
    # Slack's methods put the verb second, as in `chat_postMessage`.
    said = words(call.method)
    return word_list("reading").isdisjoint(said) and not word_list("changing").isdisjoint(said[:2])


def _is_write(source: PythonSource, block: Block, call: ExternalCall) -> bool:
    if call.kind in (ServiceKind.SDK, ServiceKind.MODEL, ServiceKind.MAIL):
        return True
    request = Expression(block, call.node)
    if call.name in clients.URLLIB_SENDERS and call.node.args:
        prepared = value_of(source, block, call.node.args[0])
        request = prepared if isinstance(prepared.node, ast.Call) else request
    assert isinstance(request.node, ast.Call)
    keywords = {each.arg: each.value for each in request.node.keywords}
    first = [keywords[name] for name in ("method", "url") if name in keywords]
    arguments = [*request.node.args, *first, *(keywords[name] for name in ("json", "data") if name in keywords)]
    texts = [text for each in arguments for text in _texts(source, request.block, each)]
    if any(_CHANGING_STATEMENT.match(text) for text in texts):
        return True
    # The verb is an argument, or is in the name of the method or of the helper.
    verb = next((each.lower() for each in texts[:3] if each.lower() in clients.HTTP_VERBS and each.isupper()), "")
    if call.name in clients.URLLIB_SENDERS:
        verb = verb or ("post" if "data" in keywords else "get")
    elif call.kind is ServiceKind.HTTP or words(call.method)[-1:] == ("post",):
        verb = verb or call.method.rpartition("_")[2]
    if verb != "post":
        return verb in _CHANGING_HTTP_VERBS
    function = function_of(block)
    if function and not word_list("reading").isdisjoint(words(function.name)[:1]):
        return False
    address = next((text for text in texts if text.lower() != verb), "")
    return _post_changes(address, texts)


def _post_changes(address: str, texts: list[str]) -> bool:
    """A POST may as well search, compute or sign in, so it takes a plain sign of a change."""
    if "webhook" in address.lower() or "//hooks." in address:
        return True
    path = _PLACEHOLDER.sub("", _HOST.sub("", address.partition("?")[0]))
    endpoint = words(path.rstrip("/").rpartition("/")[2])
    if not word_list("reading").isdisjoint(endpoint) or "anthropic" in address.lower():
        return False
    if not word_list("changing").isdisjoint(endpoint):
        return True
    is_record = not word_list("collections").isdisjoint(endpoint[-1:]) or not word_list("record_fields").isdisjoint(
        texts
    )
    return is_record and word_list("query_fields").isdisjoint(texts)


def _texts(source: PythonSource, block: Block, node: ast.expr, depth: int = _MAX_DEPTH) -> list[str]:
    """The text of an argument; for a dictionary, that of each key and value."""
    block, node = value_of(source, block, node)
    match node:
        case ast.Dict(keys, values):
            return [_text(source, block, each, depth) for each in (*keys, *values) if each]
        case ast.Call(ast.Attribute(_, "dumps") | ast.Name("text"), [inner]) | ast.Call(
            ast.Attribute(inner, "encode")
        ) if depth:
            return _texts(source, block, inner, depth - 1)
    return [_text(source, block, node, depth)]


def _text(source: PythonSource, block: Block, node: ast.expr, depth: int) -> str:
    """A string as far as it is known. Each part that is not known stands in it as `{code}`."""
    block, value = value_of(source, block, node)
    match value:
        case ast.Constant(str(text)):
            return text[:_MAX_TEXT]
        case ast.JoinedStr(parts) if depth:
            return "".join(_text(source, block, part, depth - 1) for part in parts[: _MAX_DEPTH * 2])
        case ast.BinOp(left, ast.Add(), right) if depth:
            return _text(source, block, left, depth - 1) + _text(source, block, right, depth - 1)
        case ast.FormattedValue(inner) | ast.Call(ast.Attribute(inner, "format")) if depth:
            return _text(source, block, inner, depth - 1)
    return "{" + block.span(value).of(block.text)[:_MAX_TEXT] + "}"
