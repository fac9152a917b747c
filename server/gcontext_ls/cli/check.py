"""`check`: the editor's findings, for terminals and CI."""

import argparse
import gc
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path

from gcontext_ls.cli.main import COULD_NOT_WORK
from gcontext_ls.disk import stamp
from gcontext_ls.errors import UserError
from gcontext_ls.rules.model import Severity
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.batch import files_to_check, fix_file
from gcontext_ls.workspace.checker import Checker, Report
from gcontext_ls.workspace.report import as_records
from gcontext_ls.workspace.roots import absolute, find_root

_COMMITS_BETWEEN_PROGRESS = 500


def declare_check(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or folders (default: this folder)")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--fix", action="store_true", help="apply the fixes that are safe, then report what is left")
    mode.add_argument("--history", action="store_true", help="look for keys in every git commit instead")
    parser.add_argument("--skip-binary", action="store_true", help="pass over a named file that is binary or too large")
    parser.add_argument("--format", choices=["text", "json", "sarif"], default="text")
    parser.epilog = "Exits 0 when clean, 1 on a warning or an error, and 2 when something could not be checked."


class _Tally:
    def __init__(self, unit: str) -> None:
        self.unit = unit  # What is counted as checked.
        self.checked = self.fixed = 0
        self.faulty = False
        self.failures: set[str] = set()

    def fail(self, error: UserError) -> None:
        if str(error) not in self.failures:
            self.failures.add(str(error))
            print(f"gcontext-ls: {error}", file=sys.stderr)


def check(options: argparse.Namespace) -> int:
    tally = _Tally("commit" if options.history else "file")
    reports = _history_reports(options, tally) if options.history else _file_reports(options, tally)
    _show(reports, options.format, tally)
    return COULD_NOT_WORK if tally.failures else int(tally.faulty)


def _history_reports(options: argparse.Namespace, tally: _Tally) -> Iterator[tuple[Report, str]]:
    from gcontext_ls.workspace.git_history import GitHistory

    history = GitHistory([Path(os.path.realpath(path)) for path in _named(options.paths)], Store.default())
    if history.is_shallow:
        tally.fail(UserError("This clone is shallow, so older commits were not checked. Run `git fetch --unshallow`."))
    try:
        for reports in history.search():
            tally.checked += 1
            tally.faulty |= bool(reports)
            yield from ((report, _shown(report.path)) for report in reports)
            if tally.checked % _COMMITS_BETWEEN_PROGRESS == 0:
                print(f"Checked {tally.checked:,} of {history.length:,} commits…", file=sys.stderr)
                gc.collect()  # Old versions of files refer to themselves, and `main` has made collections rare.
    except UserError as error:
        tally.fail(error)


def _file_reports(options: argparse.Namespace, tally: _Tally) -> Iterator[tuple[Report, str]]:
    checker = Checker(Store.default())
    named = _named(options.paths)
    paths = list(files_to_check(named, tally.fail))
    if options.fix:
        _fix(checker, _without_links_out(paths, named), tally)
    # A workspace's scripts run with what the store holds, so its faults are theirs.
    store = absolute(checker.store.path)
    if store not in paths and stamp(store) and any(find_root(path) == absolute(path) for path in named):
        paths.append(store)
    must_read = set() if options.skip_binary else {absolute(path) for path in named}
    return _reports(checker, paths, must_read, tally)


def _named(paths: list[Path]) -> list[Path]:
    """No shell on Windows expands `*.py`. A pattern that matches nothing stays, and is reported as missing."""
    named: list[Path] = []
    for path in paths or [Path()]:
        is_pattern = sys.platform == "win32" and any(mark in str(path) for mark in "*?")
        matches = sorted(glob(str(path), recursive=True)) if is_pattern else []  # noqa: PTH207 - it may be absolute
        named += map(Path, matches or [str(path)])
    return named


def _without_links_out(paths: list[Path], named: list[Path]) -> list[Path]:
    """A link in a folder must not lead `--fix` to a file that the user did not name."""
    inside = [os.path.realpath(each) for each in named] if paths else []
    return [path for path in paths if not path.is_symlink() or any(map(path.resolve().is_relative_to, inside))]


def _fix(checker: Checker, paths: list[Path], tally: _Tally) -> None:
    """A fixed manifest can reveal a fault in a script, so go round until no other file is affected."""
    fixed: set[Path] = set()
    while True:
        before = len(fixed)
        for path in paths:
            try:
                if fix_file(checker, path):
                    fixed.add(path)
            except UserError as error:
                tally.fail(error)
        if not checker.refresh() or len(fixed) == before:
            break
    tally.fixed = len(fixed)


def _reports(checker: Checker, paths: list[Path], must_read: set[Path], tally: _Tally) -> Iterator[tuple[Report, str]]:
    for path in paths:
        try:
            report = checker.check(path, must_read=path in must_read)
        except UserError as error:
            tally.fail(error)
            continue
        if report.source:
            tally.checked += 1
        if report.findings:
            tally.faulty |= any(found.severity in (Severity.ERROR, Severity.WARNING) for found in report.findings)
            yield report, _shown(path)


def _shown(path: Path) -> str:
    with suppress(ValueError, OSError):  # It lies elsewhere, or the working folder is gone.
        return path.relative_to(Path.cwd()).as_posix()
    return path.as_posix()


def _show(reports: Iterable[tuple[Report, str]], style: str, tally: _Tally) -> None:
    if style == "text":
        from gcontext_ls.cli.excerpts import TextWriter

        writer = TextWriter(sys.stdout)
        for report, shown_path in reports:
            writer.write(report, shown_path)
        writer.summarise(tally.checked, tally.unit, tally.fixed)
        return
    records = [record for report, shown_path in reports for record in as_records(report, shown_path)]
    if style == "sarif":
        from gcontext_ls.cli.sarif import as_sarif

        print(json.dumps(as_sarif(records, sorted(tally.failures)), indent=2))
    else:
        print(json.dumps(records, indent=2))
