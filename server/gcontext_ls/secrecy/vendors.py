"""Finds credentials in any text."""

import re
from collections.abc import Iterator
from functools import cache

from gcontext_ls.secrecy.found import Credential, distinct, preferring
from gcontext_ls.secrecy.labelled import find_labelled
from gcontext_ls.secrecy.patterns import compiled
from gcontext_ls.secrecy.randomness import looks_random, surprise
from gcontext_ls.secrecy.shapes import Format, anchor_of, pattern_of, shapes_of
from gcontext_ls.secrecy.sieve import has_random_run, odd_words
from gcontext_ls.secrecy.structure import is_live_jwt
from gcontext_ls.secrecy.values import is_stand_in
from gcontext_ls.text import Span

__all__ = ["Credential", "find_credentials", "find_formats"]

_NOUNS = {"ID": "access key", "URL": "secret URL"}
# Tried after the table: formats that many services share.
_UNBRANDED = (
    Format("JSON Web", "JWT_TOKEN", "eyJ<url:10+>.eyJ<url:10+>.<url:20+>", "RFC 7519", is_live_jwt),
    Format("secret", "API_KEY", "{sk,secret}{_,-}<url:32+> live_<an:30+>", "A convention"),
)
# Of no vendor that we know, but they say what they are. The group is the random part.
_SELF_DESCRIBED = (
    (
        r"(?<![\w+/-])(?!(?:pk|cs|rzp|pub\w*)[_-])[a-z]{2,12}[_-]"
        r"(?:(?:sk|pat|secret|api|apikey|oauth)[_-](?:(?:live|test|prod)[_-])?|live_)"
        r"([A-Za-z0-9]{24,}+)(?![\w+/-])",
        "a secret key",
        "API_KEY",
    ),
    (
        r"https://(?!api\.)(?:hooks?\.[\w.-]{1,100}+|[\w.:-]{1,100}+/(?:web)?hooks?)"
        r"(?:/[\w-]{1,19}+){0,4}/([\w-]{20,}+)",
        "a webhook URL",
        "WEBHOOK_URL",
    ),
)
# Between a key's lines may be escapes, comment marks, or the quotes and commas of a list.
_BREAK = r"(?:[\s#\"',]|\\[rn])"
_PRIVATE_KEY = (
    r"-{4,5} ?BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}(?:[^-]|-(?!---)){0,200}?"
    rf"(?P<lines>[A-Za-z0-9+/]{{40,}}+=*+(?:{_BREAK}++[A-Za-z0-9+/]{{40,}}+=*+)*+)"
    rf"(?:(?:{_BREAK}++[A-Za-z0-9+/=]++){{0,2}}+{_BREAK}*+-{{4,5}} ?END [A-Z0-9 ]{{1,48}}-{{4,5}})?"
)
_SHORTEST_LONG_KEY = 340


def find_credentials(text: str) -> list[Credential]:
    """Vendors' formats, private keys and JWTs, and the values that a URL, a header or a label shows to be secret."""
    if not odd_words(text):
        return []
    return preferring(find_formats(text), find_labelled(text))


def find_formats(text: str) -> list[Credential]:
    """The credentials that their shape alone gives away."""
    found = [*_private_keys(text)] if "PRIVATE KEY" in text else []
    for span in odd_words(text):
        word = span.of(text)
        if has_random_run(word):
            found += (each.shifted(span.start) for each in _in_word(word))
    return distinct(found)


def _private_keys(text: str) -> Iterator[Credential]:
    for found in compiled(_PRIVATE_KEY).finditer(text):
        lines = found["lines"]
        # Documentation shows excerpts. They trail off, or start with `MII`, which encodes a length of 256 or more.
        is_whole = len(lines) >= _SHORTEST_LONG_KEY or not (
            lines.startswith("MII") or text.startswith("..", found.end("lines"))
        )
        if is_whole and looks_random(lines[-200:]) and not is_stand_in(lines[-200:]):
            yield Credential(Span(*found.span()), "a private key", "PRIVATE_KEY")


def _in_word(word: str) -> Iterator[Credential]:
    for anchor, shape, row in _index():
        if anchor in word:
            for found in pattern_of(shape).finditer(word):
                token = found[0].rstrip(".")
                if _is_drawn(found) and (row.is_valid is None or row.is_valid(token)):
                    span = Span(found.start(), found.start() + len(token))
                    yield Credential(span, _describe(row), row.name, is_issued=row not in _UNBRANDED)
    for pattern, description, name in _SELF_DESCRIBED:
        for found in compiled(pattern).finditer(word):
            if looks_random(found[1]) and not is_stand_in(found[0]):
                yield Credential(Span(*found.span()), description, name)


def _is_drawn(found: re.Match[str]) -> bool:
    """Whether the free parts of a shape were filled by a machine, and not by the writer of an example."""
    free = "".join(found.groups())
    return not is_stand_in(free) and surprise(free) > -4


def _describe(row: Format) -> str:
    article = "an" if row.service[0] in "AEIOax" or row.service in ("npm", "NVIDIA", "UpCloud", "Unkey") else "a"
    noun = row.name.rpartition("_")[2]
    return f"{article} {row.service} {_NOUNS.get(noun, noun.lower())}"


@cache
def _index() -> list[tuple[str, str, Format]]:
    from gcontext_ls.secrecy.formats import FORMATS

    return [(anchor_of(shape), shape, row) for row in (*FORMATS, *_UNBRANDED) for shape in shapes_of(row)]
