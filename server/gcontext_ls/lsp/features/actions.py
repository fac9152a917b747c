"""Code lenses and code actions."""

from collections.abc import Iterator, Sequence

from lsprotocol import types

from gcontext_ls.db.sources import CommandSource, PythonSource
from gcontext_ls.errors import UserError
from gcontext_ls.formats import layout
from gcontext_ls.lsp import edits
from gcontext_ls.lsp.diagnostics import as_diagnostic
from gcontext_ls.lsp.document import Document
from gcontext_ls.lsp.features.cloud import conflict_copy
from gcontext_ls.lsp.features.runs import is_running
from gcontext_ls.lsp.notebook import OpenCell
from gcontext_ls.lsp.options import Arguments
from gcontext_ls.lsp.server import Result, as_command, server
from gcontext_ls.lsp.store_fixes import store_fixes
from gcontext_ls.rules.fixing import compatible_edits, fixing_edits
from gcontext_ls.rules.model import Action, Finding, Fix
from gcontext_ls.rules.silencing import silencing_edit
from gcontext_ls.text import Span
from gcontext_ls.workspace.pins import pin_fixes

Kind = types.CodeActionKind
QUICK_FIX = Kind.QuickFix.value
FIX_ALL = f"{Kind.SourceFixAll.value}.gcontext"
RUN = f"{Kind.Source.value}.gcontext"
_MAX_FINDINGS_AT_ONCE = 50


@server.handles(types.TEXT_DOCUMENT_CODE_LENS)
def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
    document = server.files.parsed(params.text_document.uri)
    if not document:
        return []
    return [types.CodeLens(document.range(Span(0, 0)), command) for command in _file_commands(document)]


@server.handles(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([Kind.QuickFix, FIX_ALL, RUN]))
def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
    document = server.files.checked(params.text_document.uri)
    only = params.context.only
    if not document:
        return store_fixes(params.text_document.uri, params.range.start.line) if _is_wanted(QUICK_FIX, only) else []
    selection = document.span(params.range)
    actions = list(_quick_fixes(document, selection)) if _is_wanted(QUICK_FIX, only) else []
    if _is_wanted(FIX_ALL, only) and _has_fixes_for_buffer(document):
        actions.append(_fix_all_action(document, is_asked_for=bool(only)))
    if _is_wanted(RUN, only):
        offered = [action.command for action in actions]
        commands = [*_file_commands(document), *_selection_commands(document, selection, params.range)]
        actions += [types.CodeAction(each.title, RUN, command=each) for each in commands if each not in offered]
    return actions


def _is_wanted(kind: str, only: Sequence[Kind | str] | None) -> bool:
    """Kinds nest: `source` takes in `source.fixAll`, and the empty kind takes in all."""
    names = [each.value if isinstance(each, Kind) else each for each in only or [""]]
    return any(name in ("", kind) or kind.startswith(f"{name}.") for name in names)


def _fix_all_action(document: Document, is_asked_for: bool) -> types.CodeAction:
    """Clients ask for actions at every move of the cursor, so the fixes are worked out only when they are wanted."""
    action = types.CodeAction("Fix all gcontext findings", FIX_ALL)
    if is_asked_for or not server.supports("workspace.applyEdit"):
        action.edit = _all_fixes(document)
    else:
        action.command = as_command("Fix all", "fixAll", uri=document.uri)
    return action


def _has_fixes_for_buffer(document: Document) -> bool:
    fixes = (finding.automatic_fix for finding in document.findings)
    return any(fix and not edits.removes_hidden_bom(document, fix.edits) for fix in fixes)


def _file_commands(document: Document) -> Iterator[types.Command]:
    if document.file and conflict_copy(document.file):
        if server.options.extension:  # Standard LSP cannot open a diff.
            yield as_command("Merge the cloud's version", "mergeConflict", uri=document.uri)
        yield as_command("Mark resolved", "markResolved", uri=document.uri)
    yield from _commands_of_its_kind(document)
    if is_running(document):  # Last, so that it never slides under the second click on Run.
        yield as_command("Stop", "stop", uri=document.uri)


def _commands_of_its_kind(document: Document) -> Iterator[types.Command]:
    source, uri = document.source, document.uri
    if isinstance(source, CommandSource) and source.command.scripts:
        yield as_command("Run", "run", uri=uri)
    if not isinstance(source, PythonSource):
        return
    if _is_runnable(document, source):
        yield as_command("Run", "run", uri=uri)
        yield as_command("Run with arguments…", "runWithArguments", uri=uri)
        if server.options.extension and document.file:
            yield as_command("Debug", "debug", uri=uri)
    if source.project.is_workspace and not layout.in_commands_folder(source.path):
        yield as_command("Promote to command", "promote", uri=uri)
    if not document.file:
        yield as_command("Save as script", "saveAsScript", uri=uri)


