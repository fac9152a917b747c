"""Imports against requirements: which imports nothing provides, and which packages nothing imports."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gcontext_ls.formats.requirements import canonical_name, requirement_name
from gcontext_ls.rules.script import packages


class Gap(NamedTuple):
    distribution: str | None  # What to install, where that is well known.
    is_sure: bool


def find_gaps(names: tuple[str, ...], requirements: list[str], installed: Mapping[str, str] | None) -> dict[str, Gap]:
    """Each dotted name that nothing provides."""
    plain = [each for requirement in requirements for each in packages.without_extras(requirement)]
    declared = {name for name in _names_in(plain) if not packages.meant_by(name)}
    if installed is not None:
        # A marker may have kept a declared package out of this machine's environment.
        absent = declared - set(map(canonical_name, installed.values()))
        missing = [name for name in names if _top(name) not in installed and not _provides(absent, name)]
        return {name: Gap(packages.distribution_of(name), True) for name in missing}
    available = packages.with_all_they_bring(declared)
    unknown = declared - packages.known_packages().keys()
    has_extras = any(map(packages.has_extras, plain))
    # A package that we cannot match to any import may be what provides the one that is left.
    has_spare = any(not any(packages.may_provide(each, name) for name in names) for each in unknown)
    gaps = {}
    for name in names:
        distribution = packages.distribution_of(name)
        if _provides(available, name) or _provides(unknown, _top(name)) or (has_spare and not distribution):
            continue
        is_common = not distribution or packages.is_often_brought_in(distribution)
        gaps[name] = Gap(distribution, not (has_extras or has_spare or (unknown and is_common)))
    return gaps


def find_unused(tops: frozenset[str], requirements: list[str], installed: Mapping[str, str] | None) -> set[str]:
    declared = _names_in(requirements)
    used = {canonical_name(installed[top]) for top in tops if top in installed} if installed else set()
    used |= {each for each in declared if any(packages.may_provide(each, top) for top in tops)}
    unexplained = [top for top in tops if not _provides(used, top)]
    brought = packages.with_all_they_bring(used)
    return {
        each
        for each in declared - brought
        # An unknown package may be a plug-in of another, or be imported under a name that we cannot tell.
        if (each in packages.known_packages() or not tops)
        and not packages.is_plug_in(each, brought)
        and not any(_provides(packages.with_all_they_bring([each]), top) for top in unexplained)
    }


def _names_in(requirements: Iterable[str]) -> set[str]:
    return set(filter(None, map(requirement_name, requirements)))


def _top(name: str) -> str:
    return name.partition(".")[0]


def _provides(distributions: set[str], name: str) -> bool:
    return any(packages.may_provide(each, name) for each in distributions)
