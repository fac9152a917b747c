"""Where we depart from pygls's handling of messages. It uses only pygls's public members.

pygls drops a message that does not fit lsprotocol's types. A request with a bad parameter is then never answered, and a
client that names one capability too new for those types cannot start us. `tests/lsp/test_protocol.py` has each case.
"""

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, JsonRPCResponseMessage, LanguageServerProtocol
from pygls.uris import from_fs_path

from gcontext_ls.lsp.diagnostics import Diagnostic

if TYPE_CHECKING:
    from cattrs import Converter

Json = Mapping[str, Any]

REQUEST_FAILED = types.LSPErrorCodes.RequestFailed

# pygls would keep a second copy of each document, coerce command arguments, and let a cancelled command run on.
_HANDLED_BY_US = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_EXECUTE_COMMAND,
    types.NOTEBOOK_DOCUMENT_DID_OPEN,
    types.NOTEBOOK_DOCUMENT_DID_CHANGE,
    types.NOTEBOOK_DOCUMENT_DID_CLOSE,
)
_NOT_JSON = object()


class Protocol(LanguageServerProtocol):
    def __init__(self, server: LanguageServer, converter: "Converter") -> None:
        super().__init__(server, converter)
        for method in _HANDLED_BY_US:
            del self.fm.builtin_features[method]
        self.converter = converter
        self.is_shut_down = False
        self._is_initialized = False
        self._capabilities: Any = None
        self._report_error = server.report_server_error

    def capability(self, path: str) -> Any:
        """What the client said under a name such as `window.showDocument.support`, or None."""
        return look_up(self._capabilities, *path.split("."))

    def publish(self, uri: str, diagnostics: list[Diagnostic], version: int | None = None) -> None:
        if self.is_shut_down:  # A check that was waiting may end after the output has closed.
            return
        params: dict[str, Any] = {"uri": uri, "diagnostics": diagnostics}
        if version is not None:
            params["version"] = version
        self._write(method=types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params=params)

    def receive(self, bodies: Iterable[bytearray]) -> None:
        """Handle messages that arrived together, in order. A request that one of them cancels is not worked on."""
        messages = [_parse(body) for body in bodies]
        cancellations = [each for each in messages if look_up(each, "method") == types.CANCEL_REQUEST]
        cancelled = [look_up(each, "params", "id") for each in cancellations]
        for message in messages:
            try:
                self._receive(message, is_cancelled=look_up(message, "id") in cancelled)
            except Exception as error:
                self._report_error(error, JsonRpcException)

    def _receive(self, message: Any, is_cancelled: bool) -> None:
        method, identifier = look_up(message, "method"), look_up(message, "id")
        if message is _NOT_JSON:
            self._refuse({"id": None}, types.ErrorCodes.ParseError, "That message is not JSON.")
        elif method is None and identifier is not None:
            self._take_reply(message)
        elif not isinstance(method, str):
            self._refuse({"id": identifier}, types.ErrorCodes.InvalidRequest, "That message names no method.")
        elif self.is_shut_down and method != types.EXIT:
            self._refuse(message, types.ErrorCodes.InvalidRequest, "The server has been shut down.")
        elif not self._is_initialized and method not in (types.INITIALIZE, types.EXIT):
            self._refuse(message, types.ErrorCodes.ServerNotInitialized, "Send `initialize` first.")
        elif is_cancelled and identifier is not None:
            self._refuse(message, types.LSPErrorCodes.RequestCancelled, "The request was cancelled.")
        elif method == types.TEXT_DOCUMENT_DID_CHANGE:
            # As plain JSON: pygls's types and dispatch would add 0.1 ms to an edit that takes 1 ms.
            self.fm.features[method](message.get("params"))
        else:
            self._dispatch(method, message)

    def _dispatch(self, method: str, message: Json) -> None:
        try:
            params = self._params_of(method, message.get("params"))
        except Exception:  # cattrs raises many kinds, and their text quotes the message.
            self._refuse(message, types.ErrorCodes.InvalidParams, f"Those are not the parameters of {method}.")
            return
        self._is_initialized |= method == types.INITIALIZE
        self.is_shut_down |= method == types.SHUTDOWN
        if "id" in message:
            self.handle_message(JsonRPCRequestMessage(message["id"], method, self.VERSION, params))
        else:
            self.handle_message(JsonRPCNotification(method, self.VERSION, params))

    def _params_of(self, method: str, given: Any) -> Any:
        if method == types.INITIALIZE:
            self._capabilities = given.get("capabilities")
            return _initialize_params(given, self.capability("general.positionEncodings"))
        is_handled = method in self.fm.features or method in self.fm.builtin_features or method == types.CANCEL_REQUEST
        if is_handled and method in types.METHOD_TO_TYPES and not method.startswith("notebookDocument/"):
            params_type: Any = types.METHOD_TO_TYPES[method][2]
            if params_type:
                return self.converter.structure(given or {}, params_type)
        return given

    def _take_reply(self, message: Json) -> None:
        """A result stays JSON: many clients answer null to a request that they do not know."""
        if message.get("error"):
            error = types.ResponseError(REQUEST_FAILED, "The editor refused a request that this needs.")
            self.handle_message(types.ResponseErrorMessage(message["id"], error))  # type: ignore[arg-type]
        else:
            self.handle_message(JsonRPCResponseMessage(message["id"], self.VERSION, message.get("result")))

    def _refuse(self, message: Json, code: int, reason: str) -> None:
        if "id" in message:
            self._write(id=message["id"], error={"code": code, "message": reason})

    def _write(self, **message: Any) -> None:
        """For what is JSON already. Through pygls's converter, 50 diagnostics take 0.26 ms in place of 0.07."""
        assert self.writer
        body = json.dumps({"jsonrpc": self.VERSION, **message}).encode()
        self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))


def look_up(value: Any, *keys: str) -> Any:
    """A member of nested JSON objects, or None where the JSON has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _parse(body: bytearray) -> Any:
    try:
        return json.loads(body.decode(errors="surrogateescape"))
    except (ValueError, RecursionError):
        return _NOT_JSON


def _initialize_params(given: Json, encodings: list[str] | None) -> types.InitializeParams:
    """Only what pygls needs, so that no capability can fail to convert."""
    uris = [folder["uri"] for folder in given.get("workspaceFolders") or ()]
    root = given.get("rootUri") or (given.get("rootPath") and from_fs_path(given["rootPath"]))
    if root and not uris:
        uris = [root]
    renames = types.FileOperationClientCapabilities(will_rename=True)
    return types.InitializeParams(
        types.ClientCapabilities(
            general=types.GeneralClientCapabilities(position_encodings=encodings),
            workspace=types.WorkspaceClientCapabilities(file_operations=renames),
            notebook_document=types.NotebookDocumentClientCapabilities(types.NotebookDocumentSyncClientCapabilities()),
        ),
        workspace_folders=[types.WorkspaceFolder(uri, "") for uri in uris],
        initialization_options=given.get("initializationOptions"),
    )
