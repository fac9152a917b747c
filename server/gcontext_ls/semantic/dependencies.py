"""Imports against requirements: which imports nothing provides, and which packages nothing imports."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.requirements import canonical_name, requirement_name
from gcontext_ls.semantic import packages
from gcontext_ls.semantic.declared import declared_packages, declared_requirements
from gcontext_ls.semantic.helpers import helpers, mentions
from gcontext_ls.semantic.imports import (
    imported_file,
    imported_modules,
    imports_with_blocks,
    local_names,
    nonstandard_names,
    search_path,
)
from gcontext_ls.semantic.modules import SearchPath, stems_along
from gcontext_ls.semantic.syntax import function_of

_LOADS_OTHER_CODE = ("subprocess", "importlib", "runpy", "pkgutil", "pickle", "code", "pytest")


class HelperImport(NamedTuple):
    """A helper's import of something that a package must provide."""

    name: str
    helper: PythonSource
    is_required: bool


def missing_dependencies(source: PythonSource) -> list[str]:
    """The well-known distributions that the script and its helpers surely need, and that nothing declares."""
    return list(dict.fromkeys(each for each in unprovided_imports(source).values() if each))


@query
def unprovided_imports(source: PythonSource) -> Mapping[str, str | None]:
    """Each dotted name that surely no declared package provides, and what to install, where that is well known."""
    names = _needed(source)
    if not names:
        return {}
    plain = [each for requirement in declared_requirements(source) for each in packages.without_extras(requirement)]
    declared = {name for each in plain if (name := requirement_name(each)) and not packages.meant_by(name)}
    if (installed := source.installed.get()) is not None:
        # A marker may have kept a declared package out of this machine's environment.
        absent = declared - {canonical_name(each) for each in installed.values()}
        unprovided = [name for name in names if _top(name) not in installed and not _provides(absent, name)]
        return {name: packages.distribution_of(name) for name in unprovided}
    available = packages.with_all_they_bring(declared)
    unknown = declared - packages.known_packages().keys()
    # An unknown extra may bring in anything, and a package that matches no import may be what provides one.
    has_spare = any(not any(packages.may_provide(each, name) for name in names) for each in unknown)
    if has_spare or any(map(packages.has_extras, plain)):
        return {}
    missing = {}
    for name in names:
        distribution = packages.distribution_of(name)
        may_be_brought_in = unknown and (not distribution or packages.is_often_brought_in(distribution))
        if not (may_be_brought_in or _provides(available, name) or _provides(unknown, _top(name))):
            missing[name] = distribution
    return missing


@query
def unused_packages(source: PythonSource) -> set[str]:
    """The declared packages that surely nothing uses. Other programs and unknown packages may use any."""
    if any(not imported_modules(each).isdisjoint(_LOADS_OTHER_CODE) for each in (source, *helpers(source))):
        return set()
    if not all(imported_file(source, name) for name in local_names(source)):  # So may a helper that was not found.
        return set()
    names = (nonstandard_names(source).keys() - local_names(source)) | {each.name for each in helper_imports(source)}
    declared = declared_packages(source)
    if not all(map(packages.distribution_of, names)):
        return set()
    used = {each for each in declared if any(packages.may_provide(each, _top(name)) for name in names)}
    unexplained = [name for name in names if not _provides(used, name)]
    brought = packages.with_all_they_bring(used)
    return {
        each
        for each in declared - brought
        if (each in packages.known_packages() or not names)
        and not packages.may_be_plug_in(each, brought)
        and not any(_provides(packages.with_all_they_bring([each]), name) for name in unexplained)
    }


@query
def helper_imports(source: PythonSource) -> list[HelperImport]:
    """One in a function or a class is required only of a script that mentions that."""
    found = []
    for helper, reached in helpers(source).items():
        for name, places in _outside_imports(helper, search_path(source)).items():
            runs = any(place is None or mentions(source, place) for place in places)
            found.append(HelperImport(name, helper, runs and reached.is_required))
    return found


@query
def _outside_imports(helper: PythonSource, search: SearchPath) -> Mapping[str, set[str | None]]:
    """Each name, with the functions and classes that cannot do without it. None stands for the top level."""
    names = (name for name in nonstandard_names(helper) if name not in local_names(helper))
    found: dict[str, set[str | None]] = {name: set() for name in names if not stems_along(helper.file, name, search)}
    for index, each in imports_with_blocks(helper):
        if each.name in found and not each.optional:
            block = helper.blocks[index]
            function = function_of(block)
            if not each.in_function:
                found[each.name].add(None)
            elif function:
                found[each.name].add(block.owner or function.name)
    return found


def _needed(source: PythonSource) -> list[str]:
    local = local_names(source)
    own = [name for name, is_required in nonstandard_names(source).items() if is_required and name not in local]
    return own + [each.name for each in helper_imports(source) if each.is_required]


def _top(name: str) -> str:
    return name.partition(".")[0]


def _provides(distributions: Iterable[str], name: str) -> bool:
    return any(packages.may_provide(each, name) for each in distributions)
