"""Quick fixes for the secret store's own file. They name a line, and no text of that file is in any message."""

from lsprotocol import types

from gcontext_ls.lsp.document import path_of
from gcontext_ls.lsp.server import as_command, server


def store_fixes(uri: str, line: int) -> list[types.CodeAction]:
    """Empty for any other file."""
    path = path_of(uri)
    if not (path and server.checker.is_store(path)):
        return []
    return [
        types.CodeAction(
            title, types.CodeActionKind.QuickFix, command=as_command(title, "fixStore", line=line, title=title)
        )
        for title in server.store.file.repairs_at(line)
    ]
