"""Splits code into the texts that are searched for credentials: its strings and comments."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from gcontext_ls.python.block import Block
from gcontext_ls.python.excerpts import excerpts
from gcontext_ls.python.literals import Literal, block_texts
from gcontext_ls.secrecy.credential import Credential, without_overlaps
from gcontext_ls.semantic.hardcoded.labels import Label, block_labels, text_of
from gcontext_ls.text import Span, line_at

_MARGIN = 300  # Room for a label, or for the first line of a private key.
_MAX_FIELDS = 20  # Each costs a search of the block.
# A comment that is a bare bracket opens a pasted response.
_OPENS_A_SAMPLE = r"#\s*+[\[{]++\s*+"


class Role(Enum):
    STRING = auto()
    DOCSTRING = auto()
    COMMENT = auto()
    SAMPLE = auto()  # A comment that is part of a pasted response.
    CODE = auto()  # Whole statements, as written. A key may be spread over several comments, or over a list.
    TEXT = auto()  # Anything else: another kind of file, code that does not parse, a string in an f-string's field.


class Passage(NamedTuple):
    text: str  # For a literal, its value.
    role: Role
    offset: int = 0  # In the block: of the text, or of the excerpt that holds the literal.
    literal: Literal | None = None
    label: Label | None = None


class Occurrence(NamedTuple):
    span: Span  # In the block or the file.
    credential: Credential  # Its span is in the passage's text.
    passage: Passage
    block_start: int = 0

    def in_file(self, block_start: int) -> "Occurrence":
        return Occurrence(self.span.shifted(block_start), self.credential, self.passage, block_start)


Search = Callable[[Passage], list[Credential]]


def search_block(block: Block, offsets: Sequence[int], search: Search) -> list[Occurrence]:
    """Searches the statements at some ascending offsets. Spans count from the start of the block."""
    found: list[Occurrence] = []
    for start, excerpt in excerpts(block, offsets):
        if excerpt.statements is None:
            # A long function is broken while a line is being typed, so only this much of it is searched.
            first = line_at(block.text, max(offsets[0] - _MARGIN, 0)).start
            last = line_at(block.text, min(offsets[-1] + _MARGIN, len(block.text))).end
            return search_passage(Passage(block.text[first:last], Role.TEXT, first), search)
        in_passages = [each for passage in _passages(excerpt, start) for each in search_passage(passage, search)]
        found += without_overlaps(in_passages, search_passage(Passage(excerpt.text, Role.CODE, start), search))
    return found


def search_passage(passage: Passage, search: Search) -> list[Occurrence]:
    found = []
    for credential in search(passage):
        written = passage.literal.source_of(credential.span) if passage.literal else credential.span
        found.append(Occurrence(written.shifted(passage.offset), credential, passage))
    return found


def _passages(block: Block, offset: int) -> Iterator[Passage]:
    docstrings = {statement.value for statement in block.nodes(ast.Expr)}
    labels = block_labels(block)
    literals, comments = block_texts(block)
    for literal in literals:
        role = Role.DOCSTRING if literal.node in docstrings else Role.STRING
        yield Passage(literal.value, role, offset, literal, labels.pop(literal.node, None) if literal.node else None)
    yield from _comments(block, offset, comments)
    if block.nodes(ast.FormattedValue):
        yield from _fields(block, offset, labels)


def _comments(block: Block, offset: int, comments: list[Span]) -> Iterator[Passage]:
    in_sample, previous_end = False, 0
    for span in comments:
        comment = span.of(block.text)
        continues = in_sample and block.text[previous_end : span.start].strip(" \t") in ("\n", "\r\n", "\r")
        in_sample, previous_end = continues or bool(re.fullmatch(_OPENS_A_SAMPLE, comment)), span.end
        yield Passage(comment, Role.SAMPLE if in_sample else Role.COMMENT, offset + span.start)


def _fields(block: Block, offset: int, labels: dict[ast.expr, Label]) -> Iterator[Passage]:
    """Literals inside the fields of f-strings. Pythons differ on their positions, so they are found by their text."""
    inside = [(text_of(node), label) for node, label in labels.items() if text_of(node)]
    for text, label in inside[:_MAX_FIELDS]:
        quote = max(block.text.find(f'"{text}"'), block.text.find(f"'{text}'"))
        if quote >= 0:
            yield Passage(text, Role.TEXT, offset + quote + 1, label=label)
