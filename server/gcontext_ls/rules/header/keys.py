"""The keys of a header, and the types of their values."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.header.edits import insert_lines, toml_string
from gcontext_ls.formats.header.parser import HEADER_KEYS, Header
from gcontext_ls.formats.header.toml_outline import Pair
from gcontext_ls.formats.requirement_slips import python_slip, requirement_slip
from gcontext_ls.formats.requirements import requirement_name
from gcontext_ls.formats.spelling import near_miss
from gcontext_ls.rules.header.examples import header_example
from gcontext_ls.rules.model import Fix, Problem, Severity, rule
from gcontext_ls.rules.offers import offer
from gcontext_ls.text import Edit, Span, line_at, next_line_start

_MAX_MISPLACED = 20
_LOSSES = {
    "dependencies": "these packages are not installed",
    "requires-python": "any Python may run this script",
    "tool": "these settings have no effect",
}
_OTHER_NAMES = {
    "dependencies": ("dependency", "deps", "depends", "requires", "requirements", "install-requires", "packages"),
    "requires-python": ("python", "python-requires", "python-version", "required-python"),
}
# These tools have keys of the same names in their own tables.
_TOOLS_WITH_DEPENDENCIES = frozenset({"conda", "hatch", "pdm", "pixi", "poetry", "rye", "tox", "flet", "pyscript"})
_UV_TYPES: dict[str, tuple[type, str]] = {
    "index": (list, "each index as a table in double brackets, `[[tool.uv.index]]`"),
    "sources": (dict, "a table, `[tool.uv.sources]`"),
    "index-url": (str, "a string"),
    "extra-index-url": (list, "an array of strings"),
    "find-links": (list, "an array of strings"),
    "constraint-dependencies": (list, "an array of strings"),
    "override-dependencies": (list, "an array of strings"),
}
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


@rule(
    "header-unknown-key",
    Severity.WARNING,
    PythonSource,
    header_example('requires_python = ">=3.11"', 'requires-python = ">=3.11"'),
    anywhere=True,
)
def unknown_key(source: PythonSource) -> Iterator[Problem]:
    """A header has a key that uv does not know.

    A header holds `dependencies`, `requires-python` and `[tool.*]` tables. uv drops any other key without a word.
    Under `[tool.uv]`, an unknown key makes it refuse the script.
    """
    header = source.header
    unknown = header.table.keys() - HEADER_KEYS.keys()
    if unknown:
        unknown -= {pair.path[0] for pair in _misplaced(header)}
        for key, span in _first_places(header, (), unknown):
            yield _unknown_at_top(header, key, span)
    if unknown := header.uv_settings.keys() - {*UV_KEYS, "dependencies", "requires-python"}:
        for key, span in _first_places(header, ("tool", "uv"), unknown):
            if meant := near_miss(key, UV_KEYS):
                is_free = meant not in header.uv_settings and span.of(source.text).strip("'\"") == key
                edits = (Edit(span, meant),) if is_free else ()
                message = f"uv has no setting `{key}`, so it refuses the script. Write `{meant}`."
                yield Problem(span, message, offer(f"Write `{meant}`", edits), severity=Severity.ERROR)
            else:
                yield Problem(span, "uv has no such setting for a script, so it refuses the script. Remove it.")


@rule(
    "header-misplaced-key",
    Severity.WARNING,
    PythonSource,
    header_example('[project]\ndependencies = ["httpx"]', 'dependencies = ["httpx"]'),
    anywhere=True,
)
def misplaced_key(source: PythonSource) -> Iterator[Problem]:
    """`dependencies` or `requires-python` is inside a table.

    uv reads them only at the top level. In TOML, every key below a line such as `[project]` or `[tool.uv]` belongs
    to that table, so these two must come above the first one.
    """
    header = source.header
    for pair in _misplaced(header)[:_MAX_MISPLACED]:
        key = pair.key[-1]
        refused = pair.path[:-1] in (("tool", "uv"), ("tool", "uv", "sources"))
        effect = "uv refuses the script" if refused else f"uv ignores it and {_LOSSES[key]}"
        yield Problem(
            pair.key_spans[-1],
            f"`{key}` belongs to a table here, so {effect}. Put it at the top level, above any table.",
            () if key in header.table else (_move_to_top_level(source.text, header, pair),),
            severity=Severity.ERROR if refused else None,
        )


@rule(
    "header-wrong-type",
    Severity.ERROR,
    PythonSource,
    header_example('dependencies = "httpx"', 'dependencies = ["httpx"]'),
    anywhere=True,
)
def wrong_type(source: PythonSource) -> Iterator[Problem]:
    """A value in a header has the wrong type.

    `dependencies` is an array of strings, `requires-python` is a string, and `tool` and `tool.uv` are tables. uv
    refuses to run a script with anything else.
    """
    text, header, table = source.text, source.header, source.header.table
    if not table:
        return
    yield from _dependency_types(text, header, table.get("dependencies", []))
    if not isinstance(python := table.get("requires-python", ""), str):
        span = _value_span(header, "requires-python")
        written = python[0] if isinstance(python, list) and len(python) == 1 else span.of(text)
        slip = python_slip(str(written))
        meant = slip.meant if slip else (str(written),)
        fixes = (Fix("Write it as a string", (Edit(span, toml_string(meant[0])),)),) if meant else ()
        yield _mistyped(span, "`requires-python`", 'a string, such as ">=3.11"', fixes)
    if not isinstance(tool := table.get("tool", {}), dict):
        yield _mistyped(_value_span(header, "tool"), "`tool`", "a table, such as `[tool.uv]`")
    elif not isinstance(tool.get("uv", {}), dict):
        yield _mistyped(_value_span(header, "tool", "uv"), "`tool.uv`", "a table, `[tool.uv]`")
    for key, (kind, expected) in _UV_TYPES.items():
        if not isinstance(header.uv_settings.get(key, kind()), kind):
            yield _mistyped(_value_span(header, "tool", "uv", key), f"`{key}`", expected)


def _dependency_types(text: str, header: Header, listed: Any) -> Iterator[Problem]:
    pair = header.pair("dependencies")
    if isinstance(listed, list) and pair and pair.value:
        for item, span in zip(listed, pair.items, strict=False):
            if not isinstance(item, str):
                yield _mistyped(span, "This entry", 'a string, such as "httpx>=0.27"')
    elif listed != []:
        span = _value_span(header, "dependencies")
        meant = _meant_as_array(listed) if pair and pair.value and not pair.comments else None
        edit = Edit(span, f"[{', '.join(map(toml_string, meant or ()))}]")
        fixes = () if meant is None else (Fix("Write it as an array", (edit,)),)
        yield _mistyped(span, "`dependencies`", 'an array, such as `dependencies = ["httpx>=0.27"]`', fixes)


def _meant_as_array(listed: Any) -> list[str] | None:
    """From one string, or from a table of names and versions as Poetry has."""
    if isinstance(listed, dict) and all(isinstance(version, str) for version in listed.values()):
        written = [f"{name} {version}" for name, version in listed.items()]
    elif isinstance(listed, str):
        written = [listed]
    else:
        return None
    slips = [(entry, requirement_slip(entry)) for entry in written]
    meant = [each for entry, slip in slips for each in (slip.meant if slip and slip.meant is not None else [entry])]
    return meant if all(map(requirement_name, meant)) else None


def _mistyped(span: Span, what: str, expected: str, fixes: tuple[Fix, ...] = ()) -> Problem:
    return Problem(span, f"{what} has the wrong type, so uv refuses the script. Write {expected}.", fixes)


def _value_span(header: Header, *path: str) -> Span:
    """A key's value; or, for one that is written as a table or inside one, the nearest thing that names it."""
    pair = header.pair(*path)
    if pair and pair.value:
        return pair.value
    inner = (each.span for each in header.pairs if each.path[: len(path)] == path)
    outer = (each.span for each in header.pairs if each.value and each.path == path[: len(each.path)])
    return next(chain(inner, outer))


