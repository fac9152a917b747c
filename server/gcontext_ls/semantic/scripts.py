"""Whether a Python file is a script, a helper or a test, and what it says about itself."""

import ast
import re

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.command.rendering import stem_of
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.imports import imported_modules
from gcontext_ls.semantic.syntax import dotted_name, gives_up, guarded_nodes
from gcontext_ls.text import Span, content_start, line_at

_NOT_SCRIPTS = re.compile(r"_.*|test_.*|.*_test|conftest|setup|noxfile")
# A block that starts like this only defines something, other than `main`.
_DEFINITION = re.compile(r"(?:def|class|import|from|async[ \t]+def)\b(?![ \t]+main\b)|@")
# Calls that a helper module makes when it is imported.
_SET_UP = re.compile(
    r"(?:logging|warnings|sys\.path|os\.environ|urllib3)\..*|(?:.*\.)?(?:load_dotenv|init|configure|setup|register)"
    r"|.*\.(?:update|mount|setdefault|append|extend|add\w*|set[A-Z_]\w*|use|mkdir|makedirs)"
)
_NOT_BLANK = re.compile(r"\S")


@query
def is_script(source: PythonSource) -> bool:
    """Whether the file does something when it is run. A helper module only defines things for others to import."""
    if not source.path.endswith(".py") or _NOT_SCRIPTS.fullmatch(stem_of(source.path)):
        return False
    return any(source.facts(_does_work))


def is_for_the_connector(source: PythonSource) -> bool:
    """Whether an agent might run the file. Tests, stubs and a package's `__init__.py` stay on this machine."""
    is_test = not imported_modules(source).isdisjoint(("pytest", "unittest"))
    return not is_test and not source.path.endswith((".pyi", "/__init__.py", "/conftest.py"))


def first_line(source: PythonSource) -> Span:
    """Where a finding about the whole file goes: its first line that is not blank."""
    first = _NOT_BLANK.search(source.text, content_start(source.text))
    return line_at(source.text, first.start() if first else 0)


@query
def docstring_of(source: PythonSource) -> str:
    for block in source.blocks:
        match block.statements:
            case []:
                continue
            case [ast.Expr(ast.Constant(str(text))), *_]:
                return text
        break
    return ""


def file_variable_uses(source: PythonSource) -> list[Span]:
    """Where the script takes it for granted that Python has set `__file__`."""
    return [source.locate(index, span) for index, spans in source.collect(_file_variable_uses) for span in spans]


def _file_variable_uses(block: Block) -> list[Span]:
    if "__file__" not in block.text:
        return []
    # As in `if "__file__" in globals()`.
    if any(getattr(test.left, "value", "") == "__file__" for test in block.nodes(ast.Compare)):
        return []
    guarded = guarded_nodes(block, "NameError")
    return [block.span(name) for name in block.nodes(ast.Name) if name.id == "__file__" and name not in guarded]


def _does_work(block: Block) -> bool:
    if block.owner or block.opens_class or (_DEFINITION.match(block.text) and ";" not in block.text):
        return False
    pending = list(block.statements or ())
    for statement in pending:
        match statement:
            case ast.Expr(ast.Call(function)) if not _SET_UP.fullmatch(dotted_name(function) or ""):
                return True
            case ast.FunctionDef("main") | ast.AsyncFunctionDef("main"):
                return True
            case ast.If(ast.Compare(ast.Name("__name__"))) | ast.Raise(ast.Call(ast.Name("SystemExit"), [ast.Call()])):
                return True
            case ast.For(body=body) | ast.While(body=body) | ast.With(body=body) | ast.Try(body=body):
                pending += body
            case ast.If(body=body, orelse=otherwise):
                # A helper may refuse to load without its key.
                pending += otherwise if gives_up(body) else body + otherwise
    return False
