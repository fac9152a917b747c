"""How to take a secret out of the code and read the environment in its place, without changing what the code means."""

import ast
import re
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.python.block import Block
from gcontext_ls.python.literals import GAP, Literal, Piece, is_verbatim
from gcontext_ls.rules.hardcoded.labels import text_of
from gcontext_ls.semantic.imports import dotted_name
from gcontext_ls.text import Edit, Span, line_at, next_line_start

_NAME = "\0"  # Where the secret's name goes, in the text of an edit.
# Turning a string into an f-string takes an edit for each brace.
_MAX_REWRITTEN = 5000


class Variable(NamedTuple):
    """The environment variable that a literal is the fallback or the new value of."""

    name: str
    edit: Edit  # Where the secret is stored under that name, this leaves the variable alone to supply it.


class Place(NamedTuple):
    edits: tuple[Edit, ...]
    value_at: Span | None  # What the edits take out, as `literal_value` reads it.
    exact: bool = True  # Whether they take out the secret and no more.
    is_code: bool = True
    variable: Variable | None = None
    wider: "Place | None" = None  # The whole literal, where only that can be moved to the store.

    @classmethod
    def of_prose(cls, text: str, span: Span) -> "Place | None":
        if not is_verbatim(span.of(text)) or re.search(r"[\s\\]", span.of(text)):
            return None
        return cls((Edit(span, f"${_NAME}"),), span, is_code=False)

    def edits_for(self, name: str, offset: int) -> tuple[Edit, ...]:
        edits = (self.variable.edit,) if self.variable and self.variable.name == name else self.edits
        return tuple(Edit(edit.span.shifted(offset), edit.text.replace(_NAME, name)) for edit in edits)


def place_in_prose(block: Block, literal: Literal, span: Span) -> Place | None:
    return Place.of_prose(block.text, literal.source_of(span))


def place_in_literal(block: Block, literal: Literal, span: Span) -> Place | None:
    """`span` is the secret's place in the literal's value."""
    if literal.node in _patterns(block) or (literal.is_bytes and not literal.value.isascii()):
        return None
    whole = _whole(block, literal)
    if span == (0, len(literal.value)) and whole:
        return whole
    part = _part(block.text, literal, span)
    wider = whole and whole._replace(exact=False)
    return part._replace(wider=wider) if part else wider


def _whole(block: Block, literal: Literal) -> Place | None:
    if literal.node is None or GAP in literal.value:
        return None
    span = block.span(literal.node)
    read = f'os.environ["{_NAME}"]' + ".encode()" * literal.is_bytes
    # Not one edit over all of it, as there may be comments between its pieces.
    spans = [piece.span for piece in literal.pieces] if "#" in _between(block.text, span, literal.pieces) else [span]
    if len(spans) > 1 and not isinstance(literal.node, ast.Constant | ast.JoinedStr):
        return None
    edits = (_expression(block.text, spans[0], read), *(Edit(rest, "") for rest in spans[1:]))
    return Place(edits, span, variable=_variables(block).get(literal.node))


def _between(text: str, span: Span, pieces: list[Piece]) -> str:
    starts = [span.start, *(piece.span.end for piece in pieces)]
    return "".join(text[start : piece.span.start] for start, piece in zip(starts, pieces, strict=False))


def _expression(text: str, span: Span, code: str) -> Edit:
    """A keyword may stand straight before a quote, but not before a name."""
    before, after = text[span.start - 1 : span.start], text[span.end : span.end + 1]
    return Edit(span, " " * before.isalnum() + code + " " * after.isalnum())


def _part(text: str, literal: Literal, span: Span) -> Place | None:
    """Makes the piece that holds the secret an f-string, which may stand wherever a string does."""
    written = literal.source_of(span)
    if literal.pieces[-1].span.end - literal.pieces[0].span.start > _MAX_REWRITTEN:
        return None
    piece = next(
        (each for each in literal.pieces if each.span.start <= written.start < written.end <= each.span.end), None
    )
    if piece is None or "\\N{" in piece.span.of(text) or text[written.start - 1] == "\\":
        return None
    # In bytes, `\u` is no escape.
    if literal.is_bytes and (len(literal.pieces) > 1 or "\\u" in piece.span.of(text).lower()):
        return None
    quote = "'" if piece.quote[0] == '"' else '"'
    edits = [Edit(written, f"{{os.environ[{quote}{_NAME}{quote}]}}")]
    if "f" not in piece.prefix:
        edits += _as_f_string(text, piece, written)
    verbatim = written.of(text) == span.of(literal.value) and is_verbatim(written.of(text))
    return Place(tuple(sorted(edits)), written if verbatim else None)


