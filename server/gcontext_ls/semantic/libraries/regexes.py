"""The `re` module. The user's patterns are never run, since one may take for ever."""

import re

from gcontext_ls.semantic.taint.accessors import literal
from gcontext_ls.semantic.taint.arguments import Call
from gcontext_ls.semantic.taint.frame import Frame
from gcontext_ls.semantic.taint.language.conditions import name_test
from gcontext_ls.semantic.taint.lattice import opaque, sequence
from gcontext_ls.semantic.taint.model import LibraryModel, keeps_argument
from gcontext_ls.semantic.taint.values import ENTRY_NAME, NONE, UNKNOWN, Const, Object, Value

_ESCAPE = re.compile(r"\\.")
_WHITE_SPACE_ESCAPE = re.compile(r"\\[snrt]")
_WILDCARD = re.compile(r"(?<!\\)[.\[]|\\[wdSD]")  # `.`, a class in brackets, or `\w` and its like.
_CONTENT = re.compile(r"[\w.=@]")  # Anything but spaces, quotes and the like.
_WORD = re.compile(r"[A-Za-z_-]{2,}")


def _pattern_and_rest(call: Call) -> tuple[str, Call]:
    """The pattern of `re.sub(pattern, ...)` or `pattern.sub(...)`, and the call without it."""
    receiver = call.receiver.value
    if isinstance(receiver, Object) and receiver.kind == "<pattern>":
        return literal(receiver.get("value")) or ".", call
    return literal(call.get(0)) or ".", call._replace(arguments=call.arguments[1:])


def _substitute(frame: Frame, call: Call) -> Value:
    """A pattern of spaces and quotes, or one without a wildcard, tidies a text. Any other is taken to redact it."""
    pattern, rest = _pattern_and_rest(call)
    redacts = _CONTENT.search(_WHITE_SPACE_ESCAPE.sub("", pattern)) and _WILDCARD.search(pattern)
    return opaque([rest.get(0), UNKNOWN if redacts else rest.get(1)])


def _search(frame: Frame, call: Call) -> Value:
    """Known only as a test of a variable's name for some words."""
    pattern, rest = _pattern_and_rest(call)
    words = _WORD.findall(_ESCAPE.sub(" ", pattern))
    if rest.get(0) is ENTRY_NAME:
        return name_test(sequence(map(Const, words)))
    name = literal(rest.get(0))
    if name is not None and "|" in pattern:
        return Const(True) if any(word.lower() in name.lower() for word in words) else NONE
    return UNKNOWN


MODEL = LibraryModel(
    propagators={
        "re.compile": keeps_argument("<pattern>"),
        "re.split <pattern>.split": lambda frame, call: opaque([_pattern_and_rest(call)[1].get(0)]),
        "re.sub <pattern>.sub": _substitute,
        "re.{search,match,fullmatch} <pattern>.{search,match,fullmatch}": _search,
    },
)
