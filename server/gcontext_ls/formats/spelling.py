"""Recognises a mistyped word."""

import re
from collections.abc import Iterable

_SEPARATORS = re.compile(r"[\W_]+")
_MAX_LENGTH_DIFFERENCE = 2
_MIN_LIKENESS = 0.8


def near_miss(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` was meant to be, but for case, separators or a slip. None if it is one of them."""
    known = list(candidates)
    if word in known:
        return None
    typed = _letters(word)
    spellings = {_letters(candidate): candidate for candidate in known}
    if typed in spellings:
        return spellings[typed]

    from difflib import get_close_matches

    # A whole word more, as in `dev-dependencies`, makes another name and not a slip.
    alike = [letters for letters in spellings if abs(len(letters) - len(typed)) <= _MAX_LENGTH_DIFFERENCE]
    close = get_close_matches(typed, alike, 1, _MIN_LIKENESS) if alike else []
    swapped = [letters for letters in alike if letters[:1] == typed[:1] and sorted(letters) == sorted(typed)]
    return next((spellings[letters] for letters in close + swapped), None)


def _letters(word: str) -> str:
    return _SEPARATORS.sub("", word).lower()
