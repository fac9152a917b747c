"""What is wrong with a requirement or a range of versions, and what was meant.

No reason quotes the text, as a URL in it may hold a password.
"""

import re
import sys
from collections.abc import Callable, Iterable
from typing import NamedTuple

from gcontext_ls.formats.repairs import INVISIBLE, Repair
from gcontext_ls.formats.requirements import ARCHIVE_SUFFIXES, MAX_REQUIREMENT_LENGTH, parse_versions, requirement_name


class Correction(NamedTuple):
    reason: str  # A clause in lower case.
    remedy: str  # An imperative, with no full stop.
    meant: tuple[str, ...] | None = None  # What to write in its place; None where that is not clear.
    is_sure: bool = True


def _caret_range(found: re.Match[str]) -> str:
    """`^1.2` is `>=1.2,<2`, and `^0.3.1` is `>=0.3.1,<0.4`."""
    numbers = [int(number) for number in found[1].split(".")]
    place = next((index for index, number in enumerate(numbers) if number), len(numbers) - 1)
    return f">={found[1]}{found[2]},<" + ".".join(map(str, [*numbers[:place], numbers[place] + 1]))


_NUMBER = r"\d{1,9}(?:\.\d{1,9})*+"
_NAME = r"^([\w.\[\],-]++)"  # With any extras.
_COMMAND = r"^(?:(?:uv )?pip3? install|uv add) +"
_NO_OPERATOR = "a version needs an operator"

# Each is a reason and its repair. They are applied in turn, so the order matters.
_VERSION_REPAIRS = [
    ("`\u2265` is not an operator", Repair("Write `>=`", "\u2265", ">=")),
    ("`\u2264` is not an operator", Repair("Write `<=`", "\u2264", "<=")),
    ("the operator is mistyped", Repair("Write it as in `>=`", r"(?<![=<>!~])=([<>~])|([<>=]) +=", r"\1\2=")),  # =>
    ("`=` is not an operator", Repair("Write `==`", r"(?<![=<>!~])=(?![=<>~])", "==")),
    (
        "this is not a range that Python's tools know",  # npm's and Poetry's `^1.2`, or `~=1`.
        Repair("Write both bounds", rf"(?:[@:] *|==)?(?:\^ *+|~=?(?=\d+$))({_NUMBER})([\w.]*)", _caret_range),
    ),
    ("`~` is not an operator", Repair("Write `~=`", r"@?~ *+(\d+\.\d+)(?![.\d])", r"~=\1.0")),  # `~1.2` is 1.2.*.
    ("`~` is not an operator", Repair("Write `~=`", r"@?~(?!=)", "~=")),
    ("`x` is not a wildcard", Repair("Write `*`", r"(?<=\d)\.[xX]\b", ".*")),
    ("a wildcard goes only with `==` and `!=`", Repair("Remove `.*`", rf"((?:[<>]=|<) *+{_NUMBER})\.\*", r"\1")),
    (
        "bounds need one comma between them",  # `>=1 <2`, `>=1 and <2`, `>=1,,<2`
        Repair("Write a comma", r"(?<=[\d*])(?: *+(?:and|&&?|,,+) *+| *+)(?=[<>]|[=!~]=)", ","),
    ),
]
_PYTHON_REPAIRS = [
    ("it holds only versions", Repair("Remove the word", r"(?i)^ *c?py(?:thon)? *", "")),
    (_NO_OPERATOR, Repair("Put `==` before it", r"^ *(\d\.\d+)\.[*xX] *$", r"==\1.*")),  # 3.11.*
    (_NO_OPERATOR, Repair("Put `>=` before it", r"^ *(\d(?:\.\d+)*)(?:\.[*xX])? *\+? *$", r">=\1")),  # 3.11+
    *_VERSION_REPAIRS,
]
_REQUIREMENT_REPAIRS = [
    ("it holds an invisible character", Repair("Remove that character", f"[{INVISIBLE}]", "")),
    ("it holds a typographic dash", Repair("Write `-`", "[\u2010-\u2015\u2212]", "-")),
    ("it is wrapped in stray quotes", Repair("Remove them", "^[\u2018\u201c`](.*)[\u2019\u201d`]$", r"\1")),
    ("it holds curly quotes", Repair("Write straight quotes", "[\u2018\u2019\u201c\u201d]", "'")),
    ("it is a command", Repair("Write only the package", _COMMAND, "")),
    ("it ends in a stray mark", Repair("Remove that mark", r"(?<=[\w*\]]) *+[,;] *+$", "")),
    ("that is not a version", Repair("Write only the name", r"(?: *+[=@:]++ *+| ++)(?:latest|\*)$", "")),
    ("a URL needs a name", Repair("Put `name @ ` before it", r"^(?=\S+[#&]egg=([\w.-]+))(?=[\w+]+://)", r"\1 @ ")),
    ("extras go before the version", Repair("Move them", r"^([\w.-]++)([=<>!~][^\[;]*+)(\[[\w, -]*\])", r"\1\3\2")),
    (_NO_OPERATOR, Repair("Write `==`", rf"{_NAME}(?: *+[@:] *+| ++)(?=v?\d)", r"\1==")),  # httpx@1.0
    ("no colon goes after the name", Repair("Remove it", rf"{_NAME} *+: *+(?=[<>=~!])", r"\1")),
    ("a marker's value needs quotes", Repair("Quote it", r"(;.*[<>=] *+)([\w.]++)(?=[ )]|$)", r"\1'\2'")),
]
# Of the standard library's names, only this one is also a backport that is kept up and worth installing.
_LIVE_BACKPORTS = frozenset({"configparser"})


