"""Which calls leave the machine: those into a service's library, and those into the script's own helpers for it."""

import ast
import builtins
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.imports import imported_modules
from gcontext_ls.semantic.libraries import clients
from gcontext_ls.semantic.libraries.clients import ServiceKind
from gcontext_ls.semantic.names import ModuleNames, callees, module_names, resolve, root_of
from gcontext_ls.semantic.syntax import function_of, gives_up, nodes_in

_HTTP_CLIENTS = {f"{client}()" for library in clients.HTTP_LIBRARIES for client in library.clients}
_HTTP_SENDERS = _HTTP_CLIENTS | {library.module for library in clients.HTTP_LIBRARIES if library.module}
_KINDS = {module: kind for kind, modules in clients.SERVICE_MODULES.items() for module in modules.split()}
_KINDS |= {root_of(name): ServiceKind.HTTP for name in (*_HTTP_SENDERS, *clients.URLLIB_SENDERS)}
_BUILTINS = frozenset(dir(builtins))


class Services(NamedTuple):
    """What a block needs to know of its file."""

    names: ModuleNames
    helpers: frozenset[str]  # The script's own functions that make a request, themselves or through others.
    failing_helpers: frozenset[str]  # Those that let its failure out.


class ExternalCall(NamedTuple):
    node: ast.Call
    name: str  # The qualified name of what it calls.
    kind: ServiceKind | None  # None for one of the script's own helpers.
    may_fail: bool  # Its failure reaches the caller, which could go on after it.

    @property
    def method(self) -> str:
        return self.name.rpartition(".")[2]


@query
def services(source: PythonSource) -> Services | None:
    """Pass it as `given` for a fact that asks for `external_calls`. None if no service's library is imported."""
    if _KINDS.keys().isdisjoint(imported_modules(source)):
        return None
    graph = [calls for _, calls in source.collect(_calls_in, _client_names)]
    called = {name for each in graph for name in each.callees}
    graph = [each for each in graph if each.function in called]
    helpers = _callers_of(request_kind, {each.function: each.callees for each in graph})
    failing = _callers_of(_may_fail, {each.function: each.unhandled for each in graph})
    return Services(_client_names(source), helpers, failing)


def external_calls(block: Block, known: Services) -> list[ExternalCall]:
    found = []
    for call, callee in callees(block).items():
        name = resolve(callee, known.names)
        if (kind := request_kind(name)) or name in known.helpers:
            found.append(ExternalCall(call, name, kind, _may_fail(name) or name in known.failing_helpers))
    return found


@lru_cache(maxsize=4096)
def request_kind(name: str) -> ServiceKind | None:
    """The kind of request that a call of this qualified name makes, if it makes one."""
    kind = _KINDS.get(root_of(name))
    if kind is None:
        return None
    owner, _, method = name.rpartition(".")
    if kind is ServiceKind.HTTP:
        is_verb = method in clients.HTTP_VERBS or method in clients.HTTP_ANY_VERB
        return kind if (is_verb and owner in _HTTP_SENDERS) or name in clients.URLLIB_SENDERS else None
    if kind in clients.SENDING_METHODS:
        return kind if method in clients.SENDING_METHODS[kind] else None
    return kind if _is_sdk_request(name.split(".")) else None


def _may_fail(name: str) -> bool:
    """After a failed SQL statement the whole transaction is lost, so there is no going on."""
    return request_kind(name) not in (None, ServiceKind.SQL)


def _is_sdk_request(steps: list[str]) -> bool:
    library, *between, method = steps if len(steps) > 1 else ("", "")
    if not method[:1].islower() or method in clients.SDK_FACTORIES:
        return False
    if any(step in clients.SDK_OFFLINE or step.startswith("_") for step in (*between, method)):
        return False
    if calls := [step.removesuffix("()") for step in between if step.endswith("()")]:
        # What any other call gives is data, as in `stripe.Refund.list().update`.
        return all(_gives_client(library, call) for call in calls)
    # With no client, only a resource makes requests, as in `stripe.Customer.list` or `openai.embeddings.create`.
    return bool(between) and (
        _KINDS[library] is ServiceKind.MODEL or (between[-1][0].isupper() and not between[-1].isupper())
    )


def _gives_client(library: str, function: str) -> bool:
    if function in clients.SDK_FACTORIES or function in clients.SDK_HANDLES or library in clients.SDK_CALL_CHAINS:
        return True
    is_client_class = function.endswith(clients.SDK_CLIENT_SUFFIXES) or function.lower().endswith(library)
    return is_client_class or function in clients.SDK_RESOURCE_CLASSES


@query
def _client_names(source: PythonSource) -> ModuleNames:
    """Few of the module's names, so that an edit seldom changes them: a change makes every block be looked at again."""
    names = {
        name: target
        for name, target in module_names(source).items()
        if target[:1].isupper() or (root_of(target) in _KINDS and not _is_reply(target))
    }
    if imported_modules(source) & {"requests", "sqlalchemy", "boto3"} == {"requests"}:  # The others have sessions too.
        names.setdefault("session", "requests.Session()")
    return names


def _is_reply(name: str) -> bool:
    function = name.removesuffix("()")
    return function != name and bool(request_kind(function)) and not function.endswith(clients.SDK_HANDLES)


class _Calls(NamedTuple):
    function: str  # That the block defines, if any.
    callees: frozenset[str]  # Requests, and what may be the script's own functions.
    unhandled: frozenset[str]  # Those outside any `try` that goes on after a failure.


def _calls_in(block: Block, names: ModuleNames) -> _Calls | None:
    resolved = {call: resolve(name, names) for call, name in callees(block).items() if name not in _BUILTINS}
    calls = {call: name for call, name in resolved.items() if _may_be_own(name) or request_kind(name)}
    if not calls:
        return None
    attempts = [each for each in block.nodes(ast.Try) if not all(gives_up(handler.body) for handler in each.handlers)]
    handled = nodes_in(*(attempt.body for attempt in attempts))
    unhandled = (name for call, name in calls.items() if call not in handled)
    owner, function = f"{block.owner}()." if block.owner else "", function_of(block)
    return _Calls(owner + function.name if function else "", frozenset(calls.values()), frozenset(unhandled))


def _may_be_own(name: str) -> bool:
    return name.isidentifier() or name[0].isupper()


def _callers_of(is_wanted: Callable[[str], object], graph: Mapping[str, frozenset[str]]) -> frozenset[str]:
    """The functions that make a wanted call, themselves or through others."""
    callers: dict[str, list[str]] = {}
    for function, called in graph.items():
        for name in called:
            callers.setdefault(name, []).append(function)
    pending = [name for name in callers if is_wanted(name)]
    for name in pending:
        pending += callers.pop(name, ())
    return frozenset(graph.keys() & pending)
