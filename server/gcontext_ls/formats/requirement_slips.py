"""The ways in which people mistype a requirement or a range of versions, and what they meant.

No reason quotes the text, as a URL in it may hold a password.
"""

import re
import sys
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from gcontext_ls.formats.requirements import (
    ARCHIVE_SUFFIXES,
    MAX_REQUIREMENT_LENGTH,
    parse_versions,
    requirement_name,
)


class Slip(NamedTuple):
    reason: str  # A clause in lower case.
    remedy: str  # An imperative, with no full stop.
    meant: tuple[str, ...] | None = None  # What to write in its place; None where that is not clear.
    sure: bool = True


class _Rewrite(NamedTuple):
    pattern: str
    replacement: str | Callable[[re.Match[str]], str]
    reason: str
    remedy: str
    sure: bool = True


def _caret_range(found: re.Match[str]) -> str:
    numbers = [int(number) for number in found[1].split(".")]
    place = next((index for index, number in enumerate(numbers) if number), len(numbers) - 1)
    return f">={found[1]},<" + ".".join(map(str, [*numbers[:place], numbers[place] + 1]))


_NUMBER = r"\d{1,9}(?:\.\d{1,9})*+"
_VERSION_REWRITES = [
    _Rewrite("\u2265", ">=", "`\u2265` is not an operator", "Write `>=`"),
    _Rewrite("\u2264", "<=", "`\u2264` is not an operator", "Write `<=`"),
    _Rewrite(
        r"(?<![=<>!~])=([<>~])|([<>=]) +=",
        lambda found: f"{found[1] or found[2]}=",
        "the operator is mistyped",
        "Write it as in `>=`",
    ),
    _Rewrite(r"(?<![=<>!~])=(?![=<>~])", "==", "`=` is not an operator", "Write `==`"),
    _Rewrite(
        rf"(?:[@:] *|==)?(?:\^ *+|~=(?=\d+$))({_NUMBER})",
        _caret_range,
        "this is not a range that Python's tools know",
        "Write both bounds",
    ),
    _Rewrite(r"@?~ *+(\d+\.\d+)(?![.\d])", r"~=\1.0", "`~` is not an operator", "Write `~=`"),
    _Rewrite(r"@?~(?!=)", "~=", "`~` is not an operator", "Write `~=`"),
    _Rewrite(r"(?<=\d)\.[xX]\b", ".*", "`x` is not a wildcard", "Write `*`"),
    _Rewrite(rf"((?:[<>]=|<) *+{_NUMBER})\.\*", r"\1", "a wildcard goes only with `==` and `!=`", "Remove `.*`"),
    _Rewrite(
        r"(?<=[\d*])(?: *+(?:and|&&?|,,+) *+| *+)(?=[<>]|[=!~]=)",
        ",",
        "bounds need one comma between them",
        "Write a comma",
    ),
]
_PYTHON_REWRITES = [
    _Rewrite(r"(?i)^ *c?py(?:thon)? *", "", "it holds only versions", "Remove the word"),
    _Rewrite(r"^ *(\d\.\d+)\.[*xX] *$", r"==\1.*", "a version needs an operator", "Put `==` before it"),
    _Rewrite(r"^ *(\d(?:\.\d+)*)(?:\.[*xX])? *\+? *$", r">=\1", "a version needs an operator", "Put `>=` before it"),
    *_VERSION_REWRITES,
]
_REQUIREMENT_REWRITES = [
    _Rewrite("[\u200b-\u200d\u2060\ufeff]", "", "it holds an invisible character", "Remove that character"),
    _Rewrite("[\u2010-\u2015\u2212]", "-", "it holds a typographic dash", "Write `-`"),
    _Rewrite("^[\u2018\u201c`](.*)[\u2019\u201d`]$", r"\1", "it is wrapped in stray quotes", "Remove them"),
    _Rewrite("[\u2018\u2019\u201c\u201d]", "'", "it holds curly quotes", "Write straight quotes"),
    _Rewrite(r"^(?:(?:uv )?pip3? install|uv add) +", "", "it is a command", "Write only the package"),
    _Rewrite(r" +#.*", "", "a comment is part of the string", "Remove the comment", sure=False),
    _Rewrite(r"(?<=[\w*\]]) *+[,;] *+$", "", "it ends in a stray mark", "Remove that mark"),
    _Rewrite(r"(?: *+[=@:]++ *+| ++)(?:latest|\*)$", "", "that is not a version", "Write only the name"),
    _Rewrite(r"^(?=\S+[#&]egg=([\w.-]+))(?=[\w+]+://)", r"\1 @ ", "a URL needs a name", "Put `name @ ` before it"),
    _Rewrite(r"^([\w.-]++)([=<>!~][^\[;]*+)(\[[\w, -]*\])", r"\1\3\2", "extras go before the version", "Move them"),
    _Rewrite(r"^([\w.\[\],-]++)(?: *+[@:] *+| ++)(?=v?\d)", r"\1==", "a version needs an operator", "Write `==`"),
    _Rewrite(r"^([\w.\[\],-]++) *+: *+(?=[<>=~!])", r"\1", "no colon goes after the name", "Remove it"),
    _Rewrite(r"(;.*[<>=] *+)([\w.]++)(?=[ )]|$)", r"\1'\2'", "a marker's value needs quotes", "Quote it"),
]  # fmt: skip
# Of the standard library's names, only this one is also a backport that is kept up and worth installing.
_LIVE_BACKPORTS = frozenset({"configparser"})


