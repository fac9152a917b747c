"""Which keys can be sealed, which part of a value is its secret, and how a host is written."""

import re
from functools import cache
from ipaddress import ip_address
from itertools import product
from typing import NamedTuple

from gcontext_ls.errors import UserError
from gcontext_ls.secrecy.data import load_table
from gcontext_ls.secrecy.formats import SHAPE_PART, find_formats, shapes_of
from gcontext_ls.text import Span

HTTPS_PORT = 443
_SHORTEST_SECRET = 8  # In letters and digits. A shorter stand-in could be guessed, or turn up by chance.
_LONGEST_USER_NAME = 15
_HOST = re.compile(
    r"(?:(?P<name>(?:[a-z0-9_-]{1,63}\.){0,10}[a-z0-9_-]{1,63})\.?|\[(?P<ipv6>[0-9a-f:.]{2,45})\])"
    r"(?::(?P<port>[0-9]{1,5}))?"
)
_URL = re.compile(r"https?://(?:(?P<login>[^/@]*)@)?(?P<host>[^/?#]*)", re.IGNORECASE)
_URL_TOKEN = re.compile(r"[\w.~%+-]{8,}")
_JWT_CLAIMS = re.compile(r"eyJ[\w-]+\.eyJ[\w-]+\.")  # Clients read these. Only the signature is secret.
_REGION_SUFFIX = re.compile(r"-us[0-9]{1,2}\Z")  # Mailchimp's clients take their host from it.


class Host(NamedTuple):
    name: str
    port: int

    @classmethod
    def parse(cls, text: str, default_port: int = HTTPS_PORT) -> "Host | None":
        match = _HOST.fullmatch(text.lower())
        port = int(match["port"] or default_port) if match else 0
        return cls(match["name"] or match["ipv6"], port) if match and 0 < port < 65536 else None

    @property
    def authority(self) -> str:
        return f"[{self.name}]:{self.port}" if ":" in self.name else f"{self.name}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.name).is_loopback
        except ValueError:
            return self.name == "localhost"

    def __str__(self) -> str:
        return self.authority.removesuffix(f":{HTTPS_PORT}")


def written_host(text: str) -> Host:
    """A host as a person gives it, which may be a whole URL."""
    url = _URL.match(text.strip())
    is_plain = text.strip().lower().startswith("http://")
    host = Host.parse(url["host"] if url else text.strip().rstrip("/"), 80 if is_plain else HTTPS_PORT)
    # The text is not quoted: it may be a value that was typed in the wrong place.
    if host is None or find_formats(text if url is None else url["host"]):
        raise UserError(
            "That is not a host. Name each one in full, in ASCII and with no wildcard, as in api.stripe.com or "
            "localhost:8443."
        )
    if is_plain and not host.is_loopback:
        raise UserError(f"A sealed key travels only over HTTPS, except to this machine. Name {host.name} alone.")
    return host


def is_url(value: str) -> bool:
    return _URL.match(value) is not None


def secret_spans(value: str) -> list[Span]:
    """What a stand-in must replace. The rest is a vendor's prefix, or the address in a URL."""
    if url := _URL.match(value):
        tokens = _URL_TOKEN.finditer(value, url.end())
        spans = [Span(*token.span()) for token in tokens if not re.fullmatch(r"[a-z_.-]{8,15}", token[0])]
        if url["login"]:
            user, _, password = url["login"].partition(":")
            # A token may stand in the user's place, before a filler such as `x-oauth-basic`.
            is_password = len(password) >= _SHORTEST_SECRET and len(user) <= _LONGEST_USER_NAME
            spans.insert(0, Span(url.start("login") + (len(user) + 1 if is_password else 0), url.end("login")))
        return spans
    claims, region = _JWT_CLAIMS.match(value), _REGION_SUFFIX.search(value)
    prefix = claims[0] if claims else max(filter(value.startswith, _vendor_prefixes()), key=len, default="")
    return [Span(len(prefix), region.start() if region else len(value))]


def why_unsealable(name: str, value: str | None) -> str | None:
    """`value` is None where it is not at hand."""
    for row in load_table("sealing")["refused"]:
        if re.search(row["name"], name.upper()) or (value and "value" in row and re.search(row["value"], value)):
            return str(row["why"])
    if value is None:
        return None
    if not (value.isascii() and value.isprintable()):
        return "it has line breaks or characters outside ASCII, which a request cannot carry as they are"
    if sum(character.isalnum() for span in secret_spans(value) for character in span.of(value)) < _SHORTEST_SECRET:
        return f"its secret part has fewer than {_SHORTEST_SECRET} letters and digits, too few for a stand-in"
    return None


def require_sealable(name: str, value: str | None) -> None:
    if why := why_unsealable(name, value):
        raise UserError(f"{name} cannot be sealed: {why}.")


def vendor_hosts(name: str, value: str | None) -> list[str]:
    """The hosts that a key is for, going by its value or else by its name."""
    if value and (url := _URL.match(value)):
        host = Host.parse(url["host"], 80 if value.lower().startswith("http://") else HTTPS_PORT)
        return [str(host)] if host else []
    hosts = load_table("sealing")["hosts"]
    names = [*(found.name for found in find_formats(value or "")), name.upper()]
    vendors = (vendor for each in names for vendor in hosts if f"_{vendor}_" in f"_{each}_")
    return next((hosts[vendor].split() for vendor in vendors), [])


@cache
def _vendor_prefixes() -> list[str]:
    prefixes: list[str] = []
    for shape in (shape for row in load_table("vendors")["formats"] for shape in shapes_of(row)):
        parts = SHAPE_PART.finditer(shape.partition("<")[0])
        choices = [[part["text"]] if part["text"] else part["choices"].split(",") for part in parts]
        prefixes += map("".join, product(*choices))
    return [prefix for prefix in prefixes if len(prefix) >= 3]  # A shorter one starts a password by chance.
