"""`gcontext-ls hook`."""

import argparse
import gc
import json
import sys

from gcontext_ls.agents.hook_formats import FORMATS


def declare_hook(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It reads the event as JSON on standard input. `gcontext-ls connect` makes a client call it."
    parser.add_argument("client", metavar="CLIENT", choices=FORMATS, help=", ".join(FORMATS))


def hook(options: argparse.Namespace) -> int:
    gc.disable()  # The agent is waiting, and the process is about to end.
    from gcontext_ls.agents.hooks import answer

    reply, failures = answer(options.client, sys.stdin.buffer.read())
    for failure in failures:
        print(failure, file=sys.stderr)
    print(json.dumps(reply))
    return 0  # To some clients, any other code means that the tool is refused.
