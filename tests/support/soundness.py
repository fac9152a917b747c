"""What must hold for any text at all. Property tests and the fuzzer share it."""

import ast
import warnings

from gcontext_ls.formats.header.parser import parse_header
from gcontext_ls.rules.engine import check_source
from gcontext_ls.text import apply_edits
from tests.support.rules import STORE_PATH, source_of

# A place for each kind of file that rules read.
PATHS = ["m/s.py", "m/module.yaml", "_commands/c.py", "_commands/c.md", "_secret-names.yaml", "n.ipynb", STORE_PATH]
_NEIGHBOURS = {"m/info.md": "", "m/other.py": ""}


def assert_sound(text, path, only=""):
    """Checking does not raise, spans lie in the file, and no fix breaks what could be read before it."""
    source = source_of(text, path, _NEIGHBOURS)
    for finding in check_source(source):
        if not finding.code.startswith(only):
            continue
        for span in [finding.span, *(related.span for related in finding.related)]:
            assert 0 <= span.start <= span.end <= len(text), finding
        for fix in finding.fixes:
            edges = [edge for edit in sorted(fix.edits, key=lambda edit: edit.span) for edge in edit.span]
            assert [0, *edges, len(text)] == sorted([0, *edges, len(text)]), finding
            mended = source_of(apply_edits(text, fix.edits), path, _NEIGHBOURS)
            assert readable_parts(source) <= readable_parts(mended), finding
    if hasattr(source, "header"):
        assert parse_header(text).span == source.header.span or "python" not in readable_parts(source)


def readable_parts(source):
    parts = {name for name in ("manifest", "registry") if hasattr(source, name) and not getattr(source, name).error}
    if hasattr(source, "header") and source.header.closer and not source.header.error:
        parts.add("header")
    if hasattr(source, "notebook") and not source.notebook.fault:
        parts.add("notebook")
    if hasattr(source, "python") and _is_python(source.text):
        parts.add("python")
    return parts


def _is_python(text):
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
