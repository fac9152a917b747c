"""Whether a manifest is YAML of the right shape."""

import re
from collections.abc import Callable, Iterator

from gcontext_ls.db.sources import ManifestSource
from gcontext_ls.formats.manifest.edits import comments_between, entry_span, item_edits, list_edits, sound
from gcontext_ls.formats.manifest.parser import LIST_KEYS, Entry, Manifest, entry_of, parse_manifest, secret_items
from gcontext_ls.formats.requirement_slips import requirement_slip
from gcontext_ls.formats.yaml_nodes import Node, yaml_string
from gcontext_ls.rules.manifest.ownership import key_meant, ours_only
from gcontext_ls.rules.model import Example, Fix, Problem, Related, Severity, rule
from gcontext_ls.rules.offers import offer
from gcontext_ls.text import (
    LINE_END,
    Edit,
    Span,
    apply_edits,
    content_start,
    line_at,
    newline_of,
    next_line_start,
)

_GOOD = "dependencies:\n  - httpx\n"
_KEYS = "(?:dependencies|secrets|description|name)"
_SLIPS: list[tuple[str, Callable[[re.Match[str]], str], str]] = [
    (r"^ *+\t[ \t]*+", lambda found: found[0].expandtabs(2), "Indent with spaces"),
    (r"[\xa0\u2000-\u200b\u202f\u3000]", lambda found: " ", "Replace the invisible characters with spaces"),
    (r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]", lambda found: "", "Remove the control character"),
    (r"^```.*+\n?", lambda found: "", "Remove the Markdown fence"),
    (r"^( *+)[*\u2013\u2014\u2022](?= )", lambda found: f"{found[1]}-", "Start each item with `-`"),
    (r"(?<=[\"']),(?= *+\r?$)", lambda found: "", "Remove the comma after the item"),
    (r"^ ++(?=(?:dependencies|secrets):)", lambda found: "", "Start the key in the first column"),
    (r"^ *+-(?=[\w\"'])", lambda found: f"{found[0]} ", "Put a space after the dash"),
    (rf"^({_KEYS})(?::(?=\S)| *+= *+)", lambda found: f"{found[1]}: ", "Write a colon and a space after the key"),
    (rf"^{_KEYS}(?= *+\r?$)", lambda found: f"{found[0]}:", "Put a colon after the key"),
    (
        r"^((?:description|summary|name): ++)((?![\"'|>#])(?:\S| ++(?![#\r\n]|\Z))++)",
        lambda found: found[1] + yaml_string(found[2]),
        "Put quotes around the text",
    ),
]
_REMEDIES = {
    "UTF-8": "Save the file as UTF-8",
    "document": "Remove the `---`",
    "quoted scalar": "Close the quotes, and double any backslash",
    "flow": "Close the brackets, with commas between the items",
    "block": "Line it up with the other keys or items",
    "": "Check the indentation, and put quotes around text that holds `: ` or starts with a sign",
}
_LOSSES = {
    "dependencies": "these packages are not installed",
    "secrets": "these secrets are not declared",
    "description": "the module has no description",
    "name": "the module has no name",
}


def _example(bad: str, good: str = _GOOD) -> Example:
    return Example("stripe/module.yaml", bad, good)


@rule("manifest-invalid-yaml", Severity.ERROR, ManifestSource, _example("dependencies:\n\t- httpx\n"))
@ours_only
def invalid_yaml(source: ManifestSource) -> Iterator[Problem]:
    """A manifest is not valid YAML.

    Its dependencies and secrets cannot be relied on. A manifest may be 512 KiB long and nested 64 levels deep, and
    its aliases may stand for 10,000 values; past that it is not read.
    """
    error = source.manifest.error
    if error and error.over_limit:
        yield Problem(error.span, f"This manifest is not read, as {error.problem}. Make it smaller.")
    elif error:
        fixes = _repair(source.manifest)
        remedy = fixes[0].title if fixes else _remedy(source.text, error.problem)
        message = f"This is not valid YAML ({error.problem}), so the manifest cannot be read. {remedy}."
        yield Problem(error.span, message, fixes)


