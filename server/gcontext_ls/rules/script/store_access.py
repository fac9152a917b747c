"""Secrets that a script fetches for itself, in place of reading `os.environ`."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.rules.model import Example, Fix, Problem, Severity, rule
from gcontext_ls.semantic.imports import aliases, block_imports, dotted_name, resolve
from gcontext_ls.semantic.regions import InOrder
from gcontext_ls.text import Edit, Span, line_at, next_line_start

_GOOD = 'import os\n\nkey = os.environ["STRIPE_API_KEY"]\n'
_MAX_LOADS = 100
_LOADERS = ("load_dotenv", "dotenv_values")
_STORE_FILE = re.compile(r"\S*\.gcontext[/\\]+\.env|MCP_MINIMAL_ENV_FILE")
_STORE_FOLDER = re.compile(r"(?:\S*[/\\])?\.gcontext[/\\]?")


class _Call(NamedTuple):
    name: str
    span: Span
    removal: Edit | None  # Where the call is a statement of its own.


@rule(
    "script-load-dotenv",
    Severity.WARNING,
    PythonSource,
    Example("stripe/list.py", _GOOD.replace("\n\n", "\nfrom dotenv import load_dotenv\n\nload_dotenv()\n"), _GOOD),
)
def load_dotenv(source: PythonSource) -> Iterator[Problem]:
    """A script loads a `.env` file.

    Every stored secret is already in its environment. A value from another file is unknown to the scrubber, so it is
    shown if it is printed, and it is missing on every other machine.
    """
    calls = _loads(source)
    for start, call in calls:
        edits = [call.removal._replace(span=call.removal.span.shifted(start))] if call.removal else []
        if edits and len(calls) == 1:
            edits += _unused_imports(source, call.span.shifted(start))
        yield Problem(
            call.span.shifted(start),
            "Secrets are already in the environment, and one from a `.env` file is neither scrubbed nor there on "
            "another machine. Remove this call, and store the values with `gcontext-ls secrets set`.",
            (Fix("Remove the call", tuple(edits)),) if edits else (),
        )


@rule(
    "script-reads-store",
    Severity.WARNING,
    PythonSource,
    Example("stripe/list.py", 'import os\n\nkeys = open(os.path.expanduser("~/.gcontext/.env")).read()\n', _GOOD),
)
def reads_store(source: PythonSource) -> Iterator[Problem]:
    """A script opens the secret store itself.

    The store may be a file or the keychain, and the file may be elsewhere. `os.environ` works in every case.
    """
    uses = [span.shifted(start) for start, spans in source.collect_with_offsets(_store_uses) for span in spans]
    loads = [call.span.shifted(start) for start, call in _loads(source)[:_MAX_LOADS]] if uses else []
    for span in uses:
        if not any(map(span.touches, loads)):  # A loader has its own finding.
            yield Problem(
                span,
                "This reaches into the secret store, which fails where the values are kept elsewhere. "
                'Read `os.environ["NAME"]`: every stored secret is there.',
            )


def fetches_secrets(source: PythonSource) -> bool:
    return bool(_loads(source) or source.collect_with_offsets(_store_uses))


@query
def _loader_names(python: PythonSource) -> tuple[str, ...]:
    known = aliases(python)
    return *_LOADERS, *(bound for bound, target in known.items() if target.endswith(_LOADERS) and bound not in _LOADERS)


def _loads(python: PythonSource) -> list[tuple[int, _Call]]:
    known = aliases(python)
    blocks = python.collect_with_offsets(_calls_of, _loader_names)
    calls = [(start, call) for start, found in blocks for call in found if _is_loader(resolve(call.name, known), known)]
    return calls + [(start, call) for start, found in python.collect_with_offsets(_env_files_read) for call in found]


def _env_files_read(block: Block) -> tuple[_Call, ...]:
    """A loader that is written by hand."""
    if '".env"' not in block.text and "'.env'" not in block.text:
        return ()
    found = []
    for call in block.nodes(ast.Call):
        match call:
            case ast.Call(
                ast.Name("open"), [ast.Constant(".env")] | [ast.Constant(".env"), ast.Constant("r" | "rt")]
            ) | ast.Call(ast.Attribute(ast.Call(args=[ast.Constant(".env")]), "read_text")) if not any(
                each.arg == "mode" for each in call.keywords
            ):
                found.append(_Call("open", block.span(call), None))
    return tuple(found)


def _is_loader(name: str, known: Mapping[str, str]) -> bool:
    """A function of that name is python-dotenv's, unless the script has its own and imports none."""
    is_starred = known.get("*", "").startswith("dotenv")
    return name.endswith(_LOADERS) and (name.startswith("dotenv.") or is_starred or name == "load_dotenv")


