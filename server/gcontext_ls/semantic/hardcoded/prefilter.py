"""Where a block may hold a credential, judged by its text. Most blocks have no such place, and are never parsed.

It only saves time: it asks the same judges as the search does, and takes its keywords from the same tables.
"""

import re
from functools import cache

from gcontext_ls.python.literals import unescaped
from gcontext_ls.secrecy.data import word_list
from gcontext_ls.secrecy.labelled import find_in_urls, find_labelled
from gcontext_ls.secrecy.names import Holds, keywords_for, name_keywords
from gcontext_ls.secrecy.randomness import has_random_run, surprise, unusual_words
from gcontext_ls.secrecy.values import PASSPHRASE, is_secret_value
from gcontext_ls.semantic.hardcoded.labels import call_keywords
from gcontext_ls.text import Span, line_at

_QUOTES = "'", '"'
# A passphrase, whose separator is the group, or a string of letters alone. There is one pattern for each quote,
# because a search for a fixed first character is much quicker.
_STRINGS_OF_LETTERS = [re.compile(rf"{quote}(?:{PASSPHRASE}|[A-Za-z]{{10,}}+){quote}") for quote in _QUOTES]
_ASSIGNED_STRING = re.compile(r"""=[ (]*+b?["']([^\s"']{10,}+)["']""")
# A closing quote, or a line end after what is plainly not code, as in a string of several lines.
_ENDS_A_VALUE = re.compile(r"""[ \t]*+["']|(?<=[\w+/=])[\r\n]""")
# What stands between two strings that are joined. It reads the same backwards.
_JOINT = re.compile(r"""["'][bfr]?[\s+\\]*+[bfr]?["'](?!["'])""")


def possible_values(text: str) -> list[Span]:
    """In Python, nothing is a credential unless it holds one of these."""
    words = unusual_words(text)
    for pattern in _STRINGS_OF_LETTERS:
        if pattern.search(text):
            matches = [match for match in pattern.finditer(text) if match[1] or surprise(match[0]) >= 0]
            words = sorted(words + [Span(match.start() + 1, match.end() - 1) for match in matches])
    return words


def candidates_among(text: str, words: list[Span]) -> list[Span]:
    """The words that could be a credential, in code that has no vendor's format as it is written."""
    if _has_labelled(text, words):
        return words
    # Otherwise it takes Python's syntax to show one, and that is always a string.
    strings = [span for span in words if _ENDS_A_VALUE.match(text, span.end) or text.endswith(_QUOTES, 0, span.start)]
    if not strings:
        return []
    lowered = text.lower()
    kinds = [kind for kind, keywords in _keywords().items() if any(keyword in lowered for keyword in keywords)]
    likely = {word for word in {span.of(text) for span in strings} if kinds and _may_be_secret(word, kinds)}
    # The value of a string in pieces is known only after parsing. With no label, it may still be a vendor's key.
    joins = '"".join' in text or "''.join" in text
    pieces = {span.of(text) for span in strings if joins or _is_piece(text, span)}
    likely |= {word for word in pieces if kinds or has_random_run(word)}
    return [span for span in strings if span.of(text) in likely]


def may_assign_a_token(text: str) -> bool:
    values = _ASSIGNED_STRING.findall(text)
    return bool(values) and any(is_secret_value(value, Holds.TOKEN) for value in values)


def _has_labelled(text: str, words: list[Span]) -> bool:
    """Whether the lines of these words hold a labelled credential, when they are read as plain text."""
    lines: list[Span] = []
    for word in words:
        if not lines or word.start >= lines[-1].end:
            lines.append(line_at(text, word.start))
    joined = "\n".join({line.of(text): None for line in lines})
    if "\\" in joined:
        joined += "\n" + unescaped(joined)
    return any(find_labelled(joined)) or any(find_in_urls(joined))


def _is_piece(text: str, word: Span) -> bool:
    return bool(_JOINT.match(text, word.end) or _JOINT.match(text[max(word.start - 200, 0) : word.start][::-1]))


def _may_be_secret(word: str, kinds: list[Holds]) -> bool:
    values = {word, word.rpartition(":")[2]}  # It may be `user:password`.
    if "\\" in word:
        values.add(unescaped(word).strip())
    return any(is_secret_value(value, kind) for kind in kinds for value in values)


@cache
def _keywords() -> dict[Holds, list[str]]:
    """Code gives a label of each kind only if it has one of these in it."""
    calls, logins = call_keywords()
    return {
        Holds.TOKEN: keywords_for([*name_keywords(), *calls, *logins]),
        Holds.PASSWORD: keywords_for([*word_list("passwords"), *logins]),
    }
