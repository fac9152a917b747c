"""Which parts of a value are private. The rest (a host, PEM armour, a vendor's prefix) is ordinary output."""

import base64
import json
import re
from collections.abc import Iterator
from urllib.parse import unquote

from gcontext_ls.secrecy.classifier import is_secret
from gcontext_ls.secrecy.detector import find_credentials
from gcontext_ls.secrecy.names import is_credential_name, words
from gcontext_ls.secrecy.scrubber.ends import END_LENGTH, random_ends
from gcontext_ls.secrecy.scrubber.variants import RUN

SHORTEST = 4  # Hiding less than this would wreck ordinary output.
_MAX_DEPTH = 8
_ARMOUR = re.compile(r"-----(?:BEGIN|END) [A-Z0-9 ]{1,40}-----")
_LINE_END = re.compile(r"[\r\n]+|(?:\\[rn])+")
_URL = re.compile(r"(?is)[a-z][a-z0-9+.:-]{0,40}://(?P<rest>\S+)")
_LOGINS = (
    re.compile(r"(?P<user>[^:/?#]*)(?::(?P<password>[^/?#]*))?@(?P<rest>.*)"),
    # A password typed without escapes may hold `/`, `?` or `#`. Digits before those are a port.
    re.compile(r"(?P<user>[^:/?#]*+):(?!\d{1,5}[/?#])(?P<password>.*)@(?P<rest>.*)"),
)
_FIELD = re.compile(r"""(?:\A|[;&?\s])([A-Za-z][\w.-]{0,40})=("[^"]*+"|'[^']*+'|\{[^{}]*+\}|[^;&\s]++)""")
_SEMICOLON_FIELD = re.compile(r"""(?:\A|;)\s{0,9}([A-Za-z][\w. -]{0,40})=("[^"]*+"|'[^']*+'|\{[^{}]*+\}|[^;]++)""")
_JWT_HEADER = re.compile(r"(?:Bearer )?eyJ[\w-]++\.(?=[\w-]++\.)")
# Only prefixes that would fill most of a run need to be known.
_LONG_PREFIX = re.compile(
    r"(?:Bearer |Token |Basic )?(?:sk-ant-[a-z]{3,5}\d\d-|sk-(?:proj|svcacct|admin|None|or-v1)-|github_pat_|sb_secret_"
    r"|[rs]k_(?:live|test)_|pypi-AgE[A-Za-z]{8,20}|AGE-SECRET-KEY-1|ATATT3xFfGF0|sntrys_eyJpYXQiOjE|xkeysib-"
    r"|xoxe\.xox[bp]-1-|(?:access|secret)-(?:sandbox|development|production)-|access_token\$production\$|gh[opsur]_"
    r"|django-insecure-"
    r"|A{19,24}(?=[^A].{40}))"
)
_PUBLIC_IN_RUN = RUN - SHORTEST
_PUBLIC_FIELDS = frozenset(
    {"type", "email", "user", "username", "login", "server", "source", "database", "dbname", "catalog"}
)


def private_parts(value: str, depth: int = 0) -> list[str]:
    """The pieces to hide wherever they show. A value with no known structure is one piece."""
    if depth < _MAX_DEPTH:
        for split in (_json_fields, _key_bodies, _url_parts, _connection_fields, _without_prefix):
            if pieces := [piece for piece in split(value.strip()) if piece.strip()]:
                return list(dict.fromkeys(part for piece in pieces for part in private_parts(piece, depth + 1)))
    if _URL.fullmatch(value.strip()) and depth == 0:
        return []  # An address with nothing like a token in it.
    lines = [line.strip() for line in _LINE_END.split(value.strip())]
    # Longer lines are runs of the value.
    short_lines = [line for line in lines if len(lines) > 1 and SHORTEST <= len(line) < RUN]
    decoded = _from_base64(value) if depth == 0 else ""
    return [value, *short_lines, *(private_parts(decoded, depth + 1) if decoded else [])]


