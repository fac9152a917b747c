"""The folders that a file adds to `sys.path`, where they can be told without running it."""

import ast
import posixpath
from collections.abc import Callable
from functools import partial

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.bindings import assigned_values
from gcontext_ls.semantic.syntax import dotted_name

_MAX_STEPS = 64  # Through one expression and the variables in it.
_SAME_PATH = ("str", "fspath", "abspath", "realpath", "normpath", "resolve", "absolute", "as_posix")


@query
def added_folders(source: PythonSource) -> tuple[str, ...]:
    """Relative to the project's root, and inside it. A relative path is taken to start at the file's folder."""
    root, found = source.project.root, []
    for _, nodes in source.collect(_added_paths):
        for node in nodes:
            if (path := _path_of(source, node, _MAX_STEPS)) is not None:
                folder = posixpath.relpath(posixpath.join(posixpath.dirname(source.file.id), path), root)
                if folder.partition("/")[0] != "..":
                    found.append("" if folder == "." else folder)
    return tuple(found)


def _added_paths(block: Block) -> list[ast.expr]:
    if "sys.path" not in block.text:
        return []
    calls = (call for call in block.nodes(ast.Call) if dotted_name(call.func) in ("sys.path.insert", "sys.path.append"))
    return [call.args[-1] for call in calls if call.args]


def _path_of(source: PythonSource, node: ast.expr, steps: int) -> str | None:
    def joined(*parts: ast.expr, then: str = "") -> str | None:
        paths = [_path_of(source, part, steps // len(parts) - 1) for part in parts] if steps > 0 else [None]
        return None if None in paths else posixpath.normpath(posixpath.join(*map(str, paths), then))

    match node:
        case ast.Constant(str(path)):
            return path
        case ast.Name("__file__"):
            return source.file.id
        case ast.Name(name) if value := _first_value(source, name):
            return joined(value)
        case ast.Attribute(path, "parent"):
            return joined(path, then="..")
        case ast.Attribute(_, "pardir"):
            return ".."
        case ast.Subscript(ast.Attribute(path, "parents"), ast.Constant(int(level))) if level < _MAX_STEPS:
            return joined(path, then="../" * (level + 1))
        case ast.BinOp(left, ast.Div(), right):
            return joined(left, right)
        case ast.BinOp(left, ast.Add(), ast.Constant(str(rest))) if rest.startswith("/"):
            return joined(left, then=rest[1:])
        case ast.Call(ast.Name(name) | ast.Attribute(_, name) as function, arguments):
            receiver = [function.value] if isinstance(function, ast.Attribute) else []
            parts = receiver + arguments if name == "joinpath" else arguments or receiver
            return _path_from_call(name, partial(joined, *parts)) if parts else None
    return None


def _path_from_call(name: str, joined: Callable[..., str | None]) -> str | None:
    if name in ("getcwd", "cwd"):
        return "."
    if name == "dirname":
        return joined(then="..")
    return joined() if name in ("join", "joinpath", "Path", *_SAME_PATH) else None


def _first_value(source: PythonSource, name: str) -> ast.expr | None:
    assignments = (each for block in source.blocks if name in block.text for each in assigned_values(block).items())
    return next((value for target, value in assignments if isinstance(target, ast.Name) and target.id == name), None)
