"""`gcontext-ls lock`."""

import argparse
from pathlib import Path

from gcontext_ls.runner.execution import lock_script
from gcontext_ls.runner.job import Job
from gcontext_ls.runner.process.model import Console
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.folder import open_workspace


def declare_lock(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("script", type=Path, metavar="SCRIPT")
    parser.add_argument("--module", action="append", default=[], metavar="M", help="also lock its dependencies")
    parser.add_argument("--upgrade", action="store_true", help="move on to the newest allowed versions")


def lock(options: argparse.Namespace) -> int:
    job = Job(None, options.script, open_workspace(options.script), modules=options.module, refresh=options.upgrade)
    print(lock_script(job, Store.default(), Console(lambda _stream, _data: None, [])))
    return 0
