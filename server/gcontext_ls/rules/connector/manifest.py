"""Manifests that are valid, but that the connector reads wrongly or not at all."""

from collections.abc import Iterator
from typing import NamedTuple

from gcontext_ls.db.sources import ManifestSource
from gcontext_ls.formats import layout
from gcontext_ls.formats.connector_reading import ManifestReading, manifest_reading, same_requirements
from gcontext_ls.formats.manifest.edits import (
    add_item,
    block_style_edits,
    entry_span,
    follows_mark,
    is_block_list,
    list_edits,
    margin_at,
    sound,
    spelt_item,
)
from gcontext_ls.formats.manifest.parser import Entry, Manifest, parse_manifest
from gcontext_ls.formats.requirements import requirement_name, with_bracketed_marker
from gcontext_ls.formats.yaml_nodes import Node
from gcontext_ls.rules.manifest.ownership import ours_only
from gcontext_ls.rules.model import Example, FileChange, Fix, Problem, Severity, rule
from gcontext_ls.rules.offers import offer
from gcontext_ls.text import (
    Edit,
    Span,
    apply_edits,
    content_start,
    line_at,
    lines_from,
    newline_of,
    next_line_start,
)

_PATH = "stripe/module.yaml"
_GOOD = "dependencies:\n  - httpx\n"
_KEY = "dependencies"


class _Misreading(NamedTuple):
    reading: ManifestReading
    entry: Entry | None
    place: Span  # Of the whole entry; empty where there is none.


@rule("connector-manifest-unread", Severity.WARNING, ManifestSource, Example(_PATH, "dependencies: [httpx]\n", _GOOD))
@ours_only
def manifest_unread(source: ManifestSource) -> Iterator[Problem]:
    """The connector installs nothing from a manifest's `dependencies`, and says nothing.

    It knows only a plain `dependencies:` with one `- item` a line below it. Brackets, a lone string, an alias, quotes
    around the key, a space before the colon and a byte order mark before the key all hide the list.
    """
    found, manifest, text = _misreading(source), source.manifest, source.text
    if not (found and found.entry and found.entry.items and manifest.root):
        return
    key, value = found.entry.key, found.entry.value
    span, remedy, edits = key.span, "Write a plain `dependencies:`, with one `- item` a line", None
    if manifest.root.style:
        cause, edits = "does not read a manifest in braces", block_style_edits(manifest)
    elif follows_mark(text, key):
        cause, remedy = "does not see a key after a byte order mark", "Remove the byte order mark"
        edits = (Edit(Span(0, 1), ""),)
    elif found.entry.merged:
        cause = "does not follow `<<`"
    elif not text.startswith(f"{_KEY}:", found.place.start):
        cause = "does not see a key with quotes around it or a space before its colon"
    elif not is_block_list(found.entry):
        cause = {"*": "does not follow an alias", "[": "does not read a list in brackets"}.get(value.style, "")
        span, cause = value.span, cause or "does not read a string in place of the list"
    else:
        return
    fixes = offer(remedy, list_edits(manifest, _KEY) if edits is None else edits)
    yield Problem(span, f"The connector {cause}, so it silently installs none of these. {remedy}.", fixes)


@rule(
    "connector-manifest-cut-short",
    Severity.WARNING,
    ManifestSource,
    Example(_PATH, f"{_GOOD}# For tables\n  - rich\n", f"{_GOOD}  # For tables\n  - rich\n"),
)
@ours_only
def manifest_cut_short(source: ManifestSource) -> Iterator[Problem]:
    """A comment in the first column lies inside a manifest's `dependencies`.

    The connector takes it for the end of the list, and silently drops the items below it.
    """
    found = _misreading(source)
    stopped = found.reading.stopped if found and found.entry and is_block_list(found.entry) else None
    if found and stopped is not None and found.place.start < stopped < found.place.end and source.text[stopped] == "#":
        message = "The connector ends the list at this line, so it silently drops the items below. Indent it."
        fixes = offer("Indent the comment", list_edits(source.manifest, _KEY))
        yield Problem(line_at(source.text, stopped), message, fixes)


