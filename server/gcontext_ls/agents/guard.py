"""What no agent's tool may do, whether it is ours or the agent's own: reach the store, or write a mask into a file."""

import os
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from gcontext_ls.errors import UserError
from gcontext_ls.secrecy.unknown import UNKNOWN_PREFIX
from gcontext_ls.store.account import account_files
from gcontext_ls.store.home import home_folder
from gcontext_ls.store.store import Store

_MASK = re.compile(r"«([^«»\r\n]{1,200})»")


def is_store_file(path: Path, store: Store) -> bool:
    """By identity, so that a link or another spelling of the name changes nothing."""
    real = Path(os.path.realpath(path))
    in_home = is_same(real.parent, home_folder()) and not real.is_dir()
    in_profiles = any(is_same(each, home_folder() / "profiles") for each in (real, real.parent))
    return in_home or in_profiles or any(is_same(real, private) for private in (*store.files, *account_files()))


def is_same(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:  # A store that does not exist yet must not be created either.
        return os.path.realpath(path).casefold() == os.path.realpath(other).casefold()


def refuse_written_masks(before: str, after: str, known_names: Collection[str]) -> None:
    """Written back, a mask would destroy the value that it stands for. In a copy, it would pose as that value."""
    for name in Counter(_MASK.findall(after)) - Counter(_MASK.findall(before)):
        if name in known_names or name.startswith(UNKNOWN_PREFIX):
            raise UserError(
                f"«{name}» is a mask, not the value. Writing it would destroy the value or leave a broken copy, so "
                "nothing was written. Let a script read the value from os.environ, edit only text that does not "
                "include the mask, or copy the file with a shell command."
            )
