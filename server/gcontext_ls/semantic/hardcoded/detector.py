"""Finds the credentials in a source of any kind. The editor, `push`, `promote` and excerpts all ask here."""

import re

from gcontext_ls.db.project import MemoryProject
from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource, Source, parse_source
from gcontext_ls.python.block import Block
from gcontext_ls.secrecy.credential import Credential, without_overlaps
from gcontext_ls.secrecy.detector import find_credentials, find_formats
from gcontext_ls.secrecy.formats import formats_among
from gcontext_ls.semantic.hardcoded.labels import under_label
from gcontext_ls.semantic.hardcoded.passages import Occurrence, Passage, Role, search_block, search_passage
from gcontext_ls.semantic.hardcoded.prefilter import candidates_among, possible_values
from gcontext_ls.semantic.hardcoded.variables import through_variables

_STARTS_AN_EXAMPLE = r"""(?x)
    (?i:example|e\.g\.|for[ ]instance|sample|such[ ]as|looks?[ ]like|usage)
    | >>> | :: | ``                                                 # A doctest, or a literal block
    | \n\n[ \t]*+(?:Authorization:[ ]|[a-z_]++=) | (?:Body|Header):[ ]  # A paragraph that is a header or a parameter
"""
# What `grep`, `cat -n` or a diff puts before a line of code, and the code's own indentation.
_LINE_PREFIX = r"(?m)^(?:(?:[^\s:]{1,300}\.py[:-])?\d+[:-]|[^\s:]{1,300}\.py:| *+\d++\t|[+-](?![+-]))[ \t]*+"


def credentials_in(source: Source) -> list[Credential]:
    """In order of position, whether or not a comment silences them. Stored values are not looked for."""
    return [each.credential._replace(span=each.span) for each in likely_credentials(source)]


def credentials_in_file(path: str, text: str) -> list[Credential]:
    """Like `credentials_in`, for a file of any kind, even one that no rule reads."""
    source = parse_source(path, text, MemoryProject())
    return credentials_in(source) if source else find_credentials(text)


def credentials_in_output(text: str) -> list[Credential]:
    """For a command's output, which may be any text, a Python file, or lines of one as `grep -n` shows them."""
    # Line ends in the place of a prefix make the line a statement of its own, and move nothing.
    as_python = re.sub(_LINE_PREFIX, lambda prefix: "\n" * len(prefix[0]), text)
    return without_overlaps([*credentials_in_file("output.py", as_python), *find_credentials(text)])


@query
def likely_credentials(source: Source) -> list[Occurrence]:
    if not isinstance(source, PythonSource):
        return search_passage(Passage(source.text, Role.TEXT), _search)
    found = [each.in_file(start) for start, in_block in source.collect_with_offsets(_in_block) for each in in_block]
    return without_overlaps(found, through_variables(source))


def _in_block(block: Block) -> list[Occurrence]:
    text = block.text
    words = possible_values(text)
    if not words:
        return []
    # A key may be spread over several comments or over the items of a list, or be written with no quotes.
    as_written = [Occurrence(each.span, each, Passage(text, Role.TEXT)) for each in formats_among(text, words)]
    candidates = words if as_written else candidates_among(text, words)
    if not candidates:
        return []
    found = without_overlaps(search_block(block, [word.start for word in candidates], _search), as_written)
    return [each for each in found if possible_values(text[max(each.span.start - 1, 0) : each.span.end + 1])]


def _search(passage: Passage) -> list[Credential]:
    """Examples and pasted responses make their values up, so there only a format counts."""
    text = passage.text
    if passage.role is Role.SAMPLE:
        return find_formats(text)
    found = find_credentials(text)
    if found and passage.role is Role.DOCSTRING and (example := re.search(_STARTS_AN_EXAMPLE, text)):
        return without_overlaps(find_formats(text), [each for each in found if each.span.end <= example.start()])
    return under_label(text, passage.label) if passage.label and not found else found
