"""Quick fixes for the store's file. An editor never sends us that file, so they are made on disk."""

from gcontext_ls.errors import UserError
from gcontext_ls.formats.dotenv.parser import Dotenv
from gcontext_ls.semantic.dotenv.faults import find_faults
from gcontext_ls.store.store import Store
from gcontext_ls.text import Edit, LineIndex, apply_edits


def repairs_at(dotenv: Dotenv, line: int) -> dict[str, list[Edit]]:
    """The edits of each repair for a zero-based line, by title."""
    lines = LineIndex(dotenv.text)
    faults = [fault for fault in find_faults(dotenv) if lines.position(fault.span.start)[0] == line]
    return {title: edits for fault in faults for title, edits in fault.repairs.items()}


def repair(store: Store, line: int, title: str) -> None:
    with store.file.locked() as dotenv:
        edits = repairs_at(dotenv, line).get(title)
        if edits is None:
            raise UserError(f"{store.path} has changed since that fix was offered. Choose it again.")
        store.file.write(dotenv, apply_edits(dotenv.text, edits))
