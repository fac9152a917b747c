"""What kind of file a Python file in a workspace is, and what it says about itself."""

import ast
import re

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats import layout
from gcontext_ls.formats.command.rendering import stem_of
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.imports import aliases, dotted_name
from gcontext_ls.semantic.regions import gives_up
from gcontext_ls.text import Span, content_start, line_at

_NOT_SCRIPTS = re.compile(r"_.*|test_.*|.*_test|conftest|setup|noxfile")
_INERT = re.compile(r"(?:def|class|import|from|async[ \t]+def)\b(?![ \t]+main\b)|@")
# Calls that a helper module makes when it is imported.
_SET_UP = re.compile(
    r"(?:logging|warnings|sys\.path|os\.environ|urllib3)\..*|(?:.*\.)?(?:load_dotenv|init|configure|setup|register)"
    r"|.*\.(?:update|mount|setdefault|append|extend|add\w*|set[A-Z_]\w*|use|mkdir|makedirs)"
)


def is_script(source: PythonSource) -> bool:
    """Whether the file does something when it is run. A helper module only defines things for others to import."""
    if not source.path.endswith(".py") or _NOT_SCRIPTS.fullmatch(stem_of(source.path)):
        return False
    return any(source.facts(_acts))


def is_for_the_connector(source: PythonSource) -> bool:
    """Whether an agent might run the file. Tests, stubs and a package's `__init__.py` stay on this machine."""
    is_test = any(target.partition(".")[0] in ("pytest", "unittest") for target in aliases(source).values())
    return not is_test and not source.path.endswith((".pyi", "/__init__.py", "/conftest.py"))


def lacks_required_header(source: PythonSource) -> bool:
    """A header that is there but broken is for the `header-` rules."""
    is_command_script = layout.in_commands_folder(source.path) and source.path.endswith(".py")
    return is_command_script and source.header.span is None and not source.path.endswith("/__init__.py")


def first_line(source: PythonSource) -> Span:
    """Where a finding about the whole file goes: its first line that is not blank."""
    first = re.compile(r"\S").search(source.text, content_start(source.text))
    return line_at(source.text, first.start() if first else 0)


def docstring_of(python: PythonSource) -> str:
    for block in python.blocks:
        match block.statements:
            case []:
                continue
            case [ast.Expr(ast.Constant(str(text))), *_]:
                return text
        break
    return ""


def _acts(block: Block) -> bool:
    if block.owner or block.opens_class or (_INERT.match(block.text) and ";" not in block.text):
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
                pending += [*([] if gives_up(body) else body), *otherwise]
    return False
