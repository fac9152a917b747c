"""Tells secrets from the settings that people keep beside them. The scrubber and both secret rules ask it."""

import re

from gcontext_ls.secrecy.data import word_list
from gcontext_ls.secrecy.detector import find_credentials
from gcontext_ls.secrecy.names import is_setting_name, words
from gcontext_ls.secrecy.randomness import random_runs

_USER_AND_PASSWORD = re.compile(r"://[^/@:\s]*+:[^/@\s]++@")  # In a URL, however weak the password.


def is_secret(name: str, value: str | None) -> bool:
    """An entry is a secret unless its name is plainly a setting and its value holds nothing like a credential.

    `value` is None where it is not known.
    """
    if not is_setting_name(name):
        return True
    if not value:
        return False
    if holds_credential(value):
        return True
    return word_list("public_ids").isdisjoint(words(name)[-1:]) and bool(random_runs(value))


def holds_credential(value: str) -> bool:
    """Whatever its name, and whatever a person says of it."""
    return bool(_USER_AND_PASSWORD.search(value) or find_credentials(value))
