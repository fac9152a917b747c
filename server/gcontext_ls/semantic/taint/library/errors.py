"""Exceptions from outside code that quote a secret, and the handlers that catch them."""

import ast

from gcontext_ls.semantic.imports import dotted_name
from gcontext_ls.semantic.taint.values import CLASS_NAME, SHOWN, UNKNOWN, Object, Value, join, literal, options

HTTP_ERROR, PROCESS_ERROR = "<http error>", "<process error>"
_ANY = {"Exception", "BaseException"}
_CAUGHT_BY = {
    HTTP_ERROR: {"RequestException", "HTTPError", "HTTPStatusError", "ConnectionError", "ClientError", "URLError"}
    | {"ClientResponseError", "OSError", "IOError"},
    PROCESS_ERROR: {"CalledProcessError", "TimeoutExpired", "SubprocessError"},
}
# These hold the request, but their text does not quote its URL.
_QUIET_HTTP_ERRORS = {"RequestError", "TransportError", "ConnectError", "Timeout", "TimeoutException", "ReadTimeout"}


def is_outside_error(value: Value) -> bool:
    return all(isinstance(each, Object) and each.kind in _CAUGHT_BY for each in options(value))


def catches(handler: ast.ExceptHandler, error: Value) -> bool:
    if not isinstance(error, Object):
        return False
    kind, named = error.kind, _named_by(handler)
    if isinstance(kind, str):
        own = _CAUGHT_BY.get(kind) or {literal(error.get(CLASS_NAME)) or ""}
    else:
        own = {kind.name, *kind.ancestors}
    return not named.isdisjoint(own | ({"BaseException"} if "SystemExit" in own else _ANY))


def _named_by(handler: ast.ExceptHandler) -> set[str]:
    types = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return {(dotted_name(each) or "").rpartition(".")[2] if each else "BaseException" for each in types}


def caught_by(handler: ast.ExceptHandler, thrown: list[Value]) -> tuple[Value, list[Value]]:
    """What a handler catches, and what goes past it."""
    caught, passed = list[Value](), list[Value]()
    for error in thrown:
        if catches(handler, error):
            caught.append(error)
            continue
        passed.append(error)
        if isinstance(error, Object) and error.kind == HTTP_ERROR and _named_by(handler) & _QUIET_HTTP_ERRORS:
            caught.append(error.having(SHOWN, UNKNOWN))
    return join(caught), passed
