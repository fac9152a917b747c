"""The ways in which one value may be written, each with how much of it has to show before it is hidden."""

import base64
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from operator import sub
from typing import NamedTuple

from gcontext_ls.secrecy.scrubber.escapes import spellings, to_bytes
from gcontext_ls.secrecy.scrubber.folding import fold, word_lengths

RUN = 12  # This many characters of a secret are hidden wherever they show.
FEWEST_BYTES = 8  # Less than this turns up in ordinary output by chance.
MAX_SLACK = 16
_TEXT_SLACK = 4
_SHORTEST_DISGUISED = 6  # Reversed, or encoded inside other data, a shorter value is too like something else.
_SHORTEST_ENCODED = 4
_URL_ESCAPES = {byte: b"%%%02x" % byte for byte in b"+/="}


class Form(NamedTuple):
    """One way to write a value, folded.

    Any line's last letter could begin a value that wraps, yet lines must not wait for the next. So white space within
    the first `slack` bytes of a match releases what precedes it, and only the rest of the match is hidden.
    """

    text: bytes
    bounds: Sequence[int]  # Where its characters start and end. What follows the last is padding.
    need: int  # How many characters in a row make a match.
    shortest: int  # The fewest bytes that a match can have.
    slack: int
    opening: int  # The slack of a match from the very start, where the value's own white space must release nothing.
    whole_word: bool = False
    spaces: int = 0  # How often the value's own white space interrupts it.

    @property
    def last_start(self) -> int:
        """The last place where a match can begin; 0 for a form that counts only in full."""
        return self.bounds[-1] - self.shortest


class _Encoding(NamedTuple):
    encode: Callable[[bytes], bytes]
    bits: int  # Of data in one character.
    group: int  # Bytes encoded together, and so the number of alignments inside a larger payload.


_ENCODINGS = (
    _Encoding(base64.b64encode, 6, 3),
    _Encoding(base64.urlsafe_b64encode, 6, 3),
    _Encoding(base64.b32encode, 5, 5),
)


def forms_of(value: str, *, only_in_full: bool) -> list[Form]:
    forms = [*_text_forms(value, only_in_full), *_encoded_forms(to_bytes(value), only_in_full)]
    return [form for form in dict.fromkeys(forms) if form.text]


def _text_forms(value: str, only_in_full: bool) -> Iterator[Form]:
    value = value.strip(" \t\r\n")
    # Most characters are the same under most escapes, so few of these differ.
    variants = dict.fromkeys(zip(*map(spellings, value), strict=True))
    if len(value) >= _SHORTEST_DISGUISED:
        variants[next(iter(variants))[::-1]] = None
    is_short = len(value) < RUN
    whole_word = is_short and (len(value) < FEWEST_BYTES or value.isalpha() or value.isdigit())
    # A value with public parts starts with one, as a rule, and a very short word is not followed across a wrap.
    releases_freely = len(value) < FEWEST_BYTES if is_short else only_in_full
    slack = MAX_SLACK if releases_freely else _TEXT_SLACK
    for pieces in variants:
        yield _text_form(pieces, len(pieces) if is_short or only_in_full else RUN, slack, whole_word)


def _text_form(pieces: Sequence[bytes], need: int, slack: int, whole_word: bool) -> Form:
    raw = b"".join(pieces)
    text = fold(raw)
    words = word_lengths(raw)
    bounds: Sequence[int] = range(len(text) + 1)
    if b"\x1b" in raw:  # Folding may have taken a colour code out, so pieces and text no longer line up.
        shortest = need = len(text) if need == len(pieces) else min(need, len(text))
    elif len(text) == len(raw) == len(pieces):
        shortest = need
    else:
        widths = {piece: len(fold(piece)) for piece in set(pieces)}
        bounds = tuple(accumulate(map(widths.__getitem__, pieces), initial=0))
        shortest = min(max(min(map(sub, bounds[need:], bounds)), FEWEST_BYTES), len(text))
    return Form(text, bounds, need, shortest, slack, min(slack, words[0]), whole_word, len(words) - 1)


def _encoded_forms(data: bytes, only_in_full: bool) -> Iterator[Form]:
    if len(data) < _SHORTEST_DISGUISED:
        if len(data) >= _SHORTEST_ENCODED:
            padded = [data.hex().encode(), *(encoding.encode(data) for encoding in _ENCODINGS)]
            for text in (*padded, *(text.rstrip(b"=") for text in padded)):
                size = len(text)
                yield Form(text.lower(), range(size + 1), size, size, size, size, whole_word=True)
        return
    for digits, run in ((data.hex(), 2 * RUN), (data.hex(":"), 3 * RUN - 1), ("%" + data.hex("%"), 3 * RUN)):
        yield _encoded_form(digits.encode(), len(digits), run, only_in_full)
    for encode, bits, group in _ENCODINGS:
        for before in range(group):
            # Characters at either end share their bits with the neighbours. The last is kept as if nothing followed.
            first = -(-8 * before // bits)
            certain = 8 * (before + len(data)) // bits - first
            text = encode(bytes(before) + data)[first:]
            yield (form := _encoded_form(text, certain, 8 * RUN // bits - 1, only_in_full))
            if b"+" in text or b"/" in text:
                yield _in_url(form)


def _in_url(form: Form) -> Form:
    pieces = [_URL_ESCAPES.get(byte) or bytes([byte]) for byte in form.text]
    bounds = tuple(accumulate(map(len, pieces[: len(form.bounds) - 1]), initial=0))
    return form._replace(text=b"".join(pieces), bounds=bounds, shortest=min(map(sub, bounds[form.need :], bounds)))


def _encoded_form(text: bytes, certain: int, run: int, only_in_full: bool) -> Form:
    need = certain if only_in_full else min(run, certain)
    slack = min(run, certain) // 3
    return Form(text.lower(), range(certain + 1), need, need, slack, slack)
