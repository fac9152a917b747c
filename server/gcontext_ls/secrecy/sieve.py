"""Picks out the few words of a text that could be or hold a credential, at a few nanoseconds a character."""

import re
from string import ascii_lowercase, ascii_uppercase, digits

from gcontext_ls.secrecy.randomness import surprise
from gcontext_ls.text import Span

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
# A digit beside a letter, a long number, a symbol after a letter, two odd changes of case, or many capitals.
# Each alternative starts at a character that is rare in code, which lets the engine skip the rest.
_ODDITY = re.compile(
    rb"0(?:[aA]|(?<=[aA]0)|(?<=[aA]-0)|0{4})|!(?<=[aA0]!)|A(?:(?:a?A)[aA-]{0,12}?(?:AaA|aAA|AAa)|A{13})"
)
_LONG_LOWER_CASE = re.compile(b"a" * 16)
_SHORTEST_WORD = 6
_LONG_RUN = re.compile(r"[A-Za-z0-9_+/-]{16,}")
_LONG_PIECE = re.compile(r"[A-Za-z0-9]{12,}")


def odd_words(text: str) -> list[Span]:
    """Each stretch between spaces or quotes that mixes letters with digits or symbols, or is cased unlike a name."""
    classes = text.encode("ascii", "replace").translate(_CLASS_OF) + b" "
    found = set()
    for pattern in _ODDITY, _LONG_LOWER_CASE:
        end = 0
        while oddity := pattern.search(classes, end):
            start = classes.rfind(b" ", 0, oddity.start()) + 1
            end = classes.find(b" ", oddity.start())
            if end - start >= _SHORTEST_WORD:
                found.add(Span(start, end))
    return sorted(found)


def has_random_run(word: str) -> bool:
    """A loose test, which every vendor's format passes."""
    for run in _LONG_RUN.findall(word):
        # A prefix is often made of words, which would hide a short random part after it.
        if any(surprise(part) > -3 for part in {run, run[-20:], *_LONG_PIECE.findall(run)}):
            return True
    # The random parts of AWS and Zapier are short, and Azure's is broken up by punctuation.
    return "AKIA" in word or "hooks.zapier" in word or "Q~" in word
