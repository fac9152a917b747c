"""`gcontext-ls promote`."""

import argparse
import sys
from pathlib import Path

from gcontext_ls.rules.model import Severity
from gcontext_ls.store.store import Store
from gcontext_ls.workspace import promotion
from gcontext_ls.workspace.checker import Checker
from gcontext_ls.workspace.folder import require_workspace


def declare_promote(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("script", metavar="SCRIPT", type=Path, help="a Python script in a workspace")
    parser.add_argument("--name", metavar="N", help="the command's name (default: from the script's)")
    parser.add_argument("--description", metavar="D", help="one line for the list of commands (default: the docstring)")
    parser.add_argument("--update", action="store_true", help="replace a command of that name")


def promote(options: argparse.Namespace) -> int:
    workspace = require_workspace(options.script)
    store = Store.default()
    done = promotion.promote(
        workspace, options.script, store, name=options.name, description=options.description, update=options.update
    )
    print(done.message)
    findings = Checker(store).check(done.script).findings
    if faults := sorted({each.code for each in findings if each.severity in (Severity.ERROR, Severity.WARNING)}):
        print(f"The script has findings ({', '.join(faults)}). `gcontext-ls check` shows them.", file=sys.stderr)
    return 0
