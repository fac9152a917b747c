"""Blocking work, off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from threading import Thread
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")


async def on_thread(work: Callable[[], Outcome]) -> Outcome:
    """Unlike with `asyncio.to_thread`, a slow cloud or a keychain's prompt cannot keep the server from exiting."""
    done: Future[Outcome] = Future()
    done.set_running_or_notify_cancel()

    def attempt() -> None:
        try:
            done.set_result(work())
        except Exception as error:
            done.set_exception(error)

    Thread(target=attempt, daemon=True).start()
    return await asyncio.wrap_future(done)


def from_any_thread(function: Callable[..., None]) -> Callable[..., Any]:
    """A function that another thread may call. It runs on the event loop."""
    return partial(asyncio.get_running_loop().call_soon_threadsafe, function)
