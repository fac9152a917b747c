"""Headers that are valid, but that the connector reads wrongly or only in part."""

import re
from collections.abc import Iterator

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats import layout
from gcontext_ls.formats.connector_reading import (
    LOOSE_OPENER,
    OLDEST_CONNECTOR_PYTHON,
    array_entries,
    array_taken,
    same_requirements,
)
from gcontext_ls.formats.header.edits import header_edits, move_to_top_edits, portable_spelling, toml_string
from gcontext_ls.formats.header.fences import OPENER, closer_for_uv, has_exact_opener
from gcontext_ls.formats.header.parser import HEADER_KEYS, Header
from gcontext_ls.formats.manifest.edits import add_item
from gcontext_ls.formats.manifest.parser import parse_manifest
from gcontext_ls.formats.requirement_slips import python_slip
from gcontext_ls.formats.requirements import parse_versions, requirement_name
from gcontext_ls.python.block import Block
from gcontext_ls.rules.header.examples import header_example
from gcontext_ls.rules.model import FileChange, Fix, Problem, Severity, rule
from gcontext_ls.rules.offers import offer
from gcontext_ls.rules.script.packages import without_extras
from gcontext_ls.text import Edit, Located, Span, line_at

_SCRIPT = "stripe/report.py"
# The fix that moves an entry rewrites the whole array, so one for each of very many would take quadratic time.
_MAX_TO_MOVE = 100
_FAILS = "so the script fails when an agent runs it"


@rule(
    "connector-header-entry",
    Severity.WARNING,
    PythonSource,
    header_example('dependencies = ["httpx>=0.27,<1"]', 'dependencies = ["httpx>=0.27", "httpx<1"]', _SCRIPT),
)
def header_entry(source: PythonSource) -> Iterator[Problem]:
    """The connector cuts an entry of a header's `dependencies` in the wrong place.

    It ends the array at the first `]`, splits it at every comma, strips all quotes from the ends of each piece and
    undoes no escapes. Two bounds work as two entries, and a marker works in parentheses. Extras have no spelling that
    works in a header, but a manifest can list them.
    """
    rewrite: tuple[Edit, ...] = ()
    for entry in source.header.dependencies if _misreads_own_array(source) else ():
        if _reads_rightly(entry.span.of(source.text), entry.value):
            continue
        cause, remedy = _entry_fault(entry)
        if all(_reads_rightly(toml_string(each), each) for each in portable_spelling(entry.value)):
            rewrite = rewrite or _rewrite(source)
            yield Problem(entry.span, f"The connector {cause}, {_FAILS}. {remedy}.", offer(remedy, rewrite))
        else:
            yield _entry_with_no_spelling(source, entry, cause)


@rule(
    "connector-header-comment",
    Severity.WARNING,
    PythonSource,
    header_example(
        'dependencies = [\n    "httpx",  # For the API\n]', '# For the API\ndependencies = [\n    "httpx",\n]', _SCRIPT
    ),
)
def header_comment(source: PythonSource) -> Iterator[Problem]:
    """There is a comment inside a header's `dependencies`.

    The connector takes it for part of an entry, which uv then refuses. Comments above or after the array are safe.
    """
    pair = source.header.pair("dependencies")
    if pair and pair.comments and _misreads_own_array(source):
        fixes = offer("Move the comments out of the array", _rewrite(source))
        message = f"The connector takes this comment for a package, {_FAILS}. Move it out of the array."
        yield from (Problem(comment, message, fixes) for comment in pair.comments)


