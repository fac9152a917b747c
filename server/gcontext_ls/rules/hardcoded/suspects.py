"""The places in a block that may hold a secret, judged by its text. Most blocks have none, and are never parsed."""

from collections.abc import Iterator

from gcontext_ls.db.query import query
from gcontext_ls.python.block import Block
from gcontext_ls.secrecy.names import Holds
from gcontext_ls.secrecy.patterns import compiled
from gcontext_ls.secrecy.sieve import has_random_run, odd_words
from gcontext_ls.secrecy.values import is_secret_value
from gcontext_ls.secrecy.vendors import find_credentials
from gcontext_ls.text import Span

# What must stand near a value that is not plainly random: near a literal, and straight before a value in a text.
_CUE = (
    r"pass|pw|secret|token|auth|log_?[io]n|sign_?in|cred|key|bearer|identified|bind|connect|ftp|jwt|hmac|b64enc"
    r"|contrasena|senha|psk|psw|pepper|pat(?![a-z])|[\"']-u"
)
_CUE_BEFORE, _CUE_AFTER = 200, 40
_LEAD_IN = (
    r"(?:pass\w{0,6}|pwd?|secret|token|key|auth\w{0,9})(?:[\"'\] ]{0,3}[=:>]| is| was| ')|identified by"
    r"|--(?:\w{1,20}-)?(?:pass|tok|sec|key|us)|bearer |basic |[:/][^\s@]{6,100}@|\s-[upa]"
)
_LEAD_IN_BEFORE = 24
_MAX_SEARCHES = 30  # Beyond which it is cheaper to parse.
_QUOTES = "'", '"'
_PASSPHRASE = r"[\"'][a-z]{4,}+([ -])[a-z]{4,}+(?:\1[a-z]{4,}+){2,}+[\"']"


@query
def block_words(block: Block) -> list[Span]:
    return odd_words(block.text)


def suspects(block: Block) -> list[int]:
    """Ascending offsets."""
    text = block.text
    found = list(_among_words(text, block_words(block)))
    if "ass" in text or "ASS" in text or "login" in text:
        found += (phrase.start() + 1 for phrase in compiled(_PASSPHRASE).finditer(text))
    return sorted(found)


def is_quoted(text: str, word: Span) -> bool:
    return text[word.start - 1 : word.start] in _QUOTES and text[word.end : word.end + 1] in _QUOTES


def is_cued(text: str, word: Span) -> bool:
    return bool(compiled(_CUE).search(_near(text, word).lower()))


def _among_words(text: str, words: list[Span]) -> Iterator[int]:
    searches = 0
    random = set(filter(has_random_run, {word.of(text) for word in words}))
    for word in words:
        if word.of(text) in random or _may_be_a_password(text, word):
            yield word.start
        elif compiled(_LEAD_IN).search(text[max(word.start - _LEAD_IN_BEFORE, 0) : word.end].lower()):
            searches += 1
            if searches > _MAX_SEARCHES or find_credentials(_near(text, word)):
                yield word.start


def _may_be_a_password(text: str, word: Span) -> bool:
    if not is_quoted(text, word) or not is_cued(text, word):
        return False
    value = word.of(text)
    return any(is_secret_value(part, Holds.PASSWORD) for part in {value, value.rpartition(":")[2]})


def _near(text: str, word: Span) -> str:
    return text[max(word.start - _CUE_BEFORE, 0) : word.end + _CUE_AFTER]
