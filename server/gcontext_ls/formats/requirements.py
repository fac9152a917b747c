"""Requirement strings (PEP 508), as uv takes them in a script's header."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations, product
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet

MAX_REQUIREMENT_LENGTH = 2000
# Clashes are looked for among this many different entries for one package.
MAX_ENTRIES_PER_PACKAGE = 16

ARCHIVE_SUFFIXES = (".whl", ".zip", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
# Most entries are this plain, and then `packaging`, which is slow to import, is not needed.
_PLAIN = re.compile(r"([A-Za-z0-9]++(?:[-_][A-Za-z0-9]++)*+)(?:[<>=]=[0-9]{1,9}(?:\.[0-9]{1,9})*)?")
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|[/\\]|\$\{")
# packaging lets these pass: an empty clause, and `===` before something that is no version.
_REFUSED_VERSIONS = re.compile(r"(?:^|[,(])\s*,|\(\s*\)|===\s*+(?!v?[0-9])|[0-9]{20}")
# A name and its bounds, which may be in parentheses.
_PARTS = re.compile(r"([\w.-]+)\s*+\(?([^@\[()]*)\)?")

_PYTHONS = [f"3.{minor}" for minor in range(8, 16)]
_SYSTEMS = [
    ("linux", "Linux", "posix", ("x86_64", "aarch64")),
    ("darwin", "Darwin", "posix", ("x86_64", "arm64")),
    ("win32", "Windows", "nt", ("AMD64", "ARM64")),
]


class Clash(NamedTuple):
    indices: tuple[int, ...]
    everywhere: bool  # False when markers confine it to some platforms or Pythons.


@lru_cache(maxsize=4096)
def parse_requirement(text: str) -> "Requirement | None":
    """None for text that uv refuses."""
    from packaging.requirements import Requirement

    if len(text) > MAX_REQUIREMENT_LENGTH:
        return None
    try:
        # uv takes any whitespace, and needs none between a URL and its marker.
        requirement = Requirement(" ".join(text.split()).replace("; ", " ; ", 1))
    except (ValueError, RecursionError):
        return None
    if requirement.url:
        return requirement if _ABSOLUTE.match(requirement.url) else None
    refused = requirement.name.endswith((*ARCHIVE_SUFFIXES, "_")) or _REFUSED_VERSIONS.search(text.partition(";")[0])
    return None if refused else requirement


@lru_cache(maxsize=256)
def parse_versions(text: str) -> "SpecifierSet | None":
    """A `requires-python` value; None for text that uv refuses."""
    from packaging.specifiers import SpecifierSet

    if len(text) > MAX_REQUIREMENT_LENGTH or text.isspace() or _REFUSED_VERSIONS.search(text):
        return None
    try:
        return SpecifierSet(text)
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def requirement_name(text: str) -> str | None:
    """The canonical name of the package; None unless the text is a valid requirement."""
    if len(text) <= MAX_REQUIREMENT_LENGTH and (plain := _PLAIN.fullmatch(text)):
        return canonical_name(plain[1])
    requirement = parse_requirement(text)
    return canonical_name(requirement.name) if requirement else None


def canonical_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def with_bracketed_marker(text: str) -> str:
    """The same requirement, not ending in a quote, which the connector would strip."""
    head, semicolon, marker = text.partition("; ") if "@" in text.partition(";")[0] else text.partition(";")
    if not semicolon or not marker.rstrip().endswith(("'", '"')):
        return text
    return f"{head}{semicolon.rstrip()} ({marker.strip()})"


def one_clause_each(text: str) -> tuple[str, ...]:
    """`a>=1,<2` as `a>=1` and `a<2`, which mean the same together."""
    head, semicolon, marker = text.partition(";")
    parts = _PARTS.fullmatch(head.strip()) if "," in head and requirement_name(text) else None
    if not parts:
        return (text,)
    return tuple(parts[1] + clause.strip() + semicolon + marker for clause in parts[2].split(",") if clause.strip())


def find_clash(texts: Sequence[str]) -> tuple[int, ...] | None:
    """The indices of some entries that cannot hold together on any machine."""
    return next((clash.indices for clash in find_clashes(tuple(texts)) if clash.everywhere), None)


@lru_cache(maxsize=256)
def find_clashes(texts: tuple[str, ...], requires_python: str = "") -> tuple[Clash, ...]:
    """At most one clash for each package, of as few entries as will show it."""
    by_name: dict[str, dict[str, int]] = {}
    for index, text in enumerate(texts):
        if name := requirement_name(text):
            by_name.setdefault(name, {}).setdefault(text, index)
    clashes = []
    for entries in by_name.values():
        if len(entries) > 1 or "," in next(iter(entries)):
            listed = list(entries.items())[:MAX_ENTRIES_PER_PACKAGE]
            parsed = {index: found for text, index in listed if (found := parse_requirement(text))}
            if clash := _clash_among(parsed, requires_python):
                clashes.append(clash)
    return tuple(clashes)


def _clash_among(entries: "dict[int, Requirement]", requires_python: str) -> Clash | None:
    if _can_hold(list(entries.values())):
        return None
    outcomes = [_fewest_clashing(entries, active) for active in sorted(set(_active_sets(entries, requires_python)))]
    return next((Clash(indices, all(outcomes)) for indices in outcomes if indices), None)


def _fewest_clashing(entries: "dict[int, Requirement]", active: tuple[int, ...]) -> tuple[int, ...]:
    groups = [*combinations(active, 1), *combinations(active, 2), active]
    return next((group for group in groups if not _can_hold([entries[index] for index in group])), ())


def _can_hold(requirements: "list[Requirement]") -> bool:
    versions = parse_versions(",".join(str(each.specifier) for each in requirements if each.specifier))
    urls = {each.url for each in requirements if each.url}
    return len(urls) < 2 and not (versions and versions.is_unsatisfiable())


def _active_sets(entries: "dict[int, Requirement]", requires_python: str) -> Iterator[tuple[int, ...]]:
    """For each kind of machine, the entries whose markers hold there."""
    if not any(each.marker for each in entries.values()):
        yield tuple(entries)
        return
    allowed = parse_versions(requires_python)
    machines = [each for each in _machines() if not allowed or each["python_full_version"] in allowed]
    for machine in machines or _machines():
        yield tuple(index for index, each in entries.items() if _applies(each, machine))


def _applies(requirement: "Requirement", machine: dict[str, str]) -> bool:
    try:
        return requirement.marker is None or requirement.marker.evaluate(machine)
    except (ValueError, KeyError):
        return False


@cache
def _machines() -> list[dict[str, str]]:
    return [
        {
            "python_version": python,
            "python_full_version": f"{python}.{patch}",
            "implementation_version": f"{python}.{patch}",
            "implementation_name": "cpython",
            "platform_python_implementation": "CPython",
            "sys_platform": platform,
            "platform_system": system,
            "os_name": os_name,
            "platform_machine": processor,
            "platform_release": "",
            "platform_version": "",
        }
        for python, patch, (platform, system, os_name, processors) in product(_PYTHONS, (0, 30), _SYSTEMS)
        for processor in processors
    ]
