"""Scripts that fail in the connector, which passes their text to `python -c`."""

from collections.abc import Iterator

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.header.fences import OPENER
from gcontext_ls.python.block import Block
from gcontext_ls.rules.header.family import connector_rule, is_safe_to_reveal
from gcontext_ls.rules.model import Fix, Problem
from gcontext_ls.semantic.imports import local_imports
from gcontext_ls.semantic.scripts import file_variable_uses, first_line, is_for_the_connector
from gcontext_ls.text import BOM, Edit, Span, content_start

# Linux takes no longer argument, counting the NUL that ends it.
MAX_SCRIPT_BYTES = 128 * 1024 - 1

_GOOD = 'print("Ada, Grace")\n'


@connector_rule("connector-script-file", 'print(open(__file__.replace(".py", ".txt")).read())\n', _GOOD)
def file_variable(source: PythonSource) -> Iterator[Problem]:
    """A script uses `__file__`, which the connector does not set.

    The connector fetches the script's text alone and runs it with `python -c`, in a folder of its own. No file of the
    workspace is on disk there, so keep small data in the script and fetch the rest.
    """
    uses = file_variable_uses(source)
    for span in uses if uses and is_for_the_connector(source) else ():
        yield Problem(
            span,
            "The connector runs this script with `python -c`, where `__file__` raises NameError and no workspace "
            "file lies beside it. Keep the data in the script, or take a path as an argument.",
        )


@connector_rule("connector-sibling-import", "from names import NAMES\n\nprint(NAMES)\n", _GOOD, {"stripe/names.py": ""})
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


@connector_rule("connector-script-bom", BOM + _GOOD, _GOOD)
def byte_order_mark(source: PythonSource) -> Iterator[Problem]:
    """A script starts with a byte order mark.

    Python skips one in a file, but not in the text that the connector passes to `python -c`. Some Windows editors
    add it unasked, and none shows it.
    """
    if source.text.startswith(BOM):
        is_safe = not source.text.startswith(BOM + OPENER) or is_safe_to_reveal(source)
        yield Problem(
            first_line(source),
            "This file starts with a byte order mark, which is a SyntaxError when the connector runs it with "
            "`python -c`. Save it as UTF-8 without a BOM.",
            (Fix("Remove the byte order mark", (Edit(Span(0, 1), ""),), automatic=is_safe),),
        )


@connector_rule("connector-script-too-large", f'print("{"Ada, Grace, " * 11_000}")\n', _GOOD)
def too_large(source: PythonSource) -> Iterator[Problem]:
    """A script is 128 KiB or larger.

    The connector passes its whole text as one command-line argument, and Linux refuses one of that size.
    """
    text = source.text
    if len(text) * 4 <= MAX_SCRIPT_BYTES:
        return
    size = len(text) if text.isascii() else sum(source.facts(_size)) + len(text[: content_start(text)].encode())
    if size > MAX_SCRIPT_BYTES:
        yield Problem(
            first_line(source),
            "This script is 128 KiB or larger, so the connector cannot start it with `python -c`. "
            "Fetch its data at run time, or split it up.",
        )


def _size(block: Block) -> int:
    return len(block.text.encode(errors="replace"))