@rule("manifest-not-a-mapping", Severity.ERROR, ManifestSource, _example("- httpx\n"))
@ours_only
def not_a_mapping(source: ManifestSource) -> Iterator[Problem]:
    """A manifest is a list or plain text, and not keys with values.

    Nothing in it is installed or declared. An empty manifest is valid.
    """
    manifest, root = source.manifest, source.manifest.root
    if manifest.error or root is None or root.kind == "mapping":
        return
    fixes = _repair(manifest)
    if root.kind == "list" and not root.style and all(item.kind == "string" for item in root.children):
        key = "secrets" if all(item.value.isupper() for item in root.children) else "dependencies"
        edit = Edit.insert(line_at(source.text, root.span.start).start, f"{key}:{newline_of(source.text)}")
        fixes = offer(f"Put the list under `{key}:`", sound(manifest, (edit,)), automatic=False)
    remedy = fixes[0].title if fixes else "Write keys such as `dependencies:` and `secrets:`"
    message = f"This manifest has no keys, so nothing in it is installed or declared. {remedy}."
    yield Problem(_first_line(source.text, root.span), message, fixes)


@rule(
    "manifest-repeated-key",
    Severity.ERROR,
    ManifestSource,
    _example(f"{_GOOD}dependencies:\n  - rich\n", f"{_GOOD}  - rich\n"),
)
@ours_only
def repeated_key(source: ManifestSource) -> Iterator[Problem]:
    """A key is written twice in one mapping.

    YAML readers keep only the last value, or refuse the file.
    """
    manifest = source.manifest
    pending = [manifest.root] if manifest.root and not manifest.error else []
    for node in pending:
        pending += [child for child in node.children if child.style != "*"]
        seen: dict[str, tuple[Node, Node]] = {}
        for key, value in node.pairs:
            if key.is_scalar and (earlier := seen.get(key.value)):
                is_last = node is manifest.root and key.value in LIST_KEYS and manifest.entries[key.value].key is key
                yield Problem(
                    key.span,
                    "This key is already set above, so the earlier value is lost. Merge the two.",
                    _merge(manifest, entry_of(source.text, *earlier)) if is_last else (),
                    (Related(earlier[0].span, "The earlier one."),),
                )
            seen[key.value] = key, value


@rule("manifest-misspelt-key", Severity.WARNING, ManifestSource, _example(_GOOD.replace("dencies", "dancies")))
@ours_only
def misspelt_key(source: ManifestSource) -> Iterator[Problem]:
    """A key is close to `dependencies`, `secrets`, `description` or `name`, but is not it.

    It is ignored without a word. Keys that are like none of these are left alone, as gcontext releases add their own.
    """
    manifest = source.manifest
    taken = set(manifest.entries)
    for key in () if manifest.error else manifest.keys:
        if meant := key_meant(key.value):
            remedy = f"Merge it into `{meant}`" if meant in taken else f"Write `{meant}`"
            effect = "it has no effect" if meant in manifest.entries else _LOSSES[meant]
            fixes = () if meant in taken else offer(remedy, sound(manifest, (Edit(key.span, meant),)))
            yield Problem(key.span, f"Nothing reads `{key.value}`, so {effect}. {remedy}.", fixes)
            taken.add(meant)


@rule("manifest-wrong-type", Severity.ERROR, ManifestSource, _example("dependencies: httpx\n"))
@ours_only
def wrong_type(source: ManifestSource) -> Iterator[Problem]:
    """A value in a manifest has the wrong type.

    `dependencies` and `secrets` are lists of strings, and `description` and `name` are strings. YAML reads some bare
    words, such as `3.10` and `no`, as numbers and booleans.
    """
    manifest = source.manifest
    for key, entry in () if manifest.error else manifest.entries.items():
        value = entry.value
        if key in LIST_KEYS:
            yield from _list_types(manifest, key, entry)
        elif key in _LOSSES and value.kind not in ("string", "null"):
            # Brackets on one line are text that lacks its quotes.
            is_text = value.is_scalar or (value.span == _first_line(source.text, value.span) and value.style == "[")
            edit = Edit(value.span, yaml_string(value.value or value.span.of(source.text)))
            yield Problem(
                _first_line(source.text, value.span),
                f"`{key}` is read as a {value.kind}, so {_LOSSES[key]}. Write it as text, in quotes.",
                offer("Put quotes around it", sound(manifest, (edit,)) if is_text else ()),
            )