@rule(
    "connector-header-wrong-list",
    Severity.WARNING,
    PythonSource,
    header_example(
        '# dependencies = ["requests"]\ndependencies = ["httpx"]',
        'dependencies = ["httpx"]\n# dependencies = ["requests"]',
        _SCRIPT,
    ),
)
def header_wrong_list(source: PythonSource) -> Iterator[Problem]:
    """The connector takes another list for a script's dependencies, or finds none.

    It uses the first `dependencies = [` after the first thing that looks like `# /// script`, even in a comment, in
    another key or in a string. It does not see a key in quotes.
    """
    if not _is_misread(source) or _takes_own_array(source):
        return
    text, header, taken = source.text, source.header, _array_taken(source)
    pair = header.pair("dependencies")
    first = LOOSE_OPENER.search(text)
    if header.span and first and first.start() < header.span.start:
        if text.find(OPENER, 0, header.span.start) >= 0:
            return  # uv is misled too, which the header rules report.
        span, cause = Span(*first.span()), "takes this for the start of the header"
        fixes = offer("Move the header to the top", move_to_top_edits(text, header.span))
    elif taken:
        span, cause = line_at(text, taken.start), "takes this for the script's dependencies"
        span = Span(text.rindex("dependencies", 0, taken.start), min(span.end, taken.end + 1))
        fixes = offer("Put the script's own `dependencies` first", _rewrite(source) if header.span else ())
    else:
        assert pair
        is_quoted = pair.key_spans[0].of(text) != "dependencies"
        span, cause = pair.key_spans[0], "does not see a key in quotes" if is_quoted else "takes a `# ///` for the end"
        fixes = offer("Write the key without quotes" if is_quoted else "Put `dependencies` first", _rewrite(source))
    effect = "installs the wrong packages" if taken else "installs nothing"
    remedy = fixes[0].title if fixes else "Break up the text, so that it does not look like a header"
    yield Problem(span, f"The connector {cause}, so it {effect}. {remedy}.", fixes)


@rule(
    "connector-requires-python",
    Severity.WARNING,
    PythonSource,
    header_example('requires-python = ">=3.13"\ndependencies = ["httpx"]', 'dependencies = ["httpx"]', _SCRIPT),
)
def requires_python(source: PythonSource) -> Iterator[Problem]:
    """The connector ignores `requires-python`.

    An agent runs the script with the connector's own Python, which may be any from 3.11 on. Where the range allows
    all of those, nothing is lost and this is only a note.
    """
    python, pair = source.header.requires_python, source.header.pair("requires-python")
    if not (python and pair and python.value) or source.header.error or python_slip(python.value):
        return
    uses = f"The connector ignores `requires-python` and uses its own Python, {OLDEST_CONNECTOR_PYTHON} or later"
    if _allows_any_connector(python.value):
        yield Problem(pair.span, f"{uses}, which this range allows. Keep it or remove it.", severity=Severity.INFO)
    else:
        remedy = f"Make the script work on any Python from {OLDEST_CONNECTOR_PYTHON} on, or check `sys.version_info`"
        yield Problem(pair.span, f"{uses}, so an agent may run this script on the wrong one. {remedy}.")


@rule(
    "connector-uv-settings",
    Severity.WARNING,
    PythonSource,
    header_example(
        'dependencies = ["httpx"]\n[tool.uv]\nexclude-newer = "2025-01-01"', 'dependencies = ["httpx==0.28.1"]', _SCRIPT
    ),
)
def uv_settings(source: PythonSource) -> Iterator[Problem]:
    """The connector ignores `[tool.uv]`.

    It passes on only the entries of `dependencies`. Without its index or source, a private package's name is looked up
    in the public index, where anyone may have taken it.
    """
    if any(setting != {} for setting in source.header.uv_settings.values()):
        pairs = source.header.pairs
        pair = next(
            each for each in pairs if each.path[:2] == ("tool", "uv") or (each.path == ("tool",) and each.value)
        )
        yield Problem(
            Span(pair.key_spans[0].start, pair.key_spans[-1].end),
            "The connector ignores `[tool.uv]`, so an agent's run may get other versions, or packages from another "
            "index. Say it in the entries, with exact pins or `name @ URL`.",
        )


def _has_loose_opener(block: Block) -> bool:
    return "///" in block.text and LOOSE_OPENER.search(block.text) is not None


def _array_taken(source: PythonSource) -> Span | None:
    openers = source.collect_with_offsets(_has_loose_opener)
    return array_taken(source.text, openers[0][0]) if openers else None


def _is_misread(source: PythonSource) -> bool:
    """False too while the header has a fault of its own, as its meaning is then in doubt."""
    header = source.header
    if header.span and not _is_sound(source.text, header):
        return False
    taken = _array_taken(source)
    read = array_entries(taken.of(source.text)) if taken else ()
    return not same_requirements(read, [entry.value for entry in header.dependencies])


