"""The server's state, and the decorators that attach handlers to it."""

import asyncio
import inspect
import sys
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from gcontext_ls import __version__
from gcontext_ls.db.sources import Source
from gcontext_ls.errors import UserError, describe_bug, describe_failure
from gcontext_ls.lsp.diagnostics import Diagnostic
from gcontext_ls.lsp.document import Document, path_of
from gcontext_ls.lsp.open_files import OpenFiles
from gcontext_ls.lsp.options import Arguments, Options
from gcontext_ls.lsp.protocol import REQUEST_FAILED, Protocol, look_up
from gcontext_ls.lsp.remedies import diagnostic_for_editor, for_editor
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.checker import Checker
from gcontext_ls.workspace.folder import Workspace, require_workspace
from gcontext_ls.workspace.roots import find_root, require_reach

Handler = TypeVar("Handler", bound=Callable[..., Any])
Result = dict[str, Any]
CommandHandler = Callable[[Arguments], Awaitable[Result]]

COMMAND_PREFIX = "gcontext.server."
_NOTEBOOKS = [types.NotebookDocumentFilterNotebookType("jupyter-notebook", scheme) for scheme in ("file", "untitled")]
_NOTEBOOK_SYNC = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook(each) for each in _NOTEBOOKS], save=True
)


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("gcontext-ls", __version__, protocol_cls=Protocol, notebook_document_sync=_NOTEBOOK_SYNC)
        self.options = Options()
        self.store = Store.default()
        self.checker = Checker(self.store)
        self.files = OpenFiles(self.checker, self.publish, self.announce_change)
        self.scanned_roots: list[Path] = []  # The workspaces that the scanner has found, at any depth.
        self._tasks: set[asyncio.Task[None]] = set()

    def handles(self, method: str, options: Any = None) -> Callable[[Handler], Handler]:
        """Like `feature`, but a failure reaches the client as a sentence, never as an exception's own text."""

        def register(handler: Handler) -> Handler:
            def call(params: Any) -> Any:
                with self._failures_as_messages():
                    return handler(params)

            async def call_async(params: Any) -> Any:
                with self._failures_as_messages():
                    return await handler(params)

            self.feature(method, options)(call_async if inspect.iscoroutinefunction(handler) else call)
            return handler

        return register

    def executes(self, name: str) -> Callable[[CommandHandler], CommandHandler]:
        return self.command(COMMAND_PREFIX + name)

    def report_server_error(self, error: Exception, source: Any) -> None:
        if not isinstance(error, JsonRpcException):
            print(f"gcontext-ls: a message failed because of {describe_bug(error)}", file=sys.stderr)

    def in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        async def guarded() -> None:
            try:
                with self._failures_as_messages():
                    await work
            except JsonRpcException as error:
                self.log(error.message)

        task = asyncio.create_task(guarded())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    @property
    def encoding(self) -> str:
        return types.PositionEncodingKind(self.workspace.position_encoding or "utf-16").value

    @property
    def folders(self) -> list[Path]:
        return [path for folder in self.workspace.folders.values() if (path := path_of(folder.uri))]

    @property
    def opened_folders(self) -> list[Path]:
        """An editor with no folder stands in the one that it was started from. The extension starts us elsewhere."""
        return self.folders or ([] if self.options.extension else [Path.cwd()])

    def supports(self, capability: str) -> bool:
        return bool(self.protocol.capability(capability))

    def require_trust(self) -> None:
        if not self.options.trusted:
            raise UserError("This folder is not trusted, so nothing in it runs or syncs. Trust it first.")

    def document(self, uri: str | None) -> Document:
        """The buffer if the file is open, or else the file on disk."""
        if uri and (document := self.files.checked(uri)):
            return document
        if uri and (path := path_of(uri)):
            return self.document_at(path)
        raise UserError("Open a file first.")

    def document_at(self, path: Path) -> Document:
        if self.checker.is_store(path):
            raise UserError("The secret store is not read through the editor. Use the secrets form.")
        return self.files.checked(path.as_uri()) or Document.from_disk(path, self.encoding)

    def source_of(self, document: Document) -> Source | None:
        return document.source or self.checker.check(document.path, document.text).source

    def target_path(self, uri: str | None) -> Path:
        """What a command is aimed at. With no file, that is the first workspace at or below the editor's folders."""
        if uri and (path := path_of(uri)):
            return path
        folders = self.folders or [Path.cwd()]
        return next((folder for folder in [*folders, *self.scanned_roots] if find_root(folder)), folders[0])

    def folder_at(self, uri: str | None) -> Path:
        path = self.target_path(uri)
        return path.parent if path.is_file() or self.files.at(path) else path

    def workspace_for(self, uri: str | None) -> Workspace | None:
        root = find_root(self.target_path(uri))
        return self.checker.workspace_at(root) if root else None

    def required_workspace(self, uri: str | None) -> Workspace:
        """A workspace to write in."""
        return self.checker.workspace_at(require_workspace(self.target_path(uri), self.opened_folders).root)

    def is_within_reach(self, root: Path) -> bool:
        """False for a guessed root above the folders that the user opened. It serves checks and runs alone."""
        try:
            require_reach(root, self.opened_folders)
        except UserError:
            return False
        return True

    def redact(self, message: str) -> str:
        """Messages name paths and quote what the user typed, and a value can be typed anywhere."""
        for workspace in [*self.checker.workspaces.values(), None]:
            message = self.checker.project(workspace).redactor.redact_message(message)
        return message

    def worded(self, message: str) -> str:
        """A message as this client should show it."""
        return for_editor(self.redact(message)) if self.options.extension else self.redact(message)

    def publish(self, uri: str, diagnostics: list[Diagnostic], version: int | None = None) -> None:
        if self.options.extension:
            diagnostics = [diagnostic_for_editor(each) for each in diagnostics]
        self.protocol.publish(uri, diagnostics, version)

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.window_show_message(types.ShowMessageParams(kind, self.worded(message)))

    def log(self, message: str) -> None:
        self.window_log_message(types.LogMessageParams(types.MessageType.Log, message))

    async def ask(self, question: str, *answers: str) -> str | None:
        actions = [types.MessageActionItem(answer) for answer in answers]
        request = types.ShowMessageRequestParams(types.MessageType.Info, self.worded(question), actions)
        chosen = look_up(await self.protocol.send_request_async(types.WINDOW_SHOW_MESSAGE_REQUEST, request), "title")
        return next((answer for answer in answers if answer == chosen), None)

    def announce_change(self) -> None:
        """Tell the client that lenses and the side view may be out of date."""
        if self.options.extension:
            self.protocol.notify("gcontext/changed", {})
        self.refresh_lenses()

    def refresh_lenses(self) -> None:
        if self.supports("workspace.codeLens.refreshSupport"):
            self.workspace_code_lens_refresh(None)

    @contextmanager
    def _failures_as_messages(self) -> Iterator[None]:
        try:
            yield
        except JsonRpcException:
            raise
        except (UserError, OSError) as error:
            raise JsonRpcException(self.worded(describe_failure(error)), REQUEST_FAILED.value) from None
        except Exception as error:
            self.report_server_error(error, JsonRpcException)
            raise JsonRpcException(describe_failure(error), types.ErrorCodes.InternalError.value) from None


def as_command(title: str, name: str, /, **arguments: Any) -> types.Command:
    return types.Command(title=title, command=COMMAND_PREFIX + name, arguments=[arguments])


server = Server()
