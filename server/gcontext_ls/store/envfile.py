"""The store's `.env` file on disk."""

import os
import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gcontext_ls import disk
from gcontext_ls.errors import UserError
from gcontext_ls.formats.dotenv.edits import with_values
from gcontext_ls.formats.dotenv.parser import Dotenv, parse_dotenv
from gcontext_ls.store.home import FILE_MODE
from gcontext_ls.store.home import home_folder as home_folder
from gcontext_ls.store.home import lock_on as lock_on
from gcontext_ls.text import LineIndex


@dataclass(frozen=True)
class EnvFile:
    path: Path

    def read(self) -> Dotenv:
        """A missing file counts as an empty one."""
        try:
            self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return parse_dotenv("")
        except OSError:
            pass  # Reading reports it.
        return parse_dotenv(disk.read_text(self.path))

    def tighten_modes(self) -> None:
        """Take away other users' access. If the user moved the file, its folder is theirs to manage."""
        for path in (home_folder(), self.path):
            with suppress(OSError):
                mode = path.stat().st_mode
                if mode & 0o077 and (stat.S_ISREG(mode) or path == home_folder()):
                    path.chmod(mode & 0o700)

    @contextmanager
    def locked(self) -> Iterator[Dotenv]:
        """Read the file, and keep other gcontext-ls processes from changing it. Every write needs this lock."""
        target = Path(os.path.realpath(self.path))
        with lock_on(target):
            self.tighten_modes()
            disk.remove_drafts(target)
            yield self.read()

    def write_values(self, old: Dotenv, values: Mapping[str, str], remove: Collection[str] = ()) -> None:
        """Writes only if the new text reads back as intended, which an unclosed quote can prevent."""
        new = parse_dotenv(with_values(old, values, remove))
        changed = {*values, *remove}
        others = {entry.name: entry.value for entry in old.entries if entry.name not in changed}
        others_survive = others.items() <= {entry.name: entry.value for entry in new.entries}.items()
        changes_hold = {name: value for name, value in new.values({}).items() if name in changed} == values
        if not (others_survive and changes_hold):
            suspect = (old.dropped or old.entries)[0]
            line = LineIndex(old.text).position(suspect.span.start)[0] + 1
            raise UserError(
                f"{self.path} has an unclosed quote, at line {line} or below, so a change would lose a value. "
                "Nothing was written. Close the quote and try again."
            )
        self.write_text(old, new.text)

    def write_text(self, old: Dotenv, text: str) -> None:
        if len(text.encode(errors="replace")) > disk.MAX_FILE_BYTES:
            raise UserError(f"{self.path} would pass its limit of {disk.MAX_FILE_BYTES >> 20} MiB. Remove some values.")
        if text != old.text:
            disk.write_text(self.path, text, mode=FILE_MODE)


# Superseded by `Store`.
def store_path() -> Path:
    moved = os.environ.get("MCP_MINIMAL_ENV_FILE")
    return Path(os.path.expanduser(moved)).absolute() if moved else home_folder() / ".env"  # noqa: PTH111


def read_file() -> Dotenv:
    return EnvFile(store_path()).read()
