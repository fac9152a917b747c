"""Edits to a manifest's lists. They keep comments, and write what YAML and the connector read alike."""

import json
import re
from bisect import bisect_right
from collections.abc import Sequence

from gcontext_ls.formats.manifest.parser import Entry, Manifest, parse_manifest
from gcontext_ls.formats.requirements import with_bracketed_marker
from gcontext_ls.formats.yaml_nodes import Node, yaml_string
from gcontext_ls.text import BOM, LINE_END, Edit, Span, apply_edits, line_at, newline_of, next_line_start

_COMMENT = re.compile(r"#[^\r\n]*")
_COMMA = re.compile(r"\s*+, *+")
_LIST_END = re.compile(r"(?:\s++|#[^\r\n]*+)*+\]")
_INDENT = "  "


def add_item(manifest: Manifest, key: str, *values: str) -> tuple[Edit, ...]:
    """Append to a list, which is made if it is missing. No edits if all are there, or the file must be mended first."""
    text, entry, root = manifest.text, manifest.entries.get(key), manifest.root
    listed = {with_bracketed_marker(item.value) for item in manifest.items(key)}
    new = [value for value in values if with_bracketed_marker(value) not in listed]
    if manifest.error or (root and root.kind != "mapping") or not new:
        return ()
    if root and root.style == "[":
        unfolded = apply_edits(text, block_style_edits(manifest))
        added = add_item(parse_manifest(unfolded), key, *new) if unfolded != text else ()
        return (Edit(Span(0, len(text)), apply_edits(unfolded, added)),) if added else ()
    if entry is None:
        return _new_list(manifest, key, new)
    unmarked = (Edit(Span(0, 1), ""),) if follows_mark(text, entry.key) else ()
    if entry.merged or not is_block_list(entry) or not text.startswith(f"{key}:", entry.key.span.start):
        edits = list_edits(manifest, key, new)
    else:
        items = [f"{_list_margin(text, entry)}- {spelt_item(value)}" for value in new]
        edits = sound(manifest, _lines_after(text, next_line_start(text, entry_span(text, entry).end), items))
    return edits and unmarked + edits


def list_edits(manifest: Manifest, key: str, added: Sequence[str] = ()) -> tuple[Edit, ...]:
    """Rewrite a list with a plain key, one item a line, and each comment indented on a line of its own."""
    entry, text = manifest.entries[key], manifest.text
    if entry.value.kind not in ("list", "string", "null") or not all(item.is_scalar for item in entry.items):
        return ()
    if entry.merged:
        return _new_list(manifest, key, [*(item.value for item in entry.items), *added])
    span = entry_span(text, entry)
    margin = _list_margin(text, entry) if is_block_list(entry) else margin_at(text, span.start) + _INDENT
    lines = _list_lines(text, entry, span) + [f"- {spelt_item(value)}" for value in added]
    head = f"{key}: &{entry.value.anchor}" if entry.value.anchor and entry.value.kind == "list" else f"{key}:"
    # A comment in column 0 ends the list for the connector, even between items that are there too.
    body = [(margin or _INDENT * line.startswith("#")) + line for line in lines]
    return sound(manifest, (Edit(span, newline_of(text).join([head, *body])),))


def block_style_edits(manifest: Manifest) -> tuple[Edit, ...]:
    """Turn a manifest that is written as one `{...}` into a key a line."""
    text, root = manifest.text, manifest.root
    if root is None:
        return ()
    comments = [comment.of(text) for comment in comments_between(text, root.span, root.children)]
    pairs = [f"{yaml_string(key.value)}: {value.span.of(text)}".rstrip() for key, value in root.pairs]
    return sound(manifest, (Edit(root.span, newline_of(text).join(comments + pairs)),))


def item_edits(manifest: Manifest, key: str, item: Span, values: Sequence[str]) -> tuple[Edit, ...]:
    """Put these values, or none, in the place of one item of a list."""
    entry, text = manifest.entries[key], manifest.text
    written = item.of(text).rstrip(" \r\n")
    end = item.start + len(written)
    # An anchor may be in use elsewhere, and a comment may lie inside an item of several lines.
    if entry.value.style == "*" or re.search(r"(?:^|[\s\[{,])[&#]", written):
        return ()
    if entry.value.style == "[":
        # In a flow list, commas and brackets need quotes.
        spelt = [yaml_string(value) if value.isidentifier() else json.dumps(value) for value in values]
        comma = None if values else _COMMA.match(text, end)
        if not values and not comma and not _LIST_END.match(text, end):
            return ()
        return (Edit(Span(item.start, comma.end() if comma else end), ", ".join(spelt)),)
    line = Span(line_at(text, item.start).start, line_at(text, end).end)
    margin = margin_at(text, line.start)
    if text[line.start : item.start].strip(" \t") != "-":
        return ()
    if values:
        return (Edit(Span(item.start, end), f"{newline_of(text)}{margin}- ".join(map(spelt_item, values))),)
    if comment := text[end : line.end].strip():
        return (Edit(line, (margin or _INDENT) + comment),)
    return (Edit(Span(line.start, next_line_start(text, end)), ""),)


