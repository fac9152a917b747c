"""The faults in a header's keys and values. The rules report them all, and a run stops for those that lose packages."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gcontext_ls.formats.header.fences import Fenced
from gcontext_ls.formats.header.parser import HEADER_KEYS, Header, parse_header
from gcontext_ls.formats.header.toml_outline import Pair
from gcontext_ls.formats.spelling import key_meant, near_miss
from gcontext_ls.text import Located, Span

# All that uv takes under `[tool.uv]` in a script. The tests ask uv about each.
UV_KEYS = """
    allow-insecure-host build-constraint-dependencies cache-dir compile-bytecode concurrent-builds
    concurrent-downloads concurrent-installs config-settings config-settings-package constraint-dependencies
    dependency-metadata exclude-dependencies exclude-newer exclude-newer-package extra-build-dependencies
    extra-build-variables extra-index-url find-links fork-strategy http-proxy https-proxy index index-strategy
    index-url keyring-provider link-mode no-binary no-binary-package no-build no-build-isolation
    no-build-isolation-package no-build-package no-cache no-index no-proxy no-sources no-sources-package offline
    override-dependencies prerelease prerelease-package preview preview-features python-downloads python-preference
    reinstall reinstall-package require-build-hashes required-version resolution sources system-certs tls-ca-store
    torch-backend upgrade upgrade-package
