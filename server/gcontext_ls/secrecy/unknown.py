"""Credentials whose values we do not know, found by their looks. Agents are not shown these.

This is the detector of `hardcoded-secret`, plus what that would be wrong to report but is right to hide.
"""

import re
from collections.abc import Iterator

from gcontext_ls.secrecy.detector import find_credentials
from gcontext_ls.secrecy.randomness import looks_random, surprise
from gcontext_ls.text import Span

# Starts the name in a mask, as in «hidden: a Stripe key», so that it is not taken for the name of a variable.
UNKNOWN_PREFIX = "hidden: "
# No credential, with its label, is longer than this.
LONGEST_CREDENTIAL = 32 * 1024

_KEY_ARMOUR = r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
# A whole line of a key, or what is left of one where the output starts or ends.
_KEY_LINE = r"[A-Za-z0-9+/]{40,}+=*+|\A[A-Za-z0-9+/]++=*+(?=\r?\n)|(?<=\n)[A-Za-z0-9+/]++=*+\s*+\Z"
# What may stand between two lines of a key: a file's name and a line number, as `grep -n` adds, or a key's headers.
_LONGEST_KEY_GAP = 200
# What is left of a token when the part that it shares with a known value has been masked.
_BESIDE_MASK = r"(?<=»)[\w.+/=~-]{16,}+|(?<![\w.+/=~-])[\w.+/=~-]{16,}+(?=«)"
# UTF-16, as PowerShell writes, reads as ASCII with a NUL beside each character.
_UTF16 = r"(?:[^\0]\0){12,}+[^\0]?"
_URL_USER_INFO = r"(?<=://)[^\s/`«]+(?=@[\w\[])"
_URL_QUERY_VALUE = r"[?&][\w.-]{1,40}=([^\s&#`)«]++)"
_URL = r"://(?:«[^»\n]*+»|[^\s`])++"


def find_unknown(text: str) -> list[tuple[Span, str]]:
    """Each with the name for its mask. They may overlap."""
    found = [(each.span, UNKNOWN_PREFIX + each.description) for each in find_credentials(text)]
    if "PRIVATE KEY" in text:
        found += ((span, f"{UNKNOWN_PREFIX}a private key") for span in _partial_private_keys(text))
    for wide in re.finditer(_UTF16, text) if "\0" in text else ():
        for (start, end), name in find_unknown(wide[0][::2]):
            found.append((Span(2 * start, 2 * end - 1).shifted(wide.start()), name))
    if "«" in text:
        rests = (rest for rest in re.finditer(_BESIDE_MASK, text) if looks_random(rest[0]))
        found += ((Span(*rest.span()), f"{UNKNOWN_PREFIX}a key or token") for rest in rests)
    return found


def url_credentials(text: str) -> Iterator[tuple[Span, str]]:
    """Every place in a URL that may hold a credential, however weak: the login, and each value of the query."""
    name = f"{UNKNOWN_PREFIX}part of a URL"
    for url in re.finditer(_URL, text):
        login = re.compile(_URL_USER_INFO).search(text, *url.span())
        if login and login[0] != "git" and "${" not in login[0]:
            yield Span(*login.span()), name
        for value in re.compile(_URL_QUERY_VALUE).finditer(text, *url.span()):
            yield Span(*value.span(1)), name


def random_words(text: str) -> list[tuple[Span, str]]:
    """Whatever a machine may have generated, whether or not anything says that it is secret."""
    words = (word for word in re.finditer(r"[\w+.-]{10,}", text) if surprise(word[0]) >= 3)
    return [(Span(*word.span()), f"{UNKNOWN_PREFIX}perhaps a secret") for word in words]


def _partial_private_keys(text: str) -> Iterator[Span]:
    """Runs of base64 lines beside a private key's first or last line, as `head`, `tail` and `cat -n` show them."""
    armours = list(re.finditer(_KEY_ARMOUR, text))
    for index, armour in enumerate(armours):
        if armour[1] == "BEGIN":
            following = armours[index + 1] if index + 1 < len(armours) else None
            lines = _key_lines(text, armour.end(), following.start() if following else len(text))
            if lines and lines[0].start - armour.end() <= _LONGEST_KEY_GAP:
                is_closed = following and following[1] == "END" and following.start() - lines[0].end <= _LONGEST_KEY_GAP
                yield Span(armour.start(), following.end() if following and is_closed else lines[0].end)
        else:
            lines = _key_lines(text, armours[index - 1].end() if index else 0, armour.start())
            if lines and armour.start() - lines[-1].end <= _LONGEST_KEY_GAP:
                yield Span(lines[-1].start, armour.end())


def _key_lines(text: str, start: int, end: int) -> list[Span]:
    """Each run of long, random base64 lines that follow one another closely."""
    runs: list[Span] = []
    for line in re.compile(_KEY_LINE).finditer(text, start, end):
        if runs and line.start() - runs[-1].end <= _LONGEST_KEY_GAP:
            runs[-1] = Span(runs[-1].start, line.end())
        else:
            runs.append(Span(*line.span()))
    return [run for run in runs if looks_random(re.sub(r"\s", "", run.of(text))[-200:])]
