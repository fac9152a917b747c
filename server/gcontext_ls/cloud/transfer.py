"""Carries out the changes that a comparison found, one file at a time, recording each before and after."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gcontext_ls.cloud.client import BATCH_SIZE, Cloud, Refused, Throttled
from gcontext_ls.cloud.comparison import Comparison, SyncChange, SyncState
from gcontext_ls.cloud.local import Unsyncable, content_fault
from gcontext_ls.cloud.paths import CONFLICT_SUFFIX
from gcontext_ls.cloud.record import NO_FILE, SyncEntry, digest
from gcontext_ls.errors import UserError


class Transfer:
    def __init__(self, comparison: Comparison, cloud: Cloud) -> None:
        self._comparison, self._cloud = comparison, cloud
        self._record, self._local = comparison.record, comparison.local
        self.summary = ""
        self.done: list[SyncChange] = []
        self.failed = comparison.failed
        self.in_conflict: list[SyncChange] = []

    @property
    def conflicts(self) -> list[tuple[Path, Path]]:
        """Each local file, and the cloud's copy beside it."""
        paths = [change.path for change in self.in_conflict]
        return [(self._local.file(path), self._local.file(path + CONFLICT_SUFFIX)) for path in paths]

    @contextmanager
    def recording(self) -> Iterator[None]:
        """All transfers happen inside this. The caller holds `sync_lock`."""
        for path in self._comparison.interrupted_writes:
            self._local.remove_drafts(path)
        with self._record.saving():
            yield
            self._remove_merged_copies()

    def receive(self, change: SyncChange) -> None:
        try:
            if change.state is SyncState.CONFLICT:
                self._keep_both(change)
            else:
                self._write_here(change.path, change)
                self._comparison.agree(change.path, change.there)
                self.done.append(change)
        except Unsyncable as fault:
            self.failed[change.path] = str(fault)

    def send(self, change: SyncChange) -> None:
        try:
            newer = self._cloud.retrying(lambda: self._write_there(change), after=Throttled)
        except Refused as refusal:
            self.failed[change.path] = str(refusal)
            return
        if newer is None:
            self._comparison.stamps.pop(change.path, None)
            self._comparison.agree(change.path, change.here)
            self.done.append(change)
        elif change.here and not content_fault(newer):
            self.receive(change._replace(state=SyncState.CONFLICT, there=digest(newer), cloud_content=newer))
        else:
            self.failed[change.path] = "it has just changed in the cloud, and was left as it is; pull first"

    def learn_stamps(self) -> None:
        """Saves the next sync from fetching what we just sent. A stamp counts only if the content is still ours."""
        written = [change for change in self.done if change.here]
        if not written:
            return
        with suppress(UserError):
            self._comparison.stamps = self._cloud.stamps()
            for start in range(0, len(written), BATCH_SIZE):
                batch = written[start : start + BATCH_SIZE]
                contents = self._cloud.read([change.path for change in batch])
                for change in batch:
                    if contents.get(change.path) == change.local_content:
                        self._comparison.agree(change.path, change.here)

    def _keep_both(self, change: SyncChange) -> None:
        """Save the cloud's version beside the local file.

        A copy that is there already is never replaced. Deleting it must vouch only for the version that was merged.
        """
        path, copy_path = change.path, change.path + CONFLICT_SUFFIX
        saved = self._comparison.copy_digest(path)
        if saved is None:
            self._write_here(copy_path, change)
        if saved in (None, change.there):
            self._record.put(path, SyncEntry(self._record.get(path).base, conflict=change.there))
            self._record.put(copy_path, SyncEntry())
        self.in_conflict.append(change)

    def _write_here(self, path: str, change: SyncChange) -> None:
        before = self._record.get(path)
        self._record.put(path, before._replace(receiving=change.there or NO_FILE, local_stamp=self._local.stamp(path)))
        try:
            if change.there is None:
                self._local.delete(path)
            else:
                assert change.cloud_content is not None  # A file that differs from the record is always fetched.
                self._local.write(path, change.cloud_content)
        except Unsyncable:
            self._record.put(path, before)
            raise

    def _write_there(self, change: SyncChange) -> str | None:
        """The protocol has no conditional write, so look again first. Gives the cloud's content if that has changed.

        The look also shows that a path to delete is still a file.
        """
        current = self._cloud.read([change.path]).get(change.path)
        if current == change.local_content:
            return None
        if current is not None and digest(current) != change.there:
            return current
        before = self._record.get(change.path)
        self._record.put(change.path, before._replace(sending=change.here or NO_FILE))
        try:
            if change.local_content is None:
                self._cloud.delete(change.path)
            else:
                self._cloud.write(change.path, change.local_content)
        except (Refused, Throttled):  # After any other failure, the write may have arrived.
            self._record.put(change.path, before)
            raise
        return None

    def _remove_merged_copies(self) -> None:
        """A conflict copy that equals its local file is of no more use."""
        for copy in self._local.listed:
            path = copy.removesuffix(CONFLICT_SUFFIX)
            if path != copy and path in self._record.entries:
                with suppress(Unsyncable):
                    if self._local.read(copy) == self._local.read(path):
                        self._local.delete(copy)
