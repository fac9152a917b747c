"""Finds credentials that the text around them gives away: in a URL, a header, a command line or a `name=value`."""

import re
import string
from collections.abc import Iterator

from gcontext_ls.secrecy.credential import Credential
from gcontext_ls.secrecy.data import load_table
from gcontext_ls.secrecy.names import Holds, holds, is_vague, name_keywords, respelt
from gcontext_ls.secrecy.randomness import has_random_run, looks_random
from gcontext_ls.secrecy.structure import basic_password
from gcontext_ls.secrecy.values import MAX_VALUE_LENGTH, is_mixed, is_password_digest, is_secret_value
from gcontext_ls.text import BOM, Span

# What stands before the credential in an Authorization header.
SCHEME = r"(?i:bearer|basic|token|bot|api-?key|key|ssws|oauth|[a-z]{2,12}-(?:api-key|auth-key|oauthtoken))[ ]+"
_URL_WITH_LOGIN = r"""(?x)
    (?<![a-z0-9+]) (?P<scheme>[a-z][a-z0-9]{1,15}) [a-z0-9+]{0,24}+ ://   # postgresql+psycopg://
    (?P<user> [^\s/:'"]{0,200}+(?=:) | [\w-]{20,200}+ )                   # Alone, it may be a token
    (?: :(?P<password>[^\s/'"]{1,400}) )? @ (?P<host>[^\s@'"]{1,80})
"""
_COLOUR = r"(?:(?:\x1b|\\(?:x1[bB]|u001[bB]|033|e))\[[\d;]{0,20}m){0,4}"
# The next three are what may stand between a name and its value.
_IN_A_PAIR = r"""
    (?: ["']? ,? (?:[ ]"-\w",)?                                           # name: NAME, or option("--NAME", "-n",
      | "[ ]\{ (?: \s++ (?:type|description|sensitive) [ ][^\r\n]++ ){0,3}  # Terraform's variable "NAME" {
    ) \s{1,40}+ ["']? (?:[Vv]alue|default|fallback) ["']? [ ]*+ [:=] [ ]*+ (?P<paired>["'])?
"""
_IN_CODE = rf"""
    (?: :[ ]?[\w.\[\]| ]{{1,40}}? [ ]?=                                   # NAME: str =
      | ["']?[\])]? [ ]*+ (?: (?P<compared>[=!]==?) | =(?:[ ]\\\r?\n)? )  # NAME ==, or NAME = before a bracket
      | ["'] (?: , | \)[ ]or )                                            # getenv("NAME", or getenv("NAME") or
      | \((?:self)?\) (?:[ ]->[ ]str)? : \s++ return                      # def get_NAME(): return
      | (?P<called>) (?=\()                                               # set_NAME(
      | [ ]in (?=[ ][(\[])                                                # NAME in (
    ) \s{{0,40}}+
    (?: (?: [\w.]{{0,20}}(?:SecretStr|[Ff]ield|Option|fromhex) )? [(\[] \s{{0,40}}+ (?:default=)? )?
    (?P<string> [bfr]? (?:"{{3}}|["']) )
    # The value is a whole string, which ends the expression or is an item of a list.
    (?= (?:{SCHEME})? [^\s"']{{1,{MAX_VALUE_LENGTH}}}+ ["']{{1,3}} [ ]*+ (?: [):;\]\#\r\n] | $ | (?P<listed>,) ) )
"""
_IN_TEXT = rf"""
    (?: (?: \\?["'`]\]? | \*\* )?                                         # The name may be quoted, or bold
        (?: [ ]is:?[ ] | [ ]was[ ] | [ \t]{{0,20}}+ (?: [:?]= | => | <-[ ] | [:=](?!//|=) ) )
        (?: \*\*[ ] | [ ][|>]-?[\r\n]++ )?                                 # The end of the bold, or a block of YAML
      | (?: "> | </key>\s{{0,40}}+<string> )                     # XML's name="NAME">, or a property list
      | (?P<option>[ ])                                                   # --NAME value
    ) [ \t]{{0,20}}+ {_COLOUR} (?P<quote>b?\\?["'`])?
"""
_LABEL = rf"""(?x)
    (?<![\w-]) (?P<name>[\w-]{{2,60}}+) {_COLOUR}
    (?: {_IN_A_PAIR} | {_IN_CODE} | {_IN_TEXT} )
    (?: {SCHEME} (?:token=)? (?:["'][ ]\+[ ]["'])? )?                     # "Bearer " + "
"""
# Commands that take a name and then its value, as Docker's `ENV` does.
_SETS_A_NAME = r"\b(?:ENV|setenv|setx|config|set(?: -\w+)*) \Z"
# A UUID, or a word and an id such as `session:…`.
_LOOKUP_KEY = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[a-z]{3,}(?:[:/].*|(?:-[a-z]+)*-[0-9a-f]{32})"
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-"
_LONGEST_NAME = 60
_REST_OF_LINE = re.compile(r"\S{1,400}+[ \t]*+(?:[\r\n]|\Z)")
_QUOTED_VALUE = re.compile(r"[^\s\"'`\\\x1b]*+")
_BARE_VALUE = re.compile(r"[^\s\"'`\\\x1b&;,<>]*+")
_CONNECTION_STRING_VALUE = re.compile(r"[^\s\"'`\\\x1b;]*+")
_CODE = r"""(?x)
    [A-Za-z_$][\w$]*+ (?: [(\[] | (?:\.[A-Za-z_]\w*+)+ (?:[(\[]|\W*$) )   # A call, a subscript or an attribute
    | \*?[a-z]+\d* (?:_[a-z]+\d*)* \W*$                                   # A name in snake case, or a YAML alias
"""
_INTRODUCES_AN_EXAMPLE = r"(?i:example|e\.g\.|\bso|\blike)[:,]? \W?$"
_BASIC_AUTHORIZATION = r"\bBasic +([A-Za-z0-9+/]{12,1000}={0,2})"


