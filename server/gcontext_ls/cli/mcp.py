"""`gcontext-ls mcp`."""

import argparse
import os
from pathlib import Path

from gcontext_ls.cli.run import declare_timeout
from gcontext_ls.errors import UserError


def declare_mcp(parser: argparse.ArgumentParser) -> None:
    description = "serve exactly this folder (default: the workspace around the current folder)"
    parser.add_argument("--workspace", type=Path, metavar="DIR", help=description)
    declare_timeout(parser)


def mcp(options: argparse.Namespace) -> int:
    root = _root(options.workspace)
    from gcontext_ls.mcp.main import serve  # The SDK is slow to import, so mistakes and --help come first.

    serve(root, options.timeout)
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
