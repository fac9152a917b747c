"""Tells secrets from the settings that people keep beside them. The scrubber and both secret rules ask it."""

import re

from gcontext_ls.secrecy.names import is_setting_name, words
from gcontext_ls.secrecy.randomness import looks_random
from gcontext_ls.secrecy.vendors import find_credentials
from gcontext_ls.secrecy.vocabulary import word_set

_LONG_RUN = re.compile(r"[A-Za-z0-9+_-]{20,}")
# An id or a host is often random, and opens nothing.
_RANDOM_BUT_PUBLIC = word_set("account arn bucket host hostname id ids project sha tenant")
_USER_AND_PASSWORD = re.compile(r"://[^/@:\s]*+:[^/@\s]++@")


def is_secret(name: str, value: str | None) -> bool:
    """An entry is a secret unless its name is plainly a setting and its value holds nothing like a credential.

    `value` is None where it is not known.
    """
    if not is_setting_name(name):
        return True
    if not value:
        return False
    if _USER_AND_PASSWORD.search(value) or find_credentials(value):
        return True
    return _RANDOM_BUT_PUBLIC.isdisjoint(words(name)[-1:]) and any(map(looks_random, _LONG_RUN.findall(value)))
