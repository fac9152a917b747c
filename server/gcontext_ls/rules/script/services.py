"""Which calls of a script leave the machine: by its imports, the clients that it makes, and its own helpers."""

import ast
import builtins
from collections.abc import Callable, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple, TypeVar

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.imports import aliases, dotted_name, resolve
from gcontext_ls.semantic.regions import InOrder, function_of, gives_up

Result = TypeVar("Result")


class Kind(Enum):
    HTTP = auto()
    SDK = auto()
    MODEL = auto()  # An SDK whose `create` asks a question.
    SQL = auto()
    MAIL = auto()


_LIBRARIES = {
    name: kind
    for kind, names in {
        Kind.HTTP: "requests httpx aiohttp urllib urllib3 niquests curl_cffi requests_oauthlib requests_cache",
        Kind.SDK: """stripe boto3 slack_sdk slack github gitlab jira atlassian notion_client twilio sendgrid resend
            supabase gspread googleapiclient hubspot simple_salesforce pyairtable asana dropbox tweepy praw shopify
            pymongo redis elasticsearch kubernetes cloudflare mailchimp_marketing zenpy hvac""",
        Kind.MODEL: "openai anthropic cohere mistralai groq",
        Kind.SQL: "psycopg psycopg2 asyncpg pymysql MySQLdb mysql pyodbc snowflake sqlalchemy",
        Kind.MAIL: "smtplib",
    }.items()
    for name in names.split()
}
_METHODS = {
    Kind.HTTP: frozenset(
        {"get", "post", "put", "patch", "delete", "head", "request", "stream", "urlopen", "urlretrieve"}
    ),
    Kind.SQL: frozenset({"execute", "executemany", "fetch", "fetchrow", "fetchval", "exec_driver_sql"}),
    Kind.MAIL: frozenset({"sendmail", "send_message"}),
}
# These give a client, or a handle on part of one, without asking the service anything.
_FACTORIES = frozenset({
    *("client", "resource", "session", "connect", "create_client", "create_engine", "build", "from_url", "cursor"),
    *("service_account", "authorize", "table", "from_", "get_paginator", "begin", "get_database", "get_collection"),
})  # fmt: skip
# These ask the service for an object that is a client in turn.
_HANDLES = frozenset({"get_repo", "get_issue", "get_pull", "get_organization", "open", "open_by_key", "worksheet"})
_CLIENT_CLASSES = (
    *("Session", "Client", "Manager", "Connection", "Cursor", "Engine", "SMTP", "SMTP_SSL", "Api", "API"),
    *("Jira", "Confluence", "Reddit"),
)
_OFFLINE = frozenset({"close", "items", "keys", "values", "to_dict", "construct_event", "generate_presigned_url"})
_CUSTOMARY_HTTP_CLIENTS = ("session", "client", "http", "self.session", "self.client", "self._session", "self._client")
_MAX_HELPER_DEPTH = 5
_BUILTINS = frozenset(dir(builtins))


class Request(NamedTuple):
    kind: Kind
    method: str


class Services(NamedTuple):
    imports: Mapping[str, str]  # Only those of service libraries.
    clients: Mapping[str, Kind]
    instances: frozenset[str] = frozenset()  # Names that may hold an object of one of the script's own classes.
    helpers: frozenset[str] = frozenset()  # Its own functions that let a failed request out.

    def leaves_machine(self, callee: str) -> bool:
        receiver, dot, method = callee.partition(".")
        own = f".{method}" if dot and receiver in self.instances else receiver
        return own in self.helpers or self.request(callee) is not None

    def request(self, callee: str) -> Request | None:
        kind, parts = self._split(callee)
        if kind is None or not parts:
            return None
        method = parts[-1]
        if kind in _METHODS:
            is_direct = all(map(_is_factory, parts[:-1])) or parts[:-1] in (["request"], ["requests"])
            return Request(kind, method) if method in _METHODS[kind] and is_direct else None
        # Of what an SDK offers without a client, only the methods of a resource, such as `Customer.list`, are requests.
        is_resource = len(parts) > 1 and (kind is Kind.MODEL or (parts[-2][0].isupper() and not parts[-2].isupper()))
        is_offline = _is_factory(method) or method in _OFFLINE or any(map(_is_set_up, parts))
        on_client = self._is_on_client(callee) or any(map(_makes_client_at_once, parts[:-1]))
        return Request(kind, method) if not is_offline and (is_resource or on_client) else None

    def makes_client(self, callee: str) -> Kind | None:
        kind, parts = self._split(callee)
        if not parts:
            return None
        name = parts[-1]
        if name[0].isupper() and not self._is_on_client(callee):
            # `httpx.Response` and `stripe.Customer` are data. A class that is named after its library is a client.
            library = resolve(callee, self.imports).partition(".")[0].replace("simple_", "")
            return kind if name.endswith(_CLIENT_CLASSES) or name.lower().endswith(library) else None
        return kind if _is_factory(name) or name in _HANDLES else None

    def _is_on_client(self, callee: str) -> bool:
        return callee.partition(".")[0] not in self.imports or callee.partition(".")[0] in self.clients

    def _split(self, callee: str) -> tuple[Kind | None, list[str]]:
        parts = callee.split(".")
        length = 2 if parts[0] == "self" else 1
        if len(parts) > length and (kind := self.clients.get(".".join(parts[:length]))):
            return kind, parts[length:]
        if parts[0] not in self.imports:
            return None, []
        library, *rest = resolve(callee, self.imports).split(".")
        return _LIBRARIES[library], rest