@rule(
    "connector-manifest-item",
    Severity.WARNING,
    ManifestSource,
    Example(_PATH, "dependencies:\n  - httpx  # For the API\n", "dependencies:\n  # For the API\n  - httpx\n"),
)
@ours_only
def manifest_item(source: ManifestSource) -> Iterator[Problem]:
    """The connector misreads an item of a manifest's `dependencies`.

    It takes the whole rest of the line after `- `, comment included, and strips all quotes from its ends. So a comment
    belongs on a line of its own, and a marker that ends in a quote belongs in parentheses.
    """
    found, text = _misreading(source), source.text
    if not (found and found.entry and is_block_list(found.entry)):
        return
    rewrite: tuple[Edit, ...] = ()
    for item in found.entry.items:
        line = line_at(text, item.span.start)
        read = _items_read(line.of(text))
        if requirement_name(item.value) and not same_requirements(read, [item.value]):
            span, cause, remedy = _item_fault(text, item, line)
            effect = "every script of the module fails when an agent runs it" if read else "it is not installed"
            rewrite = rewrite or list_edits(source.manifest, _KEY)
            spelt = spelt_item(item.value)
            helps = same_requirements(_items_read(f"- {spelt}"), [item.value])
            yield Problem(
                span, f"The connector {cause}, so {effect}. {remedy}.", offer(remedy, rewrite if helps else ())
            )


@rule(
    "connector-manifest-wrong-list",
    Severity.WARNING,
    ManifestSource,
    Example(
        _PATH,
        "  dependencies:\n    - httpx\n  secrets:\n    - STRIPE_API_KEY\n",
        f"{_GOOD}secrets:\n  - STRIPE_API_KEY\n",
    ),
)
@ours_only
def manifest_wrong_list(source: ManifestSource) -> Iterator[Problem]:
    """The connector installs items that are not a manifest's dependencies.

    It starts at the first line that begins with `dependencies:`, at any depth, and takes every `- item` until a line
    starts in the first column. In a file that is indented as a whole, that includes the names of secrets, which anyone
    could publish as packages.
    """
    found, manifest, text = _misreading(source), source.manifest, source.text
    if not (found and found.reading.opened and manifest.root):
        return
    opened, stopped = found.reading.opened, found.reading.stopped
    strays = [item for item in found.reading.items if not found.place.touches(item.span)]
    if not strays and not (stopped is not None and stopped <= found.place.start):
        return
    if margin := margin_at(text, manifest.root.children[0].span.start):
        cause, remedy = "cannot tell where a list ends in an indented file", "Start the keys in the first column"
        edits = _dedent(manifest, margin, found.place)
    else:
        cause = "takes this for the module's `dependencies:`"
        remedy, edits = _defuse(manifest, opened, found)
    effect = "installs the wrong items" if strays else "never reaches the real list"
    yield Problem(opened, f"The connector {cause}, so it {effect}. {remedy}.", offer(remedy, edits))


@rule(
    "connector-manifest-ignored",
    Severity.WARNING,
    ManifestSource,
    Example("stripe/module.yml", _GOOD, _GOOD, good_path=_PATH),
)
@ours_only
def manifest_ignored(source: ManifestSource) -> Iterator[Problem]:
    """A manifest is where the connector does not look.

    It reads only a file named exactly `module.yaml` in a script's top-level folder. A manifest further down is safe
    once the top-level one lists its dependencies too.
    """
    manifest, path = source.manifest, source.path
    if _is_read(path) or manifest.root is None:
        return
    entry = manifest.entries.get(_KEY)
    span = entry.key.span if entry else line_at(source.text, manifest.root.span.start)
    effect = "none of its packages is installed when an agent runs a script" if entry else "it has no effect there"
    if not layout.is_manifest(path):
        yield Problem(span, f"The connector reads only `module.yaml`, so {effect}. Rename this file.")
        return
    cause = "The connector reads manifests only in top-level folders"
    if "/" not in path:
        yield Problem(span, f"{cause}, so {effect}. Move it into the module's folder.")
        return
    top = f"{path.partition('/')[0]}/{layout.MANIFEST_NAME}"
    above = source.project.manifests.get(top) or parse_manifest("")
    listed = {with_bracketed_marker(each.value) for each in above.dependencies}
    missing = [each.value for each in manifest.dependencies if with_bracketed_marker(each.value) not in listed]
    if missing or not manifest.dependencies:
        yield Problem(span, f"{cause}, so {effect}. List what it holds in {top}.", _add_all(top, above, missing))


