"""Finds credentials that the text around them gives away: in a URL, a header, a command line or a `name=value`."""

import re
from collections.abc import Iterator

from gcontext_ls.secrecy.found import Credential
from gcontext_ls.secrecy.names import Holds, holds, respelt
from gcontext_ls.secrecy.patterns import compiled
from gcontext_ls.secrecy.randomness import looks_random
from gcontext_ls.secrecy.sieve import has_random_run
from gcontext_ls.secrecy.structure import basic_password
from gcontext_ls.secrecy.values import MAX_VALUE_LENGTH, is_mixed, is_secret_value
from gcontext_ls.text import Span

SCHEME = r"(?i:bearer|basic|token|bot|api-?key|key|ssws|oauth|[a-z]{2,12}-(?:api-key|auth-key|oauthtoken)) +"
_USER_INFO = (
    r"(?<![a-z0-9+])([a-z][a-z0-9]{1,15})[a-z0-9+]{0,24}+://"
    r"([^\s/:'\"]{0,200}+(?=:)|[\w-]{20,200}+)(?::([^\s/'\"]{1,400}))?@([^\s@'\"]{1,80})"
)
_LABEL = (
    r"(?<![\w-])(?:(?P<flag>--?[\w-]{2,40}+) |(?P<name>[\w-]{2,60}+)(?:\\?[\"']\]?)?"
    r"(?: is:? | was |[ \t]{0,20}+(?::=|=>|[:=](?!//|=))))"
    rf"[ \t]{{0,20}}+(?P<quote>b?\\?[\"'`])?(?:{SCHEME}(?:token=)?)?"
)
_QUOTED_VALUE = re.compile(r"[^\s\"'`\\]*+")
_BARE_VALUE = re.compile(r"[^\s\"'`\\&;,<>]*+")
_FIELD_VALUE = re.compile(r"[^\s\"'`\\;]*+")
_CODE = re.compile(r"[A-Za-z_]\w*+(?:[(\[]|(?:\.[A-Za-z_]\w*+)+(?:[(\[]|\W*$))|[a-z]+\d*(?:_[a-z]+\d*)*\W*$")
_EXAMPLE = re.compile(r"(?i:example|e\.g\.|\bso|\blike)[:,]? \W?$")
_ARGUMENT = r"([^\s\"'\\]{6,400})"
# A phrase before the value, what the value is, and its name.
_PHRASES = (
    (r"(?<![\w-])(?i:bearer) +([\w.~+/=-]{10,4096})", Holds.TOKEN, "TOKEN"),
    (r"(?<!\S)(?:-u ?|--user[ =])[\"']?[^\s:\"']{0,80}:" + _ARGUMENT, Holds.PASSWORD, "PASSWORD"),
    (r"(?<!\S)(?:-u ?|--user[ =])[\"']?([\w-]{16,400}):(?![^\s\"'])", Holds.TOKEN, "API_KEY"),
    (r"\bmysql\w{0,8} [^\n]{0,200}?(?<= )-p[\"']?" + _ARGUMENT, Holds.PASSWORD, "MYSQL_PASSWORD"),
    (r"\b(?:sshpass|login) (?:[^\n]{0,200}? )??-p +[\"']?" + _ARGUMENT, Holds.PASSWORD, "PASSWORD"),
    (r"\bredis-cli [^\n]{0,200}?(?<= )-a +[\"']?" + _ARGUMENT, Holds.PASSWORD, "REDIS_PASSWORD"),
    (r"\b(?i:identified by|password) +'" + _ARGUMENT + "'", Holds.PASSWORD, "DATABASE_PASSWORD"),
    (r"<[\w:]{0,20}?(?i:password|apikey|secret|token)>([^\s<]{6,400})</", Holds.TOKEN, "PASSWORD"),
    (r"(?<![^\s\"'])\w{2,30}/([^\s/@]{10,100})@[\w.-]{1,80}:\d+/\w", Holds.TOKEN, "ORACLE_PASSWORD"),
    (r"[?&]sig=([\w%+/=-]{40,200})", Holds.TOKEN, "SAS_TOKEN"),
    (r"/(?:key|apikey|token)/([\w-]{20,200}+)(?![.\w-])", Holds.MAYBE_KEY, "API_KEY"),
)
_BASIC = r"\bBasic +([A-Za-z0-9+/]{12,1000}={0,2})"


