"""A change to one file, which is planned before it is made."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.disk import read_text, write_text
from gcontext_ls.errors import UserError


class PlannedWrite(NamedTuple):
    path: Path
    before: str | None  # None where there is no file.
    after: str | None
    purpose: str
    mode: int | None = None

    @property
    def verb(self) -> str:
        if self.before is None:
            return "Create"
        return "Delete" if self.after is None else "Edit"

    def require_unchanged(self) -> None:
        if text_if_any(self.path) != self.before:
            raise UserError(f"{self.path} has changed since the plan was made, so nothing was changed. Try again.")

    def apply(self) -> None:
        if self.after is None:
            self.path.unlink(missing_ok=True)
        else:
            write_text(self.path, self.after, mode=self.mode)


def text_if_any(path: Path) -> str | None:
    return read_text(path) if os.path.lexists(path) else None


def remove_if_empty(*folders: Path) -> None:
    for folder in sorted(folders, reverse=True):  # Each before its parent.
        with suppress(OSError):
            folder.rmdir()
