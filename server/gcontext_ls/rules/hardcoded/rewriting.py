"""The edits that take a secret out of a literal and read the environment in its place."""

import ast
from typing import NamedTuple

from gcontext_ls.python.block import Block
from gcontext_ls.python.literals import GAP, Literal, Piece, is_verbatim
from gcontext_ls.text import Edit, Span, line_at, next_line_start

# Turning a string into an f-string takes an edit for each brace.
_LONGEST_CUT_LITERAL = 5000
_MOST_PIECES = 200


class Rewrite(NamedTuple):
    edits: tuple[Edit, ...]
    removed: Span | None  # What the edits take out, where `literal_value` can read that.


def can_rewrite(literal: Literal) -> bool:
    """In a `case` pattern nothing but a literal may stand, and the environment holds text."""
    block = literal.block
    in_pattern = any(literal.node is pattern.value for pattern in block.nodes(ast.MatchValue)) or any(
        literal.node in pattern.keys for pattern in block.nodes(ast.MatchMapping)
    )
    is_text = not literal.is_bytes or literal.value.isascii()
    return is_text and not in_pattern and len(literal.pieces) <= _MOST_PIECES


def replace_literal(literal: Literal, name: str) -> Rewrite | None:
    if literal.node is None or GAP in literal.value:
        return None
    text, span = literal.block.text, literal.block.span(literal.node)
    read = f'os.environ["{name}"].encode()' if literal.is_bytes else f'os.environ["{name}"]'
    if not has_comment(literal, span):
        return Rewrite((_expression(text, span, read),), span)
    if not isinstance(literal.node, ast.Constant | ast.JoinedStr):
        return None
    first, *rest = literal.pieces  # Piece by piece, to keep the comments between them.
    return Rewrite((_expression(text, first.span, read), *(Edit(piece.span, "") for piece in rest)), span)


def replace_part(literal: Literal, span: Span, name: str) -> Rewrite | None:
    """Makes the piece that holds `span` of the value an f-string, which may stand wherever a string does."""
    text, written, pieces = literal.block.text, literal.source_of(span), literal.pieces
    piece = next((each for each in pieces if each.span.start <= written.start and written.end <= each.span.end), None)
    if piece is None or literal.span.end - literal.span.start > _LONGEST_CUT_LITERAL:
        return None
    # An f-string would read these differently. In bytes, `\u` is no escape.
    if "\\N{" in piece.span.of(text) or text[written.start - 1] == "\\":
        return None
    if literal.is_bytes and (len(pieces) > 1 or "\\u" in piece.span.of(text).lower()):
        return None
    quote = "'" if piece.quote[0] == '"' else '"'
    edits = [Edit(written, f"{{os.environ[{quote}{name}{quote}]}}")]
    if "f" not in piece.prefix:
        edits += _as_f_string(text, piece, written)
    is_readable = written.of(text) == span.of(literal.value) and is_verbatim(written.of(text))
    return Rewrite(tuple(sorted(edits)), written if is_readable else None)


def leave_to_environment(block: Block, node: ast.expr | ast.stmt, name: str) -> Edit:
    """For a read with the secret as its fallback, or a statement that sets the variable to it."""
    text, span = block.text, block.span(node)
    if isinstance(node, ast.expr):
        return _expression(text, span, f'os.environ["{name}"]')
    rest = text[span.end : line_at(text, span.end).end].lstrip()
    if node.col_offset or rest.startswith(";"):  # It may be all that its body holds.
        return Edit(span, "pass")
    end = line_at(text, span.end).end - len(rest) if rest else next_line_start(text, span.end)
    return Edit(Span(span.start, end), "")


def has_comment(literal: Literal, around: Span) -> bool:
    """Whether a span of code that holds the literal also holds a comment."""
    starts = [around.start, *(piece.span.end for piece in literal.pieces)]
    ends = [*(piece.span.start for piece in literal.pieces), around.end]
    return any("#" in literal.block.text[start:end] for start, end in zip(starts, ends, strict=True))


def _expression(text: str, span: Span, code: str) -> Edit:
    """A keyword may stand straight beside a quote, but not beside a name."""
    before = " " if text[span.start - 1 : span.start].isalnum() else ""
    after = " " if text[span.end : span.end + 1].isalnum() else ""
    return Edit(span, before + code + after)


def _as_f_string(text: str, piece: Piece, secret: Span) -> list[Edit]:
    start, end = piece.span
    edits = [_expression(text, Span(start, start + len(piece.prefix)), "rf" if "r" in piece.prefix else "f")]
    braces = (index for index in range(start, end) if text[index] in "{}" and not secret.start <= index < secret.end)
    edits += [Edit(Span(index, index + 1), text[index] * 2) for index in braces]
    if "b" in piece.prefix:
        edits.append(Edit.insert(end, ".encode() " if text[end : end + 1].isalnum() else ".encode()"))
    return edits
