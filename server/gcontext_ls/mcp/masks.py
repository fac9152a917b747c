"""Changing a file that an agent has seen only with its secrets masked."""

import re
from collections import Counter
from collections.abc import Collection

from gcontext_ls.errors import UserError
from gcontext_ls.secrecy.redactor import Redaction, with_masks
from gcontext_ls.secrecy.unknown import UNKNOWN_PREFIX
from gcontext_ls.text import Edit, Span, apply_edits

_MASK = re.compile(r"«([^«»\r\n]{1,200})»")


def refuse_written_masks(before: str, after: str, known_names: Collection[str]) -> None:
    """Written back, a mask would destroy the value that it stands for. In a copy, it would pose as that value."""
    for name in Counter(_MASK.findall(after)) - Counter(_MASK.findall(before)):
        if name in known_names or name.startswith(UNKNOWN_PREFIX):
            raise UserError(
                f"«{name}» is a mask, not the value. Writing it would destroy the value or leave a broken copy, so "
                "nothing was written. Let a script read the value from os.environ, use tool_edit_file on text that "
                "does not include the mask, or copy the file with tool_run_shell."
            )


def replace_as_seen(text: str, old: str, new: str, masks: list[Redaction]) -> str:
    """`old` is sought in the masked text. Seeking it in the real one would let a caller guess a value bit by bit."""
    seen = with_masks(text, masks)
    start = seen.find(old)
    if not old or start < 0:
        raise UserError("`old_text` is not in the file, so nothing was changed. Read the file and copy it exactly.")
    if seen.find(old, start + 1) >= 0:
        raise UserError("`old_text` is in the file more than once, so nothing was changed. Include more of its lines.")
    span = Span(_real_offset(start, masks), _real_offset(start + len(old), masks))
    return apply_edits(text, [Edit(span, new)])


def _real_offset(seen_offset: int, masks: list[Redaction]) -> int:
    offset = seen_offset
    for each in masks:
        if offset <= each.span.start:
            break
        if offset < each.span.start + len(each.mask):
            raise UserError(f"`old_text` holds part of {each.mask}, so nothing was changed. Include all of it or none.")
        offset += each.span.end - each.span.start - len(each.mask)
    return offset
