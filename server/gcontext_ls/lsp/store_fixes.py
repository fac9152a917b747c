"""Quick fixes for the secret store's own file. They name a line, and no text of that file is in any message."""

from lsprotocol import types

from gcontext_ls.lsp.document import path_of
from gcontext_ls.lsp.server import as_command, server
from gcontext_ls.store.envfile import EnvFile


def store_fixes(uri: str, line: int) -> list[types.CodeAction]:
    """Empty for any other file."""
    path = path_of(uri)
    if not (path and server.checker.is_store(path)):
        return []
    return [
        types.CodeAction(
            title,
            types.CodeActionKind.QuickFix,
            command=as_command(title, "fixStore", uri=uri, line=line, title=title),
        )
        for title in store_file(uri).repairs_at(line)
    ]


def store_file(uri: str | None) -> EnvFile:
    """The file of the profile that an editor shows; by default, that of the default profile."""
    path = path_of(uri) if uri else None
    return EnvFile(path) if path and server.checker.is_store(path) else server.store.file
