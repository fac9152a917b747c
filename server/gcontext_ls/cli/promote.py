"""`gcontext-ls promote`."""

import argparse
import sys
from pathlib import Path

from gcontext_ls.agents.skills import refresh_skills
from gcontext_ls.errors import UserError
from gcontext_ls.rules.model import Severity
from gcontext_ls.store.store import Store
from gcontext_ls.workspace import promotion
from gcontext_ls.workspace.checker import Checker
from gcontext_ls.workspace.folder import require_workspace


def declare_promote(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("script", metavar="SCRIPT", type=Path, help="a Python script in a workspace")
    parser.add_argument("--name", metavar="N", help="the command's name (default: as before, or the script's)")
    parser.add_argument("--description", metavar="D", help="one line for the list of commands (default: the docstring)")
    parser.add_argument("--in-place", action="store_true", help="make no copy: the command runs the script itself")
    direction = parser.add_mutually_exclusive_group()
    direction.add_argument("--update", action="store_true", help="update its command, and keep the wording")
    direction.add_argument("--keep-repair", action="store_true", help="update the script from its command's copy")
    parser.add_argument("--force", action="store_true", help="with either, also where that discards changes")


def promote(options: argparse.Namespace) -> int:
    workspace = require_workspace(options.script)
    store = Store.default()
    if options.force and not (options.update or options.keep_repair):
        raise UserError("--force does nothing by itself. Give it with --update or --keep-repair.")
    if options.keep_repair:
        script = workspace.relative(options.script)
        name = options.name or promotion.default_name(workspace.project, script)
        if name not in promotion.names_of(workspace.project, script):
            raise UserError(f"No command /{name} was promoted from {script}, so there is no repair to keep.")
        done = promotion.keep_repair(workspace, name, store, force=options.force)
    else:
        given = {key: getattr(options, key) for key in ("name", "description", "in_place", "update", "force")}
        done = promotion.promote(workspace, options.script, store, **given)
    print(done.message)
    for note in refresh_skills(workspace, store):
        print(note, file=sys.stderr)
    findings = Checker(store).check(done.script).findings
    if faults := sorted({each.code for each in findings if each.severity in (Severity.ERROR, Severity.WARNING)}):
        print(f"The script has findings ({', '.join(faults)}). `gcontext-ls check` shows them.", file=sys.stderr)
    return 0
