"""How the connector reads a manifest, and the edits that make it read one rightly. It does not know YAML."""

from typing import NamedTuple

from gcontext_ls.formats.connector.header import same_requirements, unquoted
from gcontext_ls.formats.manifest import edits
from gcontext_ls.formats.manifest.parser import Manifest, parse_manifest
from gcontext_ls.text import (
    Edit,
    Located,
    Span,
    apply_edits,
    content_start,
    line_at,
    lines_from,
    newline_of,
    next_line_start,
)

_KEY = "dependencies"


class ManifestReading(NamedTuple):
    opened: Span | None = None  # The `dependencies:` that it starts from.
    items: tuple[Located, ...] = ()  # Each spans the text after its dash.
    stopped: int | None = None  # Where it gives up before the end of the file.

    def gives(self, *meant: str) -> bool:
        return same_requirements([item.value for item in self.items], meant)


def manifest_reading(text: str) -> ManifestReading:
    """From the first `dependencies:` at any depth it takes each `- ` line, until other text starts in column 0."""
    opened, items, offset = None, [], 0
    for line in text.splitlines(keepends=True):
        content = line.strip()
        start = offset + line.index(content)
        if content.startswith(f"{_KEY}:"):
            opened = opened or Span(start, start + len(_KEY))
        elif opened and content.startswith("- "):
            items.append(Located(unquoted(content[2:]), Span(start + 2, start + len(content))))
        elif opened and content and start == offset:
            return ManifestReading(opened, tuple(items), start)
        offset += len(line)
    return ManifestReading(opened, tuple(items))


def is_misread(manifest: Manifest) -> bool:
    return not manifest_reading(manifest.text).gives(*(each.value for each in manifest.dependencies))


def plain_form_edits(manifest: Manifest) -> tuple[Edit, ...]:
    """Rewrite no more than it takes for the connector to read the list. No edits if nothing does."""
    text = manifest.text
    # Dedenting can put a comment in the first column, so the list is written again after it.
    for step in (edits.block_style_edits, _remove_bom, _rewrite_list, _dedent, _rewrite_list, _put_list_first):
        manifest = parse_manifest(apply_edits(manifest.text, edits.unless_breaking(manifest, *step(manifest))))
        if not is_misread(manifest):
            return edits.edits_between(text, manifest.text)
    return ()


def _remove_bom(manifest: Manifest) -> tuple[Edit, ...]:
    return edits.bom_edits(manifest, _KEY)


def _rewrite_list(manifest: Manifest) -> tuple[Edit, ...]:
    entry = manifest.entries.get(_KEY)
    return edits.list_edits(manifest, _KEY) if entry and (entry.items or entry.value.style == "*") else ()


def _dedent(manifest: Manifest) -> tuple[Edit, ...]:
    text, margin = manifest.text, edits.root_margin(manifest)
    starts = [line.start for line in lines_from(text, content_start(text)) if text.startswith(margin, line.start)]
    return tuple(Edit(Span(start, start + len(margin)), "") for start in starts)


def _put_list_first(manifest: Manifest) -> tuple[Edit, ...]:
    """The connector then stops before any line that only looks like the key."""
    assert manifest.root
    text, entry = manifest.text, manifest.entries.get(_KEY)
    top = line_at(text, manifest.root.children[0].span.start).start
    start = 0 if top == content_start(text) else top  # A byte order mark would hide the key.
    if entry is None or entry.merged:
        return (Edit(Span(start, top), f"{_KEY}: []{newline_of(text)}"),)
    place = edits.entry_span(text, entry)
    written = _KEY + ":" + text[entry.key.span.end : place.end].partition(":")[2]
    moved = written + newline_of(text) + text[top : place.start]
    return (Edit(Span(start, next_line_start(text, place.end)), moved),)