@lru_cache(maxsize=1024)
def requirement_slip(text: str) -> Slip | None:
    """None for a valid requirement."""
    if requirement_name(text):
        return None
    text = text.strip()
    if not text:
        return Slip("it is empty", "Remove it", ())
    if len(text) > MAX_REQUIREMENT_LENGTH:
        return Slip(f"it is longer than the limit of {MAX_REQUIREMENT_LENGTH:,} characters", "Shorten it")
    if text.startswith("-"):
        return Slip("it is an option for pip", "List packages by name, and put indexes and paths under `[tool.uv]`")
    rewrites = _REQUIREMENT_REWRITES + ([] if "://" in text else _VERSION_REWRITES)
    return _rewritten(text, rewrites, _as_requirements) or _several(text) or _unclear(text)


@lru_cache(maxsize=64)
def python_slip(text: str) -> Slip | None:
    """None for a valid `requires-python`."""
    if re.fullmatch(r">=3\.[0-9]{1,2}", text) or parse_versions(text) is not None:
        return None
    slip = _rewritten(text, _PYTHON_REWRITES, _as_versions) if len(text) <= MAX_REQUIREMENT_LENGTH else None
    return slip or Slip("it is not a range of versions", "Write one such as `>=3.11`")


@lru_cache(maxsize=1024)
def standard_module(text: str) -> str | None:
    """The part of Python that a requirement names. With a marker or a URL, it is taken to be a backport."""
    named = re.match(r"\s*+([\w.-]++)[^;@]*+$", text) if requirement_name(text) else None
    if not named:
        return None
    top, _, rest = named[1].partition(".")
    module = (top if rest in ("path", "request", "parse", "futures", "abc") else named[1]).lower()
    is_standard = module == "python" or (module in sys.stdlib_module_names and module not in _LIVE_BACKPORTS)
    return module if is_standard else None


def _as_requirements(text: str) -> tuple[str, ...] | None:
    return (text,) if requirement_name(text) else None


def _as_versions(text: str) -> tuple[str, ...] | None:
    return (text,) if parse_versions(text) else None


def _rewritten(text: str, rewrites: list[_Rewrite], valid: Callable[[str], tuple[str, ...] | None]) -> Slip | None:
    """Apply rewrites in turn until the text is valid. The first that was needed gives the reason."""
    used: list[_Rewrite] = []
    for rewrite in rewrites:
        changed = re.sub(rewrite.pattern, rewrite.replacement, text)
        if changed != text:
            used.append(rewrite)
            text = changed
            if meant := valid(text):
                return Slip(used[0].reason, used[0].remedy, meant, all(each.sure for each in used))
    return None


def _several(text: str) -> Slip | None:
    words = re.sub(r"^(?:(?:uv )?pip3? install|uv add) +", "", text)
    # After spaces alone, the words may as well be one name that lost its hyphens.
    for separator, sure in ((r"(?:\s*+,|\s++-\s| *+\n)\s*+(?=[A-Za-z])", True), (r"\s++(?=[A-Za-z])", words != text)):
        parts = tuple(re.split(separator, words))
        if len(parts) > 1 and all(map(requirement_name, parts)):
            return Slip("it names several packages", "Give each package an entry of its own", parts, sure)
    return None


def _unclear(text: str) -> Slip:
    if re.match(r"[\w+]+://|git@", text):
        return Slip("a URL needs a name", "Write `name @ URL`")
    if text.endswith(ARCHIVE_SUFFIXES) or re.match(r"[./~]|[\w.-]++ *+@ *+[\w.]*+/|[\w.-]++ *+@ *+\.", text):
        return Slip("it is a path", "Write `name @ file:///absolute/path`, or give the path under `[tool.uv.sources]`")
    if ";" in text and requirement_name(text.partition(";")[0]):
        return Slip("the marker after `;` is not valid", "Write one such as `sys_platform == 'linux'`")
    return Slip("it is not a name with optional versions", "Write one such as `httpx` or `httpx>=0.27`")
