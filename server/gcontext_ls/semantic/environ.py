"""The variables that a script reads from its environment, as the taint analysis finds them."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource, parse_python, source_of
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.bindings import assigned_values
from gcontext_ls.semantic.helpers import helpers
from gcontext_ls.semantic.imports import search_path
from gcontext_ls.semantic.taint.analysis import block_index, env_accesses
from gcontext_ls.semantic.taint.exports import accesses_on_import
from gcontext_ls.semantic.taint.prefilter import source_mentions
from gcontext_ls.semantic.taint.sources import literal_in
from gcontext_ls.semantic.taint.trace import AccessKind, EnvAccess
from gcontext_ls.text import Span, line_at

_TRIAL_NAME = "NAME_BEING_TYPED"
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class EnvRead(NamedTuple):
    name: str
    span: Span  # Of the name where it is written out, or else of the code that makes it up.
    required: bool  # The script fails when it is unset.
    is_literal: bool  # The span is the name in a string, so replacing it renames the variable.


class NeededVariable(NamedTuple):
    required: bool
    helper: PythonSource | None  # The first that reads it, where the script itself does not.


@query
def env_reads(source: PythonSource) -> list[EnvRead]:
    """Those in the file itself, in the order of the text. A name that the script itself sets is left out."""
    accesses = env_accesses(source)
    written = {each.name for each in accesses if each.kind is AccessKind.WRITE}
    demanded = {each.name for each in accesses if each.kind is AccessKind.DEMAND}
    reads = {}
    # A required read comes last, and so replaces an optional one at the same place.
    for access in sorted(accesses, key=lambda each: bool(each.raises)):
        if access.kind is AccessKind.READ and access.name not in written and access.site.block_id.module is None:
            span, is_literal = _place_of(source, access)
            required = bool(access.raises) or access.name in demanded
            reads[span, access.name] = EnvRead(access.name, span, required, is_literal)
    return [reads[place] for place in sorted(reads)]


@query
def needed_variables(source: PythonSource) -> Mapping[str, NeededVariable]:
    """What a run of the script reads: by itself, by importing its helpers, and in those of their functions it calls."""
    needed = {name: NeededVariable(required, None) for name, required in _own_variables(source).items()}
    accesses = list(_helper_accesses(source))
    written = {name for kind, name, _, _ in accesses if kind is AccessKind.WRITE}
    required = {name for _, name, fails, _ in accesses if fails}
    for kind, name, _, helper in accesses:
        if kind is AccessKind.READ and helper is not source:
            needed.setdefault(name, NeededVariable(False, helper))
    return {
        name: each._replace(required=each.required or name in required)
        for name, each in needed.items()
        if name not in written
    }


@query
def _own_variables(source: PythonSource) -> dict[str, bool]:
    return {name: any(read.required for read in reads) for name, reads in reads_by_name(source).items()}


def _helper_accesses(source: PythonSource) -> Iterator[tuple[AccessKind, str, bool, PythonSource]]:
    """Each with whether the run fails there if the variable is unset. The script's own writes count too."""
    reached = helpers(source)
    if not any(map(source_mentions, reached)):
        return
    groups = [(env_accesses(source), True)]
    groups += [(accesses_on_import(each, search_path(source)), reached[each].is_required) for each in reached]
    found = set()
    for accesses, is_required in groups:
        for each in accesses:
            fails = is_required and (bool(each.raises) or each.kind is AccessKind.DEMAND)
            found.add((each.site.block_id.file.path, each.name, each.kind.value, fails))
    for path, name, kind, fails in sorted(found):
        helper = source if path == source.file.path else source_of(source.project.file(path))
        if isinstance(helper, PythonSource):
            yield AccessKind(kind), name, fails, helper


@query
def reads_by_name(source: PythonSource) -> Mapping[str, Sequence[EnvRead]]:
    grouped: dict[str, list[EnvRead]] = {}
    for read in env_reads(source):
        grouped.setdefault(read.name, []).append(read)
    return grouped


def names_a_variable(source: PythonSource, start: int, end: int) -> bool:
    """Whether a string in place of `text[start:end]` would be read as a variable's name. The line may be half typed."""
    text, trial = source.text, _trial_copy(source)
    line = line_at(text, start)
    before = f'{text[:start]}"{_TRIAL_NAME}"'
    for rest in (text[end:], _closers(text[line.start : start]) + text[line.end :]):
        trial.file.set(before + rest)
        if any(each.name == _TRIAL_NAME for each in env_accesses(trial)):
            return True
    return False


@query
def _trial_copy(source: PythonSource) -> PythonSource:
    """It is kept, so that each trial costs only what an edit does."""
    return parse_python(source.file.path, "", source.project)


def _closers(line: str) -> str:
    """What makes a statement of the start of one."""
    pending = []
    for character in line:
        if character in _CLOSERS:
            pending.append(_CLOSERS[character])
        elif character in pending[-1:]:
            pending.pop()
    opens_suite = line.lstrip().startswith(("if ", "elif ", "while ", "for ", "with "))
    return "".join(reversed(pending)) + (": pass" if opens_suite else "")


def _place_of(source: PythonSource, access: EnvAccess) -> tuple[Span, bool]:
    index, node, name = block_index(source, access.site.block_id), access.site.node, access.name
    if not access.is_placed:
        index, node = _stored_name(source, index, name) or (index, node)
    block = source.blocks[index]
    if isinstance(node, ast.Name) and (value := assigned_values(block).get(node)):  # A field, which may have an alias.
        node = literal_in(ast.walk(value), name) or node
    span = block.span(node)
    start = block.text.rfind(name, *span)
    if start >= 0:
        span = Span(start, start + len(name))
    return source.locate(index, span), start >= 0 and literal_in([node], name) is not None


def _stored_name(source: PythonSource, index: int, name: str) -> tuple[int, ast.Constant] | None:
    """Where a name is kept for later, as in `NAME = "X"` or `for name in ("X", "Y")`. The read's block comes first."""
    offset = -1
    while not (found := literal_in(_stored_literals(source.blocks[index]), name)):
        offset = source.text.find(name, offset + 1)
        if offset < 0:
            return None
        index = source.index_at(offset)
    return index, found


@query
def _stored_literals(block: Block) -> Sequence[ast.Constant]:
    nodes: list[ast.expr | None] = [*assigned_values(block).values()]
    for kind in (ast.List, ast.Tuple, ast.Set):
        nodes += [element for display in block.nodes_by_type.get(kind, ()) for element in display.elts]
    nodes += [each for mapping in block.nodes(ast.Dict) for each in (*mapping.keys, *mapping.values)]
    nodes += [each for choice in block.nodes(ast.IfExp) for each in (choice.body, choice.orelse)]
    nodes += [each for signature in block.nodes(ast.arguments) for each in signature.defaults]
    return [node for node in nodes if isinstance(node, ast.Constant)]
