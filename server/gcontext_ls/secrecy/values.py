"""Whether a value that stands under a credential's name is one, or only stands in for one."""

import re

from gcontext_ls.secrecy import vocabulary
from gcontext_ls.secrecy.names import Holds, words
from gcontext_ls.secrecy.patterns import compiled
from gcontext_ls.secrecy.randomness import is_filler, looks_random, surprise
from gcontext_ls.secrecy.structure import is_harmless

MAX_VALUE_LENGTH = 4096
_SHORTEST = {Holds.PASSWORD: 6, Holds.TOKEN: 10, Holds.MAYBE_KEY: 20}

# No random value has these in it by chance.
_STAND_IN = (
    r"(?i:example|placeholder|redacted|change_?me|replace_?me|x{6}|^(?:your|fake|dummy|mock|sample)[-_])|\*{4}|\.{3}"
)
_LOOK_ALIKES = {
    "prose, or a gap in an f-string": r"[^!-~]",
    "a template": r"\{\{|\$\{|^[{<\[(].*[}>\])]$|<[A-Za-z_/|-]{3}[^<>]{0,80}>|<[a-z0-9]{1,8}:[\w+-]{1,40}>",
    "a format": r"\{\w*\}|^\{[\w.]+(?:![rsa]|:\S*)?$|%\(\w+\)|^(?:%[A-Za-z]\W?){3}",
    "a variable": r"^(?:\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|%\w+%)$",
    "a reference": r"://|^(?:arn|urn|vault|env|ssm|secret|file|keyring|kms|ref|aws|gcp):|^@Microsoft\.",
    "a path": r"^(?:~|\.\.?|[A-Z]:)[/\\]|^(?![A-Za-z0-9+/]{40}$)(?:[a-z_.-]{4,}|/[a-z_.-]{3,})/|^//\w+\[",
    "a dotted name": r"^[a-z_]{2,}\.[a-z_][a-z0-9_]+(?:\.[A-Za-z_]\w*)+$",
    "a file": r"\.(?:json|pem|key|txt|ya?ml|p12|pfx|crt|pub|env|csv|html?|py|png|jpe?g|pdf|gz|zip|parquet|pickle)$",
    "an address": r"[\w.+-]@[a-z0-9-]{2,63}\.[a-z]{2,6}$|\.(?:com|net|org|io)$",
    "a hash": r"^\$(?:\d\w?|argon2\w*|scrypt|pbkdf2[\w-]*|apr1)\$|^(?i:pbkdf2|scrypt|argon2|bcrypt|md5|sha\d+)\w*[$:-]",
    "ciphertext": r"^\{[A-Z0-9-]+\}|^gAAAAA|^ENC[\[(]|^AQICAH",
    "a publishable key": r"^(?:(?:pk|rzp)_(?:live|test|prod)_|pk\.|pk-lf-|phc_|sb_publishable_|pub(?:lic)?[_-])",
    "a public key": r"^(?:ssh-|age1|MIIBIjANBg|MFkwEwYH|MIGfMA0G|AAAA[BC]3Nza|AAAAE2VjZHNh|0x[0-9a-fA-F]{40}$)",
    "a Stripe id": r"^(?:acct|ba|card|ch|cs|cus|evt|in|pi|pm|price|prod|req|src|sub|tok)_[A-Za-z0-9]{14,27}$",
    "a Twilio id": r"^(?:AC|CA|MG|PN|SM|VA)[0-9a-f]{32}$",
    "a pattern": r"\\[dswbSW]|\[\^|\(\?[:P=!<i]|[a0A]-[z9ZfF][^\]]{0,40}\]|\]\{\d|\.[*+]\??\)",
    "a date, a version or a number": r"^\d{4}-\d\d-\d\d(?:$|T)|^v?\d+(?:\.\d+)+\w{0,4}$|^0x[0-9a-fA-F]{1,16}$",
    "a colour, a selector or a type": r"^#[0-9a-fA-F]{6,8}$|^[a-z]*#[a-z_-]+$|^[A-Za-z_.]+\([\w,]*\)$",
}
_LOOK_ALIKE = "|".join(_LOOK_ALIKES.values())
_PASSPHRASE = re.compile(r"[a-z]{4,}([ -])[a-z]{4,}(?:\1[a-z]{4,}){2,}")
_APP_PASSWORD = re.compile("[a-z]{16}")  # As Google issues them.
_IDENTIFIER = re.compile(r"[a-z0-9]+(?:[-_.:/]+[a-z0-9]+)+|[A-Z0-9]+(?:[-_.]+[A-Z0-9]+)+")
# What a person would not choose as a password: a format, a path, a constant, or the name of a technique.
_NOT_TYPED = re.compile(
    r"%[sdr]|[/\\|]|::|^[a-z]+\.[A-Z]|^(?i:sha|aes|rsa|base|utf|argon|oauth|pbkdf|hs|rs|win)\d+[a-z]{0,3}$"
)
_LONGEST_TYPED = 32
_LEET = str.maketrans("013457@$", "oieastas")


