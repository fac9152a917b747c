"""Runs for callers on an event loop. All the work happens on other threads, so the loop is never blocked."""

import asyncio
import contextlib
import signal
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TypeVar

from gcontext_ls.runner import execution
from gcontext_ls.runner.job import Job, ShellJob
from gcontext_ls.runner.process.child import prepare
from gcontext_ls.runner.process.model import TIME_LIMIT, Console, ExitStatus
from gcontext_ls.store.store import Store

__all__ = ["ExitStatus", "OnOutput", "prepare", "prepare_interpreter", "run_script", "run_shell"]

# Takes "stdout" or "stderr" and scrubbed bytes, one call at a time. The script waits while it is awaited.
OnOutput = Callable[[str, bytes], Awaitable[None]]
Result = TypeVar("Result")


async def run_script(job: Job, on_output: OnOutput, store: Store) -> ExitStatus:
    """Cancelling ends the script's process tree. A script that cannot be started raises `UserError`."""
    return await _in_thread(partial(execution.execute_script, job, store), on_output)


async def run_shell(
    command: str, on_output: OnOutput, store: Store, *, cwd: Path, timeout: float = TIME_LIMIT
) -> ExitStatus:
    """`cwd` is the workspace's root."""
    job = ShellJob(command, cwd, cwd, timeout)
    return await _in_thread(partial(execution.execute_shell, job, store), on_output)


async def prepare_interpreter(job: Job, store: Store) -> Path:
    """The interpreter that would run this script, with its dependencies installed."""
    return await _in_thread(partial(execution.interpreter_for, job, store), None)


async def _in_thread(work: Callable[[Console], Result], on_output: OnOutput | None) -> Result:
    loop, turn = asyncio.get_running_loop(), asyncio.Lock()
    deliveries: set[asyncio.Task[object]] = set()

    async def deliver(stream: str, data: bytes) -> None:
        task = asyncio.current_task()
        assert task
        deliveries.add(task)
        try:
            async with turn:
                if on_output and not console.stop_signal:
                    await on_output(stream, data)
        finally:
            deliveries.remove(task)

    def sink(stream: str, data: bytes) -> None:
        if not console.stop_signal:
            with contextlib.suppress(CancelledError):
                asyncio.run_coroutine_threadsafe(deliver(stream, data), loop).result()

    console = Console(sink, [])
    running = asyncio.wrap_future(_started(partial(work, console)))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        console.stop(signal.SIGTERM)
        for delivery in deliveries:
            delivery.cancel()
        # The thread ends the tree whether or not a second cancellation cuts this wait short.
        await asyncio.shield(asyncio.gather(running, return_exceptions=True))
        raise


def _started(work: Callable[[], Result]) -> Future[Result]:
    """Not in a pool: long runs would use up its threads, and hold up the exit of the process."""
    future: Future[Result] = Future()

    def finish() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    Thread(target=finish, name="run", daemon=True).start()
    return future
