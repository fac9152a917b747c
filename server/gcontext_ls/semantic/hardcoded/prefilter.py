"""Where a block may hold a credential, judged by its text. Most blocks have no such place, and are never parsed.

It only saves time. It asks the same judges as the search does, and takes its keywords from the same tables.
"""

import re
from functools import cache

from gcontext_ls.secrecy.detector import find_credentials
from gcontext_ls.secrecy.names import Holds, name_keywords
from gcontext_ls.secrecy.randomness import has_random_run
from gcontext_ls.secrecy.values import PASSPHRASE, is_secret_value
from gcontext_ls.secrecy.word_scan import unusual_words
from gcontext_ls.semantic.hardcoded.labels import call_keywords
from gcontext_ls.text import Span, line_at

_ASSIGNED_STRING = re.compile(r"""=[ (]*+b?["']([^\s"']{10,}+)["']""")
# One for each quote, because a search for a fixed first character is much quicker.
_QUOTED_PASSPHRASES = [re.compile(quote + PASSPHRASE + quote) for quote in "'\""]


def candidate_offsets(text: str) -> list[int]:
    """In ascending order."""
    words = unusual_words(text)
    offsets = [match.start() + 1 for pattern in _QUOTED_PASSPHRASES for match in pattern.finditer(text)]
    if not words and not offsets:
        return []
    random = {each for each in {word.of(text) for word in words} if has_random_run(each)}
    others = [word for word in words if word.of(text) not in random]
    strings = {word.of(text) for word in others if text.startswith(("'", '"'), word.end)}
    if (strings or offsets) and not has_keyword(text):
        strings, offsets = set(), []
    likely = random | {each for each in strings if _may_be_secret(each)}
    if others and find_credentials(_lines_of(text, others)):
        return sorted(offsets + [word.start for word in words])
    return sorted(offsets + [word.start for word in words if word.of(text) in likely])


def may_assign_a_token(text: str) -> bool:
    return any(is_secret_value(value, Holds.TOKEN) for value in _ASSIGNED_STRING.findall(text))


def has_keyword(text: str) -> bool:
    """False where no expression can stand under a credential's name."""
    lowered = text.lower()
    return any(keyword in lowered for keyword in _keywords())


@cache
def _keywords() -> tuple[str, ...]:
    return (*name_keywords(), *call_keywords())


def _may_be_secret(word: str) -> bool:
    values = {word, word.rpartition(":")[2]}  # It may be `user:password`.
    return any(is_secret_value(value, holds) for value in values for holds in (Holds.PASSWORD, Holds.TOKEN))


def _lines_of(text: str, words: list[Span]) -> str:
    lines: list[Span] = []
    for word in words:
        if not lines or word.start >= lines[-1].end:
            lines.append(line_at(text, word.start))
    return "\n".join(dict.fromkeys(line.of(text) for line in lines))
