"""The three-way comparison of this folder, the cloud, and the record of their last sync."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.cloud.client import BATCH_SIZE, Cloud
from gcontext_ls.cloud.local import LocalFiles, Unsyncable, content_fault
from gcontext_ls.cloud.paths import CONFLICT_SUFFIX, case_clashes, path_fault
from gcontext_ls.cloud.record import Entry, Record, digest
from gcontext_ls.text import BOM, LINE_END

Progress = Callable[[int, int], None]


class State(Enum):
    SAME = auto()
    INCOMING = auto()  # Only the cloud's side changed.
    OUTGOING = auto()
    CONFLICT = auto()


class Change(NamedTuple):
    """One path. A digest or a content of None means that the side has no such file."""

    path: str
    state: State
    here: str | None  # Digests.
    there: str | None
    local_content: str | None = None
    cloud_content: str | None = None  # Fetched only where the cloud's file is newer than the record.

    @property
    def kind(self) -> str:
        old, new = (self.here, self.there) if self.state is State.INCOMING else (self.there, self.here)
        return "new" if old is None else "deleted" if new is None else "changed"


class Survey:
    """Comparing changes only the record in memory. The caller decides whether that is saved."""

    def __init__(self, root: Path, cloud: Cloud) -> None:
        self.record = Record(root, cloud.account)
        self.stamps = cloud.stamps()
        self.local = LocalFiles(root)
        self.skipped: dict[str, str] = {}
        self.starts_over = not self.record.describes(self.stamps)
        if self.starts_over:
            self.record.entries.clear()

    def changes(self, cloud: Cloud, progress: Progress) -> Iterator[Change]:
        """Each path that differs. A local file is read just before its change is given, so acting on it is safe."""
        paths = self._syncable_paths()
        stale = [path for path in paths if path in self.stamps and self.stamps[path] != self._entry(path).stamp]
        for path in sorted(set(paths).difference(stale)):
            yield from self._compare(path, self._entry(path).base if path in self.stamps else None, None)
        for start in range(0, len(stale), BATCH_SIZE):
            progress(start, len(stale))
            batch = stale[start : start + BATCH_SIZE]
            contents = cloud.read(batch)
            for path in batch:
                content = contents.get(path)
                if content is None:  # Deleted a moment ago, or left out by a fault. The next listing says which.
                    self.skipped[path] = "the cloud lists it but did not send it"
                elif fault := content_fault(content):
                    self.skipped[path] = f"in the cloud, {fault}"
                else:
                    yield from self._compare(path, digest(content), content)
            progress(start + len(batch), len(stale))

    def agree(self, path: str, content_digest: str | None) -> None:
        """Note what the cloud holds as the base of later comparisons."""
        if content_digest is None:
            self.record.entries.pop(path, None)
        else:
            self.record.entries[path] = Entry(content_digest, self.stamps.get(path))

    def keep_both(self, path: str, cloud_content: str) -> tuple[Path, Path]:
        """Save the cloud's version beside the local file, unless that would replace what someone typed there."""
        entry, there = self._entry(path), digest(cloud_content)
        copy = self._copy_digest(path)
        if copy in (None, entry.conflict, there):
            if copy != there:
                self.local.write(path + CONFLICT_SUFFIX, cloud_content)
            self.record.entries[path] = Entry(entry.base, conflict=there)
        return self.local.file(path), self.local.cloud_copy(path)

    def _syncable_paths(self) -> list[str]:
        for path in list(self.record.entries):
            if path_fault(path):  # Only an edited record has one.
                del self.record.entries[path]
        paths = set()
        for path in {*self.stamps, *self.local.listed, *self.record.entries}:
            if not (fault := path_fault(path)):
                paths.add(path)
            elif path in self.stamps or not ("/." in path or path.endswith((CONFLICT_SUFFIX, ".toml"))):
                self.skipped[path] = fault  # Nobody needs telling each time that their own dotfiles stay here.
        clashes = case_clashes(paths, self.record.entries)
        self.skipped |= dict.fromkeys(clashes, "another name differs from it only in case; rename one of them")
        return sorted(paths - clashes)

    def _compare(self, path: str, there: str | None, cloud_content: str | None) -> Iterator[Change]:
        try:
            content = self.local.read(path)
            base = self._base(path)
        except Unsyncable as fault:
            self.skipped[path] = str(fault)
            return
        here = None if content is None else digest(content)
        state = _state(base, here, there)
        if state is State.CONFLICT and cloud_content is not None and _plain(content or "") == _plain(cloud_content):
            state = State.OUTGOING  # An editor or Git changed the line ends.
        if state in (State.SAME, State.OUTGOING):
            self.agree(path, there)
        if state is State.OUTGOING and (unsendable := self.local.sending_fault(path)):
            self.skipped[path] = unsendable
        elif state is not State.SAME:
            yield Change(path, state, here, there, content, cloud_content)

    def _base(self, path: str) -> str | None:
        """Deleting the saved copy says that the local file has taken in the cloud's version."""
        entry = self._entry(path)
        if entry.conflict and self._copy_digest(path) is None:
            self.record.entries[path] = entry = Entry(entry.conflict)
        return entry.base

    def _copy_digest(self, path: str) -> str | None:
        content = self.local.read(path + CONFLICT_SUFFIX)
        return None if content is None else digest(content)

    def _entry(self, path: str) -> Entry:
        return self.record.entries.get(path, Entry())

    def remove_spent_copies(self) -> None:
        """A saved copy that equals its local file has nothing left to say."""
        for copy in self.local.listed:
            if copy.endswith(CONFLICT_SUFFIX):
                path = copy.removesuffix(CONFLICT_SUFFIX)
                with suppress(Unsyncable):
                    if path in self.record.entries and self.local.read(copy) == self.local.read(path):
                        self.local.delete(copy)


def _state(base: str | None, here: str | None, there: str | None) -> State:
    if here == there:
        return State.SAME
    if here == base:
        return State.INCOMING
    if there == base:
        return State.OUTGOING
    # Between an edit and a deletion the edit wins, since it is the one that could be lost.
    return State.INCOMING if here is None else State.OUTGOING if there is None else State.CONFLICT


def _plain(content: str) -> str:
    return LINE_END.sub("\n", content.removeprefix(BOM))