""".split()  # noqa: SIM905 - a word a line would take sixty
_MAX_UNKNOWN_UV_KEYS = 100
UV_TABLE = ("tool", "uv")
# The type that uv wants at each path, and how to write it.
_TYPES: dict[tuple[str, ...], tuple[type, str]] = {
    ("dependencies",): (list, 'an array, such as `dependencies = ["httpx>=0.27"]`'),
    ("requires-python",): (str, 'a string, such as ">=3.11"'),
    ("tool",): (dict, "a table, such as `[tool.uv]`"),
    UV_TABLE: (dict, "a table, `[tool.uv]`"),
    (*UV_TABLE, "index"): (list, "each index as a table in double brackets, `[[tool.uv.index]]`"),
    (*UV_TABLE, "sources"): (dict, "a table, `[tool.uv.sources]`"),
    (*UV_TABLE, "index-url"): (str, "a string"),
    (*UV_TABLE, "extra-index-url"): (list, "an array of strings"),
    (*UV_TABLE, "find-links"): (list, "an array of strings"),
    (*UV_TABLE, "constraint-dependencies"): (list, "an array of strings"),
    (*UV_TABLE, "override-dependencies"): (list, "an array of strings"),
}
# These have keys named `dependencies` or `requires-python` in tables of their own.
_TOOLS_WITH_DEPENDENCIES = ("conda", "hatch", "pdm", "pixi", "poetry", "rye", "tox", "flet", "pyscript")
# Any name for a list of packages, such as `pip_libs`, other than one for development.
_NAMES_PACKAGES = re.compile(r"(?i)(?!dev|opt|test).*(?:dep|req|pack|pkg|pip|install|lib)")


class StrayKey(NamedTuple):
    """A key that uv does not read, because of its name or its place."""

    pair: Pair
    value: Any
    meant: str | None  # `dependencies`, `requires-python`, `tool` or `tool.uv`, where that is clear.

    @property
    def is_misplaced(self) -> bool:
        return self.meant == self.pair.key[-1]

    @property
    def is_for_another_tool(self) -> bool:
        return self.pair.path[0] == "tool" and self.pair.path[:-1] != UV_TABLE


class WrongType(NamedTuple):
    path: tuple[str, ...]
    span: Span
    expected: str
    is_entry: bool = False  # Of the array at that path.


def stray_keys(header: Header) -> list[StrayKey]:
    strays = []
    for pair in header.pairs if header.table else ():
        value = header.value_at(*pair.path)
        if _is_misplaced(header, pair):
            strays.append(StrayKey(pair, value, pair.key[-1]))
        elif pair.path[0] not in HEADER_KEYS:
            strays.append(StrayKey(pair, value, _meant_by(header, pair.path, value)))
    return strays


def unknown_uv_keys(header: Header) -> dict[str, Span]:
    unknown = header.uv_settings.keys() - {*UV_KEYS, "dependencies", "requires-python"}
    return {key: _key_span(header.nearest_pair(*UV_TABLE, key), key) for key in sorted(unknown)[:_MAX_UNKNOWN_UV_KEYS]}


def _key_span(pair: Pair, key: str) -> Span:
    return pair.key_spans[pair.key.index(key)] if key in pair.key else pair.value or pair.span


def wrong_types(header: Header) -> Iterator[WrongType]:
    for path, (kind, expected) in _TYPES.items():
        if not isinstance(header.value_at(*path), (kind, type(None))):
            found = header.nearest_pair(*path)
            yield WrongType(path, found.value if found.value and found.path == path else found.span, expected)
    listed, pair = header.table.get("dependencies"), header.pair("dependencies")
    if isinstance(listed, list) and pair:
        # `[[dependencies]]` makes an array of tables, which has no items in the text.
        for entry, span in zip(listed, pair.items or [pair.span], strict=False):
            if not isinstance(entry, str):
                yield WrongType(("dependencies",), span, 'a string, such as "httpx>=0.27"', is_entry=True)


def says_more(text: str, header: Header, other: Fenced) -> bool:
    """Whether a second block may hold something that the header does not."""
    second = parse_header(other.span.of(text))
    return bool(second.error) or (any(second.table.values()) and second.table != header.table)


def header_hides_packages(header: Header) -> bool:
    """Whether its `dependencies` may be less than was meant, so that nothing can be said of what it lacks."""
    is_mistyped = any(each.path == ("dependencies",) for each in wrong_types(header))
    is_stray = any(each.meant == "dependencies" and each.value for each in stray_keys(header))
    return bool(header.error) or is_mistyped or is_stray


def header_blockers(text: str, header: Header) -> Iterator[Located]:
    """Each reason why a run might get the wrong packages, as a phrase that quotes nothing of the file."""
    if header.error:
        yield Located(f"the header cannot be read: {header.error.problem}", header.error.span)
    for other in header.others if header.span else ():
        if not other.in_string and says_more(text, header, other):
            yield Located("this is a second header", other.span)
    for stray in stray_keys(header):
        if stops_a_run(header, stray):
            takes = "`dependencies` above every table, and uv's settings under [tool.uv]"
            yield Located(f"this is not read; a header takes {takes}", stray.pair.span)
    for wrong in wrong_types(header):
        if wrong.path == ("requires-python",) or (wrong.path == ("dependencies",) and header.table["dependencies"]):
            yield Located(f"`{wrong.path[0]}` has the wrong type", wrong.span)


def stops_a_run(header: Header, stray: StrayKey) -> bool:
    path = stray.pair.path
    if not stray.value or stray.is_for_another_tool:
        return False
    if stray.meant != "dependencies":
        return "uv" in path[:2] and path[0] != "tool"
    is_typo = len(path) == 1 and near_miss(path[0], HEADER_KEYS) is not None
    return is_typo or _is_only_list(header, path, stray.value)


def python_meant(header: Header) -> Located | None:
    """The range of Pythons that a run keeps to, even where its key is misspelt or misplaced."""
    strays = [each for each in stray_keys(header) if each.meant == "requires-python" and not each.is_for_another_tool]
    ranges = [Located(each.value, each.pair.span) for each in strays if _is_range(each.value)]
    return header.requires_python or next(iter(ranges), None)


def _is_range(value: Any) -> bool:
    return isinstance(value, str) and value.lstrip().startswith(tuple("<>=~!"))


def _meant_by(header: Header, path: tuple[str, ...], value: Any) -> str | None:
    if path[0] == "uv":
        return "tool.uv"
    if _is_only_list(header, path, value):
        return "dependencies"
    if "python" in path[-1].lower() and _is_range(value):
        return "requires-python"
    return key_meant(path[0], HEADER_KEYS)


def _is_only_list(header: Header, path: tuple[str, ...], value: Any) -> bool:
    return isinstance(value, list) and not header.dependencies and _NAMES_PACKAGES.match(path[-1]) is not None


def _is_misplaced(header: Header, pair: Pair) -> bool:
    path = pair.path
    if not pair.value or len(path) == 1 or path[-1] not in ("dependencies", "requires-python"):
        return False
    if path[0] != "tool":
        return path[0] not in HEADER_KEYS
    if path[1] == "uv":
        return len(path) == 3 or path[2] in ("sources", "index")  # Some of uv's tables have such keys of their own.
    return len(path) == 2 or (path[-1] not in header.table and path[1] not in _TOOLS_WITH_DEPENDENCIES)