def find_labelled(text: str) -> Iterator[Credential]:
    """They may overlap. Of two at the same place, the first is the better description."""
    lowered = text.encode("ascii", "replace").lower().decode()  # `str.lower` may change the length.
    if "Basic " in text:
        for match in re.finditer(_BASIC_AUTHORIZATION, text):
            if is_secret_value(basic_password(match[1]) or "", Holds.PASSWORD):
                yield Credential(Span(*match.span(1)), "a user name and password", "BASIC_AUTH")
    yield from _after_labels(text, _name_starts(text, lowered))
    for phrase in load_table("phrases")["phrases"]:
        if phrase["keyword"] in lowered:
            held = Holds[phrase["holds"].upper()]
            for match in re.finditer(phrase["pattern"], text):
                if is_secret_value(match[1], held):
                    yield Credential(Span(*match.span(1)), _describe(held), phrase["name"])


def under_name(name: str, held: Holds, text: str, span: Span) -> Credential | None:
    """The credential at `span`, if that is what stands there under this name."""
    value = span.of(text)
    if held is Holds.MAYBE_KEY and is_vague(name) and re.fullmatch(_LOOKUP_KEY, value):
        return None
    password = basic_password(value) if "auth" in name.lower() or "basic" in name.lower() else None
    is_secret = is_secret_value(password, Holds.PASSWORD) if password else is_secret_value(value, held)
    return Credential(span, _describe(held), name_for(name)) if is_secret else None


def name_for(label: str) -> str:
    """A name is shown, so a label that may hold a secret itself gives none of its text."""
    return "SECRET" if has_random_run(label) else respelt(label)


def _describe(held: Holds) -> str:
    return "a password" if held is Holds.PASSWORD else "a key or token"


def find_in_urls(text: str) -> Iterator[Credential]:
    if "://" not in text or "@" not in text:
        return
    for url in re.finditer(_URL_WITH_LOGIN, text):
        scheme, user, password, host = url.groups()
        if password and password != user and is_secret_value(password, Holds.PASSWORD):
            service = "" if scheme.startswith("http") else f"{respelt(scheme.replace('rediss', 'redis'))}_"
            if "example" not in host or is_secret_value(password, Holds.TOKEN):
                yield Credential(Span(*url.span("password")), "the password of a URL", f"{service}PASSWORD")
        # A Sentry DSN, which ends in a project's number, is public.
        elif "http" in scheme and is_secret_value(user, Holds.MAYBE_KEY) and not re.search(r"sentry|/\d+$", host):
            yield Credential(Span(*url.span("user")), "a token in a URL", "TOKEN")


