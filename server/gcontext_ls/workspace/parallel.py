"""Checks many files: from the cache where it can, and the rest on every core."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

from gcontext_ls.errors import UserError
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.check_cache import CacheEntry, CheckCache
from gcontext_ls.workspace.checker import Checker, Report
from gcontext_ls.workspace.fingerprints import Fingerprints

FILES_PER_WORKER = 100  # With fewer, a process costs more to start than it saves.
_FILES_PER_TASK = 32  # Neighbours import the same helpers, which a worker then reads once.
_MAX_WORKERS = 32


class Batch(NamedTuple):
    store: Store
    paths: list[Path]
    named: frozenset[Path]  # The files and folders that were asked for.
    skip_binary: bool  # Even a file that is named.
    present: Callable[[Report], Any]  # For a file with findings. It and its result must survive `pickle`.


class Outcome(NamedTuple):
    was_read: bool
    shown: Any = None  # What `present` gave.
    failure: str = ""
    clean: CacheEntry | None = None


class _Worker:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._checker = Checker(batch.store)
        self.fingerprints = Fingerprints(self._checker)
        self.folders = [path for path in batch.named if os.path.isdir(path)]  # noqa: PTH112 - never raises
        self._checker.expect(batch.paths)

    def check(self, path: Path) -> Outcome:
        is_named = path in self._batch.named
        try:
            report = self._checker.check(path, must_read=is_named and not self._batch.skip_binary)
        except UserError as error:
            return Outcome(was_read=False, failure=str(error))
        if report.findings:
            return Outcome(was_read=True, shown=self._batch.present(report))
        clean = CacheEntry.of(report, self.fingerprints) if self.folders and not is_named else None
        return Outcome(was_read=report.source is not None, clean=clean)


def check_batch(batch: Batch) -> Generator[Outcome]:
    """One outcome for each path, in order. Close it if you stop early."""
    worker = _Worker(batch)
    if not worker.folders:
        yield from _check_afresh(batch, batch.paths, worker)
        return
    cache = CheckCache(worker.folders)
    cached = [None if path in batch.named else cache.get(path, worker.fingerprints) for path in batch.paths]
    cached = [entry if entry and not entry.diagnostics else None for entry in cached]
    due = [path for path, entry in zip(batch.paths, cached, strict=True) if not entry]
    with closing(_check_afresh(batch, due, worker)) as fresh:
        for path, entry in zip(batch.paths, cached, strict=True):
            outcome = Outcome(entry.was_read) if entry else next(fresh)
            cache.put(path, outcome.clean)
            yield outcome
    cache.save(batch.paths)


def _check_afresh(batch: Batch, paths: list[Path], own: _Worker) -> Generator[Outcome]:
    """This process does what the others leave: all of a small batch, or the rest when one of them dies."""
    done = 0
    count = min(_cores(), len(paths) // FILES_PER_WORKER, _MAX_WORKERS)
    if count > 1:
        with closing(_check_in_processes(batch, paths, count)) as outcomes:
            for outcome in outcomes:
                done += 1
                yield outcome
    yield from map(own.check, paths[done:])


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _check_in_processes(batch: Batch, paths: list[Path], count: int) -> Generator[Outcome]:
    """It ends early where a process dies, or the system has no means to start one."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import active_children

    os.environ["PYTHONSAFEPATH"] = "1"  # Or a new Python would import the checked folder's `signal.py` for its own.
    with (
        suppress(BrokenExecutor, OSError, NotImplementedError),
        ProcessPoolExecutor(count, initializer=_start_worker, initargs=(batch,)) as pool,
    ):
        try:
            tasks = [paths[start : start + _FILES_PER_TASK] for start in range(0, len(paths), _FILES_PER_TASK)]
            # Not `map`: it cancels tasks on the way out, which Python 3.11's pool trips over when a worker is ended.
            for future in [pool.submit(_check_in_worker, task) for task in tasks]:
                yield from future.result()
        finally:  # After Ctrl-C, the pool would wait for all its tasks.
            for process in active_children():
                process.terminate()


_worker: _Worker


def _start_worker(batch: Batch) -> None:
    global _worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches us all, and the parent acts on it.
    gc.set_threshold(50_000)
    Thread(target=_end_with_parent, daemon=True).start()
    _worker = _Worker(batch)


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _check_in_worker(paths: list[Path]) -> list[Outcome]:
    return [_worker.check(path) for path in paths]