def find_labelled(text: str) -> Iterator[Credential]:
    if "://" in text:
        yield from _in_user_info(text)
    for found in compiled(_BASIC).finditer(text):
        if is_secret_value(basic_password(found[1]) or "", Holds.PASSWORD):
            yield Credential(Span(*found.span(1)), "a user name and password", "BASIC_AUTH")
    yield from _after_labels(text)
    for phrase, held, name in _PHRASES:
        for found in compiled(phrase).finditer(text):
            if is_secret_value(found[1], held):
                yield Credential(Span(*found.span(1)), describe(held), name)


def describe(held: Holds) -> str:
    return "a password" if held is Holds.PASSWORD else "a key or token"


def name_for(label: str) -> str:
    """A name is shown, so a label that may hold a secret itself gives none of its text."""
    return "SECRET" if has_random_run(label) else respelt(label)


def is_secret_under(label: str, value: str, held: Holds) -> bool:
    """`is_secret_value`, for a value that may be that of a Basic authorization."""
    password = basic_password(value) if re.search("auth|basic", label.lower()) else None
    return is_secret_value(password, Holds.PASSWORD) if password else is_secret_value(value, held)


def _in_user_info(text: str) -> Iterator[Credential]:
    for found in compiled(_USER_INFO).finditer(text):
        scheme, user, password, host = found.groups()
        service = "" if scheme.startswith("http") else f"{respelt(scheme.replace('rediss', 'redis'))}_"
        if password and password != user and is_secret_value(password, Holds.PASSWORD):
            if "example" not in host or is_secret_value(password, Holds.TOKEN):
                yield Credential(Span(*found.span(3)), "the password of a URL", f"{service}PASSWORD")
        # A Sentry DSN, which ends in a project's number, is public.
        elif "http" in scheme and is_secret_value(user, Holds.MAYBE_KEY) and not re.search(r"sentry|/\d+$", host):
            yield Credential(Span(*found.span(2)), "a token in a URL", "TOKEN")


def _after_labels(text: str) -> Iterator[Credential]:
    judged = 0
    for label in compiled(_LABEL).finditer(text):
        name, start = label["name"] or label["flag"], label.end()
        before = text[label.start() - 1 : label.start()]
        held = Holds.TOKEN if before in ("?", "&") and name.lower() == "key" else holds(name)
        # As in an ARN or a list of ciphers.
        is_field = before in (":", "!") and label[0].endswith(":")
        if held is Holds.NOTHING or start < judged or is_field:
            continue
        if _EXAMPLE.search(text, max(label.start() - 12, 0), label.start()):
            continue
        pattern = _QUOTED_VALUE if label["quote"] else _FIELD_VALUE if before == ";" else _BARE_VALUE
        written = pattern.match(text, start, start + MAX_VALUE_LENGTH + 1)
        assert written
        value, judged = written[0] if label["quote"] else written[0].rstrip(".)]}"), written.end()
        if (label["quote"] or not _is_code_or_prose(value)) and is_secret_under(name, value, held):
            yield Credential(Span(start, start + len(value)), describe(held), name_for(name))


def _is_code_or_prose(value: str) -> bool:
    """As in `password=self.password2` or `password: sha256`, where no quotes mark a value."""
    if _CODE.match(value):
        return "(" in value or "[" in value or len(value) < 12 or not looks_random(value)
    return not (looks_random(value) or is_mixed(value) or re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[\w!*-]{8,}", value))