def _is_read(path: str) -> bool:
    return layout.is_manifest(path) and path.count("/") == 1


def _misreading(source: ManifestSource) -> _Misreading | None:
    """None too while the list has a fault of its own that leaves its meaning in doubt."""
    manifest, entry = source.manifest, source.manifest.entries.get(_KEY)
    if manifest.error or not manifest.entries or not _is_read(source.path):
        return None
    if entry and (entry.value.pairs or any(item.kind != "string" for item in entry.items)):
        return None
    reading = manifest_reading(source.text)
    is_repeated = sum(key.value == _KEY for key in manifest.keys) > 1
    meant = [each.value for each in manifest.dependencies]
    if is_repeated or same_requirements([each.value for each in reading.items], meant):
        return None
    return _Misreading(reading, entry, entry_span(source.text, entry) if entry else Span(0, 0))


def _items_read(line: str) -> list[str]:
    return [each.value for each in manifest_reading(f"{_KEY}:\n{line}").items]


def _item_fault(text: str, item: Node, line: Span) -> tuple[Span, str, str]:
    comment = text.find("#", item.span.end, line.end)
    if comment >= 0:
        return Span(comment, line.end), "takes this comment for part of the item", "Move it to a line of its own"
    if item.value.rstrip().endswith(("'", '"')):
        return item.span, "strips the quote that ends this marker", "Put the marker in parentheses"
    return item.span, "takes only plain text after a dash and a space", "Write the item plainly, on its dash's line"


def _dedent(manifest: Manifest, margin: str, entry: Span) -> tuple[Edit, ...]:
    text = manifest.text
    lines = [line for line in lines_from(text, content_start(text)) if text.startswith(margin, line.start)]
    # In the first column, a comment inside the list would end it.
    moved = [line for line in lines if not (entry.touches(line) and text.startswith(f"{margin}#", line.start))]
    dedented = apply_edits(text, (Edit(Span(line.start, line.start + len(margin)), "") for line in moved))
    # As one edit, it is never applied together with a fix that keeps the old indentation.
    return sound(manifest, (Edit(Span(content_start(text), len(text)), dedented[content_start(text) :]),))


def _defuse(manifest: Manifest, decoy: Span, found: _Misreading) -> tuple[str, tuple[Edit, ...]]:
    """Keep the connector from a line that only looks like the key, without changing what the YAML means."""
    assert manifest.root
    text, newline = manifest.text, newline_of(manifest.text)
    if _is_key(manifest.root, decoy):
        remedy = "Put quotes around this key" + ("" if found.entry else ", or move it to the top level")
        return remedy, sound(manifest, (Edit(decoy, f'"{_KEY}"'),))
    top = line_at(text, manifest.root.children[0].span.start).start
    # A byte order mark would hide the key.
    place = Span(0 if top == content_start(text) else top, top)
    if found.entry is None or (found.entry.merged and not found.entry.items):
        return "Put `dependencies: []` first", sound(manifest, (Edit(place, f"{_KEY}: []{newline}"),))
    first = _KEY + ":" + text[found.entry.key.span.end : found.place.end].partition(":")[2]
    if top < found.place.start:
        removal = Edit(Span(found.place.start, next_line_start(text, found.place.end)), "")
        edits: tuple[Edit, ...] = (Edit(place, first + newline), removal)
    else:
        edits = (Edit(Span(place.start, found.place.end), first),)
    return "Put a plain `dependencies:` first", () if found.entry.merged else sound(manifest, edits)


def _is_key(node: Node, span: Span) -> bool:
    inside = [child for child in node.children if child.span.touches(span) and child.style != "*"]
    return any(key.span == span for key, _ in node.pairs) or any(_is_key(child, span) for child in inside)


def _add_all(path: str, manifest: Manifest, requirements: list[str]) -> tuple[Fix, ...]:
    edits = add_item(manifest, _KEY, *requirements) if requirements else ()
    return (Fix(f"Add them to {path}", elsewhere=(FileChange(path, edits),), automatic=False),) if edits else ()
