"""The record of the last sync: the third side of each comparison."""

import hashlib
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from gcontext_ls import disk
from gcontext_ls.errors import UserError
from gcontext_ls.store.account import Account
from gcontext_ls.store.envfile import lock_on
from gcontext_ls.versioned import DamagedFile, is_text_table, read_versioned, write_versioned

FOLDER_NAME = ".gcontext-sync"
FORMAT = 1
_START_OVER = "Delete it and pull again. No file is lost: any that differs from the cloud's becomes a conflict."


class Entry(NamedTuple):
    base: str | None = None  # The digest of the last content that both sides had.
    stamp: str | None = None  # The cloud's timestamp while it held that content.
    conflict: str | None = None  # The digest of the cloud's content that was saved beside the local file.


def digest(content: str) -> str:
    return hashlib.sha256(content.encode(errors="surrogatepass")).hexdigest()


def record_path(root: Path) -> Path:
    return root / FOLDER_NAME / "record.json"


class Record:
    def __init__(self, root: Path, account: Account) -> None:
        self._path = _own_file(record_path(root))
        self._account = account
        self._fields = self._read()
        files = self._fields.get("files", {})
        if not isinstance(files, dict) or not all(map(is_text_table, files.values())):
            raise DamagedFile(self._path, _START_OVER)
        self.entries = {path: Entry(*map(fields.get, Entry._fields)) for path, fields in files.items()}

    def describes(self, stamps: Mapping[str, str]) -> bool:
        """Whether the record is of this cloud workspace. A new token may open the same one, or someone else's."""
        if not self.entries or self._fields.get("account") == self._account.fingerprint:
            return True
        return any(entry.stamp and entry.stamp == stamps.get(path) for path, entry in self.entries.items())

    def is_current(self) -> bool:
        return self._read() == self._fields

    def save(self) -> None:
        files = {
            path: {name: value for name, value in entry._asdict().items() if value}
            for path, entry in sorted(self.entries.items())
        }
        fields = {"origin": self._account.origin, "account": self._account.fingerprint, "files": files}
        if not fields.items() <= self._fields.items():
            write_versioned(self._path, FORMAT, fields)

    def _read(self) -> dict[str, Any]:
        return read_versioned(self._path, FORMAT, _START_OVER)


def sync_lock(root: Path) -> AbstractContextManager[None]:
    """Lets one sync at a time change a folder."""
    folder = root / FOLDER_NAME
    if not _own_file(folder / ".gitignore").exists():
        disk.write_text(folder / ".gitignore", "*\n")
    _own_file(folder / "record.json.lock")
    return lock_on(record_path(root))


def _own_file(path: Path) -> Path:
    """A folder that came from someone else may have links here, to make us write somewhere else."""
    try:
        is_link = path.parent.is_symlink() or path.is_symlink()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    if is_link:
        raise UserError(f"{path} is behind a link, so it was not used. Delete {path.parent} and pull again.")
    return path
