"""Where a block may hold a credential, judged by its text. Most blocks have no such place, and are never parsed.

It only saves time: it asks the same judges as the search does, and takes its keywords from the same tables.
"""

import re
from functools import cache, lru_cache

from gcontext_ls.python.literals import unescaped
from gcontext_ls.secrecy.data import word_list
from gcontext_ls.secrecy.formats import formats_among
from gcontext_ls.secrecy.labelled import find_in_urls, find_labelled
from gcontext_ls.secrecy.names import Holds, keywords_for, name_keywords
from gcontext_ls.secrecy.randomness import surprise, unusual_words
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
# Read backwards from a value: any scheme such as `Bearer`, white space, and the opening quote.
_STARTS_A_STRING = re.compile(r"""(?: ++[\w-]++)?[\s\\]*+["']""")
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
    likely = _secrets_among(text, strings)
    # The value of a string in pieces is known only when they are joined.
    joins = '"".join' in text or "''.join" in text
    pieces = {span.of(text) for span in strings if joins or _is_piece(text, span)}
    if pieces and (joins or _may_hold_one(_JOINT.sub("", text))):
        likely |= pieces
    return [span for span in strings if span.of(text) in likely]


def may_assign_a_token(text: str) -> bool:
    values = _ASSIGNED_STRING.findall(text)
    return bool(values) and any(is_token(value) for value in values)


def is_token(value: str) -> bool:
    return bool(possible_values(f'"{value}"')) and is_secret_value(value, Holds.TOKEN)


def _has_labelled(text: str, words: list[Span]) -> bool:
    """Whether the lines of these words hold a labelled credential, when they are read as plain text."""
    lines: list[Span] = []
    for word in words:
        if not lines or word.start >= lines[-1].end:
            lines.append(line_at(text, word.start))
    return _is_labelled("\n".join({line.of(text): None for line in lines}))


@lru_cache(maxsize=16)  # Most edits of a block leave these lines as they were.
def _is_labelled(lines: str) -> bool:
    if "\\" in lines:
        lines += "\n" + unescaped(lines)
    return any(find_labelled(lines)) or any(find_in_urls(lines))


def _is_piece(text: str, word: Span) -> bool:
    return bool(_JOINT.match(text, word.end) or _JOINT.match(_text_before(text, word)))


def _may_hold_one(code: str) -> bool:
    words = possible_values(code)
    return bool(formats_among(code, words) or _has_labelled(code, words) or _secrets_among(code, words))


def _secrets_among(code: str, words: list[Span]) -> set[str]:
    """The whole strings that would be secrets under a name, or in a call, that this code may have."""
    strings = {word.of(code) for word in words if _STARTS_A_STRING.match(_text_before(code, word))}
    if not strings:
        return strings
    lowered = code.lower()
    kinds = [Holds.TOKEN, Holds.PASSWORD] if _speaks_of_a_password(code, lowered) else [Holds.TOKEN]
    likely = {string for string in strings for kind in kinds if _may_be_secret(string, kind)}
    return likely if likely and any(keyword in lowered for keyword in _token_keywords()) else set()


def _text_before(code: str, word: Span) -> str:
    """Backwards, as a pattern can only be matched forwards."""
    return code[max(word.start - 200, 0) : word.start][::-1]


@lru_cache(maxsize=256)
def _may_be_secret(word: str, kind: Holds) -> bool:
    values = {word, word.rpartition(":")[2]}  # It may be `user:password`.
    if "\\" in word:
        values.add(unescaped(word).strip())
    return any(is_secret_value(value, kind) for value in values)


def _speaks_of_a_password(code: str, lowered: str) -> bool:
    keywords, whole_word = _password_words()
    for keyword in keywords:
        position = lowered.find(keyword)
        while position >= 0:
            if len(code) != len(lowered) or whole_word.match(code, position):
                return True
            position = lowered.find(keyword, position + 1)
    return False


@cache
def _password_words() -> tuple[list[str], re.Pattern[str]]:
    """What the words for a password or a login start with, and a pattern that `author` or a bare `pass` do not meet."""
    words = [*word_list("passwords"), *call_keywords()[1]]
    starts = [word for word in words if not any(word.startswith(other) for other in words if other != word)]
    return starts, re.compile(rf"(?!pass[\r\n])(?i:{'|'.join(words)})(?![a-z])")


@cache
def _token_keywords() -> list[str]:
    """Code gives a label only if it has one of these in it."""
    calls, logins = call_keywords()
    return keywords_for([*name_keywords(), *calls, *logins])
