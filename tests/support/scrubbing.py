"""A store with one value of each kind, and the ways in which a script may disguise one."""

import base64
import html
import json
import re
import shlex
import textwrap
from itertools import pairwise
from urllib.parse import quote, quote_plus

from gcontext_ls.secrecy.classifier import is_secret
from gcontext_ls.secrecy.redactor import Redactor
from tests.support.fakes import fill

KEY = fill("<<an:40>>", 1)
AWKWARD = fill("""<<an:5>>'<<an:4>>"<<an:3>>\\<<an:4>> /+<<an:3>>&<<an:2>><é>$<<an:4>>%?=""", 2)
PHRASE = "my grey otter hums quietly uphill"
CYRILLIC = "тихая-выдра-идёт-в-дом"
PEM = fill("<<rsapem>>", 3)
URL_PASSWORD = fill("<<an:7>>/<<an:7>>", 4)
URL = f"postgresql://reporting:{quote(URL_PASSWORD, safe='')}@db.internal.example.com:5432/analytics_2024"
ACCOUNT = {
    "type": "service_account",
    "project_id": "billing-reports-314",
    "private_key_id": fill("<<hex:40>>", 5),
    "private_key": fill("<<pem>>\n", 6),
    "client_email": "reports@billing-reports-314.iam.example.com",
    "client_id": fill("<<d:21>>", 7),
    "token_uri": "https://oauth2.example.com/token",
    "auth_provider_x509_cert_url": "https://www.example.com/oauth2/v1/certs",
    "universe_domain": "googleapis.com",
}
PREFIXED = fill("sk-ant-api03-<<url:95>>", 8)
SECRETS = {
    "SERVICE_API_KEY": KEY,
    "AWKWARD_PASSWORD": AWKWARD,
    "VAULT_PASSPHRASE": PHRASE,
    "RUSSIAN_PASSWORD": CYRILLIC,
    "SIGNING_KEY": PEM,
    "DATABASE_URL": URL,
    "GOOGLE_CREDENTIALS": json.dumps(ACCOUNT, indent=2),
    "ANTHROPIC_API_KEY": PREFIXED,
}
SETTINGS = {"DEBUG": "true", "PORT": "5432", "AWS_REGION": "eu-central-1", "JIRA_URL": "https://jira.example.com"}
STORE = SECRETS | SETTINGS | {"ROUTER_PASSWORD": "admin", "DOOR_PIN": "4821", "LEGACY_PASSWORD": "changeme"}

# Each gives output that is the value and nothing else.
DISGUISES = {
    "plain": str,
    "base64": lambda value: base64.b64encode(value.encode()),
    "base64 without padding": lambda value: base64.b64encode(value.encode()).rstrip(b"="),
    "base64 for URLs": lambda value: base64.urlsafe_b64encode(value.encode()),
    "base64 wrapped": lambda value: base64.encodebytes(value.encode()).strip(),
    "base32": lambda value: base64.b32encode(value.encode()),
    "base32 in lower case": lambda value: base64.b32encode(value.encode()).lower(),
    "hex": lambda value: value.encode().hex(),
    "hex in upper case": lambda value: value.encode().hex().upper(),
    "hex with colons": lambda value: value.encode().hex(":"),
    "every byte URL-escaped": lambda value: "".join(f"%{byte:02X}" for byte in value.encode()),
    "URL path": quote,
    "URL component": lambda value: quote(value, safe=""),
    "URL inside a URL": lambda value: quote(quote(value, safe=""), safe=""),
    "form": quote_plus,
    "JSON": lambda value: json.dumps(value)[1:-1],
    "JSON with Unicode": lambda value: json.dumps(value, ensure_ascii=False)[1:-1],
    "JSON with escaped slashes": lambda value: json.dumps(value)[1:-1].replace("/", "\\/"),
    "JSON inside JSON": lambda value: json.dumps(json.dumps(value)[1:-1])[1:-1],
    "repr": lambda value: repr(value)[1:-1],
    "repr of JSON": lambda value: repr(json.dumps(value))[2:-2],
    "repr of bytes": lambda value: repr(value.encode())[2:-1],
    "ascii": lambda value: ascii(value)[1:-1],
    "HTML": html.escape,
    "HTML text": lambda value: html.escape(value, quote=False),
    "HTML, all punctuation": lambda value: re.sub(r"[\W_]", lambda each: f"&#x{ord(each[0]):X};", value),
    "HTML, every character": lambda value: "".join(f"&#{ord(each)};" for each in value),
    "JSON, every character": lambda value: "".join(f"\\u{ord(each):04x}" for each in value),
    "every byte backslashed": lambda value: "".join(f"\\x{byte:02x}" for byte in value.encode()),
    "repr of UTF-16": lambda value: "".join(repr(each.encode("utf-16-le"))[2:-1] for each in value),
    "base64 in a URL": lambda value: quote(base64.b64encode(value.encode()).rstrip(b"="), safe=""),
    "cursor codes": lambda value: f"{value[:9]}\x1b[1G\x1b[?25l{value[9:]}",
    "shell": lambda value: shlex.quote(f" {value}")[2:-1],
    "shell double quotes": lambda value: re.sub(r'(["$`\\])', r"\\\1", value),
    "python-dotenv": lambda value: value.replace("'", "\\'"),
    "upper case": str.upper,
    "lower case": str.lower,
    "swapped case": str.swapcase,
    "reversed": lambda value: value[::-1],
    "UTF-16 LE": lambda value: value.encode("utf-16-le").strip(b"\0"),
    "UTF-16 BE": lambda value: value.encode("utf-16-be").strip(b"\0"),
    "wrapped": lambda value: "\r\n    ".join(re.findall(r"(?s).{1,17}", value)),
    "filled": lambda value: textwrap.fill(value, 20, break_on_hyphens=False),
    "highlighted": lambda value: f"{value[:2]}\x1b[K{value[2:9]}\x1b(B{value[9:]}",
}


def as_bytes(output):
    return output if isinstance(output, bytes) else output.encode()


def streamed(scrubber, output, cuts=()):
    stream, points = scrubber.stream(), [0, *sorted(cuts), len(output)]
    return b"".join(stream.feed(output[start:end]) for start, end in pairwise(points)) + stream.close()


class Scrubber(Redactor):
    def scrub(self, text):
        """The text as a run would show it."""
        return self.stream().close(text.encode(errors="replace")).decode(errors="replace")


def scrubber_of(values):
    return Scrubber(entry for entry in values.items() if is_secret(*entry))
