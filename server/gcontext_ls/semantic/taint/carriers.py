"""The prefilter for imports: whether a file mentions a *carrier*, a name by which a secret may leave another file.

Nearly every file of a large package imports, in the end, one that reads the environment. Few of those let a secret out.
"""

import re
from collections.abc import Callable
from functools import cache, partial

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource, source_of
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.helpers import direct_helpers, helpers, mentions
from gcontext_ls.semantic.imports import search_path
from gcontext_ls.semantic.modules import SearchPath, module_file, stem_of_file
from gcontext_ls.semantic.taint.constants import UNKNOWN
from gcontext_ls.semantic.taint.exports import MAX_DEPTH, exported_names, read_imported
from gcontext_ls.semantic.taint.frame import SPREAD
from gcontext_ls.semantic.taint.interpreter import summarise
from gcontext_ls.semantic.taint.lattice import map_children
from gcontext_ls.semantic.taint.model import known_libraries
from gcontext_ls.semantic.taint.secret_names import may_read_a_secret, secret_names
from gcontext_ls.semantic.taint.summaries import MAX_CALL_DEPTH, CachedSummary, CallContext, FileState
from gcontext_ls.semantic.taint.trace import AccessKind
from gcontext_ls.semantic.taint.values import Class, Function, Imported, MethodKind, Object, Value
from gcontext_ls.semantic.taint.variables import global_key, split_key

_TAKES_ALL_NAMES = re.compile(r"import[\s\\]*\*|vars\(|__dict__")


@query
def may_import_a_secret(source: PythonSource) -> bool:
    search = search_path(source)
    offered = {each: _carriers(each, search) for each in helpers(source) if may_read_a_secret(each)}
    has_grown = any(offered.values())
    while has_grown:
        has_grown = False
        for each in helpers(source):
            words = _offered_to(each, search, offered)
            known = offered.get(each, frozenset())
            found = known | _carriers(each, search) if _mentions_any(each, words) else known
            if each.file.path.endswith("__init__.py"):  # As in `package.module.NAME`.
                found |= words
            if found != known:
                offered[each], has_grown = found, True
    return _mentions_any(source, _offered_to(source, search, offered))


def _offered_to(
    source: PythonSource, search: SearchPath, offered: dict[PythonSource, frozenset[str]]
) -> frozenset[str]:
    return frozenset[str]().union(*(offered[each] for each in direct_helpers(source, search) if each in offered))


def _mentions_any(source: PythonSource, words: frozenset[str]) -> bool:
    return bool(words) and (_takes_all_names(source) or any(mentions(source, word) for word in words))


@query
def _takes_all_names(source: PythonSource) -> bool:
    return any(source.facts(_block_takes_all_names))


def _block_takes_all_names(block: Block) -> bool:
    return _TAKES_ALL_NAMES.search(block.text) is not None


@query
def _carriers(module: PythonSource, search: SearchPath) -> frozenset[str]:
    probe, stem = _Probe(module, search), stem_of_file(module.file.path)
    names = (name for name in exported_names(module, search) if name.isidentifier())
    return frozenset(name for name in names if probe.may_give_a_secret(Imported(stem, name)))


class _Probe:
    """Tries what an importer could do with a value: read its parts, and call them with anything."""

    def __init__(self, module: PythonSource, search: SearchPath) -> None:
        self._project, self._search = module.project, search
        self._read: Callable[[str], Value | None] = partial(read_imported, module, search, MAX_DEPTH)
        self._state = FileState(secret_names(module.project).includes, summarise)
        self._summaries: list[CachedSummary] = []  # Keeps them alive.
        self._harmless: set[Value] = set()

    def may_give_a_secret(self, start: Value) -> bool:
        pending, seen = [start], {start}
        for value in pending:
            parts = None if _is_source(value) else self._parts(value)
            if parts is None:
                return True
            pending += [each for each in parts if each not in seen and each not in self._harmless]
            seen.update(parts)
        self._harmless |= seen
        return False

    def _parts(self, value: Value) -> list[Value] | None:
        """What can be had from a value. None for a function that reads whichever variable it is told to."""
        if isinstance(value, Imported):
            return [self._read(global_key(value.module, value.name)) or UNKNOWN] if value.name else []
        if isinstance(value, Class):
            return [member for name in (value.name, *value.ancestors) for member in self._members(name)]
        if isinstance(value, Function):
            return self._results(value)
        parts: list[Value] = [value.kind] if isinstance(value, Object) and isinstance(value.kind, Class) else []

        def note(part: Value) -> Value:
            parts.append(part)
            return part

        map_children(value, note)
        return parts

    def _members(self, key: str) -> list[Value]:
        stem, name = split_key(key)
        file = module_file(self._project, stem or "")
        module = file and source_of(file)
        names = exported_names(module, self._search) if isinstance(module, PythonSource) else []
        return [Imported(stem or "", each) for each in names if each.startswith(f"{name}.")]

    def _results(self, function: Function) -> list[Value] | None:
        arguments: list[tuple[str | None, Value]] = [(SPREAD, UNKNOWN)]
        owner = self._read(function.owner) if function.owner else None
        if isinstance(owner, Class) and function.method_kind is not MethodKind.STATIC:
            is_of_class = function.method_kind is MethodKind.CLASS
            arguments.insert(0, (None, function.receiver or (owner if is_of_class else Object(owner, typical=True))))
        cached = self._state.summary(CallContext(function.bound_to(None), tuple(arguments)), self._read, MAX_CALL_DEPTH)
        self._summaries.append(cached)
        summary = cached.summary
        if any(access.kind is AccessKind.UNNAMED for access in summary.accesses):
            return None
        return [summary.returned, *summary.thrown, *(value for _, value in (*summary.changed, *summary.written))]


def _is_source(value: Value) -> bool:
    """A secret, or something of a library's that reads one, such as `os.getenv` or a `BaseSettings`."""
    if isinstance(value, Class):
        return f"{value.library_base}.__init__" in known_libraries().sources
    return bool(value.taints) or (isinstance(value, Object) and value.kind in _source_kinds())


@cache
def _source_kinds() -> frozenset[str]:
    """With the made-up kinds of object that have a source as a method."""
    names = known_libraries().sources
    return frozenset([*names, *(name.partition(".")[0] for name in names if name.startswith("<"))])
