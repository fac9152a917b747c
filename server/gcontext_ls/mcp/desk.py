"""The workspace as an agent may see it: up to date, confined, and with no stored value in sight."""

import asyncio
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from gcontext_ls.errors import UserError
from gcontext_ls.secrecy.scrubber.stream import Scrubber
from gcontext_ls.store.account import account_files
from gcontext_ls.store.envfile import home_folder
from gcontext_ls.store.hiding import scrubber_for
from gcontext_ls.store.store import read_values, store_path
from gcontext_ls.workspace.checker import Checker
from gcontext_ls.workspace.report import Record, as_records

Result = TypeVar("Result")


class Desk:
    def __init__(self, root: Path) -> None:
        self.checker = Checker()
        self.workspace = self.checker.workspace_at(root)
        # The checker is not thread-safe, and the event loop must stay free for other calls.
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="desk")

    async def do(self, work: Callable[[], Result]) -> Result:
        """Catch up with the disk, then do some work that reads or changes the workspace."""

        def refreshed() -> Result:
            self.workspace.refresh()
            return work()

        return await asyncio.get_running_loop().run_in_executor(self._thread, refreshed)

    def resolve(self, written: str) -> Path:
        path = self.workspace.resolve(written)
        if _is_private(path):
            raise UserError(
                f"{written} belongs to the secret store, which no tool reads or writes. "
                "Use tool_secrets for names, and tool_setup_secrets to let the user enter values."
            )
        return path

    def allows(self, path: Path) -> bool:
        with suppress(UserError):
            return bool(self.resolve(self.workspace.relative(path)))
        return False

    def shown(self, path: Path) -> str:
        """A path as the tools take it."""
        return f"/{self.workspace.relative(path)}"

    def findings(self, paths: Iterable[Path]) -> list[Record]:
        self.checker.refresh()
        checked = (path for path in paths if self.allows(path) and self.checker.reads(path))
        return [record for path in checked for record in self.findings_of(path)]

    def findings_of(self, path: Path) -> list[Record]:
        return as_records(self.checker.check(path), self.shown(path))


def current_scrubber() -> Scrubber:
    """It may wait for the keychain, so call it off the event loop."""
    return scrubber_for(read_values())


async def scrubbed(data: Result) -> Result:
    """The same JSON data, with every string in it fit to send."""
    result: Result = await asyncio.to_thread(lambda: _scrub(data, current_scrubber()))
    return result


def as_unicode(text: str) -> str:
    """Stray bytes, kept as surrogates by `read_text`, cannot travel in JSON."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def _scrub(data: Any, scrubber: Scrubber) -> Any:
    if isinstance(data, dict):
        return {key: _scrub(value, scrubber) for key, value in data.items()}
    if isinstance(data, list):
        return [_scrub(item, scrubber) for item in data]
    return as_unicode(scrubber.scrub(data)) if isinstance(data, str) else data


def _is_private(path: Path) -> bool:
    """By identity, so that a link or another spelling of the name changes nothing."""
    real = Path(os.path.realpath(path))
    in_home = _is_same(real.parent, home_folder()) and not real.is_dir()
    return in_home or any(_is_same(real, private) for private in (store_path(), *account_files()))


def _is_same(real: Path, other: Path) -> bool:
    try:
        return real.samefile(other)
    except OSError:  # A store that does not exist yet must not be created either.
        return str(real).casefold() == os.path.realpath(other).casefold()
