"""Whether a request changes anything at the service."""

import ast
from collections.abc import Mapping
from typing import NamedTuple

from gcontext_ls.python.block import Block
from gcontext_ls.rules.script.clues import CHANGING_VERBS, READING_VERBS, Clue, ClueReader
from gcontext_ls.rules.script.services import Kind, Request, Services, helper_name, named_calls
from gcontext_ls.secrecy.names import words
from gcontext_ls.semantic.imports import dotted_name
from gcontext_ls.semantic.regions import function_of
from gcontext_ls.text import Span

_HTTP_WRITES = ("put", "patch", "delete")
_HTTP_METHODS = ("get", "head", "post", *_HTTP_WRITES)
# Methods with these in their names set a client up, or only work something out.
_HARMLESS = frozenset({"preview", "presigned", "timeout", "session", "header", "headers", "proxy"})


class Relay(NamedTuple):
    """A function of the script's own whose callers say what it sends, as `def api(method, path)` does."""

    name: str
    method: str  # Empty where the caller gives it.
    takes_address: bool


class Write(NamedTuple):
    """A request that is a write, or that is one if the file's constants say so."""

    span: Span
    clue: Clue
    constants: frozenset[str] = frozenset()
    needs: Clue = Clue.CHANGES  # The least that shows it to be one. `READS` always shows that it is not.
    relay: Relay | None = None


class _Http(NamedTuple):
    method: str  # Empty where it is not written out.
    address: list[ast.expr]  # One, or none.
    payloads: list[ast.expr]


def writes_in(block: Block, services: Services) -> list[Write]:
    calls = named_calls(block).items()
    requests = [(call, request) for call, callee in calls if (request := services.request(callee))]
    if not requests:
        return []
    reader = ClueReader(block)
    return list(filter(None, (_write(block, reader, *each) for each in requests)))


def relayed_writes_in(block: Block, relays: Mapping[str, Relay]) -> list[Write]:
    # A method is known by its name alone. Of `self.session.post` and `self.post`, only the second is ours.
    spellings = ((call, callee.partition(".")) for call, callee in named_calls(block).items())
    calls = [(call, relay) for call, (head, dot, rest) in spellings if (relay := relays.get(dot + rest or head))]
    if not calls:
        return []
    reader = ClueReader(block)
    return list(filter(None, (_relayed_write(block, reader, *each) for each in calls)))


def _write(block: Block, reader: ClueReader, call: ast.Call, request: Request) -> Write | None:
    span = block.span(call.func)
    if request.kind is Kind.SQL:
        statement = call.args[:1]
        return Write(span, max(map(reader.payload, statement), default=Clue.NONE), reader.variables(statement))
    if request.kind is not Kind.HTTP:
        return Write(span, Clue.CHANGES) if _changes(request) else None
    http = _described(reader, call, request.method)
    if http.method not in ("post", ""):
        return Write(span, Clue.CHANGES) if http.method in _HTTP_WRITES else None
    relay = _relay(block, reader, http)
    if not http.method:
        return Write(span, Clue.NONE, relay=relay)
    write = _post(block, reader, span, http)._replace(relay=relay)
    if not (relay and relay.takes_address):
        return write
    # Its callers choose the endpoint, unless it only ever asks questions.
    return None if write.clue is Clue.READS else write._replace(needs=Clue.CHANGES)


def _relayed_write(block: Block, reader: ClueReader, call: ast.Call, relay: Relay) -> Write | None:
    span = block.span(call.func)
    arguments = [*call.args, *(each.value for each in call.keywords)]
    method = relay.method or next(filter(None, map(_method_in, arguments)), "")
    if method != "post":
        return Write(span, Clue.CHANGES) if method in _HTTP_WRITES else None
    arguments = [each for each in arguments if not _method_in(each)]
    if not relay.takes_address:
        return _post(block, reader, span, _Http(method, [], arguments))._replace(needs=Clue.CHANGES)
    # The address comes first, or else after the client or the token.
    address = next(([each] for each in arguments if reader.address(each, is_path=True)), arguments[:1])
    payloads = [each for each in arguments if each not in address]
    return _post(block, reader, span, _Http(method, address, payloads), is_path=True)


def _post(block: Block, reader: ClueReader, span: Span, http: _Http, *, is_path: bool = False) -> Write:
    clues = [*(reader.address(each, is_path=is_path) for each in http.address), *map(reader.payload, http.payloads)]
    function = function_of(block)
    if function and not READING_VERBS.isdisjoint(words(function.name)[:1]):
        clues.append(Clue.READS)
    return Write(span, max(clues, default=Clue.NONE), reader.variables(http.address + http.payloads), Clue.RECORD)


def _described(reader: ClueReader, call: ast.Call, method: str) -> _Http:
    if method == "urlopen":
        first = reader.values.get(dotted_name(call.args[0]) or "", call.args[0]) if call.args else None
        if isinstance(first, ast.Call) and (dotted_name(first.func) or "").endswith("Request"):
            call = first
        method = "post" if len(call.args) > 1 or any(each.arg == "data" for each in call.keywords) else "get"
    arguments = list(call.args)
    keywords = {each.arg: each.value for each in call.keywords}
    if named := arguments.pop(0) if method in ("request", "stream") and arguments else keywords.get("method"):
        method = _method_in(named)
    payloads = [keywords[name] for name in ("json", "data", "content") if name in keywords]
    return _Http(method, [keywords["url"]] if "url" in keywords else arguments[:1], payloads)


def _method_in(node: ast.expr) -> str:
    text = str(node.value).lower() if isinstance(node, ast.Constant) else ""
    return text if text in _HTTP_METHODS else ""


def _relay(block: Block, reader: ClueReader, http: _Http) -> Relay | None:
    parameters = {each.arg for each in block.nodes(ast.arg)} - {"self"}
    name = helper_name(block)
    if not name or not parameters:
        return None
    takes_address = not parameters.isdisjoint(map(reader.last_variable, http.address))
    if takes_address or not http.method or parameters & reader.variables(http.payloads):
        return Relay(name, http.method, takes_address)
    return None


def _changes(request: Request) -> bool:
    said = words(request.method)
    if request.kind is Kind.MODEL:
        return said[:1] == ("delete",)
    # Slack's methods put the verb second, as in `chat_postMessage`.
    verb = next((word for word in said[:2] if word in CHANGING_VERBS or word in READING_VERBS), "")
    is_changing = verb in CHANGING_VERBS or request.method == "copy_object"
    return request.kind is Kind.MAIL or (is_changing and _HARMLESS.isdisjoint(said))
