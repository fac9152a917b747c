"""The ends of a value that are hidden although they are short. Error messages cut a value down to these."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gcontext_ls.secrecy.randomness import is_filler, looks_random, surprise

END_LENGTH = 7
_SAMPLE_LENGTH = 24
# A vendor's prefix, such as `sk_live_`: short words, each in one case and followed by a separator.
_PREFIX = re.compile(r"(?:(?:[a-z]{1,10}|[A-Z]{1,10})\d{0,2}[_.-]){0,4}")
# A word at an end, as in `…_password`, is judged alone.
_FIRST_WORD = re.compile(r"\A(?:[A-Z]?[a-z]{6,14}|[A-Z]{6,14})(?=[_.-])")
_LAST_WORD = re.compile(r"(?<=[_.-])(?:[A-Z]?[a-z]{6,14}|[A-Z]{6,14})\Z")
# All JSON in base64 starts so, and all DER.
_COMMON_STARTS = ("eyJ", "MII")


class End(NamedTuple):
    start: int
    end: int
    # At how many of its two sides a match must be a word's edge. Digits and hex recur by chance inside longer numbers.
    word_edges: int


def random_ends(value: str) -> Iterator[End]:
    """Only those that are random: the first word of a passphrase is ordinary output."""
    if len(value) <= END_LENGTH:
        return
    prefix = found.end() if (found := _PREFIX.match(value[:-END_LENGTH])) else 0
    body = value[prefix:]
    first_word, last_word = _FIRST_WORD.search(body), _LAST_WORD.search(body[-_SAMPLE_LENGTH:])
    head = first_word[0] if first_word else body[:_SAMPLE_LENGTH]
    tail = last_word[0] if last_word else body[-_SAMPLE_LENGTH:]
    if not body.startswith(_COMMON_STARTS) and _is_random(body[:END_LENGTH], head):
        yield _end_at(value, prefix)
        if prefix:  # With two random characters, as a narrow table's first row shows it.
            yield End(0, max(prefix + 2, END_LENGTH), word_edges=2)
        # `textwrap` breaks a line after a hyphen, so the first long row of a table may start there.
        after_hyphen = prefix + body[:END_LENGTH].rfind("-") + 1
        if prefix < after_hyphen < len(value) - END_LENGTH:
            yield _end_at(value, after_hyphen)
    if _is_random(value[-END_LENGTH:], tail):
        yield _end_at(value, len(value) - END_LENGTH)


def _end_at(value: str, start: int) -> End:
    piece = value[start : start + END_LENGTH]
    if piece.isdigit():
        return End(start, start + END_LENGTH, word_edges=2)
    return End(start, start + END_LENGTH, word_edges=1 if re.fullmatch("[0-9a-fA-F]+", piece) else 0)


def _is_random(piece: str, sample: str) -> bool:
    """Seven characters are too few to judge alone, so the `sample` of the value around them counts too."""
    if " " in piece or not piece.isprintable() or len(set(piece)) < 3:
        return False
    piece_surprise = surprise(piece)
    if piece_surprise <= -4:  # Hardly a pair of letters that words do not have.
        return False
    if len(set(sample)) < 16 and is_filler(sample):
        return False
    is_long_number = sample.isdigit() and len(sample) >= 12
    return piece_surprise >= 3 or surprise(sample) >= 2 or is_long_number or looks_random(sample)
