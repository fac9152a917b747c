"""A process that checks the files on disk, so that typing never competes with it for the interpreter.

Each line of its input is `{"folders", "check"}`, and makes it look again at once. Each line of its output is
`{"path", "diagnostics"}`, `{"done", "total"}` or `{"roots"}`. It ends with its input.
"""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from gcontext_ls.disk import Stamp, stamp
from gcontext_ls.errors import UserError
from gcontext_ls.lsp.diagnostics import Diagnostic, as_diagnostic
from gcontext_ls.lsp.positions import PositionedText
from gcontext_ls.store.store import store_path
from gcontext_ls.workspace.batch import files_to_check
from gcontext_ls.workspace.checker import Checker
from gcontext_ls.workspace.roots import find_root

_PAUSE_SECONDS = 1.0
_SHARE_OF_TIME_WHEN_IDLE = 0.01
_WORTH_SHOWING_PROGRESS = 50


class Scanner:
    def __init__(self, encoding: str, requests: SimpleQueue[dict[str, Any]]) -> None:
        self._encoding = encoding
        self._requests = requests
        self._checker = Checker()
        self._checked: dict[Path, Stamp] = {}
        self._reported: dict[Path, list[Diagnostic]] = {}
        self._roots: set[Path] = set()
        self._is_first_scan = True

    def run(self) -> None:
        request = self._requests.get()
        while True:
            started = time.process_time()
            due = self._find_due(request["folders"] if request["check"] else [])
            pause = max(_PAUSE_SECONDS, (time.process_time() - started) / _SHARE_OF_TIME_WHEN_IDLE)
            self._check(due)
            self._report_roots(request["folders"])
            with suppress(Empty):
                request = self._requests.get(timeout=pause)
                while True:
                    request = self._requests.get_nowait()

    def _find_due(self, folders: list[str]) -> dict[Path, Stamp]:
        stamps = {}
        # An open file tells of a workspace or settings that cannot be read.
        with suppress(UserError):
            if self._checker.refresh():
                self._checked.clear()
            for path in files_to_check(self._checker, [store_path(), *map(Path, folders)], lambda error: None):
                stamps[path] = stamp(path)
        for gone in (self._checked.keys() | self._reported.keys()) - stamps.keys():
            self._checked.pop(gone, None)
            self._report(gone, [])
        return {path: current for path, current in stamps.items() if self._checked.get(path) != current}

    def _check(self, due: dict[Path, Stamp]) -> None:
        shows_progress = self._is_first_scan or len(due) >= _WORTH_SHOWING_PROGRESS
        self._is_first_scan = False
        # What the user has just saved comes first.
        for done, path in enumerate(sorted(due, key=lambda path: due[path] or (), reverse=True)):
            if done >= _WORTH_SHOWING_PROGRESS and not self._requests.empty():
                break
            if shows_progress and done % _WORTH_SHOWING_PROGRESS == 0:
                _send(done=done, total=len(due))
            self._checked[path] = due[path]
            self._report(path, self._diagnose(path))
        if shows_progress:
            _send(done=len(due), total=len(due))

    def _report_roots(self, folders: list[str]) -> None:
        """Workspaces come and go, and may lie anywhere below the editor's folders."""
        candidates = {*map(Path, folders), *self._checker.workspaces}
        roots = {root for root in map(find_root, filter(stamp, candidates)) if root}
        if roots != self._roots:
            self._roots = roots
            _send(roots=sorted(map(str, roots)))

    def _diagnose(self, path: Path) -> list[Diagnostic]:
        try:
            report = self._checker.check(path)
        except UserError:
            return []
        if not report.source or not report.findings:
            return []
        text, uri = PositionedText.from_disk(report.source.text, self._encoding), path.as_uri()
        return [as_diagnostic(finding, text, uri) for finding in report.findings]

    def _report(self, path: Path, diagnostics: list[Diagnostic]) -> None:
        if diagnostics != self._reported.pop(path, []):
            _send(path=str(path), diagnostics=diagnostics)
        if diagnostics:
            self._reported[path] = diagnostics


def _send(**message: Any) -> None:
    print(json.dumps(message), flush=True)


def _read_requests(requests: SimpleQueue[dict[str, Any]]) -> None:
    for line in sys.stdin:
        requests.put(json.loads(line))
    os._exit(0)


def main() -> None:
    if sys.platform != "win32":
        os.nice(19)
    requests: SimpleQueue[dict[str, Any]] = SimpleQueue()
    Thread(target=_read_requests, args=[requests], daemon=True).start()
    with suppress(BrokenPipeError, KeyboardInterrupt):
        Scanner(sys.argv[1], requests).run()
    os._exit(0)


if __name__ == "__main__":
    main()
