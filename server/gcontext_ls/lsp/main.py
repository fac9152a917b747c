"""Starts the language server. Each module in `features` attaches its handlers as it is imported."""

import logging

from gcontext_ls.lsp.features import (  # noqa: F401
    actions,
    agents,
    assistance,
    authoring,
    cloud,
    debugging,
    lifecycle,
    notebooks,
    overview,
    profiles,
    renaming,
    runs,
    secrets,
)
from gcontext_ls.lsp.server import server
from gcontext_ls.lsp.stdio import serve_stdio
from gcontext_ls.rules.engine import all_rules

all_rules()  # Loads them now, so that `serve` freezes them with the other imports.


def start() -> int:
    # pygls logs whole messages, and so the text of files, which may hold keys.
    logging.getLogger("pygls").setLevel(logging.CRITICAL + 1)
    serve_stdio(server)
    return 0 if server.protocol.is_shut_down else 1
