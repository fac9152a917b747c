"""Finds the credentials that their shape alone gives away. `data/vendors.toml` lists the shapes."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from gcontext_ls.secrecy.credential import Confidence, Credential, without_overlaps
from gcontext_ls.secrecy.data import load_table
from gcontext_ls.secrecy.randomness import looks_random, surprise, unusual_words
from gcontext_ls.secrecy.structure import has_checksum, is_live_jwt
from gcontext_ls.secrecy.values import is_placeholder
from gcontext_ls.text import Span

SHAPE_PART = re.compile(
    r"\{(?P<choices>[^}]*)\}"  # {live,test}
    r"|<(?P<alphabet>\w+):(?P<least>\d+)(?:(?P<unbounded>\+)|-(?P<most>\d+))?>"  # <hex:32>, <an:20+>, <an:20-40>
    r"|(?P<text>[^{<]+)"
)
_SHORTEST_FORMAT = 20
_UUID = "<hex:8>-<hex:4>-<hex:4>-<hex:4>-<hex:12>"
_CHECKS = {"checksum": has_checksum, "jwt": is_live_jwt}
# A credential starts a word, or follows an escape such as `\n`, a colour code, Telegram's `/bot`, or a shell's `:-`.
_START = r"(?:(?<![A-Za-z0-9_+-])|(?<=\\[nrt])|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)|(?<=/bot)|(?<=:-))"
_SHORTEST_LONG_KEY = 340

_Shape = tuple[str, int, str, dict[str, Any]]  # Its anchor, its shortest length, its notation and its row.


def find_formats(text: str) -> list[Credential]:
    """Vendors' formats, private keys, JWTs and webhook URLs. In order of position."""
    return formats_among(text, unusual_words(text))


def formats_among(text: str, words: list[Span]) -> list[Credential]:
    """`find_formats`, for a caller who already has the text's unusual words."""
    found = list(_private_keys(text)) if "PRIVATE KEY" in text else []
    long_words = [word for word in words if word.end - word.start >= _SHORTEST_FORMAT]
    if long_words:
        joined = " ".join([word.of(text) for word in long_words])
        shapes = [shape for shape in _shapes() if shape[0] in joined]
        for word in long_words:
            found += [each.shifted(word.start) for each in _in_word(word.of(text), shapes)]
    return without_overlaps(found)


def shapes_of(row: dict[str, Any]) -> list[str]:
    return str(row["shapes"]).replace("<uuid>", _UUID).split()


def _private_keys(text: str) -> Iterator[Credential]:
    for match in re.finditer(load_table("vendors")["private_key"]["pattern"], text):
        body = match["body"]
        # Documentation shows excerpts. They trail off, or start with `MII`, which encodes a length of 256 or more.
        is_cut_short = body.startswith("MII") or text.startswith("..", match.end("body"))
        if len(body) < _SHORTEST_LONG_KEY and is_cut_short:
            continue
        if looks_random(body[-200:]) and not is_placeholder(body[-200:]):
            yield Credential(Span(*match.span()), "a private key", "PRIVATE_KEY", Confidence.SHAPED)


def _in_word(word: str, shapes: list[_Shape]) -> Iterator[Credential]:
    for anchor, shortest, notation, row in shapes:
        if len(word) < shortest or anchor not in word:
            continue
        for match in _pattern(notation, anchor).finditer(word):
            token, random_parts = match[0].rstrip("."), "".join(match.groups())
            is_example = surprise(random_parts) <= -4 or is_placeholder(random_parts)
            if not is_example and ("check" not in row or _CHECKS[row["check"]](token)):
                confidence = Confidence.SHAPED if row.get("shared") else Confidence.VENDOR
                yield Credential(Span(match.start(), match.start() + len(token)), row["is"], row["name"], confidence)
    for row in load_table("vendors")["self_described"]:
        for match in re.finditer(row["pattern"], word) if len(word) >= row["shortest"] else ():
            if looks_random(match[1]) and not is_placeholder(match[0]):
                yield Credential(Span(*match.span()), row["is"], row["name"], Confidence.SHAPED)


@cache
def _shapes() -> list[_Shape]:
    """A shape's anchor is the longest text that every match holds."""
    found = []
    for row in load_table("vendors")["formats"]:
        for notation in shapes_of(row):
            parts = list(SHAPE_PART.finditer(notation))
            anchor = max((part["text"] or "" for part in parts), key=len)
            shortest = sum(int(part["least"] or len(part["text"] or "")) for part in parts)
            found.append((anchor, shortest, notation, row))
    return found


@cache
def _pattern(notation: str, anchor: str) -> re.Pattern[str]:
    """Each random run is a group. A match stands alone: it is no part of a longer word."""
    body = "".join(_part_pattern(part) for part in SHAPE_PART.finditer(notation))
    if anchor.isalnum():  # Such a prefix also turns up by chance inside base64.
        return re.compile(rf"{_START}(?<!/){body}(?![A-Za-z0-9_+/=-])")
    return re.compile(rf"{_START}{body}(?![A-Za-z0-9_])")


def _part_pattern(part: re.Match[str]) -> str:
    if part["text"]:
        return re.escape(part["text"])
    if part["alphabet"]:
        most = "" if part["unbounded"] else part["most"] or part["least"]
        return f"([{load_table('vendors')['alphabets'][part['alphabet']]}]{{{part['least']},{most}}}+)"
    choices = [re.escape(choice) for choice in part["choices"].split(",")]
    return f"(?:{'|'.join(choices)})"