def _first_places(header: Header, table: tuple[str, ...], keys: set[str]) -> list[tuple[str, Span]]:
    """Where each of some keys of a table is first written."""
    places: dict[str, Span] = {}
    for pair in header.pairs:
        index = len(table) - len(pair.table)
        if 0 <= index < len(pair.key) and pair.path[: len(table)] == table and pair.key[index] in keys:
            places.setdefault(pair.key[index], pair.key_spans[index])
        elif pair.value and pair.path == table[: len(pair.path)]:  # An inline table.
            places |= dict.fromkeys(sorted(keys), pair.value)
    return list(places.items())


def _unknown_at_top(header: Header, key: str, span: Span) -> Problem:
    meant = near_miss(key, HEADER_KEYS)
    for known, names in _OTHER_NAMES.items():
        meant = meant or (known if key in names or near_miss(key, names) else None)
    if key == "uv":
        meant = "tool.uv"
    if meant is None:
        message = "uv ignores this key, so it has no effect. Remove it, or move it into a `[tool.NAME]` table."
        return Problem(span, message)
    taken = meant in header.table and meant != "tool"
    remedy = f"Merge it into `{meant}`" if taken else f"Write `{meant}`"
    # A table's name may be written more than once, and joining two tables can make a key repeat.
    unsafe = taken or (meant.startswith("tool") and "tool" in header.table)
    message = f"uv ignores `{key}`, so {_LOSSES[meant.partition('.')[0]]}. {remedy}."
    places = [pair.key_spans[0] for pair in header.pairs if not pair.table and pair.key[0] == key]
    return Problem(span, message, offer(remedy, () if unsafe else tuple(Edit(place, meant) for place in places)))


