"""Finds the secrets of one block."""

import ast
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from gcontext_ls.db.query import query
from gcontext_ls.python.block import Block
from gcontext_ls.python.excerpts import excerpts
from gcontext_ls.python.literals import Literal, block_texts
from gcontext_ls.rules.hardcoded.labels import Label, block_labels, text_of
from gcontext_ls.rules.hardcoded.places import Place, place_in_literal, place_in_prose
from gcontext_ls.rules.hardcoded.suspects import suspects
from gcontext_ls.secrecy.found import Credential, distinct, preferring
from gcontext_ls.secrecy.labelled import SCHEME, describe, is_secret_under, name_for
from gcontext_ls.secrecy.names import Holds, is_vague
from gcontext_ls.secrecy.patterns import compiled
from gcontext_ls.secrecy.vendors import find_credentials, find_formats
from gcontext_ls.text import LineIndex, Span, line_at

# Each finding costs a look at its whole line, which may be a megabyte long.
MAX_PER_LINE = 20
_MARGIN = 300  # Room for a label, or for the fences of a private key.
# Words that announce an example, or a paragraph that is one header or parameter.
_SHOWS_AN_EXAMPLE = (
    r"(?i:example|e\.g\.|for instance|sample|such as|looks? like|usage)|>>>|::|``"
    r"|\n\n[ \t]*+(?:Authorization: |[a-z_]++=)|(?:Body|Header): "
)
# A comment that is a bare bracket opens a pasted response.
_OPENS_A_SAMPLE = r"#\s*+[\[{]++\s*+"
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_LOOKUP_KEY = rf"{_UUID}|[a-z]{{3,}}(?:[:/].*|(?:-[a-z]+)*-[0-9a-f]{{32}})"


class Leak(NamedTuple):
    """A secret. It holds no value, and its offsets count from the start of the block or excerpt that it is in."""

    span: Span
    description: str
    name: str
    is_issued: bool = False
    label: Label | None = None
    place: Place | None = None  # None where no edit can take it out.


# The leaks of each excerpt that has any, with its offset.
Excerpted = list[tuple[int, list[Leak]]]
# Given a text, and the name that it stands under if it is a whole literal.
Search = Callable[[str, Label | None], list[Credential]]


def block_leaks(block: Block) -> Excerpted:
    return search_excerpts(block, suspects(block), _leaks)


def search_excerpts(block: Block, offsets: list[int], search: Callable[[Block], list[Leak]]) -> Excerpted:
    return [(start, capped(part.text, leaks)) for start, part in excerpts(block, offsets) if (leaks := search(part))]


def search_literals(block: Block, in_code: Search, in_docstring: Search) -> list[Leak]:
    labels = block_labels(block)
    docstrings = {statement.value for statement in block.nodes(ast.Expr)}
    leaks: list[Leak] = []
    for literal in query(block_texts)(block).literals:
        if literal.node in docstrings:
            leaks += _in_literal(block, literal, in_docstring(literal.value, None), None, place_in_prose)
        else:
            label = labels.get(literal.node) if literal.node else None
            leaks += _in_literal(block, literal, in_code(literal.value, label), label, place_in_literal)
    return leaks


def leaks_in_prose(text: str, found: Iterable[Credential], offset: int = 0) -> list[Leak]:
    """For what was found in a comment or in Markdown, which starts at `offset`."""
    leaks = leaks_of(each.shifted(offset) for each in found)
    return [leak._replace(place=Place.of_prose(text, leak.span)) for leak in leaks]


def leaks_of(credentials: Iterable[Credential]) -> list[Leak]:
    return [Leak(*credential) for credential in credentials]


def capped(text: str, leaks: list[Leak]) -> list[Leak]:
    if len(leaks) <= MAX_PER_LINE:
        return leaks
    lines = LineIndex(text)
    by_line = groupby(leaks, lambda leak: lines.position(leak.span.start)[0])
    return [leak for _, same_line in by_line for leak in islice(same_line, MAX_PER_LINE)]