def is_secret_value(value: str, holds: Holds) -> bool:
    if holds is Holds.NOTHING or not _SHORTEST[holds] <= len(value) <= MAX_VALUE_LENGTH:
        return False
    if holds is Holds.PASSWORD and _PASSPHRASE.fullmatch(value):
        return vocabulary.STAND_INS.isdisjoint(words(value)) and not is_filler(value)
    if is_stand_in(value) or compiled(_LOOK_ALIKE).search(value) or is_harmless(value):
        return False
    if holds is Holds.PASSWORD:
        return _is_password(value)
    return _is_generated(value) or (holds is Holds.TOKEN and _is_scrambled(value))


def is_stand_in(value: str) -> bool:
    return bool(compiled(_STAND_IN).search(value)) or is_filler(value)


def is_mixed(value: str) -> bool:
    """Whether it has a digit, a symbol and a letter, as password rules demand."""
    return all(re.search(kind, value) for kind in ("[0-9]", "[A-Za-z]", "[!#$%&*?@^]"))


def _is_scrambled(value: str) -> bool:
    """Too short to be surely random, but of all kinds of character and like no words."""
    if is_mixed(value):
        return surprise(value) >= -2
    return surprise(value) > 0 and all(re.search(kind, value) for kind in ("[0-9]", "[a-z]", "[A-Z]"))


def _is_generated(value: str) -> bool:
    """Also true of a random value after some words, such as `django-insecure-`."""
    if _IDENTIFIER.fullmatch(value) and max(map(len, re.split(r"[-_.:/]", value))) < 10:
        return False
    return looks_random(value) or any(looks_random(run) for run in re.findall(r"[A-Za-z0-9]{20,}", value))


def _is_password(value: str) -> bool:
    if value.isdigit():
        return len(value) >= 8
    if _APP_PASSWORD.fullmatch(value):
        return surprise(value) > -7
    if len(value) >= 14 and value.isalpha() and not (value.islower() or value.isupper()):
        return surprise(value) >= 0
    if len(value) >= 10 and _is_generated(value):
        return True
    if len(value) > _LONGEST_TYPED or _NOT_TYPED.search(value):
        return False
    if _IDENTIFIER.fullmatch(value):
        return (len(value) >= 12 and surprise(value) > 2) or bool(re.fullmatch(r"[a-z]+[-_.]20\d\d", value))
    stem = value.rstrip("0123456789!#$*?._-@")
    if any(_are_stand_ins(spelling) for spelling in (stem, stem.translate(_LEET).lower())):
        return False
    return bool(re.search(r"[A-Za-z]{2}", value) and re.search(r"[0-9!#$%&*@^]", value))


def _are_stand_ins(text: str) -> bool:
    """Whether it is made only of words such as `my`, `test` and `password`."""
    stand_in = "|".join(sorted(vocabulary.STAND_INS, key=lambda word: (-len(word), word)))
    return bool(compiled(rf"(?:{stand_in}|[\W\d_])*+").fullmatch(text.lower()))
