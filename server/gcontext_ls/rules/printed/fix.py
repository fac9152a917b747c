"""The quick fix: show whether a secret is set, in place of the secret."""

import ast
import re
from bisect import bisect_right

from gcontext_ls.db.query import query
from gcontext_ls.python.block import Block
from gcontext_ls.semantic.taint.trail import Carrier, Form
from gcontext_ls.text import Edit, Span

_OPENING_QUOTE = re.compile(r"""[A-Za-z]{0,2}(["'])""")
_LONGEST_COMPARED = 300
_NEEDS_NO_BRACKETS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call)


def presence_edit(carrier: Carrier) -> Edit | None:
    """An edit within the carrier's block; None where the parser has misplaced the expression."""
    block, node = carrier.site.code.block, carrier.site.node
    span = block.span(node)
    if isinstance(node, ast.Starred):
        node, carrier = node.value, carrier._replace(form=Form.TEXT)
    subject = block.span(node).of(block.text)
    f_string = _f_string_around(block, span)
    if f_string and not _reads_as(subject, node):
        return None
    if not isinstance(node, _NEEDS_NO_BRACKETS) or "\n" in subject or "\r" in subject:
        subject = f"({subject})"
    if carrier.form is Form.ERROR:
        return Edit(span, f"type({subject}).__name__")
    is_mapping = carrier.form is Form.MAPPING
    quote = _free_quote(f_string) if f_string else '"'
    if is_mapping:
        replacement = f"{{name: bool(value) for name, value in {subject}.items()}}"
    elif quote:
        replacement = f"{quote}set{quote} if {subject} else {quote}not set{quote}"
    else:
        return Edit(span, f"str(bool({subject}))")
    before = block.text[max(span.start - 200, 0) : span.start].rstrip()[-1:]
    after = block.text[span.end : span.end + 200].lstrip()[:1]
    fits = before != "{" if is_mapping else before in "(,{=:[" and after in "),}]!:"
    return Edit(span, replacement if fits else f"({replacement})")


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
