"""A command line in a form that is safe to keep."""

import re
from collections.abc import Sequence

from gcontext_ls.secrecy.names import is_credential_name
from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.secrecy.unknown import LONGEST_CREDENTIAL, UNKNOWN_PREFIX

MAX_LENGTH = 500
_SEPARATOR = "\0"  # No argument holds one.
# `--name VALUE` or `name=VALUE`. The value is a whole argument, or a word of a shell command.
_NAMED_VALUE = re.compile(
    r"""(?<![\w-])(?P<name>[\w-]++=|-[\w-]++[ \0](?!-))(?=(?P<value>(?<=\0)[^\0]+|"[^"]*"|'[^']*'|[^\s\0]+))"""
)


def masked_arguments(arguments: Sequence[str], redactor: Redactor) -> list[str]:
    """Without known values, what looks like a credential, and what follows an option such as `--password`."""
    if not arguments:
        return []
    text = redactor.redact_message(redactor.redact(_SEPARATOR.join(arguments)[:LONGEST_CREDENTIAL]))
    for found in reversed(list(_NAMED_VALUE.finditer(text))):
        if is_credential_name(found["name"].strip("-= \0")) and "«" not in found["value"]:
            text = f"{text[: found.start('value')]}«{UNKNOWN_PREFIX}a credential»{text[found.end('value') :]}"
    return (text if len(text) <= MAX_LENGTH else f"{text[:MAX_LENGTH]}…").split(_SEPARATOR)
