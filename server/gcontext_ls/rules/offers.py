"""Turns edits, which may have come to nothing, into a finding's fixes."""

from gcontext_ls.rules.model import Fix
from gcontext_ls.text import Edit


def offer(title: str, edits: tuple[Edit, ...], *, automatic: bool = True) -> tuple[Fix, ...]:
    return (Fix(title, edits, automatic=automatic),) if edits else ()
