"""Recognises a mistyped word."""

import re
from collections.abc import Collection, Iterable, Mapping

_SEPARATORS = re.compile(r"[\W_]+")
_MAX_LENGTH_DIFFERENCE = 2
_MIN_LIKENESS = 0.8
# What other tools call the keys of headers and manifests.
_SYNONYMS: Mapping[str, tuple[str, ...]] = {
    "dependencies": ("dependency", "deps", "depends", "requires", "requirements", "install-requires", "packages"),
    "requires-python": ("python", "python-requires", "python-version", "required-python"),
    "secrets": ("secret-names", "required-secrets"),
    "description": ("desc",),
}


def near_miss(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` was meant to be, but for case, separators or a typo. None if it is one of them."""
    known = list(candidates)
    if word in known:
        return None
    typed = _letters(word)
    spellings = {_letters(candidate): candidate for candidate in known}
    if typed in spellings:
        return spellings[typed]

    from difflib import get_close_matches

    # A whole word more, as in `dev-dependencies`, makes another name and not a typo.
    alike = [letters for letters in spellings if abs(len(letters) - len(typed)) <= _MAX_LENGTH_DIFFERENCE]
    close = get_close_matches(typed, alike, 1, _MIN_LIKENESS) if alike else []
    swapped = [letters for letters in alike if letters[:1] == typed[:1] and sorted(letters) == sorted(typed)]
    return next((spellings[letters] for letters in close + swapped), None)


def key_meant(key: str, known: Collection[str]) -> str | None:
    """The known key that an unknown one stands for, as a typo or as another tool's name for it."""
    if key in known:
        return None
    synonyms = {synonym: name for name in known for synonym in _SYNONYMS.get(name, ())}
    return near_miss(key, known) or synonyms.get(near_miss(key, synonyms) or key)


def _letters(word: str) -> str:
    return _SEPARATORS.sub("", word).lower()
