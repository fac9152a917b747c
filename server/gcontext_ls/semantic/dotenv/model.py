"""A fault in a `.env` file."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from gcontext_ls.text import Edit, Span


class FaultKind(Enum):
    UNCLOSED_QUOTE = auto()
    INVALID_LINE = auto()
    UNQUOTED_LINES = auto()
    CUT_AT_COMMENT = auto()
    EXPANDED_VALUE = auto()
    ALTERED_BACKSLASH = auto()
    FALSE_QUOTES = auto()
    DROPPED_VALUE = auto()


class LineFault(NamedTuple):
    """The message and the repairs quote nothing from the file: in a broken one, even a name may be part of a value."""

    kind: FaultKind
    span: Span
    message: str
    loses: tuple[str, ...] = ()  # The names whose value it plainly loses. Empty where the line may be meant as it is.
    repairs: Mapping[str, list[Edit]] = {}  # By title.
    is_minor: bool = False
    overridden_at: Span | None = None  # A later line for the same name.
