"""Tells a secret's description from its value, which people sometimes write in its place."""

import re

from gcontext_ls.secrecy.classifier import is_secret
from gcontext_ls.secrecy.detector import find_credentials
from gcontext_ls.secrecy.names import is_credential_name
from gcontext_ls.secrecy.randomness import random_runs

_ADDRESS = re.compile(r"https?://\S++")
# `://user:password@`, unless the password is a slot such as `<password>` or that very word.
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/@:\s]*+:(?![<{$*]|pass(?:word)?@)[^/@\s]++@", re.IGNORECASE)
# One word, with a digit that has a letter or a sign after it. `read-only`, `v2` and `OAuth2` are descriptions.
_PASSWORD = re.compile(r"(?=\S*?\d[A-Za-z!#$%&*@^])(?=\S*?[A-Za-z])\S{8,200}")
_TECHNICAL_WORD = re.compile(r"oauth[12]|k8s|b2[bc]|e2e|2fa", re.IGNORECASE)
_SHORTEST_TELLING_VALUE = 8


def holds_value(name: str, description: str, stored: str | None = None) -> bool:
    """`stored` is the value that the store has for this name, where it is known."""
    if stored and len(stored) >= _SHORTEST_TELLING_VALUE and stored in description and is_secret(name, stored):
        return True
    if find_credentials(description) or _PASSWORD_IN_ADDRESS.search(description):
        return True
    # A link to where the key is managed often has a random id in it.
    prose = _ADDRESS.sub(" ", description).strip()
    runs = random_runs(prose)
    if runs and is_secret(name, prose):
        # In a sentence, a UUID is that of an account or a tenant.
        return " " not in prose or any(run.count("-") != 4 for run in runs)
    return is_credential_name(name) and bool(_PASSWORD.fullmatch(_TECHNICAL_WORD.sub("", prose[:1000])))
