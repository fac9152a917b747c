"""What the gcontext connector (0.3.3) makes of headers and manifests. It knows neither TOML nor YAML.

tests/interop holds this to the real one.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gcontext_ls.formats.manifest.edits import bom_edits, list_edits, root_margin
from gcontext_ls.formats.manifest.parser import Manifest, parse_manifest
from gcontext_ls.formats.requirements import parse_requirement, parse_versions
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

OLDEST_PYTHON_MINOR = 11
# A cause and its remedy, in headers and manifests alike.
QUOTE_STRIPPED = "strips the quote that ends this marker", "Put the marker in parentheses"
# Anywhere in a line will do, and so will a string.
LOOSE_OPENER = re.compile(r"#\s*+///\s*+script")
LOOSE_CLOSER = re.compile(r"#\s*+///")
ARRAY_OPENING = re.compile(r"dependencies\s*+=\s*+\[")
_KEY = "dependencies"


def array_taken(text: str, start: int = 0) -> Span | None:
    """The inside of the array that it takes for a script's dependencies: up to the first `]`, wherever that is."""
    opener = LOOSE_OPENER.search(text, start)
    closer = opener and LOOSE_CLOSER.search(text, opener.end())
    opening = opener and closer and ARRAY_OPENING.search(text, opener.end(), closer.start())
    if not (opening and closer):
        return None
    end = text.find("]", opening.end(), closer.start())
    return Span(opening.end(), end) if end >= 0 else None


def reads_as(inside_array: str, meant: Iterable[str]) -> bool:
    """It drops the `#` that starts each line, and splits at every comma."""
    pieces = [unquoted(piece) for piece in re.sub(r"(?<=[\r\n])#++", "", inside_array).split(",")]
    return "]" not in inside_array and same_requirements([piece for piece in pieces if piece], meant)


def unquoted(entry: str) -> str:
    """An entry loses all the quotes at its ends."""
    return entry.strip().strip("'\"")


def same_requirements(read: Iterable[str], meant: Iterable[str]) -> bool:
    left, right = {text.strip() for text in read}, {text.strip() for text in meant}
    return left == right or _parsed(left) == _parsed(right)


def allows_every_python(versions: str) -> bool:
    """Whether a `requires-python` allows each Python that the connector, or this program, may run on."""
    if lowest := re.fullmatch(r">=3\.([0-9]{1,2})", versions):  # The usual form needs no import of `packaging`.
        return int(lowest[1]) <= OLDEST_PYTHON_MINOR
    allowed = parse_versions(versions)
    minors = range(OLDEST_PYTHON_MINOR, OLDEST_PYTHON_MINOR + 10)
    return allowed is not None and all(f"3.{minor}.{patch}" in allowed for minor in minors for patch in (0, 30))


def _parsed(texts: set[str]) -> set[object]:
    return {parse_requirement(text) or text for text in texts}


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
