"""`gcontext-ls mcp`."""

import argparse
import os
from pathlib import Path

from gcontext_ls.cli.run import declare_profile, declare_timeout, parse_seconds
from gcontext_ls.errors import UserError
from gcontext_ls.store.profiles import AGENT_VARIABLE
from gcontext_ls.store.store import Store

_WAIT_SECONDS = 45.0  # Claude Desktop and Codex give up on a call after a minute.


def declare_mcp(parser: argparse.ArgumentParser) -> None:
    description = "serve exactly this folder (default: the workspace around the current folder)"
    parser.add_argument("--workspace", type=Path, metavar="DIR", help=description)
    declare_timeout(parser)
    declare_profile(parser)
    description = "after S seconds, answer with a run's output so far and let it go on (default: %(default)g)"
    parser.add_argument("--wait", type=parse_seconds, default=_WAIT_SECONDS, metavar="S", help=description)


def mcp(options: argparse.Namespace) -> int:
    root, store = _root(options.workspace), Store.named(options.profile)
    os.environ[AGENT_VARIABLE] = "1"
    from gcontext_ls.mcp.main import serve  # The SDK is slow to import, so mistakes and --help come first.

    serve(root, store, options.timeout, options.wait)
    return 0


def _root(named: Path | None) -> Path:
    from gcontext_ls.workspace.roots import absolute, find_root, named_root, require_reach

    folder = absolute((named or Path()).expanduser())
    try:
        os.scandir(folder).close()
    except OSError as error:
        raise UserError(f"Cannot serve {folder}: {error.strerror}. Check the path after --workspace.") from None
    if named:
        return named_root(folder)
    # A client may start us anywhere, even in `/`, so a folder that is in no workspace is served only when it is named.
    root = find_root(folder)
    if root is None:
        raise UserError(
            f"{folder} is not in a gcontext workspace. Name one with --workspace, or start one with `gcontext-ls init`."
        )
    return require_reach(root, [folder])
