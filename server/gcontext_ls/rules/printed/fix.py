"""The quick fix: takes the secret out of what is shown, and nothing else."""

import ast
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.rules.model import Fix
from gcontext_ls.semantic.import_edits import import_edits
from gcontext_ls.semantic.taint.trace import BlockId, Mask, MaskKind
from gcontext_ls.text import Edit, Span

_OPENING_QUOTE = re.compile(r"""[A-Za-z]{0,2}(["'])""")
_DEBUG_MARK = re.compile(r"(?P<brackets>[ )]*)= *(?=(?P<next>[!:}]))")  # The end of `{key=}` or `{key = !s}`.
_LONGEST_COMPARED = 300
_NEEDS_NO_BRACKETS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call)


def masking_fixes(source: PythonSource, masks: Sequence[Mask], edits: Sequence[Edit]) -> tuple[Fix, ...]:
    """Printing the value may be what the script is for, so the fix is never automatic."""
    if not edits or any(first.span.end > second.span.start for first, second in pairwise(sorted(edits))):
        return ()
    imports: dict[Edit, None] = {}
    for mask, edit in zip(masks, edits, strict=True):
        needed = import_edits(source, "re", edit.span.start) if mask.kind is MaskKind.QUERY else ()
        if needed is None:
            return ()
        imports |= dict.fromkeys(needed)
    kinds = {mask.kind for mask in masks}
    if kinds <= {MaskKind.SECRET, MaskKind.ALTERNATIVE}:
        title = "Print whether it is set"
    else:
        title = "Print only the kind of error" if kinds == {MaskKind.ERROR} else "Mask the secret in it"
    return (Fix(title, (*imports, *edits), automatic=False),)


def mask_edits(masks: Sequence[Mask]) -> list[tuple[BlockId, Edit]]:
    """An edit for each mask, within its block; or none at all."""
    edits = [(mask.site.block_id, edit) for mask in masks if (edit := _mask_edit(mask))]
    return edits if len(edits) == len(masks) else []


def _mask_edit(mask: Mask) -> Edit | None:
    block, node, span = mask.site.block_id.block, mask.site.node, mask.site.span
    subject = span.of(block.text)
    f_string = _f_string_around(block, span)
    if f_string and not _reads_as(subject, node):
        return None
    if not isinstance(node, _NEEDS_NO_BRACKETS) or "\n" in subject or "\r" in subject:
        subject = f"({subject})"
    replacement = _replacement(mask, subject, _free_quote(f_string) if f_string else '"')
    if not replacement:
        return None
    before, after = block.text[: span.start].rstrip()[-1:], block.text[span.end :].lstrip()[:1]
    if mask.kind is MaskKind.SECRET:
        needs_brackets = before not in "(,{=:[" or after not in "),}]!:="
    else:
        needs_brackets = mask.kind is MaskKind.ENTRIES and before == "{"
    edit = Edit(span, f"({replacement})" if needs_brackets else replacement)
    return _keeping_label(block, edit, f_string[-1]) if f_string else edit


def _replacement(mask: Mask, subject: str, quote: str) -> str | None:
    """`quote` is empty where no string can be written."""

    def string(text: str) -> str:
        return f"{quote}{text}{quote}"

    match mask.kind:
        case MaskKind.ERROR:
            return f"type({subject}).__name__"
        case MaskKind.SECRET if quote:
            return f"{string('set')} if {subject} else {string('not set')}"
        case MaskKind.SECRET:
            return f"str(bool({subject}))"
        case MaskKind.ALTERNATIVE if quote:
            return f"({subject} and {string('set')})"
        case MaskKind.ENTRIES if quote and ":=" not in subject:
            choices = "".join(f"{string(scheme + '***')} if name == {string(key)} else " for key, scheme in mask.keys)
            return f"{{name: {choices}value for name, value in {subject}.items()}}"
        case MaskKind.QUERY if quote:
            pattern = f"(?<=[?&]{mask.keys[0][0]}=)[^&]*"
            return f"re.sub({string(pattern)}, {string('***')}, str({subject}))"
    return None


def _keeping_label(block: Block, edit: Edit, quote: str) -> Edit | None:
    """`{key=}` prints its own source, so that becomes plain text before the field."""
    text, (start, end) = block.text, edit.span
    for field in block.nodes(ast.FormattedValue):
        value = block.span(field.value)
        if value.start <= start and end <= value.end and (mark := _DEBUG_MARK.match(text, value.end)):
            brace = text.rfind("{", 0, value.start)
            label = text[brace + 1 : mark.end()]
            expression = text[brace + 1 : start] + edit.text + text[end : mark.end("brackets")]
            conversion = "!r" if mark["next"] == "}" else ""  # What such a field does unless it says otherwise.
            is_plain = set(label).isdisjoint("{}\\\r\n") and quote not in label
            return Edit(Span(brace, mark.end()), f"{label}{{{expression}{conversion}") if is_plain else None
    return edit


@query
def _f_strings(block: Block) -> list[Span]:
    """The outermost ones, in order."""
    found: list[Span] = []
    for span in sorted(map(block.span, block.nodes(ast.JoinedStr)), key=lambda span: (span.start, -span.end)):
        if not found or span.start >= found[-1].end:
            found.append(span)
    return found


def _f_string_around(block: Block, span: Span) -> str:
    spans = _f_strings(block)
    index = bisect_right(spans, span.start, key=lambda each: each.start) - 1
    is_inside = index >= 0 and span.start < spans[index].end and span != spans[index]
    return spans[index].of(block.text) if is_inside else ""


def _reads_as(source: str, node: ast.expr) -> bool:
    """Python 3.11 only estimates the places of expressions inside f-strings."""
    found = Block(f"({source})").statements if len(source) <= _LONGEST_COMPARED else None
    return bool(found and isinstance(found[0], ast.Expr) and ast.dump(found[0].value) == ast.dump(node))


def _free_quote(f_string: str) -> str:
    """Before Python 3.12, an expression cannot hold the quote of any f-string around it."""
    opening = _OPENING_QUOTE.match(f_string)
    other = "'" if opening and opening[1] == '"' else '"'
    return "" if not opening or re.search(f"(?<!\\w)(?:f|fr|rf){other}", f_string, re.IGNORECASE) else other
