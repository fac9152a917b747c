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
from gcontext_ls.semantic.names import value_of
from gcontext_ls.semantic.services import ExternalCall, Services, external_calls, services
from gcontext_ls.semantic.syntax import function_of
from gcontext_ls.text import Span

_CHANGING_HTTP_VERBS = ("put", "patch", "delete")
_MAX_CALLS = 50  # Whose address and payload are read, after every edit.
_MAX_PARTS = 100  # Of one string, or of one dictionary.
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
    found = source.collect(_possible_writes, services) if services(source) else []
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
    verb, address, payload = _describe(source, block, call)
    if verb in _CHANGING_HTTP_VERBS:
        return True
    if verb not in ("post", ""):
        return False
    if any(_CHANGING_STATEMENT.match(text) for text in (address, *payload)):
        return True
    function = function_of(block)
    is_in_reader = function and not word_list("reading").isdisjoint(words(function.name)[:1])
    return verb == "post" and not is_in_reader and _post_changes(address, payload)


def _describe(source: PythonSource, block: Block, call: ExternalCall) -> tuple[str, str, list[str]]:
    """The HTTP verb, if it can be told; the address, or the SQL; and the texts in the payload."""
    node, is_urllib = call.node, call.name in clients.URLLIB_SENDERS
    if is_urllib and node.args and isinstance((prepared := value_of(source, block, node.args[0])).node, ast.Call):
        block, node = prepared.block, prepared.node
    keywords = {each.arg: each.value for each in node.keywords}
    arguments = node.args + [keywords[name] for name in ("url", "method", "json", "data") if name in keywords]
    texts = [_text(source, block, each, _MAX_PARTS) for each in arguments]
    # Of a helper's name only `post` counts: its own request shows any other change, but not where a POST goes.
    candidates = [call.method] if call.kind else [word for word in words(call.method) if word in ("get", "post")]
    if call.kind or any("/" in text for text in texts):
        candidates += [text.lower() for text in texts]
    if is_urllib:
        candidates.append("post" if "data" in keywords else "get")
    verb = next((each for each in candidates if each in clients.HTTP_VERBS), "")
    texts = [text for text in texts if text.lower() != verb]
    payload = texts[1:] + [text for each in arguments for text in _fields(source, block, each)]
    return verb, texts[0] if texts else "", payload


def _post_changes(address: str, payload: list[str]) -> bool:
    """A POST may as well search, compute or sign in, so it takes a plain sign of a change."""
    path = _PLACEHOLDER.sub("", _HOST.sub("", address.partition("?")[0]))
    endpoint = words(path.removesuffix(".json").rstrip("/").rpartition("/")[2])
    if not word_list("reading").isdisjoint(endpoint) or "anthropic" in address.lower():
        return False
    if not word_list("changing").isdisjoint(endpoint) or "webhook" in address.lower() or "//hooks." in address:
        return True
    is_collection = not word_list("collections").isdisjoint(endpoint[-1:])
    is_record = is_collection or not word_list("record_fields").isdisjoint(payload)
    return is_record and word_list("query_fields").isdisjoint(payload)


def _fields(source: PythonSource, block: Block, node: ast.expr) -> list[str]:
    """The text of each key and value of a dictionary."""
    block, value = value_of(source, block, node)
    parts = [*value.keys, *value.values] if isinstance(value, ast.Dict) else []
    return [_text(source, block, each, _MAX_PARTS) for each in parts[:_MAX_PARTS] if each]


def _text(source: PythonSource, block: Block, node: ast.expr, budget: int) -> str:
    """A string as far as it is known. Each part that is not known stands in it as `{code}`."""
    block, value = value_of(source, block, node)
    match value:
        case ast.Constant(str(text)):
            return text[:_MAX_TEXT]
        case ast.JoinedStr(parts) | ast.Call(ast.Name("urljoin" | "text"), parts):
            pass
        case ast.BinOp(left, ast.Add(), right):
            parts = [left, right]
        case ast.FormattedValue(inner) | ast.Call(ast.Attribute(inner, "format")) | ast.BinOp(inner, ast.Mod()):
            parts = [inner]
        case _:
            parts = []
    if parts and budget >= len(parts):
        return "".join(_text(source, block, part, (budget - 1) // len(parts)) for part in parts)
    return "{" + block.span(value).of(block.text)[:_MAX_TEXT] + "}"