def _is_sound(text: str, header: Header) -> bool:
    if not (header.opener and header.closer and has_exact_opener(text, header.opener)) or header.error:
        return False
    if closer_for_uv(text, header.opener.end) != header.closer:
        return False
    if "dependencies" not in header.table:
        # The key may be there, misspelt or misplaced.
        misplaced = any(
            pair.key[-1] == "dependencies" and pair.path[1] in ("uv", "dependencies")
            for pair in header.pairs
            if len(pair.path) > 1
        )
        return not misplaced and header.table.keys() <= HEADER_KEYS.keys()
    meant = [entry.value for entry in header.dependencies]
    return header.table["dependencies"] == meant and all(map(requirement_name, meant))


def _takes_own_array(source: PythonSource) -> bool:
    pair, taken = source.header.pair("dependencies"), _array_taken(source)
    return bool(pair and pair.value and taken and taken.start == pair.value.start + 1)


def _misreads_own_array(source: PythonSource) -> bool:
    return bool(source.header.span) and _is_misread(source) and _takes_own_array(source)


def _reads_rightly(written: str, meant: str) -> bool:
    return "]" not in written and same_requirements(array_entries(written), [meant])


def _entry_fault(entry: Located) -> tuple[str, str]:
    if "]" in entry.value:
        return "ends the array at the `]` in this entry", ""
    if "," in entry.value:
        return "splits this entry at its comma", "Write each bound as an entry of its own"
    if entry.value.rstrip().endswith(("'", '"')):
        return "strips the quote that ends this marker", "Put the marker in parentheses"
    return "does not undo escapes", "Write the entry on one line, without them"


def _rewrite(source: PythonSource) -> tuple[Edit, ...]:
    return header_edits(source.text, source.header, [entry.value for entry in source.header.dependencies])


def _entry_with_no_spelling(source: PythonSource, entry: Located, cause: str) -> Problem:
    in_module = "/" in source.path and not layout.in_commands_folder(source.path)
    remedy = "List it in the module's manifest" if in_module else "List the plain packages that it stands for"
    fixes: tuple[Fix, ...] = ()
    if len(source.header.dependencies) <= _MAX_TO_MOVE:
        fixes = (_move_to_manifest(source, entry) if in_module else ()) + _spell_out_extras(source, entry)
    return Problem(entry.span, f"The connector {cause}, {_FAILS}. {remedy}.", fixes)


def _spell_out_extras(source: PythonSource, entry: Located) -> tuple[Fix, ...]:
    if without_extras(entry.value) == [entry.value]:
        return ()
    plain = [text for each in source.header.dependencies for text in without_extras(each.value)]
    # What an extra stands for can change from one release to the next, so this is the user's choice.
    return offer("List the plain packages", header_edits(source.text, source.header, plain), automatic=False)


def _move_to_manifest(source: PythonSource, entry: Located) -> tuple[Fix, ...]:
    path = f"{source.path.partition('/')[0]}/{layout.MANIFEST_NAME}"
    manifest = source.project.manifests.get(path) or parse_manifest("")
    added = add_item(manifest, "dependencies", entry.value)
    if not added and entry.value not in [each.value for each in manifest.dependencies]:
        return ()
    kept = [each.value for each in source.header.dependencies if each is not entry]
    elsewhere = (FileChange(path, added),) if added else ()
    # A plain `uv run` reads no manifest, so the move is the user's choice.
    return (Fix(f"Move it to {path}", header_edits(source.text, source.header, kept), elsewhere, automatic=False),)


def _allows_any_connector(versions: str) -> bool:
    oldest = int(OLDEST_CONNECTOR_PYTHON.partition(".")[2])
    if lowest := re.fullmatch(r">=3\.([0-9]{1,2})", versions):
        return int(lowest[1]) <= oldest
    allowed = parse_versions(versions)
    pythons = (f"3.{minor}.{patch}" for minor in range(oldest, oldest + 10) for patch in (0, 30))
    return allowed is not None and all(python in allowed for python in pythons)
