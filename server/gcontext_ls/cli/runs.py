"""`gcontext-ls runs`."""

import argparse
import json
from datetime import datetime
from pathlib import Path

from gcontext_ls.store.store import Store
from gcontext_ls.workspace.history import past_runs
from gcontext_ls.workspace.known_values import redactor_for
from gcontext_ls.workspace.roots import find_root


def declare_runs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")


def runs(options: argparse.Namespace) -> int:
    root = find_root(Path.cwd())
    redactor = redactor_for(Store.default(), root, peek=True)
    listed = [(run.masked(redactor), datetime.fromtimestamp(run.started).astimezone()) for run in past_runs(root)]
    if options.format == "json":
        records = [run._asdict() | {"started": started.isoformat(timespec="milliseconds")} for run, started in listed]
        print(json.dumps(records, indent=2))
    elif listed:
        rows = [("STARTED", "FROM", "PROFILE", "EXIT", "TOOK", "SCRIPT")]
        for run, started in listed:
            ending = ("-", "-") if run.duration is None else (str(run.exit_code), f"{run.duration:.2f} s")
            rows.append((f"{started:%Y-%m-%d %H:%M:%S}", run.origin, run.profile, *ending, run.command_line))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row, details in zip(rows, [[], *(run.key_destinations for run, _ in listed)], strict=True):
            print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
            for line in details:
                print(f"    {line}")
    else:
        print(f"Nothing has run in {root}." if root else "Nothing has run outside a workspace.")
    return 0
