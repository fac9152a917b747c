"""The taint analysis of a file, as a query."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from gcontext_ls.db.project import Project
from gcontext_ls.db.query import incremental_query, query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.secrecy.classifier import is_secret
from gcontext_ls.secrecy.names import is_credential_name
from gcontext_ls.semantic.taint.incremental import IncrementalAnalysis
from gcontext_ls.semantic.taint.prefilter import source_mentions
from gcontext_ls.semantic.taint.trace import BlockId, EnvAccess, Site, TaintFlow

_is_credential_name = lru_cache(maxsize=4096)(is_credential_name)


class SecretNames(NamedTuple):
    """Which variables of the environment hold secrets."""

    known: Mapping[str, bool]  # Those that are declared or stored. Any other goes by its name.

    def includes(self, name: str) -> bool:
        return self.known[name] if name in self.known else _is_credential_name(name)


@dataclass(eq=False)
class TaintResults:
    """Good until the next edit, which updates the same analysis."""

    analysis: IncrementalAnalysis
    secret_names: SecretNames


def taint_flows(source: PythonSource) -> Mapping[Site, TaintFlow]:
    """The secrets that reach each sink."""
    return _analyse(source).analysis.flows if _may_read_a_secret(source) else {}


def env_accesses(source: PythonSource) -> Collection[EnvAccess]:
    return _analyse(source).analysis.accesses if source_mentions(source) else ()


def block_index(source: PythonSource, block_id: BlockId) -> int:
    """Where the block of one of the analysis's sites is now."""
    return _analyse(source).analysis.index_of(block_id)


@query
def _may_read_a_secret(source: PythonSource) -> bool:
    return any(name is None or _secret_names(source.project).includes(name) for name in source_mentions(source))


@query
def _secret_names(project: Project) -> SecretNames:
    names = (*project.declared, *project.stored)
    return SecretNames({name: is_secret(name, project.stored.get(name)) for name in names})


@incremental_query
def _analyse(source: PythonSource, previous: TaintResults | None) -> TaintResults:
    names = _secret_names(source.project)
    is_reusable = previous and previous.secret_names == names
    analysis = previous.analysis if previous and is_reusable else IncrementalAnalysis(source.file, names.includes)
    try:
        analysis.update(source.block_list)
    except RecursionError:  # The interpreter bounds its depth, but cannot know how deep its caller already is.
        analysis = IncrementalAnalysis(source.file, names.includes)
    return TaintResults(analysis, names)
