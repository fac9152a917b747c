"""Finds the values of the secret store in a text."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import lru_cache

from gcontext_ls.db.project import Project
from gcontext_ls.db.query import query
from gcontext_ls.python.block import Block
from gcontext_ls.python.literals import block_texts
from gcontext_ls.rules.hardcoded.labels import Label
from gcontext_ls.rules.hardcoded.leaks import (
    Excerpted,
    Leak,
    leaks_in_prose,
    leaks_of,
    search_excerpts,
    search_literals,
)
from gcontext_ls.secrecy.found import Credential, distinct, preferring
from gcontext_ls.secrecy.names import Holds, respelt
from gcontext_ls.secrecy.needles import Needles
from gcontext_ls.secrecy.randomness import looks_random
from gcontext_ls.secrecy.values import is_secret_value, is_stand_in
from gcontext_ls.text import Span

# A part of a value that is written the same in any string: ASCII but for quotes, braces and backslashes.
# Several, as the value may be cut into pieces.
_PROBE = re.compile(r"[!#-&(-\[\]-z|~]{4,8}")
_MAX_PROBES = 12


class _Counts(Enum):
    """Where a value is surely the secret, and not the same word by chance."""

    ANYWHERE = auto()
    AS_A_WORD = auto()
    AS_A_LITERAL = auto()
    UNDER_A_LABEL = auto()


class StoredValues:
    def __init__(self, secrets: Mapping[str, str]) -> None:
        self._names: dict[str, list[str]] = {}
        for name, value in sorted(secrets.items()):
            self._names.setdefault(value, []).append(name)
        self._counts = {value: _where_it_counts(value) for value in self._names}
        self._inner = [
            value for value, counts in self._counts.items() if counts in (_Counts.ANYWHERE, _Counts.AS_A_WORD)
        ]
        self._probes = Needles([_encoded(probe) for value in self._names for probe in _probes(value)])

    def in_block(self, block: Block) -> Excerpted:
        return search_excerpts(block, self._probed(block.text), self._leaks)

    def in_text(self, text: str) -> list[Credential]:
        return distinct(self._occurrences(text)) if self._probed(text) else []

    def _probed(self, text: str) -> list[int]:
        return [start for start, _ in self._probes.find(_encoded(text))]

    def _leaks(self, block: Block) -> list[Leak]:
        written = leaks_of(self.in_text(block.text))
        if block.statements is None:
            return written
        read = search_literals(block, self._search, self._search)
        for comment in query(block_texts)(block).comments:
            read += leaks_in_prose(block.text, self.in_text(comment.of(block.text)), comment.start)
        return preferring(distinct(read), written)

    def _search(self, text: str, label: Label | None) -> list[Credential]:
        counts = self._counts.get(text)
        if counts is None or (counts is _Counts.UNDER_A_LABEL and (label is None or label.holds < Holds.TOKEN)):
            return self.in_text(text)
        names = self._names[text]
        name = respelt(label.name) if label and respelt(label.name) in names else names[0]
        return [Credential(Span(0, len(text)), "", name)]

    def _occurrences(self, text: str) -> Iterator[Credential]:
        for value in self._inner:
            start = text.find(value)
            while start >= 0:
                end = start + len(value)
                if self._counts[value] is _Counts.ANYWHERE or not re.search(
                    r"\w", text[start - 1 : start] + text[end : end + 1]
                ):
                    yield Credential(Span(start, end), "", self._names[value][0])
                start = text.find(value, end)


@query
def stored_values(project: Project) -> StoredValues | None:
    """The same object for as long as the store is the same, so that what it found in a block is not sought again."""
    return _matcher(tuple(project.secret_values.items()))


@lru_cache(maxsize=1)
def _matcher(stored: tuple[tuple[str, str], ...]) -> StoredValues | None:
    secrets = {name: value for name, value in stored if value.strip()}
    return StoredValues(secrets) if secrets else None


def _where_it_counts(value: str) -> _Counts:
    if len(value) < 6 or is_stand_in(value):
        return _Counts.UNDER_A_LABEL
    if len(value) >= 16 and looks_random(value):
        return _Counts.ANYWHERE
    if len(value) >= 20 or (len(value) >= 8 and is_secret_value(value, Holds.PASSWORD)):
        return _Counts.AS_A_WORD
    everyday = len(value) < 12 and (value.isalpha() or value.isdigit())
    return _Counts.UNDER_A_LABEL if everyday else _Counts.AS_A_LITERAL


def _probes(value: str) -> list[str]:
    probes = _PROBE.findall(value)
    # The two ends tell values apart best: many share a prefix, and a middle may be the same in all of a kind.
    return probes[: _MAX_PROBES // 2] + probes[-_MAX_PROBES // 2 :] or [value.strip()[:1]]


def _encoded(text: str) -> bytes:
    """One byte for each character, so that offsets stay true."""
    return text.encode("ascii", "replace")
