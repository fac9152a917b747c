"""Picks out the few words of a text that could be or hold a credential, at a few nanoseconds a character."""

import re
from string import ascii_lowercase, ascii_uppercase, digits

from gcontext_ls.text import Span

# A text is first reduced to the class of each character, so that `Key_2!` reads `Aaa-0!`. Any other character is `?`.
_CLASSES = {
    "a": ascii_lowercase,
    "A": ascii_uppercase,
    "0": digits,
    "!": "!$%&*@^#",
    "-": "-_.",
    " ": " \t\r\n\f\"'`",
}
_CLASS_OF = bytes(
    ord(next((name for name, members in _CLASSES.items() if chr(byte) in members), "?")) for byte in range(256)
)
# Each alternative starts at a class that is rare in code, which lets the engine skip the rest.
_UNUSUAL = re.compile(
    rb"""0 (?: [aA] | (?<=[aA]0) | (?<=[aA]-0) | 0{4} )      # A digit beside a letter, or a long number
       | ! (?<=[aA0]!)                                       # A symbol after a letter or digit
       | A (?: a?A [aA-]{0,12}? (?:AaA|aAA|AAa) | A{13} )    # Two odd changes of case, or many capitals
    """,
    re.VERBOSE,
)
_LONG_LOWER_CASE = b"a" * 16
_SHORTEST_WORD = 6


def unusual_words(text: str) -> list[Span]:
    """Each stretch between spaces or quotes that mixes letters with digits or symbols, or is cased unlike a name."""
    classes = text.encode("ascii", "replace").translate(_CLASS_OF) + b" "
    if _LONG_LOWER_CASE in classes:  # Such a run counts too. Giving it a digit is quicker than a longer pattern.
        classes = classes.replace(_LONG_LOWER_CASE, _LONG_LOWER_CASE[:-1] + b"0")
    found, end = [], 0
    while match := _UNUSUAL.search(classes, end):
        start, end = classes.rfind(b" ", 0, match.start()) + 1, classes.find(b" ", match.start())
        if end - start >= _SHORTEST_WORD:
            found.append(Span(start, end))
    return found


def lower_case(text: str) -> str:
    """As long as the text, which `str.lower` is not for every alphabet. Characters beyond ASCII become `?`."""
    return text.encode("ascii", "replace").lower().decode()
