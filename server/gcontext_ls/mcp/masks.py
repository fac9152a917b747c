"""Changing a file that an agent has seen only with its secrets masked."""

from gcontext_ls.errors import UserError
from gcontext_ls.secrecy.redactor import Redaction, with_masks
from gcontext_ls.text import Edit, Span, apply_edits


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