def _is_runnable(document: Document, source: PythonSource) -> bool:
    """Any other Python file belongs to a project with its own way of running."""
    return source.project.is_workspace or source.header.span is not None or document.file is None


def _selection_commands(document: Document, selection: Span, place: types.Range) -> Iterator[types.Command]:
    source = document.source
    if isinstance(source, PythonSource) and selection.of(source.text).strip():
        if _is_runnable(document, source):
            yield as_command("Run selection", "run", uri=document.uri, range=place)
        if source.project.is_workspace:
            yield as_command("Save selection as script", "saveAsScript", uri=document.uri, range=place)


def _quick_fixes(document: Document, selection: Span) -> Iterator[types.CodeAction]:
    here = [finding for finding in document.findings if finding.span.touches(selection)][:_MAX_FINDINGS_AT_ONCE]
    offers: dict[object, tuple[Fix, list[Finding]]] = {}  # One cause can have several findings.
    for finding in here:
        for fix in finding.fixes:
            if fix.action is Action.COMPARE and not server.options.extension:
                continue  # Standard LSP cannot open a diff.
            places = [edit.span.start for edit in fix.edits]
            offers.setdefault((fix.title, fix.command, *places), (fix, []))[1].append(finding)
    for fix, findings in offers.values():
        yield _as_action(document, fix, *findings)
    for fix in pin_fixes(document.source, document.path, selection) if document.source and document.file else ():
        yield types.CodeAction(fix.title, Kind.QuickFix, edit=edits.workspace_edit([(document, fix.edits)]))
    one_for_each_rule = {finding.code: finding for finding in here}
    for finding in one_for_each_rule.values():
        if document.source and (edit := silencing_edit(document.source, finding)):
            yield _as_action(document, Fix(f"Ignore {finding.code} here", (edit,), automatic=False), finding)


def _as_action(document: Document, fix: Fix, finding: Finding, *others: Finding) -> types.CodeAction:
    written = [as_diagnostic(each, document.content, document.uri) for each in (finding, *others)]
    diagnostics = server.protocol.converter.structure(written, list[types.Diagnostic])
    action = types.CodeAction(fix.title, Kind.QuickFix, diagnostics, is_preferred=fix in finding.fixes[:1])
    reference = {"uri": document.uri, "start": finding.span.start, "title": fix.title}
    if fix.action is Action.MOVE_TO_STORE:
        action.command = as_command(fix.title, fix.action, **reference)
    elif fix.action:
        named = {"name": fix.secret or fix.command} if fix.secret or fix.command else {}
        action.command = as_command(fix.title, fix.action, uri=document.uri, **named)
    elif fix.elsewhere or edits.removes_hidden_bom(document, fix.edits):
        action.command = as_command(fix.title, "applyFix", **reference)
    else:
        action.edit = edits.workspace_edit([(document, fix.edits)])
    return action


def offered_fix(arguments: Arguments) -> tuple[Document, Fix]:
    """The fix that an action refers to, as it is for the text of this moment."""
    document = server.document(arguments.uri)
    for finding in document.findings:
        for fix in finding.fixes:
            if (finding.span.start, fix.title) == (arguments.given.get("start"), arguments.text("title")):
                return document, fix
    raise UserError("The file has changed since that fix was offered. Choose it again.")


@server.executes("applyFix")
async def apply_fix(arguments: Arguments) -> Result:
    document, fix = offered_fix(arguments)
    if edits.removes_hidden_bom(document, fix.edits):
        edits.remove_hidden_bom(document)
        return {}
    own_edit = edits.workspace_edit([(document, fix.edits)])
    if workspace := server.checker.workspace_of(document.path):
        await edits.change_others(workspace, fix)
    if fix.edits:
        await edits.send_edit(own_edit, fix.title)
    return {}


@server.executes("fixAll")
async def fix_all(arguments: Arguments) -> Result:
    document = server.document(arguments.uri)
    await edits.send_edit(_all_fixes(document), "Fix all")
    return {}


def _all_fixes(document: Document) -> types.WorkspaceEdit:
    if isinstance(document, OpenCell):  # Its text cannot be checked without the other cells.
        return edits.workspace_edit([(document, compatible_edits(document.findings))])

    def check(text: str) -> list[Finding]:
        return server.checker.check(document.path, text, as_python=document.is_python).findings

    return edits.workspace_edit([(document, fixing_edits(document.text, check))])