def _list_types(manifest: Manifest, key: str, entry: Entry) -> Iterator[Problem]:
    text, value = manifest.text, entry.value
    # A value beside a name is the graver fault, and has a rule of its own.
    with_values = [item.span.start for item in secret_items(text, entry) if item.beside] if key == "secrets" else []
    if value.kind not in ("list", "null") and not (value.pairs and with_values):
        message = f"`{key}` is a {value.kind} and not a list, so {_LOSSES[key]}. Write each item on a line, after `- `."
        fixes = offer("Write it as a list", list_edits(manifest, key) or _dashed(manifest, key, value))
        yield Problem(entry.key.span if value.pairs else _first_line(text, value.span), message, fixes)
    skipped = set(with_values)
    for item in entry.items if value.style != "*" else ():
        if item.kind == "null" and not item.value:
            edits = item_edits(manifest, key, item.span, ())
            message = "This item is empty, so it names nothing. Remove it."
            yield Problem(line_at(text, item.span.start), message, offer("Remove the item", edits))
        elif item.kind != "string" and skipped.isdisjoint([item.span.start, *(k.span.start for k, _ in item.pairs)]):
            meant = _as_string(key, *item.children) if len(item.pairs) == 1 else None
            example = "httpx>=0.27" if key == "dependencies" else "STRIPE_API_KEY"
            yield Problem(
                _first_line(text, item.span),
                f"This item is read as a {item.kind}, so it is left out. Write a string, such as `{example}`.",
                offer("Write it as a string", item_edits(manifest, key, item.span, [meant]) if meant else ()),
            )


def _as_string(key: str, name: Node, version: Node) -> str | None:
    """What `httpx: 0.27`, or a name with a stray colon, stands for."""
    if not (name.is_scalar and version.is_scalar) or (key == "secrets" and (version.value or name.value == "name")):
        return None
    written = f"{name.value} {version.value}".strip()
    slip = requirement_slip(written) if key == "dependencies" else None
    if slip is None:
        return written.replace(" ", "", 1)
    return slip.meant[0] if slip.meant and len(slip.meant) == 1 else None


def _dashed(manifest: Manifest, key: str, mapping: Node) -> tuple[Edit, ...]:
    """Turn each pair of a block mapping into an item."""
    meant = [(Span(name.span.start, value.span.end), _as_string(key, name, value)) for name, value in mapping.pairs]
    edits = tuple(Edit(span, f"- {yaml_string(string)}") for span, string in meant if string)
    return sound(manifest, edits) if len(edits) == len(meant) and not mapping.style else ()


def _merge(manifest: Manifest, earlier: Entry) -> tuple[Fix, ...]:
    text, key = manifest.text, earlier.key.value
    if earlier.value.kind not in ("list", "null") or any(item.kind != "string" for item in earlier.items):
        return ()
    listed = {item.value for item in manifest.items(key)}
    rewrite = list_edits(manifest, key, [item.value for item in earlier.items if item.value not in listed])
    span = entry_span(text, earlier)
    written = [earlier.value] if earlier.value.style == "*" else earlier.items
    comments = "".join(each.of(text) + newline_of(text) for each in comments_between(text, span, written))
    removal = Edit(Span(line_at(text, span.start).start, next_line_start(text, span.end)), comments)
    is_block = manifest.root is not None and not manifest.root.style
    return offer("Merge the two lists", sound(manifest, (removal, *rewrite)) if rewrite and is_block else ())


def _repair(manifest: Manifest) -> tuple[Fix, ...]:
    """The first known slip whose mending makes the manifest readable, or readable further."""
    start = content_start(manifest.text)
    for pattern, replacement, remedy in _SLIPS:
        found = re.finditer(pattern, manifest.text[start:], re.MULTILINE)
        edits = tuple(Edit(Span(*each.span()).shifted(start), replacement(each)) for each in found)
        if edits and _reads_further(parse_manifest(apply_edits(manifest.text, edits)), manifest):
            return (Fix(remedy, edits),)
    return ()


def _remedy(text: str, problem: str) -> str:
    if re.search(r"(?m)^<{7} ", text):
        return "Resolve the merge conflict"
    return next(remedy for words, remedy in _REMEDIES.items() if words in problem)


def _reads_further(after: Manifest, before: Manifest) -> bool:
    if after.error and before.error:
        return after.text.count("\n", 0, after.error.span.start) > before.text.count("\n", 0, before.error.span.start)
    return not after.error and bool(after.entries or not after.root)


def _first_line(text: str, span: Span) -> Span:
    end = LINE_END.search(text, *span)
    return Span(span.start, end.start() if end else span.end)
