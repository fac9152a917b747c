"""The one place that decides what to hide, for output, findings, replies to agents and anything that is uploaded."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from gcontext_ls.secrecy.scrubber.stream import ScrubStream, mask_of
from gcontext_ls.secrecy.unknown import UNKNOWN_PREFIX, find_unknown, random_words, url_credentials
from gcontext_ls.text import Edit, Span, apply_edits

if TYPE_CHECKING:
    from gcontext_ls.secrecy.scrubber.matcher import Matcher

_UTF8_CONTINUATION = bytes(range(0x80, 0xC0))
# A shorter value may be an everyday word of a message, and hiding that word would give the value away.
_SHORTEST_IN_MESSAGE = 8
# The secrets form's own address, which a person has to be able to open.
_FORM_ADDRESS = r"http://127\.0\.0\.1:\d+/\?token=[\w-]+\S*"


class Audience(Enum):
    PERSON = auto()  # Only known values are hidden, so a person sees the key that their script has just made.
    AGENT = auto()  # Whatever looks like a credential is hidden too.


class Redaction(NamedTuple):
    """A piece of a text to hide. It holds no value."""

    span: Span
    name: str  # Of a known value. For any other, `UNKNOWN_PREFIX` and what it looks like.

    @property
    def is_known(self) -> bool:
        return not self.name.startswith(UNKNOWN_PREFIX)

    @property
    def description(self) -> str:
        """Such as "the value of CRM_API_KEY" or "a Stripe key"."""
        return f"the value of {self.name}" if self.is_known else self.name.removeprefix(UNKNOWN_PREFIX)

    @property
    def mask(self) -> str:
        return mask_of(self.name)


class Redactor:
    """Cheap to make: nothing is compiled until there is a text to search."""

    def __init__(self, values: Iterable[tuple[str, str]] = (), audience: Audience = Audience.PERSON) -> None:
        """`values` are pairs of a name and a value. A name may have several, and settings among them are left alone.

        An empty value stands for one that could not be read, such as a value in the keychain during a check.
        """
        self.values = tuple(values)
        self.audience = audience
        self.has_unread_values = any(not value for _, value in self.values)

    def for_agent(self) -> "Redactor":
        return Redactor(self.values, Audience.AGENT)

    def find(self, text: str, also: Iterable[tuple[Span, str]] = ()) -> list[Redaction]:
        """What `redact` hides, in order and without overlaps. `also` adds credentials that the caller has found."""
        unknown = find_unknown(text) if self.audience is Audience.AGENT else []
        return _merged(_find_known(self, text, with_encodings=True), [*unknown, *also])

    def find_typed(self, text: str) -> list[Redaction]:
        """Only known values, and not in base64, hex and the like. That takes a tenth as long to prepare."""
        return _find_known(self, text, with_encodings=False)

    def redact(self, text: str) -> str:
        """For text that is the user's: a file, or output."""
        return with_masks(text, self.find(text))

    def stream(self) -> ScrubStream:
        """For output as it arrives. It hides the known values only, whatever the audience."""
        return ScrubStream(_matcher(self.values, with_encodings=True))

    def redact_message(self, text: str) -> str:
        """For our own sentences, which may quote a file. Nobody needs to read a credential there, known or not."""
        return with_masks(text, found) if (found := _find_in_message(self, text)) else text

    def quotes_value(self, text: str) -> bool:
        """Whether text of our own, such as a fix or a completion, holds a known value."""
        return any(each.is_known for each in _find_in_message(self, text))


def _without_overlaps(redactions: Iterable[Redaction]) -> list[Redaction]:
    """The same text, in order. Of two with one span, the earlier in the list is kept."""
    kept: list[Redaction] = []
    reached = 0
    for (start, end), name in sorted(redactions, key=lambda each: (each.span.start, -each.span.end)):
        if end > reached:
            kept.append(Redaction(Span(max(start, reached), end), name))
            reached = end
    return kept


def with_masks(text: str, redactions: Iterable[Redaction]) -> str:
    return apply_edits(text, [Edit(each.span, each.mask) for each in redactions])


@lru_cache(maxsize=8)  # Redactors come and go, while the values seldom change.
def _matcher(values: tuple[tuple[str, str], ...], *, with_encodings: bool) -> "Matcher | None":
    if not values:  # An empty store costs not even the imports.
        return None
    from gcontext_ls.secrecy.scrubber.compiler import compile_matcher

    return compile_matcher(values, with_encodings=with_encodings)


def _find_known(redactor: Redactor, text: str, *, with_encodings: bool) -> list[Redaction]:
    """The matcher counts bytes, and a span counts characters."""
    matcher = _matcher(redactor.values, with_encodings=with_encodings) if text else None
    raw = text.encode(errors="replace")
    found, offset, index = [], 0, 0
    for start, end, name in matcher.scan(raw, is_all=True).matches if matcher else ():
        offset, index = start, index + len(raw[offset:start].translate(None, _UTF8_CONTINUATION))
        found.append(Redaction(Span(index, index + len(raw[start:end].translate(None, _UTF8_CONTINUATION))), name))
    return _without_overlaps(found)


@lru_cache(maxsize=4096)  # Most edits leave a file's messages as they were.
def _find_in_message(redactor: Redactor, text: str) -> list[Redaction]:
    known = [each for each in redactor.find_typed(text) if each.span.end - each.span.start >= _SHORTEST_IN_MESSAGE]
    searched = re.sub(_FORM_ADDRESS, lambda address: " " * len(address[0]), text)
    unread = random_words(searched) if redactor.has_unread_values else []
    return _merged(known, [*find_unknown(searched), *url_credentials(searched), *unread])


def _merged(known: list[Redaction], unknown: list[tuple[Span, str]]) -> list[Redaction]:
    """Where the two overlap, the known value keeps its name, and the rest of the other is hidden beside it."""
    pieces = []
    for (start, end), name in unknown:
        index = bisect_right(known, start, key=lambda each: each.span.end)
        while index < len(known) and known[index].span.start < end:
            pieces.append(Redaction(Span(start, known[index].span.start), name))
            start = known[index].span.end
            index += 1
        pieces.append(Redaction(Span(start, end), name))
    return _without_overlaps([*known, *(piece for piece in pieces if piece.span.start < piece.span.end)])
