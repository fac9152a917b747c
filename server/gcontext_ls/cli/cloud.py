"""`login`, `logout`, `status`, `pull` and `push`."""

import argparse
import sys
import threading
import time
from pathlib import Path

from gcontext_ls.cli.prompt import read_piped, read_value
from gcontext_ls.cloud import signin, sync
from gcontext_ls.cloud.comparison import OnProgress
from gcontext_ls.errors import UserError
from gcontext_ls.store.store import Store

NEEDS_ATTENTION = 1
_MAX_TOKEN_BYTES = 65536
_SECONDS_BETWEEN_LINES = 1.0


def declare_login(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It opens a browser, unless standard input holds a token. GCONTEXT_API_URL names a server of your own."
    )
    parser.add_argument("--token", action="store_true", help="ask for a token, hidden, in place of the browser")
    # Left to argparse, a token typed here by mistake would be repeated in the error.
    parser.add_argument("typed", nargs="*", help=argparse.SUPPRESS)


def login(options: argparse.Namespace) -> int:
    if options.typed:
        raise UserError(
            "A token is never taken from the command line, where other users and your shell's history can see it. "
            "Run `gcontext-ls login --token` and paste it, or pipe it to standard input."
        )
    token = _given_token(options.token)
    print(signin.login_with_token(token) if token or options.token else signin.login_in_browser(_open_browser))
    return 0


def declare_logout(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It forgets the token for the server that GCONTEXT_API_URL names, or else for the default one."


def logout(options: argparse.Namespace) -> int:
    print(signin.logout())
    return 0


def declare_status(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="default: this folder")


def status(options: argparse.Namespace) -> int:
    print(sync.status(options.folder, Store.default()))
    return 0


def declare_pull(parser: argparse.ArgumentParser) -> None:
    declare_status(parser)
    parser.add_argument("--delete", action="store_true", help="delete the files that were deleted in the cloud")
    parser.add_argument("--restore", action="store_true", help="bring back the files that were deleted here")


def pull(options: argparse.Namespace) -> int:
    return _report(
        sync.pull(
            options.folder, Store.default(), delete=options.delete, restore=options.restore, progress=_meter("Pulling")
        )
    )


def declare_push(parser: argparse.ArgumentParser) -> None:
    declare_status(parser)
    parser.add_argument("--delete", action="store_true", help="delete in the cloud the files that were deleted here")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_argument("-n", "--dry-run", action="store_true", help="show the plan and stop")


def push(options: argparse.Namespace) -> int:
    plan = sync.plan_push(options.folder, Store.default(), delete=options.delete)
    print(plan.summary, flush=True)
    if options.dry_run:
        return 0
    if plan.to_send and not options.yes and not _is_confirmed():
        print("Nothing was pushed.")
        return NEEDS_ATTENTION
    result = sync.push(plan, _meter("Pushing"))
    if plan.to_send or result.failed:
        print()
        return _report(result)
    return NEEDS_ATTENTION if result.conflicts else 0


def _given_token(prompt: bool) -> str:
    if not (sys.stdin and sys.stdin.isatty()):
        return read_piped(_MAX_TOKEN_BYTES)
    return read_value("Token (hidden): ") if prompt else ""


def _open_browser(url: str) -> None:
    import webbrowser

    print(f"Sign in at {url}\nWaiting for the browser. With none on this machine, use `login --token`.", flush=True)
    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def _is_confirmed() -> bool:
    try:
        return input("\nPush? [y/N] ").strip().lower() in ("y", "yes")
    except (EOFError, UnicodeError):
        print()
        raise UserError("There was no answer, so nothing was pushed. Pass --yes to push without asking.") from None


def _report(result: sync.SyncResult) -> int:
    print(result.summary)
    return NEEDS_ATTENTION if result.conflicts or result.failed else 0


def _meter(verb: str) -> OnProgress:
    """One line that is redrawn in a terminal; in a log, a line now and then."""
    last_shown = time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal last_shown
        if sys.stderr.isatty():
            line = f"{verb} {done:,} of {total:,}"
            print(line if done < total else " " * len(line), end="\r", file=sys.stderr, flush=True)
        elif total and (done == total or time.monotonic() - last_shown > _SECONDS_BETWEEN_LINES):
            print(f"{verb} {done:,} of {total:,}", file=sys.stderr, flush=True)
            last_shown = time.monotonic()

    return show
