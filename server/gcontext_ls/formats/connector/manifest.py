"""How the connector reads a manifest, and the edits that make it read one rightly. It does not know YAML."""

from typing import NamedTuple

from gcontext_ls.formats.connector.header import same_requirements, unquoted
from gcontext_ls.formats.manifest.edits import bom_edits, list_edits, root_margin
from gcontext_ls.formats.manifest.parser import Manifest, parse_manifest
from gcontext_ls.text import (
    Edit,
    Located,
    Span,
    apply_edits,
    common_prefix,
    common_suffix,
    content_start,
    lines_from,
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
    original = manifest.text
    # Dedenting can put a comment in the first column, so the list is written again after it.
    for step in (bom_edits, list_edits, _dedent, list_edits):
        manifest = parse_manifest(apply_edits(manifest.text, step(manifest, _KEY)))
        if manifest.error or _KEY not in manifest.entries:
            break
        if not is_misread(manifest):
            return (_edit_between(original, manifest.text),)
    return ()


def _edit_between(old: str, new: str) -> Edit:
    """From the start of the first line that differs to the start of the line after the last."""
    start = old.rfind("\n", 0, common_prefix(old, new)) + 1
    same_ending = common_suffix(old, new, min(len(old), len(new)) - start)
    end = next_line_start(old, len(old) - same_ending)
    return Edit(Span(start, end), new[start : len(new) - (len(old) - end)])


def _dedent(manifest: Manifest, _key: str) -> tuple[Edit, ...]:
    text, margin = manifest.text, root_margin(manifest)
    starts = [line.start for line in lines_from(text, content_start(text)) if text.startswith(margin, line.start)]
    return tuple(Edit(Span(start, start + len(margin)), "") for start in starts)
