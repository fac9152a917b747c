"""The `args` of an execution step, and what they become for a given input.

An item such as `<customer>` is a slot for one value, and one such as `<files...>` for any number of them.
"""

import ast
import re
import shlex
import sys
from collections.abc import Sequence

from gcontext_ls.errors import UserError
from gcontext_ls.formats.command.parser import Step

OPTIONS_SLOT = "<options...>"
SLOT = re.compile(r"<[^<>]+>|\{\{input\}\}")


def is_option(word: str) -> bool:
    return bool(re.match(r"--?[^\W\d]", word))


def is_open_slot(item: str) -> bool:
    return bool(SLOT.fullmatch(item)) and item.endswith("...>")


def written_items(step: Step, keyword: str = "args") -> list[str] | None:
    """None where the list is words for the agent, such as `[the email]`."""
    try:
        written = ast.literal_eval(step.arguments[keyword].value) if keyword in step.arguments else []
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return [str(each) for each in written] if isinstance(written, list | tuple) else None


def takes_one_text(items: Sequence[str]) -> bool:
    """Then the whole input is one value, with no quoting."""
    slots = [slot for item in items for slot in SLOT.findall(item)]
    is_one = len(slots) <= 1 or set(slots) <= {"<input>", "{{input}}"}
    return is_one and not any(map(is_open_slot, items))


def without_option_slots(items: Sequence[str]) -> list[str]:
    """Less each pair such as `"--days", "<days>"`."""
    starts = {at for at, item in enumerate(items[:-1]) if is_option(item) and SLOT.fullmatch(items[at + 1])}
    starts -= {at for at in starts if is_open_slot(items[at + 1])}
    return [item for at, item in enumerate(items) if at not in starts and at - 1 not in starts]


def fill(items: Sequence[str], given: str | Sequence[str]) -> list[str]:
    """`given` is a line as it was typed, or its words. An empty slot is left out, so the script prints its usage."""
    if takes_one_text(items):
        text = given if isinstance(given, str) else " ".join(given)
        return [SLOT.sub(lambda _: text, item) for item in items if text or not SLOT.fullmatch(item)]
    words = split_words(given) if isinstance(given, str) else list(given)
    if any(map(is_option, words)):  # Whoever names options needs no slots for them.
        items = [*without_option_slots(items), OPTIONS_SLOT]
    filled: list[str] = []
    for item in items:
        if is_open_slot(item):
            filled += words
            words.clear()
        elif len(SLOT.findall(item)) <= len(words):
            filled.append(SLOT.sub(lambda _: words.pop(0), item))
    if words:
        raise UserError(
            f"That is more arguments than the command passes: {' '.join(items)}. Put quotes around a value with spaces."
        )
    return filled


def split_words(typed: str) -> list[str]:
    lexer = shlex.shlex(typed, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""  # There, a backslash belongs to a path.
    try:
        return list(lexer)
    except ValueError:
        raise UserError("A quote in the arguments is not closed. Close it, or wrap it in the other kind.") from None
