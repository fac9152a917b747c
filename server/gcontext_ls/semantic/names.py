"""What an expression refers to: its qualified name, and the value that is bound to it.

A qualified name follows imports, aliases and assignments, and `()` in it marks the result of a call:

    s = requests.Session()      s.post          is  requests.Session().post
    from os import environ      environ.get     is  os.environ.get
    args = sys.argv[1:]         args            is  sys.argv[1:]
    class Api: ...              self.fetch      is  Api().fetch

A built-in, and a function or class of the file's own, stands for itself. A name is found in two steps, so that a fact
about a block need not depend on the rest of the file: `local_name` follows the block's own bindings, and `resolve`
then applies the file's `module_names`.
"""

import ast
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.bindings import Binding, binding_of, bindings, visible_bindings
from gcontext_ls.semantic.imports import imported_modules

# What the file's globals and its objects' attributes stand for. After `from os import *`, "*" stands for "os.*".
ModuleNames = Mapping[str, str]

_MAX_STEPS = 30  # Attributes, calls and assignments that are followed for one name.
_MAX_ANNOTATION_STEPS = 5  # Few, as following both a value and its annotation doubles the work at each step.
_MAX_LENGTH = 300
_SETS_ATTRIBUTE = re.compile(r"self\.\w++ *+[:=,]|as self\.")


class Expression(NamedTuple):
    """An expression, and the block that it is written in."""

    block: Block
    node: ast.expr


def qualified_name(block: Block, node: ast.expr, names: ModuleNames) -> str | None:
    """None for an expression that has no name, such as a literal or a parameter with no annotation."""
    name = local_name(block, node)
    return name and resolve(name, names)


def local_name(block: Block, node: ast.expr, steps: int = _MAX_STEPS) -> str | None:
    """The qualified name, as far as the block can tell: it may start with a global that is bound elsewhere."""
    suffix = ""
    for remaining in reversed(range(steps)):
        match node:
            case ast.Name():
                binding = binding_of(block, node)
                name = _name_bound_by(block, binding, remaining) if binding else node.id
                return name and name + suffix
            case ast.Attribute(value=owner, attr=attribute):
                node, suffix = owner, f".{attribute}{suffix}"
            case ast.Call(function):
                node, suffix = function, f"(){suffix}"
            case ast.Subscript(sequence, ast.Slice(ast.Constant(int(start)), None, None)):
                node, suffix = sequence, f"[{start}:]{suffix}"
            case ast.Await(value) | ast.NamedExpr(_, value):
                node = value
            case _:
                break
    return None


def resolve(name: str, names: ModuleNames) -> str:
    """A `local_name`, with what it starts with replaced by what that stands for in the file."""
    resolved = ""
    for step in _steps(name):
        resolved = names.get(resolved + step, resolved + step)
    return resolved


def root_of(name: str) -> str:
    """The first word of a qualified name: for what comes from a library, its top-level module."""
    return _steps(name)[0]


@lru_cache(maxsize=4096)
def _steps(name: str) -> Sequence[str]:
    """`a.b()[1:]` is `a`, `.b`, `()` and `[1:]`."""
    return re.split(r"(?=[.(\[])", name)


@query
def callees(block: Block) -> Mapping[ast.Call, str]:
    """The `local_name` of what each call calls, where it has one."""
    if "(" not in block.text:
        return {}
    return {call: name for call in block.nodes(ast.Call) if (name := local_name(block, call.func))}


@query
def module_names(source: PythonSource) -> ModuleNames:
    """Only what comes from an import, or is an instance of a class. Of several such bindings, the last counts."""
    exported = [each for _, found in source.collect(_exported_names) for each in found]
    names = {name: target for name, target, is_import in exported if is_import}
    modules = imported_modules(source)
    for name, target, is_import in dict.fromkeys(exported):
        if not is_import and len(target := resolve(target, names)) <= _MAX_LENGTH:
            is_instance = target[0].isupper() and target == f"{root_of(target)}()"
            if is_instance or root_of(target) in modules:
                names[name] = target
    return names


def value_of(source: PythonSource, block: Block, node: ast.expr) -> Expression:
    """The expression that a variable stands for, if it is assigned only once; otherwise the node itself."""
    for _ in range(_MAX_STEPS):
        if not isinstance(node, ast.Name):
            break
        found = [(block, binding) for binding in visible_bindings(block, node)]
        if not found or found[0][1].scope is None:
            found = list(global_bindings(source).get(node.id, ()))
        if len(found) != 1 or found[0][1].value is None:
            break
        block, node = found[0][0], found[0][1].value
    return Expression(block, node)


@query
def global_bindings(source: PythonSource) -> Mapping[str, Sequence[tuple[Block, Binding]]]:
    """All that the module binds, and so what another file can import from it."""
    found: dict[str, list[tuple[Block, Binding]]] = {}
    for block in source.blocks:
        for binding in _globals_of(block):
            found.setdefault(binding.name, []).append((block, binding))
    return found


@query
def _globals_of(block: Block) -> Sequence[Binding]:
    declared = {name for node in block.nodes(ast.Global) for name in node.names} if "global" in block.text else set()
    if block.owner and not declared:
        return ()
    found = (each for same_name in bindings(block).values() for each in same_name if each.scope is None)
    return [each for each in found if "." not in each.name and (not block.owner or each.name in declared)]


def _exported_names(block: Block) -> list[tuple[str, str, bool]]:
    """Each global or attribute that a block binds, what it stands for, and whether it is an import."""
    text = block.text
    is_function = text.lstrip().startswith(("def ", "async def ", "@"))
    if is_function and "global " not in text and not (block.owner and _SETS_ATTRIBUTE.search(text)):
        return []  # This spares the parsing of most blocks.
    found = []
    for binding in chain.from_iterable(bindings(block).values()):
        if block.owner and binding.name.startswith("self."):
            name = f"{block.owner}(){binding.name.removeprefix('self')}"
        elif binding.scope or "." in binding.name:
            continue
        elif block.owner and binding not in _globals_of(block):
            name = f"{block.owner}().{binding.name}"
        else:
            name = binding.name
        target = _name_bound_by(block, binding, _MAX_STEPS)
        if target and (binding.imported or target != name):
            found.append((name, target, bool(binding.imported)))
    return found


def _name_bound_by(block: Block, binding: Binding, steps: int) -> str | None:
    if binding.imported:
        return binding.imported
    if binding.value and (name := local_name(block, binding.value, steps)):
        return name
    if binding.annotation and (name := local_name(block, binding.annotation, min(steps, _MAX_ANNOTATION_STEPS))):
        return f"{name}()"
    if block.owner and binding.name == "self":
        return f"{block.owner}()"
    if binding.name == "session" and isinstance(binding.node, ast.arg):
        return binding.name  # By custom it is the file's one session.
    is_definition = isinstance(binding.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    return binding.name if is_definition and binding.scope is None else None
