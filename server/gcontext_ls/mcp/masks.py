"""Changing a file that an agent has seen only with its stored values masked as «NAME»."""

from gcontext_ls.errors import UserError
from gcontext_ls.secrecy.scrubber.stream import Scrubber, mask_of
from gcontext_ls.text import Edit, Span, apply_edits


def refuse_written_masks(before: str, after: str, scrubber: Scrubber) -> None:
    """A mask that is written back would destroy the value that it stands for."""
    for name in dict.fromkeys(name for _, name in scrubber.find(before)):
        if after.count(mask_of(name)) > before.count(mask_of(name)):
            raise UserError(
                f"The file holds a secret value that you see as {mask_of(name)}. Writing that mask would destroy the "
                f'value, so nothing was written. Read it with os.environ["{name}"] instead, or use tool_edit_file on '
                "text that does not include the mask."
            )


def replace_as_seen(text: str, old: str, new: str, scrubber: Scrubber) -> str:
    """`old` is sought in the masked text. Seeking it in the real one would let a caller guess a value bit by bit."""
    masks: list[Edit] = []
    for span, name in scrubber.find(text):  # Two values may overlap.
        masks.append(Edit(Span(max(span.start, masks[-1].span.end if masks else 0), span.end), mask_of(name)))
    seen = apply_edits(text, masks)
    start = seen.find(old)
    if not old or start < 0:
        raise UserError("`old_text` is not in the file, so nothing was changed. Read the file and copy it exactly.")
    if seen.find(old, start + 1) >= 0:
        raise UserError("`old_text` is in the file more than once, so nothing was changed. Include more of its lines.")
    span = Span(_real_offset(start, masks), _real_offset(start + len(old), masks))
    return apply_edits(text, [Edit(span, new)])


def _real_offset(seen_offset: int, masks: list[Edit]) -> int:
    offset = seen_offset
    for span, mask in masks:
        if offset <= span.start:
            break
        if offset < span.start + len(mask):
            raise UserError(f"`old_text` holds part of {mask}, so nothing was changed. Include all of it or none.")
        offset += span.end - span.start - len(mask)
    return offset
