"""Which distribution provides an import, as far as the table of well-known ones can tell."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from gcontext_ls.formats.requirements import canonical_name
from gcontext_ls.semantic.data import table

# Words that a distribution's name often has and its import has not, as in `python-foo` and `foo-sdk`.
_FILLERS = ("python", "py", "sdk", "client", "api", "binary", "lib")
# `name[extras]versions; marker`
_WITH_EXTRAS = re.compile(r"\s*+([\w.-]++)\s*+\[([^\]]*+)\]([^;]*+)(.*)", re.DOTALL)
# These work only at the version of the package that they belong to.
_SAME_VERSION = ("psycopg-binary",)
# Imports that people list as dependencies, though no working package has that name.
_NOT_PACKAGES = "yaml", "PIL", "cv2", "dateutil", "sklearn", "skimage", "OpenSSL", "MySQLdb", "googleapiclient", "fitz"


class Package(NamedTuple):
    imports: tuple[str, ...]  # Dotted, where several distributions share a namespace such as `google`.
    brings: tuple[str, ...]


@cache
def known_packages() -> Mapping[str, Package]:
    found = {}
    for head, brings in table("packages").items():
        name, _, imports = head.partition("=")
        found[name] = Package(tuple((imports or name.replace("-", "_")).split(",")), brings)
    return found


def distribution_of(dotted: str) -> str | None:
    """The distribution to install for an import. None unless it is well known: a guess could install anything."""
    parts = dotted.split(".")
    for length in (3, 2, 1):
        if distribution := _distributions().get(".".join(parts[:length])):
            return distribution
    return None


def with_all_they_bring(distributions: Iterable[str]) -> set[str]:
    pending = list(distributions)
    found = set(pending)
    for name in pending:
        brought = set(known_packages()[name].brings) - found if name in known_packages() else set()
        found |= brought
        pending += brought
    return found


def meant_by(listed: str) -> str | None:
    """The distribution that was meant, where a dependency has an import's name, as `yaml` has."""
    return next((distribution_of(name) for name in _NOT_PACKAGES if name.lower() == listed), None)


def has_extras(requirement: str) -> bool:
    return bool(_WITH_EXTRAS.match(requirement))


def without_extras(requirement: str) -> list[str]:
    """The same as plain packages, which the connector can read in a header. Unchanged if an extra is not known."""
    found = _WITH_EXTRAS.match(requirement)
    if not found or "@" in found[3]:
        return [requirement]
    name, extras, versions, marker = found.groups()
    known = table("extras")
    wanted = [canonical_name(f"{name}[{extra.strip()}]") for extra in extras.split(",")]
    if not all(each in known for each in wanted):
        return [requirement]
    added = (each + versions if each in _SAME_VERSION else each for extra in wanted for each in known[extra])
    return [each + marker for each in (name + versions, *added)]


def may_provide(distribution: str, dotted: str) -> bool:
    """Known for a well-known distribution, and judged by the likeness of the names for any other."""
    top_level = dotted.partition(".")[0]
    # In a shared namespace, `google-auth` does not provide `google.cloud.storage`.
    if top_level not in _distributions() and (owner := distribution_of(dotted)):
        return owner == distribution
    if package := known_packages().get(distribution):
        return any(name.partition(".")[0] == top_level for name in package.imports)
    words = distribution.split("-")
    wanted = top_level.lower().replace("_", "")
    core = "".join(word for word in words if word not in _FILLERS)
    return wanted in ("".join(words), core, core.removeprefix("py"), core.removesuffix("py"), words[0])


def is_often_brought_in(distribution: str) -> bool:
    lists = [*(package.brings for package in known_packages().values()), *table("plug_ins").values()]
    return any(distribution in each for each in lists)


def may_be_plug_in(distribution: str, packages: Iterable[str]) -> bool:
    """No list of a host's plug-ins is complete, so each host is taken to load those of every other too."""
    plug_ins = table("plug_ins")
    hosts = plug_ins if any(each in plug_ins for each in packages) else ["*"]
    return any(distribution in plug_ins[host] for host in hosts)


@cache
def _distributions() -> Mapping[str, str]:
    return {name: each for each, package in reversed(list(known_packages().items())) for name in package.imports}