def misread_as_host(password: str) -> list[str]:
    """In a URL, what follows an `@` in a password is taken for the host, and an error then names `tail@host`."""
    tail = password.partition("@")[2]
    is_hidden_anyway = len(tail) >= END_LENGTH and any(end.end == len(password) for end in random_ends(password))
    return [f"{tail}@"] if len(tail) >= 3 and not is_hidden_anyway else []


def _from_base64(value: str) -> str:
    """The text that a value encodes, as a script would decode a key file that is stored in one line."""
    try:
        text = base64.b64decode("".join(value.split()), validate=True).decode()
    except ValueError:
        return ""
    return text if len(text) >= RUN and "".join(text.split()).isprintable() else ""


def _json_fields(value: str) -> Iterator[str]:
    if not value.startswith(("{", "[")):
        return
    try:
        waiting: list[tuple[str, object]] = [("", json.loads(value, strict=False, parse_int=str))]
    except (ValueError, RecursionError):
        return
    while waiting:
        name, item = waiting.pop()
        if isinstance(item, dict):
            waiting += item.items()
        elif isinstance(item, list):
            waiting += ((name, each) for each in item)
        elif isinstance(item, str) and _is_private_field(name, item):
            yield item.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair.


def _key_bodies(value: str) -> list[str]:
    bodies = _ARMOUR.split(value)
    return [body.strip().removeprefix("\\n").removesuffix("\\n") for body in bodies] if len(bodies) > 1 else []


def _url_parts(value: str) -> Iterator[str]:
    url = _URL.fullmatch(value)
    if not url:
        return
    logins = [login.groups("") for pattern in _LOGINS if (login := pattern.match(url["rest"]))]
    for user, password, rest in logins or [("", "", url["rest"])]:
        # Where the password is the credential, the path is only the name of a database.
        segments = [] if password else re.split(r"[/?#&;=]", rest)[1:]
        tokens = [piece for piece in (user, *segments) if _is_token(piece)]
        fields = [item for name, item in _FIELD.findall(rest) if _names_credential(name)]
        for piece in (password, *tokens, *fields):
            yield from (piece, unquote(piece))


def _connection_fields(value: str) -> list[str]:
    """`Server=db;Password=…` and `host=db password=…`."""
    pattern = _SEMICOLON_FIELD if ";" in value else _FIELD
    fields = pattern.findall(value) if pattern.match(value) and "\n" not in value else []
    if len(fields) < 2 or not any(_names_credential(name) for name, _ in fields):
        return []
    return [item[1:-1] if item[0] in "\"'{" else item for name, item in fields if _is_private_field(name, item)]


def _without_prefix(value: str) -> list[str]:
    if header := _JWT_HEADER.match(value):
        return [value[header.end() :]]
    prefix = _LONG_PREFIX.match(value)
    # Some of the prefix stays, so that a run may begin in it but never lie inside it.
    return [value[prefix.end() - _PUBLIC_IN_RUN :]] if prefix and prefix.end() > _PUBLIC_IN_RUN else []


def _names_credential(name: str) -> bool:
    return is_credential_name(name) or name.lower() in ("pwd", "key")


def _is_private_field(name: str, value: str) -> bool:
    if _names_credential(name) or words(name)[-3:] == ("private", "key", "id") or find_credentials(value):
        return True
    is_plain_address = _URL.fullmatch(value) and "@" not in value and not is_secret("URL", value)
    is_public = is_plain_address or not _PUBLIC_FIELDS.isdisjoint(words(name)[-1:])
    return not is_public and len(value) >= RUN and is_secret(name, value)


def _is_token(piece: str) -> bool:
    """Whether a piece of a URL is more like a generated value than like a word or a version."""
    is_plain = re.fullmatch(r"[A-Za-z][a-z]*+(?:[._-][A-Za-z][a-z]*+)*+\d{0,4}|[\d.-]{1,10}", piece)
    return len(piece) >= 20 or (len(piece) >= 8 and not is_plain)