def _name_starts(text: str, lowered: str) -> list[int]:
    """Where each name starts that could be a credential's."""
    starts = set()
    for keyword in name_keywords():
        position = lowered.find(keyword)
        while position >= 0:
            window = max(position - _LONGEST_NAME, 0)
            starts.add(window + len(text[window:position].rstrip(_NAME_CHARACTERS)))
            position = lowered.find(keyword, position + 1)
    return sorted(starts)


def _after_labels(text: str, name_starts: list[int]) -> Iterator[Credential]:
    judged_up_to = 0
    for name_start in name_starts:
        label = re.compile(_LABEL).match(text, name_start)
        held = _promise_of(label) if label else Holds.NOTHING
        if not label or held is Holds.NOTHING or label.end() < judged_up_to:
            continue
        is_quoted = label["string"] or label["quote"] or label["paired"]
        follows_semicolon = text.endswith(";", 0, name_start)
        pattern = _QUOTED_VALUE if is_quoted else _CONNECTION_STRING_VALUE if follows_semicolon else _BARE_VALUE
        written = pattern.match(text, label.end(), label.end() + MAX_VALUE_LENGTH + 1)
        assert written
        if not is_quoted:  # A quoted value may hold labels of its own, as a connection string does.
            judged_up_to = written.end()
        value = written[0] if is_quoted else written[0].rstrip(".)]}")
        if label["compared"] and is_password_digest(value, held):
            continue
        starts_a_sentence = label[0].endswith(": ") and re.match(r" [a-z]", text[written.end() : written.end() + 2])
        if is_quoted or not _is_code_or_prose(value, bool(starts_a_sentence)):
            credential = under_name(label["name"], held, text, Span(label.end(), label.end() + len(value)))
            if credential:
                yield credential


def _promise_of(label: re.Match[str]) -> Holds:
    """What the name holds, given what stands around it."""
    text, start, name = label.string, label.start(), label["name"]
    lead_in = text[max(start - 12, 0) : start]
    before = lead_in[-1:]
    if label["option"] and not (name.startswith("-") or re.search(_SETS_A_NAME, lead_in) or _is_whole_line(label)):
        return Holds.NOTHING
    if label["listed"] and before in ("'", '"') and not name.startswith("-"):  # A list of names, such as columns.
        return Holds.NOTHING
    if label["called"] is not None and not re.match(r"set|with|\w+Credential$", name):  # Others take a secret's name.
        return Holds.NOTHING
    if before in (":", "!") and label[0].endswith(":"):  # A field of an ARN, or of a list of ciphers.
        return Holds.NOTHING
    if before in ("?", "&") and "badge" in text[max(start - 100, 0) : start].rpartition("://")[2]:  # Made to be shown.
        return Holds.NOTHING
    held = Holds.TOKEN if before in ("?", "&") and name.lower() == "key" else holds(name)
    if held and re.search(_INTRODUCES_AN_EXAMPLE, lead_in):
        return Holds.NOTHING
    return held


def _is_whole_line(label: re.Match[str]) -> bool:
    """As `password …` is in the configuration of msmtp, Redis or Gradle."""
    indent = label.string[max(label.start() - 40, 0) : label.start()].rstrip(f" \t{BOM}")
    is_first = indent.endswith(("\n", "\r")) or (not indent and label.start() < 40)
    return is_first and not re.fullmatch(SCHEME, label[0]) and bool(_REST_OF_LINE.match(label.string, label.end()))


def _is_code_or_prose(value: str, starts_a_sentence: bool) -> bool:
    """As in `password=self.password2` or `password: sha256`, where no quotes mark a value."""
    if re.match(_CODE, value):
        return "(" in value or "[" in value or len(value) < 12 or not looks_random(value)
    has_letters_and_digits = not starts_a_sentence and re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[\w!*-]{8,}", value)
    return not (has_letters_and_digits or is_mixed(value) or looks_random(value))
