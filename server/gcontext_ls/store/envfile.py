"""The store's file on disk: its place, its modes, its lock, and writes that are checked before they are made."""

import os
import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from gcontext_ls import disk
from gcontext_ls.errors import UserError
from gcontext_ls.formats.dotenv.edits import with_values
from gcontext_ls.formats.dotenv.parser import Dotenv, parse_dotenv
from gcontext_ls.text import LineIndex
from gcontext_ls.versioned import write_versioned

FILE_MODE = 0o600
FOLDER_MODE = 0o700
_LOCK_SECONDS = 60


def home_folder() -> Path:
    return Path(os.path.expanduser("~/.gcontext"))  # noqa: PTH111 - Path.expanduser raises when there is no home


def store_path() -> Path:
    moved = os.environ.get("MCP_MINIMAL_ENV_FILE")
    return Path(os.path.expanduser(moved)).absolute() if moved else home_folder() / ".env"  # noqa: PTH111


def read_file() -> Dotenv:
    path = store_path()
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return parse_dotenv("")
    except OSError:
        pass  # Reading reports it.
    return parse_dotenv(disk.read_text(path))


def write_private(path: Path, version: int, fields: Mapping[str, object]) -> None:
    """For the store's neighbours in `home_folder`, which get its modes."""
    with suppress(OSError):  # The write reports it.
        path.parent.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
    write_versioned(path, version, fields, mode=FILE_MODE)


def tighten_modes() -> None:
    """Take away others' access where we may. A folder that the user named for the file is theirs to manage."""
    for path in (home_folder(), store_path()):
        with suppress(OSError):
            mode = path.stat().st_mode
            if mode & 0o077 and (stat.S_ISREG(mode) or path == home_folder()):
                path.chmod(mode & 0o700)


@contextmanager
def locked() -> Iterator[Dotenv]:
    """The file, which no other gcontext-ls changes meanwhile."""
    target = Path(os.path.realpath(store_path()))
    with lock_on(target):
        tighten_modes()
        disk.remove_drafts(target)
        yield read_file()


@contextmanager
def lock_on(target: Path) -> Iterator[None]:
    """The system frees the lock of a process that dies."""
    import filelock

    lock = filelock.FileLock(target.with_name(f"{target.name}.lock"), timeout=_LOCK_SECONDS, mode=FILE_MODE)
    try:
        target.parent.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise UserError(f"Another process has held {target} for {_LOCK_SECONDS} seconds. Try again.") from None
    except OSError as error:
        raise UserError(f"Cannot write {target}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


def write_values(old: Dotenv, values: Mapping[str, str], remove: Collection[str] = ()) -> None:
    """Call it with the lock held."""
    new = parse_dotenv(with_values(old, values, remove))
    kept = {entry.name: entry.value for entry in old.entries if entry.name not in values and entry.name not in remove}
    written, expanded = {entry.name: entry.value for entry in new.entries}, new.values({})
    swallowed = any(name in expanded for name in remove)
    if swallowed or not (kept.items() <= written.items() and values.items() <= expanded.items()):
        broken = old.dropped or old.entries
        line = LineIndex(old.text).position(broken[0].span.start)[0] + 1
        raise UserError(
            f"{store_path()} has an unclosed quote, at line {line} or below, so a change would lose a value. "
            "Nothing was written. Close the quote and try again."
        )
    write_file(old, new.text)


def write_file(old: Dotenv, text: str) -> None:
    if len(text.encode(errors="replace")) > disk.MAX_FILE_BYTES:
        raise UserError(f"{store_path()} would pass its limit of {disk.MAX_FILE_BYTES >> 20} MiB. Remove some values.")
    if text != old.text:
        disk.write_text(store_path(), text, mode=FILE_MODE)
