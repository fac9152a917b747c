"""Completion, hover and navigation."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from lsprotocol import types

from gcontext_ls.assist import mentions
from gcontext_ls.assist.completion import Completion, Kind, completions
from gcontext_ls.assist.hover import hover
from gcontext_ls.assist.mentions import FileSpan
from gcontext_ls.db.sources import CommandSource, Source, parse_python
from gcontext_ls.errors import UserError
from gcontext_ls.formats import layout
from gcontext_ls.formats.snippets import expand
from gcontext_ls.lsp.document import Document
from gcontext_ls.lsp.server import server
from gcontext_ls.workspace.folder import Workspace

_ITEM_KINDS = {
    Kind.SECRET: types.CompletionItemKind.Constant,
    Kind.KEY: types.CompletionItemKind.Property,
    Kind.FILE: types.CompletionItemKind.File,
    Kind.SNIPPET: types.CompletionItemKind.Snippet,
}

AtCursor = types.CompletionParams | types.HoverParams | types.DefinitionParams | types.ReferenceParams


class _Cursor(NamedTuple):
    document: Document
    source: Source
    offset: int


def _cursor(params: AtCursor) -> _Cursor | None:
    document = server.files.parsed(params.text_document.uri)
    if document and document.source:
        return _Cursor(document, document.source, document.offset(params.position))
    return None


@server.handles(
    types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=['"', "'", "/", "{", "[", " "])
)
def complete(params: types.CompletionParams) -> list[types.CompletionItem]:
    if not (cursor := _cursor(params)):
        return []
    found = completions(cursor.source, cursor.offset)
    return [_as_item(cursor.document, completion, rank) for rank, completion in enumerate(found)]


def _as_item(document: Document, completion: Completion, rank: int) -> types.CompletionItem:
    as_snippet = completion.is_snippet and server.supports("textDocument.completion.completionItem.snippetSupport")
    text = expand(completion.text) if completion.is_snippet and not as_snippet else completion.text
    return types.CompletionItem(
        completion.label,
        kind=_ITEM_KINDS[completion.kind],
        detail=completion.detail or None,
        sort_text=f"{rank:06}",
        insert_text_format=types.InsertTextFormat.Snippet if as_snippet else None,
        text_edit=types.TextEdit(document.range(completion.replaces), text),
    )


@server.handles(types.TEXT_DOCUMENT_HOVER)
def describe(params: types.HoverParams) -> types.Hover | None:
    cursor = _cursor(params)
    if not cursor or not (found := hover(cursor.source, cursor.offset)):
        return None
    markdown = cursor.source.project.redactor.redact_message(found.markdown)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, markdown), cursor.document.range(found.span))


@server.handles(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> list[types.Location]:
    cursor = _cursor(params)
    if not cursor or not (workspace := server.checker.workspace_of(cursor.document.path)):
        return []
    _, source, offset = cursor
    if name := mentions.at(offset, mentions.secret_names(source)):
        return _locations(workspace, _declarations(source, name.value))
    return _locations(workspace, mentions.counterparts(source, offset))


@server.handles(types.TEXT_DOCUMENT_REFERENCES)
async def references(params: types.ReferenceParams) -> list[types.Location]:
    cursor = _cursor(params)
    if not cursor or not (workspace := server.checker.workspace_of(cursor.document.path)):
        return []
    _, source, offset = cursor
    with_declaration = params.context.include_declaration
    if name := mentions.at(offset, mentions.secret_names(source)):
        declarations = _declarations(source, name.value) if with_declaration else []
        return _locations(workspace, declarations) + await _reads(workspace, source, name.value)
    places = mentions.counterparts(source, offset)
    if isinstance(source, CommandSource) and places:
        commands = mentions.commands_of(source.project, places[0].path)
        places = places + commands if with_declaration else commands
    return _locations(workspace, places)


def _declarations(source: Source, name: str) -> list[FileSpan]:
    return [FileSpan(each.path, each.span) for each in source.project.declared.get(name, ()) if each.path]


async def _reads(workspace: Workspace, source: Source, name: str) -> list[types.Location]:
    found = []
    for path in sorted(filter(layout.is_python, workspace.project.files)):
        await asyncio.sleep(0)  # Let edits in.
        with suppress(UserError):
            document = server.document_at(workspace.root / path)
            if name in document.text:
                script = document.source or parse_python(path, document.text, source.project)
                found += [document.location(each.span) for each in mentions.secret_names(script) if each.value == name]
    return found


def _locations(workspace: Workspace, places: Iterable[FileSpan]) -> list[types.Location]:
    found = []
    for place in places:
        with suppress(UserError):
            found.append(server.document_at(workspace.root / place.path).location(place.span))
    return found
