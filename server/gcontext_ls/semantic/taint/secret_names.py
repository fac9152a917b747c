"""Which variables of the environment hold secrets, and whether a file may read one by itself."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from gcontext_ls.db.project import Project
from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.secrecy.names import is_credential_name
from gcontext_ls.semantic.taint.prefilter import offered_mentions, source_mentions

_is_credential_name = lru_cache(maxsize=4096)(is_credential_name)


class SecretNames(NamedTuple):
    known: Mapping[str, bool]  # Those that are declared or stored. Any other goes by its name.

    def includes(self, name: str) -> bool:
        return self.known[name] if name in self.known else _is_credential_name(name)


@query
def secret_names(project: Project) -> SecretNames:
    names = (*project.declared, *project.stored)
    return SecretNames({name: project.is_secret(name) for name in names})


@query
def blocks_with_a_secret(module: PythonSource) -> list[int]:
    """The indexes of those that may read one for a file which imports this one."""
    mentions = offered_mentions(module).items()
    includes = secret_names(module.project).includes
    return [index for index, names in mentions if any(name is None or includes(name) for name in names)]


@query
def may_offer_a_secret(module: PythonSource) -> bool:
    return bool(blocks_with_a_secret(module))


@query
def may_read_a_secret(source: PythonSource) -> bool:
    return any(name is None or secret_names(source.project).includes(name) for name in source_mentions(source))
