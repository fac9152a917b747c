"""Debugging. It is a run, and the editor's debug messages travel inside LSP, already masked."""

import asyncio
import math
from itertools import count
from typing import TYPE_CHECKING, Any

from gcontext_ls.db.sources import CommandSource, PythonSource
from gcontext_ls.errors import UserError
from gcontext_ls.lsp.document import Document
from gcontext_ls.lsp.features.runs import run_and_show, start_run
from gcontext_ls.lsp.options import Arguments
from gcontext_ls.lsp.server import Result, server

if TYPE_CHECKING:
    from gcontext_ls.runner.debug.adapter import DebugAdapter
    from gcontext_ls.runner.job import Job

_adapters: dict[int, "DebugAdapter"] = {}
_debug_ids = count(1)


@server.executes("debug")
async def debug(arguments: Arguments) -> Result:
    """It answers once the script waits for its breakpoints. There is no `debugId` if the run ended before that."""
    return await start_run(arguments, _start)


@server.handles("gcontext/toDebugger")
def to_debugger(params: Any) -> None:
    debug_id, request = params["debugId"], params["message"]
    if adapter := _adapters.get(debug_id):
        adapter.from_editor(request)
    if request.get("command") == "disconnect":  # A session's last message.
        _adapters.pop(debug_id, None)


async def _start(job: "Job", document: Document, title: str) -> Result:
    from gcontext_ls.runner.debug.adapter import DebugAdapter

    if job.path is None or not isinstance(server.source_of(document), PythonSource | CommandSource):
        raise UserError("Only a Python file can be debugged. Open a script, or save this one, then try again.")
    debug_id = next(_debug_ids)

    def to_editor(message: object) -> None:
        if not server.protocol.is_shut_down:
            server.protocol.notify("gcontext/fromDebugger", {"debugId": debug_id, "message": message})

    async def run() -> None:
        result: Result = {}
        try:
            await adapter.listen()
            result = await run_and_show(job._replace(timeout_override=math.inf), document, title, adapter)
        finally:
            await adapter.close(result.get("exitCode"))

    adapter = DebugAdapter(to_editor, stop_run=lambda: running.cancel())
    running: asyncio.Task[None] = asyncio.create_task(run())
    connecting = asyncio.create_task(adapter.connected.wait())
    await asyncio.wait([running, connecting], return_when=asyncio.FIRST_COMPLETED)
    if running.done():
        connecting.cancel()
        running.result()  # It raises if the script could not start.
        return {}
    _adapters[debug_id] = adapter
    return {"debugId": debug_id}
