"""Which variables outside the store hold credentials.

A person put each stored value in the store as a secret. The environment and `.env` files are mostly settings, and
hiding one of those would change ordinary output, so here a value counts only on evidence.
"""

import re

from gcontext_ls.secrecy.classifier import is_secret
from gcontext_ls.secrecy.data import word_list
from gcontext_ls.secrecy.detector import find_credentials
from gcontext_ls.secrecy.names import Holds, holds, is_credential_name, is_setting_name, words
from gcontext_ls.secrecy.values import is_placeholder, is_secret_value

_SHORTEST = 4
_SHORTEST_NUMBER = 6
_SHORTEST_FORMAT = 16
# A path such as `~/.ssh/id_rsa` or `C:\keys`, a reference such as `${OTHER}` or `$(pass show x)`, or a `<placeholder>`.
_NAMES_ANOTHER_PLACE = re.compile(r"(?:~|\.\.?|[A-Za-z]:)[/\\]|/[a-z_.-]{3,}/|\$[{(]|\$[A-Z_]+$|<.*>$")
_SWITCHES = {"true", "false", "yes", "off", "disabled", "enabled", "optional", "basic", "oauth", "oauth2", "ssh"}
_DEFAULT_PASSWORDS = {"postgres", "mysql", "redis", "mongo", "guest", "local", "development"}


def is_inherited_credential(name: str, value: str) -> bool:
    value = value.strip()
    if len(value) < _SHORTEST or _NAMES_ANOTHER_PLACE.match(value):
        return False
    if not is_credential_name(name):
        return _has_login(value) or (len(value) >= _SHORTEST_FORMAT and bool(find_credentials(value)))
    if re.match(r"[\w+.:-]+://", value):  # `DATABASE_URL` is only an address unless it holds a password or a token.
        return _has_login(value) or ("@" not in value and is_secret("URL", value)) or bool(find_credentials(value))
    if holds(name) is Holds.MAYBE_KEY and value.isalpha() and value.islower() and len(value) < 16:
        return False  # As in `SORTING_KEY=name`.
    return not _is_made_up(value)


def is_env_file_credential(name: str, value: str) -> bool:
    """Such a file is where secrets are kept, so a value that looks generated needs no telling name."""
    if is_inherited_credential(name, value):
        return True
    if _NAMES_ANOTHER_PLACE.match(value):
        return False
    if is_setting_name(name) or "://" in value:
        return "@" not in value and is_secret("URL" if "://" in value else name, value)
    return is_secret_value(value, Holds.TOKEN) or (len(value) >= 8 and is_secret_value(value, Holds.PASSWORD))


def _has_login(url: str) -> bool:
    login = re.search(r"://([^/@:\s]*+):(\S+)@", url)
    return bool(login and login[2] != login[1] and not _is_made_up(login[2]) and "${" not in login[2])


def _is_made_up(value: str) -> bool:
    if value.isdigit():
        return len(value) < _SHORTEST_NUMBER
    everyday_words = word_list("placeholders", "passwords", "tokens") | _SWITCHES | _DEFAULT_PASSWORDS
    return is_placeholder(value) or (value.isascii() and everyday_words.issuperset(words(value)))
