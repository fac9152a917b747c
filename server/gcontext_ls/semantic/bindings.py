"""Every place where a block gives a name a value, and which of them a use of the name sees."""

import ast
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.syntax import Position, dotted_name, end_of, start_of

_FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda
_COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp

_position, _start = attrgetter("position"), attrgetter("start")


class LexicalScope:
    """A function, a comprehension or a nested class. The top level of a block has none: its scope is None."""

    def __init__(self, node: ast.expr | ast.stmt, start: Position) -> None:
        self.node = node
        self.start, self.end = start, end_of(node)
        self.parent: LexicalScope | None = None


class Binding(NamedTuple):
    name: str  # A variable, or an attribute such as `self.client`.
    node: ast.AST  # The target, the parameter, or the statement that imports or defines it.
    position: Position  # From where it holds.
    scope: LexicalScope | None
    value: ast.expr | None = None  # None where it is not one expression, as for a loop's variable or a parameter.
    annotation: ast.expr | None = None
    imported: str = ""  # For an import, the dotted name that it stands for.


@query
def assigned_values(block: Block) -> Mapping[ast.expr, ast.expr]:
    """Each target of `=`, `:=` or `with ... as`, and the expression that it is given. `a, b = x, y` is two."""
    pairs: list[tuple[ast.expr | None, ast.expr | None]] = []
    pairs += [(target, node.value) for node in block.nodes(ast.Assign) for target in node.targets]
    pairs += [(node.target, node.value) for node in block.nodes(ast.AnnAssign)]
    pairs += [(node.target, node.value) for node in block.nodes(ast.NamedExpr)]
    pairs += [(node.optional_vars, node.context_expr) for node in block.nodes(ast.withitem)]
    values = {}
    for target, value in pairs:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple) and len(target.elts) == len(value.elts):
            pairs += zip(target.elts, value.elts, strict=True)
        elif target and value:
            values[target] = value
    return values


@query
def bindings(block: Block) -> Mapping[str, Sequence[Binding]]:
    """The bindings of each name, in the order of the text."""
    found: dict[str, list[Binding]] = {}
    for binding in sorted([*_assignments(block), *_declarations(block)], key=_position):
        found.setdefault(binding.name, []).append(binding)
    for statement in block.nodes(ast.Global):
        scope = scope_at(block, start_of(statement))
        for name in found.keys() & statement.names:
            found[name] = [each._replace(scope=None) if each.scope is scope else each for each in found[name]]
    return found


def visible_bindings(block: Block, name: ast.Name) -> Sequence[Binding]:
    """The block's bindings of the variable that a name refers to. With none, it is bound elsewhere in the file."""
    by_scope = _bindings_by_scope(block).get(name.id)
    if not by_scope:
        return ()
    innermost = scope = scope_at(block, start_of(name))
    # A class's variables are not visible in its methods.
    while scope and (scope not in by_scope or (scope is not innermost and isinstance(scope.node, ast.ClassDef))):
        scope = scope.parent
    if block.owner and innermost and not scope:
        return ()
    return by_scope.get(scope, ())


def binding_of(block: Block, name: ast.Name) -> Binding | None:
    """The last visible binding above a name. Branches and loops are not followed."""
    visible = visible_bindings(block, name)
    above = bisect_right(visible, start_of(name), key=_position)
    if above:
        return visible[above - 1]
    # Local, but bound further down. At the top level, an earlier block has the say instead.
    return visible[-1] if visible and visible[-1].scope else None


def scope_at(block: Block, position: Position) -> LexicalScope | None:
    scopes = _scopes(block)
    index = bisect_right(scopes, position, key=_start)
    scope = scopes[index - 1] if index else None
    while scope and scope.end <= position:
        scope = scope.parent
    return scope


def imported_names(statement: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, and the dotted name that it stands for. A relative one starts with a dot."""
    for alias in statement.names:
        if isinstance(statement, ast.ImportFrom):
            module = f"{statement.module}." if statement.module else ""
            yield alias.asname or alias.name, "." * statement.level + module + alias.name
        elif alias.asname:
            yield alias.asname, alias.name
        else:
            package = alias.name.partition(".")[0]
            yield package, package


@query
def _bindings_by_scope(block: Block) -> Mapping[str, Mapping[LexicalScope | None, Sequence[Binding]]]:
    found: dict[str, dict[LexicalScope | None, list[Binding]]] = {}
    for name, same_name in bindings(block).items():
        by_scope = found[name] = {}
        for binding in same_name:
            by_scope.setdefault(binding.scope, []).append(binding)
    return found


@query
def _scopes(block: Block) -> Sequence[LexicalScope]:
    """In the order of the text. A function's starts at its body: defaults and decorators belong outside."""
    scopes = [LexicalScope(node, start_of(node.body)) for node in block.nodes(ast.Lambda)]
    for kind in (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef):
        scopes += [LexicalScope(node, start_of(node.body[0])) for node in block.nodes_by_type.get(kind, ())]
    for comprehension in _COMPREHENSIONS:
        scopes += [LexicalScope(node, start_of(node)) for node in block.nodes(comprehension)]
    scopes.sort(key=_start)
    enclosing = None
    for scope in scopes:
        while enclosing and enclosing.end <= scope.start:
            enclosing = enclosing.parent
        scope.parent, enclosing = enclosing, scope
    return scopes


def _assignments(block: Block) -> Iterator[Binding]:
    values = assigned_values(block)
    annotations: dict[ast.expr, ast.expr] = {node.target: node.annotation for node in block.nodes(ast.AnnAssign)}
    walruses = {node.target for node in block.nodes(ast.NamedExpr)}
    targets: list[ast.expr] = [node for node in block.nodes(ast.Name) if type(node.ctx) is not ast.Load]
    targets += [node for node in values if isinstance(node, ast.Attribute)]
    for target in targets:
        scope, value = scope_at(block, start_of(target)), values.get(target)
        while target in walruses and scope and isinstance(scope.node, _COMPREHENSIONS):
            scope = scope.parent
        if name := target.id if isinstance(target, ast.Name) else dotted_name(target):
            yield Binding(name, target, end_of(value or target), scope, value, annotations.get(target))


def _declarations(block: Block) -> Iterator[Binding]:
    """Parameters, imports, definitions, `except ... as` and the captures of `match`."""
    for function in _scopes(block):
        for each in ast.iter_child_nodes(function.node.args) if isinstance(function.node, _FUNCTIONS) else ():
            if isinstance(each, ast.arg):
                yield Binding(each.arg, each, start_of(each), function, annotation=each.annotation)
    imports: list[ast.Import | ast.ImportFrom] = [*block.nodes(ast.Import), *block.nodes(ast.ImportFrom)]
    for statement in imports:
        scope = scope_at(block, start_of(statement))
        for name, target in imported_names(statement):
            yield Binding(name, statement, end_of(statement), scope, imported=target)
    kinds = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler, ast.MatchAs, ast.MatchStar
    named = [(node.name, node) for kind in kinds for node in block.nodes_by_type.get(kind, ())]
    named += [(node.rest, node) for node in block.nodes(ast.MatchMapping)]
    for name, node in named:
        if name:
            yield Binding(name, node, start_of(node), scope_at(block, start_of(node)))