class _Helper(NamedTuple):
    name: str
    callees: frozenset[str]  # Less those whose failure it handles.


def judge_requests(python: PythonSource, judge: Callable[[Block, Services], Result]) -> list[tuple[int, Result]]:
    """`judge` of each block, in a file that imports the library of some service."""
    services = _services(python)
    return python.collect_with_offsets(judge, _services) if services else []


@query
def named_calls(block: Block) -> dict[ast.Call, str]:
    """Each call that is not of a built-in, with its callee. `a.b(x).c(y)` is `a.b.c`."""
    if "(" not in block.text:
        return {}
    return {call: name for call in block.nodes(ast.Call) if (name := _callee(call)) and name not in _BUILTINS}


def helper_name(block: Block) -> str | None:
    """Of the function that the block is. A method is `.name`."""
    function = function_of(block)
    return "." * bool(block.owner) + function.name if function else None


def _callee(node: ast.expr) -> str | None:
    parts = []
    while not isinstance(node, ast.Name):
        if isinstance(node, ast.Attribute):
            parts.append(node.attr)
            node = node.value
        elif isinstance(node, ast.Call):
            node = node.func
        elif isinstance(node, ast.Await):
            node = node.value
        else:
            return None
    return ".".join([node.id, *reversed(parts)])


def _is_factory(name: str) -> bool:
    return name in _FACTORIES or name[0].isupper()


def _makes_client_at_once(name: str) -> bool:
    """As in `boto3.client("s3").put_object()`."""
    return name in _FACTORIES or name.endswith(_CLIENT_CLASSES)


def _is_set_up(attribute: str) -> bool:
    """Part of the client itself, as in `client.headers.update()`."""
    return attribute.startswith("_") or attribute in ("headers", "retry_handlers", "logger")


@query
def _services(python: PythonSource) -> Services | None:
    imports = _service_imports(aliases(python))
    if not imports:
        return None
    bindings = list(filter(None, python.facts(_bindings)))
    services = _link_clients(imports, bindings)
    return _link_helpers(services, list(filter(None, python.facts(_helper))))


def _service_imports(known: Mapping[str, str]) -> Mapping[str, str]:
    return {
        bound: target
        for bound, target in known.items()
        if target.partition(".")[0] in _LIBRARIES and not target.startswith(("urllib.parse", "urllib.error"))
    }


def _bindings(block: Block) -> tuple[tuple[str, str], ...]:
    """Each name that may hold a client, and the callee or the annotation that makes it one."""
    found = [(dotted_name(target), _callee(value)) for target, value in _bound_values(block)]
    found += [(each.arg, dotted_name(each.annotation)) for each in block.nodes(ast.arg) if each.annotation]
    return tuple(
        (name, maker)
        for name, maker in found
        if name and maker and (_is_factory(last := maker.rpartition(".")[2]) or last in _HANDLES)
    )


def _bound_values(block: Block) -> Iterator[tuple[ast.expr, ast.expr]]:
    pairs: list[tuple[ast.expr | None, ast.expr | None]] = []
    if named_calls(block):
        pairs += [(node.targets[0], node.value) for node in block.nodes(ast.Assign)]
        pairs += [(node.target, node.value) for node in block.nodes(ast.AnnAssign)]
        pairs += [(node.optional_vars, node.context_expr) for node in block.nodes(ast.withitem)]
    return ((target, value) for target, value in pairs if target and isinstance(value, ast.Call | ast.Await))


def _link_clients(imports: Mapping[str, str], bindings: list[tuple[tuple[str, str], ...]]) -> Services:
    uses_http = any(_LIBRARIES[target.partition(".")[0]] is Kind.HTTP for target in imports.values())
    clients = dict.fromkeys(_CUSTOMARY_HTTP_CLIENTS if uses_http else (), Kind.HTTP)
    services = Services(imports, clients)
    pairs = dict.fromkeys(pair for block in bindings for pair in block)
    # Twice, because a function may take a cursor from a connection that is made further down.
    for name, maker in [*pairs, *pairs]:
        if kind := services.makes_client(maker):
            clients[name] = kind
    instances = {name for name, maker in pairs if "." not in maker and not services.makes_client(maker)}
    return services._replace(instances=frozenset({"self", *instances}))


def _helper(block: Block) -> _Helper | None:
    calls = named_calls(block)
    name = helper_name(block) if calls else None
    if not name:
        return None
    attempts = [each for each in block.nodes(ast.Try) if not all(gives_up(handler.body) for handler in each.handlers)]
    ordered = InOrder(calls if attempts else ())
    handled = {call for attempt in attempts for call in ordered.within(attempt.body)}
    return _Helper(name, frozenset(callee for call, callee in calls.items() if call not in handled))


def _link_helpers(services: Services, helpers: list[_Helper]) -> Services:
    callees = frozenset[str]().union(*(helper.callees for helper in helpers))
    receivers = {"self", *services.imports, *services.clients}
    reaching = {callee for callee in callees if callee.partition(".")[0] in receivers and services.request(callee)}
    spellings: set[str] = set()
    for _ in range(_MAX_HELPER_DEPTH):
        names = {helper.name for helper in helpers if not reaching.isdisjoint(helper.callees)} - spellings
        if not names:
            break
        spellings |= names
        reaching = names | {f"self{name}" for name in names if name[0] == "."}
    return services._replace(helpers=frozenset(spellings))