def under_label(text: str, label: Label) -> list[Credential]:
    # An authorization may name any scheme before its value.
    lead = r"[\w-]++ ++" if "auth" in label.name.lower() else r"[^\s:]*+:" if label.after_user else SCHEME
    written = compiled(rf"\s*+(?:{lead})?(\S++(?: \S++)*+)\s*+").fullmatch(text)
    if not written or not is_secret_under(label.name, written[1], label.holds):
        return []
    # With no more to go by than `key`, a UUID or `session:…` is a way to look something up.
    if label.holds is Holds.MAYBE_KEY and is_vague(label.name) and compiled(_LOOKUP_KEY).fullmatch(written[1]):
        return []
    return [Credential(Span(*written.span(1)), describe(label.holds), name_for(label.name))]


def _leaks(block: Block) -> list[Leak]:
    if block.statements is None:
        return _in_broken_code(block)
    read = distinct([*search_literals(block, _in_code, _in_docstring), *_in_comments(block)])
    # A key may also be spread over several comments, or over the items of a list.
    return preferring(read, [*leaks_of(find_formats(block.text)), *_in_fields(block)])


def _in_broken_code(block: Block) -> list[Leak]:
    """Searches only from the first suspect to the last, as a long function is broken while a line is being typed."""
    text, offsets = block.text, suspects(block)
    if not offsets:
        return []
    start = line_at(text, max(offsets[0] - _MARGIN, 0)).start
    end = line_at(text, min(offsets[-1] + _MARGIN, len(text))).end
    return leaks_of(each.shifted(start) for each in find_credentials(text[start:end]))


def _in_literal(
    block: Block,
    literal: Literal,
    found: list[Credential],
    label: Label | None,
    place: Callable[[Block, Literal, Span], Place | None],
) -> Iterator[Leak]:
    for span, description, name, is_issued in found:
        # Each fix takes a pass over the literal, and one with so many secrets is better moved by hand.
        cut = place(block, literal, span) if len(found) <= MAX_PER_LINE else None
        yield Leak(literal.source_of(span), description, name, is_issued, label, cut)


def _in_comments(block: Block) -> Iterator[Leak]:
    """In a pasted response, as in a docstring's example, only a format counts."""
    text, in_sample, previous_end = block.text, False, 0
    for comment in query(block_texts)(block).comments:
        continues = in_sample and text[previous_end : comment.start].strip(" \t") in ("\n", "\r\n", "\r")
        in_sample = continues or bool(compiled(_OPENS_A_SAMPLE).fullmatch(text, *comment))
        previous_end = comment.end
        search = find_formats if in_sample else find_credentials
        yield from leaks_in_prose(text, search(comment.of(text)), comment.start)


def _in_fields(block: Block) -> Iterator[Leak]:
    """Literals inside the fields of f-strings. Pythons differ on their positions, so they are found by their text."""
    if not block.nodes(ast.FormattedValue):
        return
    outside = {literal.node for literal in query(block_texts)(block).literals}
    inside = ((text_of(node), label) for node, label in block_labels(block).items() if node not in outside)
    for text, label in islice((each for each in inside if each[0]), MAX_PER_LINE):
        start = max(block.text.find(f"{quote}{text}{quote}") for quote in "'\"") + 1
        if start:
            yield from leaks_of(each.shifted(start) for each in under_label(text, label))


def _in_code(text: str, label: Label | None) -> list[Credential]:
    return find_credentials(text) or (under_label(text, label) if label else [])


def _in_docstring(text: str, _: Label | None) -> list[Credential]:
    """Documentation makes up values for its examples, so there only a vendor's format counts."""
    found = find_credentials(text)
    if not found:
        return found
    example = compiled(_SHOWS_AN_EXAMPLE).search(text)
    return preferring(find_formats(text), (each for each in found if not example or each.span.end <= example.start()))
