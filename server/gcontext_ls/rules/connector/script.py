"""Scripts that fail in the connector, which passes their text to `python -c`."""

import ast
from collections.abc import Iterator

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.rules.model import Example, Fix, Problem, Severity, rule
from gcontext_ls.rules.script.imports import local_imports
from gcontext_ls.rules.script.shape import first_line, is_for_the_connector
from gcontext_ls.semantic.regions import InOrder, catches, gives_up
from gcontext_ls.text import BOM, Edit, Span

# Linux takes no longer argument, counting the NUL that ends it.
MAX_SCRIPT_BYTES = 128 * 1024 - 1

_DEFINED = (Span(0, 0),)
_PATH = "report/show.py"
_GOOD = 'print("Ada, Grace")\n'


@rule(
    "connector-script-file",
    Severity.WARNING,
    PythonSource,
    Example(_PATH, 'from pathlib import Path\n\nprint(Path(__file__).with_name("names.txt").read_text())\n', _GOOD),
)
def file_variable(source: PythonSource) -> Iterator[Problem]:
    """A script uses `__file__`, which the connector does not set.

    The connector fetches the script's text alone and runs it with `python -c`, in a folder of its own. No file of the
    workspace is on disk there, so keep small data in the script and fetch the rest.
    """
    uses = source.collect_with_offsets(_file_uses)
    if not uses or any(spans is _DEFINED for _, spans in uses) or not is_for_the_connector(source):
        return
    for start, spans in uses:
        for span in spans:
            yield Problem(
                span.shifted(start),
                "The connector runs this script with `python -c`, where `__file__` raises NameError and no workspace "
                "file lies beside it. Keep the data in the script, or take a path as an argument.",
            )


@rule(
    "connector-sibling-import",
    Severity.WARNING,
    PythonSource,
    Example(_PATH, "from names import NAMES\n\nprint(NAMES)\n", _GOOD, {"report/names.py": 'NAMES = "Ada, Grace"\n'}),
)
def sibling_import(source: PythonSource) -> Iterator[Problem]:
    """A script imports another file of its workspace.

    The connector fetches only the script that it is asked to run, so the import fails there, though it works on your
    disk. Shared code has to be copied in, or published as a package.
    """
    imports = local_imports(source)
    for found in imports if imports and is_for_the_connector(source) else ():
        yield Problem(
            found.span,
            "The connector fetches this script alone, so importing another file of the workspace fails there. "
            "Copy what the script needs into it.",
        )


@rule("connector-script-bom", Severity.WARNING, PythonSource, Example(_PATH, BOM + _GOOD, _GOOD))
def byte_order_mark(source: PythonSource) -> Iterator[Problem]:
    """A script starts with a byte order mark.

    Python skips one in a file, but not in the text that the connector passes to `python -c`. Some Windows editors
    add it unasked, and none shows it.
    """
    if source.text.startswith(BOM):
        yield Problem(
            first_line(source),
            "This file starts with a byte order mark, which is a SyntaxError when the connector runs it with "
            "`python -c`. Save it as UTF-8 without a BOM.",
            (Fix("Remove the byte order mark", (Edit(Span(0, 1), ""),)),),
        )


@rule(
    "connector-script-too-large",
    Severity.WARNING,
    PythonSource,
    Example(_PATH, f'print("{"Ada, Grace, " * 11_000}")\n', _GOOD),
)
def too_large(source: PythonSource) -> Iterator[Problem]:
    """A script is 128 KiB or larger.

    The connector passes its whole text as one command-line argument, and Linux refuses one of that size.
    """
    text = source.text
    if len(text) * 4 <= MAX_SCRIPT_BYTES:
        return
    size = len(text) if text.isascii() else sum(source.facts(_size)) + len(BOM.encode()) * text.startswith(BOM)
    if size > MAX_SCRIPT_BYTES:
        yield Problem(
            first_line(source),
            "This script is 128 KiB or larger, so the connector cannot start it with `python -c`. "
            "Fetch its data at run time, or split it up.",
        )


def _file_uses(block: Block) -> tuple[Span, ...]:
    """The reads that nothing guards; `_DEFINED` where the script gives the name a value of its own."""
    if "__file__" not in block.text:
        return ()
    uses = InOrder(name for name in block.nodes(ast.Name) if name.id == "__file__")
    if any(isinstance(name.ctx, ast.Store) for name in uses.nodes):
        return _DEFINED
    guarded = set()
    for attempt in block.nodes(ast.Try):
        if any(catches(handler, "NameError") and not gives_up(handler.body) for handler in attempt.handlers):
            guarded.update(uses.within(attempt.body))
    branches: list[ast.If | ast.IfExp] = [*block.nodes(ast.If), *block.nodes(ast.IfExp)]
    for branch in branches:
        match branch.test:
            case ast.Compare(ast.Constant("__file__")):
                guarded.update(uses.within([branch]))
    return tuple(block.span(name) for name in uses.nodes if name not in guarded)


def _size(block: Block) -> int:
    return len(block.text.encode(errors="replace"))