def _calls_of(block: Block, names: tuple[str, ...]) -> tuple[_Call, ...]:
    if not any(name in block.text for name in names):
        return ()
    statements = {statement.value: statement for statement in block.nodes(ast.Expr)}
    return tuple(
        _Call(name, block.span(call), _removal(block, statements[call]) if call in statements else None)
        for call in block.nodes(ast.Call)
        if (name := dotted_name(call.func)) and name.rpartition(".")[2] in names
    )


def _removal(block: Block, statement: ast.stmt) -> Edit:
    """Deletes a statement. It leaves `pass` where a suite could be left empty, and it keeps a comment."""
    text, span = block.text, block.span(statement)
    first, last = line_at(text, span.start), line_at(text, span.end)
    before, after = text[first.start : span.start], text[span.end : last.end]
    if before.strip() or after.lstrip().startswith(";") or not _has_neighbour(block, statement):
        return Edit(span, "pass")
    if after.strip():
        return Edit(Span(span.start, last.end - len(after.lstrip())), "")
    return Edit(Span(first.start, next_line_start(text, last.end)), "")


def _has_neighbour(block: Block, statement: ast.stmt) -> bool:
    if not block.owner and statement in (block.statements or ()):
        return True
    suites = [node.body for node in block.nodes(ast.FunctionDef)] + [node.body for node in block.nodes(ast.If)]
    return any(statement in suite and any(not _is_bare_load(each) for each in suite) for suite in suites)


def _is_bare_load(statement: ast.stmt) -> bool:
    """Two in one suite are removed together, so neither counts as the other's neighbour."""
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and "load" in (dotted_name(call.func) or "")


def _unused_imports(source: PythonSource, call: Span) -> list[Edit]:
    """The removal of the top-level import that served this call alone."""
    python = source
    for start, imports in python.collect_with_offsets(block_imports):
        if all(each.unconditional and each.module.partition(".")[0] == "dotenv" for each in imports):
            block = python.blocks[python.index_at(start)]
            own = [imports[0].span.shifted(start), call, *filter(None, [source.header.span])]
            uses = (
                found.start()
                for each in imports
                for found in re.finditer(rf"\b{re.escape(each.bound)}[.(]", source.text)
            )
            if (
                block.statements
                and len(block.statements) == 1
                and all(any(span.touches(Span(use, use)) for span in own) for use in uses)
            ):
                edit = _removal(block, block.statements[0])
                return [edit._replace(span=edit.span.shifted(start))]
    return []


def _store_uses(block: Block) -> tuple[Span, ...]:
    if "gcontext" not in block.text and "MCP_MINIMAL_ENV_FILE" not in block.text:
        return ()
    strings = InOrder(node for node in block.nodes(ast.Constant) if isinstance(node.value, str))
    calls = block.nodes(ast.Call)
    # A message may tell the user where the store is.
    messages = [call for call in calls if (dotted_name(call.func) or "").endswith(("print", "exit", "Exit", "Error"))]
    excused = {node for call in messages for node in strings.within([call]) if not _opens(block, call)}
    found: list[ast.expr] = []
    for node, following in zip(strings.nodes, [*strings.nodes[1:], None], strict=False):
        is_joined = _STORE_FOLDER.fullmatch(str(node.value)) and following and following.value == ".env"
        if (is_joined or _STORE_FILE.fullmatch(str(node.value))) and node not in excused:
            found += [] if found and found[-1].lineno == node.lineno else [node]
    for call in calls:
        match call:
            case ast.Call(function, [ast.Constant("gcontext"), *_]) if (dotted_name(function) or "").endswith(
                ("get_password", "get_credential")
            ):
                found.append(call)
    return tuple(map(block.span, found))


def _opens(block: Block, call: ast.Call) -> bool:
    return bool(re.search(r"\bopen\(|\.read_", block.span(call).of(block.text)))