def sound(manifest: Manifest, edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
    """The edits, unless they would break the file, as dropping an anchor that is in use would."""
    return () if parse_manifest(apply_edits(manifest.text, edits)).error else edits


def spelt_item(value: str) -> str:
    return yaml_string(with_bracketed_marker(" ".join(value.split())))


def follows_mark(text: str, key: Node) -> bool:
    """Whether a byte order mark starts a key's line, which hides it from the connector."""
    return text.startswith(BOM) and line_at(text, key.span.start).start == 1


def is_block_list(entry: Entry) -> bool:
    return entry.value.kind == "list" and not entry.value.style and bool(entry.items)


def entry_span(text: str, entry: Entry) -> Span:
    """From a key to the end of its value's last line."""
    line = line_at(text, entry.key.span.start)
    last = entry.key.span.start + len(text[entry.key.span.start : entry.value.span.end].rstrip())
    return Span(line.start + len(margin_at(text, line.start)), line_at(text, last).end)


def margin_at(text: str, offset: int) -> str:
    line = line_at(text, offset).of(text)
    return line[: len(line) - len(line.lstrip(" "))]


def comments_between(text: str, span: Span, nodes: Sequence[Node]) -> list[Span]:
    """The comments in a span that lie outside some nodes, which are in order."""
    edges = [span.start, *(edge for node in nodes for edge in node.span), span.end]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    return [Span(*found.span()) for start, end in gaps for found in _COMMENT.finditer(text, start, end)]


def _new_list(manifest: Manifest, key: str, values: Sequence[str]) -> tuple[Edit, ...]:
    text, root = manifest.text, manifest.root
    margin = margin_at(text, root.children[0].span.start) if root else ""
    lines = [f"{margin}{key}:", *(f"{margin}{_INDENT}- {spelt_item(value)}" for value in values)]
    if text == BOM:  # It would hide the key from the connector.
        return (Edit(Span(0, 1), "".join(f"{line}\n" for line in lines)),)
    return sound(manifest, _lines_after(text, _end_of_document(manifest), lines))


def _list_lines(text: str, entry: Entry, span: Span) -> list[str]:
    """Items and comments in order. A comment beside an item goes above it, and one after a whole list goes first."""
    items = [f"- {_kept_spelling(text, item)}" for item in entry.items]
    if entry.value.style == "*" or not LINE_END.search(text, *span):
        return [comment.of(text).rstrip() for comment in comments_between(text, span, [entry.key, entry.value])] + items
    ends = [item.span.end for item in entry.items]
    placed = [(index, 1, line) for index, line in enumerate(items)]
    for comment in comments_between(text, span, [entry.key, *entry.items]):
        passed = bisect_right(ends, comment.start)
        beside = passed > 0 and line_at(text, comment.start).start < ends[passed - 1]
        placed.append((passed - beside, 0, comment.of(text).rstrip()))
    return [line for *_, line in sorted(placed, key=lambda each: each[:2])]


def _kept_spelling(text: str, item: Node) -> str:
    """An item keeps its quotes where they do no harm."""
    written, value = item.span.of(text), item.value
    if item.kind != "string" or (written[1:-1] == value == with_bracketed_marker(value) and item.style in ("'", '"')):
        return written
    return spelt_item(value)


def _list_margin(text: str, entry: Entry) -> str:
    """The indentation of a block list's dashes."""
    dash = re.compile(r"[\r\n]( *)-\s").search(text, entry.key.span.end, entry.items[0].span.start + 1)
    return dash[1] if dash else margin_at(text, entry.key.span.start) + _INDENT


def _end_of_document(manifest: Manifest) -> int:
    marker = re.compile(r"(?<=[\r\n])\.\.\.(?!\S)").search(
        manifest.text, manifest.root.span.end if manifest.root else 0
    )
    return marker.start() if marker else len(manifest.text)


def _lines_after(text: str, offset: int, lines: list[str]) -> tuple[Edit, ...]:
    """Insert at the start of a line, or at the end of a text that may lack its last line end."""
    newline = newline_of(text)
    unended = line_at(text, offset).start < offset
    return (Edit.insert(offset, newline * unended + "".join(line + newline for line in lines)),)