def _misplaced(header: Header) -> list[Pair]:
    return [
        pair
        for pair in (header.pairs if header.table else ())
        if pair.value and len(pair.path) > 1 and pair.key[-1] in _OTHER_NAMES and not _is_at_home(header, pair.path)
    ]


def _is_at_home(header: Header, path: tuple[str, ...]) -> bool:
    """Whether a key may be meant for the table that it is in."""
    if path[0] != "tool":
        return path[0] in HEADER_KEYS
    if path[1] == "uv":
        return path[2] in ("dependency-metadata", "config-settings", "override-dependencies", "exclude-dependencies")
    return len(path) > 2 and (path[-1] in header.table or path[1] in _TOOLS_WITH_DEPENDENCIES)


def _move_to_top_level(text: str, header: Header, pair: Pair) -> Fix:
    title = f"Move `{pair.key[-1]}` to the top level"
    table = next((each for each in header.pairs if not each.value), None)
    within = {each.key[0] for each in header.pairs if each.value and each.table == pair.table}
    is_wrapper = table and table.key == pair.table == pair.path[:-1] and table.key[0] != "tool"
    if table and is_wrapper and not within & header.table.keys():
        line = line_at(text, table.span.start)
        has_comment = text[table.span.end : line.end].strip()
        return Fix(title, (Edit(table.span if has_comment else Span(line.start, next_line_start(text, line.end)), ""),))
    start, end = line_at(text, pair.span.start).start, line_at(text, pair.span.end).end
    removal = Edit(Span(start, next_line_start(text, end)), "")
    edits = insert_lines(text, header, f"# {text[pair.key_spans[-1].start : end]}"), removal
    is_only_one = sum(each.key[-1] == pair.key[-1] for each in header.pairs) == 1
    return Fix(title, edits, automatic=is_only_one and (pair.path[0] != "tool" or pair.path[1] in ("uv", pair.key[-1])))
