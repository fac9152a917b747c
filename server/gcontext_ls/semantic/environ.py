"""The names that a script reads from its environment, in any spelling: aliases and helpers of its own included."""

import ast
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.imports import aliases, dotted_name, resolve
from gcontext_ls.semantic.lookups import Form, Lookup, assignments, constant, demanded, lookups, signature
from gcontext_ls.text import Located, Span

_ENVIRON = "os.environ"
_GET = "os.environ.get"
_POP = "os.environ.pop"  # Fails on a missing name, unless it is given a default.
_SAME_AS = {"os.getenv": _GET, "os.getenvb": _GET}
_FROM_STAR_IMPORT = {"environ": _ENVIRON, "getenv": _GET}
_CAPITAL_KEY = re.compile(r"""["'][A-Z][A-Z0-9_]++["']""")


class EnvRead(NamedTuple):
    name: str
    span: Span
    required: bool  # The script fails when it is unset.


class _Summary(NamedTuple):
    lookups: tuple[Lookup, ...]
    copies: Mapping[str, str]  # `env = os.environ`: each variable, and the dotted name that it stands for.
    signature: tuple[str, str] | None
    at_top_level: bool
    demanded: frozenset[str]


def env_reads(python: PythonSource) -> list[EnvRead]:
    """A name that the script itself sets is left out."""
    return _find_reads(python)


def reads_by_name(python: PythonSource) -> Mapping[str, Sequence[EnvRead]]:
    return _group_reads(python)


@query
def _group_reads(python: PythonSource) -> dict[str, list[EnvRead]]:
    grouped: dict[str, list[EnvRead]] = {}
    for read in env_reads(python):
        grouped.setdefault(read.name, []).append(read)
    return grouped


@query
def _find_reads(python: PythonSource) -> list[EnvRead]:
    found = python.collect_with_offsets(_beside_environ)
    if not found:
        return []
    names, indirect = _link_names([summary for _, summary in found], aliases(python))
    if indirect:
        found = python.collect_with_offsets(_with_any_key)
    demands = list(filter(None, python.facts(_demands)))
    linked, assigned = _link_reads([summary for _, summary in found], names, demands)
    reads = []
    for index, lookup, required in linked:
        if lookup.name:
            reads.append(EnvRead(lookup.name, lookup.span.shifted(found[index][0]), required))
        elif lookup.key_variable.isupper() and (name := _constants(python).get(lookup.key_variable)):
            reads.append(EnvRead(*name, required))
    return [read for read in dict.fromkeys(reads) if read.name not in assigned]


@query
def _constants(python: PythonSource) -> dict[str, Located]:
    found = python.collect_with_offsets(constant)
    return {variable: Located(name.value, name.span.shifted(start)) for start, (variable, name) in found}


@query
def _beside_environ(block: Block) -> _Summary | None:
    return _summarise(block) if "environ" in block.text or "getenv" in block.text else None


def _with_any_key(block: Block) -> _Summary | None:
    """Asked for only where the file reaches the environment under a name of its own."""
    return _beside_environ(block) or (_summarise(block) if _CAPITAL_KEY.search(block.text) else None)


def _demands(block: Block) -> frozenset[str] | None:
    summary = _beside_environ(block)
    return summary.demanded if summary else demanded(block) if block.text.startswith("if") else None


@query
def _summarise(block: Block) -> _Summary:
    copies = {variable: source for variable, value in assignments(block) if (source := _copied(value))}
    function = signature(block)
    # In a large file, most lookups are of other things; leaving them out keeps linking cheap.
    kept = tuple(each for each in lookups(block) if each.name.isupper() or _may_be_environment(each, copies))
    return _Summary(kept, copies, function, not function and not block.owner, demanded(block))


def _may_be_environment(lookup: Lookup, copies: Mapping[str, str]) -> bool:
    return "env" in lookup.receiver.lower() or lookup.receiver.partition(".")[0] in copies


def _copied(value: ast.expr) -> str | None:
    match value:
        case ast.Call(ast.Attribute(source, "copy"), []) | ast.Call(ast.Name("dict"), [source], []):
            value = source
    name = dotted_name(value)
    return name if name and ("environ" in name or "getenv" in name) else None


def _link_names(summaries: Sequence[_Summary], imported: Mapping[str, str]) -> tuple[Mapping[str, str], bool]:
    """What each global stands for, and whether one hides the environment behind another word.

    A helper such as `def need(name): return os.environ[name]` stands for the method that behaves as it does.
    """
    names = {**(_FROM_STAR_IMPORT if imported.get("*") == "os.*" else {}), **imported}
    for summary in summaries:
        if summary.at_top_level:
            names = _with_copies(summary, names)
        function, parameter = summary.signature or ("", "")
        for lookup in summary.lookups:
            required = _is_required(lookup, names) if parameter and lookup.key_variable == parameter else None
            if required is not None:
                names[function] = _POP if required or summary.demanded & {parameter, lookup.variable} else _GET
                break
    hidden = (name for name, target in names.items() if target.startswith((_ENVIRON, "os.getenv")))
    return names, any("environ" not in name and "getenv" not in name for name in hidden)


def _with_copies(summary: _Summary, names: Mapping[str, str]) -> dict[str, str]:
    return {**names, **{variable: resolve(source, names) for variable, source in summary.copies.items()}}


def _target(lookup: Lookup, names: Mapping[str, str]) -> str:
    target = resolve(lookup.receiver, names).replace("environb", "environ")
    return _SAME_AS.get(target, target)


def _is_required(lookup: Lookup, names: Mapping[str, str]) -> bool | None:
    """None for a lookup that does not read the environment."""
    target = _target(lookup, names)
    if (target, lookup.form) in ((_ENVIRON, Form.INDEX), (_POP, Form.CALL)):
        return not lookup.caught
    if target in (_GET, _POP) and lookup.form in (Form.CALL, Form.CALL_WITH_DEFAULT):
        return False
    return False if (target, lookup.form) == (_ENVIRON, Form.TEST) else None


def _link_reads(
    summaries: Sequence[_Summary], names: Mapping[str, str], demands: Sequence[frozenset[str]]
) -> tuple[list[tuple[int, Lookup, bool]], set[str]]:
    """Each read, with the index of its summary and whether it is required; and the names that the script sets."""
    needed = frozenset[str]().union(*demands)
    reads, assigned = [], set()
    for index, summary in enumerate(summaries):
        scope = _with_copies(summary, names) if summary.copies else names
        judged = [(lookup, _is_required(lookup, scope)) for lookup in summary.lookups]
        # Beside `if "X" in os.environ`, `os.environ["X"]` does not fail.
        tested = {lookup.name or lookup.key_variable for lookup, required in judged if required is False}
        for lookup, required in judged:
            key = lookup.name or lookup.key_variable
            if required is not None:
                reads.append((index, lookup, (required and key not in tested) or bool({key, lookup.variable} & needed)))
            elif _target(lookup, scope) in (_ENVIRON, f"{_ENVIRON}.setdefault"):
                assigned.add(lookup.name)
    return reads, assigned
