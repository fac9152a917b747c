"""Imports against requirements: which imports nothing provides, and which packages nothing imports."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.requirements import canonical_name, requirement_name
from gcontext_ls.semantic import packages
from gcontext_ls.semantic.declared import declared_packages, declared_requirements
from gcontext_ls.semantic.imports import local_names, nonstandard_names


class Missing(NamedTuple):
    distribution: str | None  # What to install, where that is well known.
    is_sure: bool  # Otherwise a package that we do not know may bring it in.


def missing_dependencies(source: PythonSource) -> list[str]:
    """The well-known distributions that the script surely needs, and that nothing declares."""
    missing = unprovided_imports(source).values()
    return list(dict.fromkeys(each.distribution for each in missing if each.distribution and each.is_sure))


@query
def unprovided_imports(source: PythonSource) -> Mapping[str, Missing]:
    """Each dotted name that the script needs and no declared package provides."""
    names = _needed(source)
    if not names:
        return {}
    plain = [each for requirement in declared_requirements(source) for each in packages.without_extras(requirement)]
    declared = {name for each in plain if (name := requirement_name(each)) and not packages.meant_by(name)}
    if (installed := source.installed.get()) is not None:
        # A marker may have kept a declared package out of this machine's environment.
        absent = declared - {canonical_name(each) for each in installed.values()}
        unprovided = [name for name in names if _top(name) not in installed and not _provides(absent, name)]
        return {name: Missing(packages.distribution_of(name), is_sure=True) for name in unprovided}
    available = packages.with_all_they_bring(declared)
    unknown = declared - packages.known_packages().keys()
    has_extras = any(packages.has_extras(each) for each in plain)
    # A package that we cannot match to any import may be what provides the one that is left.
    has_spare = any(not any(packages.may_provide(each, name) for name in names) for each in unknown)
    missing = {}
    for name in names:
        distribution = packages.distribution_of(name)
        if _provides(available, name) or _provides(unknown, _top(name)) or (has_spare and not distribution):
            continue
        is_common = not distribution or packages.is_often_brought_in(distribution)
        missing[name] = Missing(distribution, is_sure=not (has_extras or has_spare or (unknown and is_common)))
    return missing


@query
def unused_packages(source: PythonSource) -> set[str]:
    """The declared packages that nothing imports. A script with helpers has none, as they may need them."""
    if local_names(source):
        return set()
    modules = {_top(name) for name in nonstandard_names(source)}
    declared, installed = declared_packages(source), source.installed.get() or {}
    used = {canonical_name(installed[module]) for module in modules if module in installed}
    used |= {each for each in declared if any(packages.may_provide(each, module) for module in modules)}
    unexplained = [module for module in modules if not _provides(used, module)]
    brought = packages.with_all_they_bring(used)
    return {
        each
        for each in declared - brought
        # An unknown package may be a plug-in of another, or be imported under a name that we cannot tell.
        if (each in packages.known_packages() or not modules)
        and not packages.is_plug_in(each, brought)
        and not any(_provides(packages.with_all_they_bring([each]), module) for module in unexplained)
    }


def _needed(source: PythonSource) -> list[str]:
    local = local_names(source)
    return [name for name, is_required in nonstandard_names(source).items() if is_required and name not in local]


def _top(name: str) -> str:
    return name.partition(".")[0]


def _provides(distributions: Iterable[str], name: str) -> bool:
    return any(packages.may_provide(each, name) for each in distributions)