def _as_f_string(text: str, piece: Piece, secret: Span) -> list[Edit]:
    start, end = piece.span
    edits = [_expression(text, Span(start, start + len(piece.prefix)), "rf" if "r" in piece.prefix else "f")]
    braces = (index for index in range(start, end) if text[index] in "{}" and not secret.start <= index < secret.end)
    edits += [Edit(Span(index, index + 1), text[index] * 2) for index in braces]
    return edits + [Edit.insert(end, ".encode()" + " " * text[end : end + 1].isalnum())] * ("b" in piece.prefix)


@query
def _patterns(block: Block) -> set[ast.expr]:
    """Literals in `case` patterns, where nothing but a literal may stand."""
    keys = [key for pattern in block.nodes(ast.MatchMapping) for key in pattern.keys]
    return {*keys, *(pattern.value for pattern in block.nodes(ast.MatchValue))}


@query
def _variables(block: Block) -> dict[ast.expr, Variable]:
    if "env" not in block.text:
        return {}
    found = {}
    choices: list[ast.expr] = [*block.nodes(ast.Call), *block.nodes(ast.BoolOp)]
    for node in choices:
        name, literal = _fallback(node)
        if name and literal:
            found[literal] = Variable(name, _expression(block.text, block.span(node), f'os.environ["{_NAME}"]'))
    statements: list[ast.stmt] = [*block.nodes(ast.Assign), *block.nodes(ast.Expr)]
    for statement in statements:
        name, literal = _setting(statement)
        if name and literal:
            found[literal] = Variable(name, _removal(block, statement))
    # Such an edit would take a comment with it.
    return {
        node: each
        for node, each in found.items()
        if "#" not in each.edit.span.of(block.text).replace(text_of(node), "")
    }


def _fallback(node: ast.expr) -> tuple[str, ast.expr | None]:
    match node:
        case (
            ast.Call(function, [name, literal], [])
            | ast.Call(function, [name], [ast.keyword("default", literal)])
            | ast.BoolOp(ast.Or(), [ast.Call(function, [name], []), literal])
        ) if _ends_with(function, "getenv", "environ.get", "environ.setdefault"):
            return _variable_name(name, literal), literal
    return "", None


def _setting(statement: ast.stmt) -> tuple[str, ast.expr | None]:
    match statement:
        case ast.Assign([ast.Subscript(mapping, name)], literal) if _ends_with(mapping, "environ"):
            return _variable_name(name, literal), literal
        case ast.Expr(ast.Call(function, [name, literal], [])) if _ends_with(function, "environ.setdefault", "putenv"):
            return _variable_name(name, literal), literal
    return "", None


def _variable_name(name: ast.expr, literal: ast.expr) -> str:
    is_bytes = isinstance(literal, ast.Constant) and isinstance(literal.value, bytes)
    return text_of(name) if re.fullmatch(r"[A-Za-z_]\w{0,99}", text_of(name), re.ASCII) and not is_bytes else ""


def _ends_with(node: ast.expr, *endings: str) -> bool:
    return (dotted_name(node) or "").removeprefix("os.") in endings


def _removal(block: Block, statement: ast.stmt) -> Edit:
    """Removes a statement that has its lines to itself at the top level. Any other may be all that its body holds."""
    span = block.span(statement)
    if statement.col_offset or block.text[span.end : span.end + 200].lstrip(" \t").startswith(";"):
        return Edit(span, "pass")
    rest = block.text[span.end : line_at(block.text, span.end).end]
    end = span.end + len(rest) - len(rest.lstrip()) if rest.strip() else next_line_start(block.text, span.end)
    return Edit(Span(span.start, end), "")