def correct_requirement(text: str) -> Correction | None:
    """None for a valid requirement."""
    if requirement_name(text):
        return None
    text = text.strip()
    if not text:
        return Correction("it is empty", "Remove it", ())
    if len(text) > MAX_REQUIREMENT_LENGTH:
        return Correction(f"it is longer than the limit of {MAX_REQUIREMENT_LENGTH:,} characters", "Shorten it")
    if text.startswith("-"):
        remedy = "List packages by name, and put indexes and paths under `[tool.uv]`"
        return Correction("it is an option for pip", remedy)
    repairs = _REQUIREMENT_REPAIRS if "://" in text else _REQUIREMENT_REPAIRS + _VERSION_REPAIRS
    return _repaired(text, repairs, requirement_name) or _split(text) or _explained(text)


def correct_python(text: str) -> Correction | None:
    """None for a valid `requires-python`."""
    # The usual form is known without importing `packaging`.
    if re.fullmatch(r">=3\.[0-9]{1,2}", text) or parse_versions(text) is not None:
        return None
    correction = _repaired(text, _PYTHON_REPAIRS, parse_versions) if len(text) <= MAX_REQUIREMENT_LENGTH else None
    return correction or Correction("it is not a range of versions", "Write one such as `>=3.11`")


def requirements_meant(text: str) -> tuple[str, ...] | None:
    """What a string such as `httpx 0.27` or `httpx, rich` stands for, if that is clear."""
    correction = correct_requirement(text)
    return correction.meant if correction else (text,)


def standard_module(text: str) -> str | None:
    """The part of Python that a requirement names. With a marker or a URL, it is taken to be a backport."""
    named = re.match(r"\s*+([\w.-]++)[^;@]*+$", text) if requirement_name(text) else None
    if not named:
        return None
    top, _, rest = named[1].partition(".")
    module = (top if rest in ("path", "request", "parse", "futures", "abc") else named[1]).lower()
    is_standard = module == "python" or (module in sys.stdlib_module_names and module not in _LIVE_BACKPORTS)
    return module if is_standard else None


def _repaired(text: str, repairs: Iterable[tuple[str, Repair]], parse: Callable[[str], object]) -> Correction | None:
    """Apply repairs in turn until the text is valid. The first that was needed gives the reason."""
    first = None
    for reason, repair in repairs:
        changed = re.sub(repair.pattern, repair.replacement, text)
        if changed != text:
            first, text = first or Correction(reason, repair.remedy), changed
            if parse(text):
                return first._replace(meant=(text,))
    return None


def _split(text: str) -> Correction | None:
    words = re.sub(_COMMAND, "", text)
    by_marks = re.split(r"(?:\s*+,|\s++-\s| *+\n)\s*+(?=[A-Za-z])", words)
    by_spaces = re.split(r"\s++(?=[A-Za-z])", words)
    # After spaces alone, and no command, the words may as well be one name that lost its hyphens.
    for parts, is_sure in ((by_marks, True), (by_spaces, words != text)):
        if len(parts) > 1 and all(map(requirement_name, parts)):
            remedy = "Give each package an entry of its own"
            return Correction("it names several packages", remedy, tuple(parts), is_sure)
    return None


def _explained(text: str) -> Correction:
    if re.match(r"[\w+]+://|git@", text):
        return Correction("a URL needs a name", "Write `name @ URL`")
    if " #" in text:  # It may be the only copy of something, so it is not ours to drop.
        return Correction("a comment is part of the string", "Move the comment out of it")
    if text.endswith(ARCHIVE_SUFFIXES) or re.match(r"[./~]|[\w.-]++ *+@ *+(?:[\w.]*+/|\.)", text):
        remedy = "Write `name @ file:///absolute/path`, or give the path under `[tool.uv.sources]`"
        return Correction("it is a path", remedy)
    if ";" in text and requirement_name(text.partition(";")[0]):
        return Correction("the marker after `;` is not valid", "Write one such as `sys_platform == 'linux'`")
    return Correction("it is not a name with optional versions", "Write one such as `httpx` or `httpx>=0.27`")
