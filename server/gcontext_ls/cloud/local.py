"""The local side of a sync: files by their cloud path, read and written without following a link."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from gcontext_ls import disk
from gcontext_ls.cloud.paths import SERVER_FOLDER, path_fault
from gcontext_ls.errors import UserError
from gcontext_ls.workspace.walk import walk_files


class Unsyncable(UserError):
    """One file cannot be synced, and the rest still can. The text says why, and does not name the file."""


def content_fault(content: str) -> str | None:
    try:
        size = len(content.encode())
    except UnicodeEncodeError:
        return "it is not UTF-8 text"
    if size > disk.MAX_FILE_BYTES:
        return f"it is larger than the limit of {disk.MAX_FILE_BYTES >> 20} MiB"
    return "it is not UTF-8 text" if "\0" in content else None


class LocalFiles:
    def __init__(self, root: Path, store_file: Path) -> None:
        self.root = root
        self._real_root = os.path.realpath(root)
        self._store = os.path.realpath(store_file)
        self.unlisted: list[UserError] = []
        files = walk_files(root, root, self.unlisted.append, strict=True) if root.exists() else ()
        # What `.gitignore` and `exclude` leave out is not here, but can still be read: it must not seem deleted.
        self.listed = {f"/{file.relative_to(root).as_posix()}" for file in files}

    def file(self, path: str) -> Path:
        return self.root / path[1:]

    def stamp(self, path: str) -> str | None:
        """A text that changes whenever the file is written; None when there is no file."""
        try:
            status = self.file(path).stat()
        except OSError:
            return None
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"

    def remove_drafts(self, path: str) -> None:
        """Delete what a write that was killed left beside the file."""
        with suppress(Unsyncable):
            self._refuse_link(path)
            disk.remove_drafts(self.file(path))

    def sending_fault(self, path: str) -> str | None:
        if path.casefold().startswith(SERVER_FOLDER):
            return "the server rewrites `_docs`, so changes there are never pushed"
        is_ignored = path not in self.listed and os.path.lexists(self.file(path))
        return "it is ignored, so it is never pushed" if is_ignored else None

    def read(self, path: str) -> str | None:
        """None for a file that is not there."""
        target = self._target(path)
        if target != path and (target not in self.listed or path_fault(target)):
            raise Unsyncable("it is behind a link to something that is not synced")
        try:
            if not stat.S_ISREG(self.file(path).stat().st_mode):
                raise Unsyncable("it is not a file here")
            with self.file(path).open("rb") as file:
                content = file.read(disk.MAX_FILE_BYTES + 1).decode(errors="surrogateescape")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Unsyncable(f"it cannot be read here ({error.strerror})") from None
        if fault := content_fault(content):
            raise Unsyncable(fault)
        return content

    def write(self, path: str, content: str) -> None:
        self._refuse_link(path)
        try:
            disk.write_text(self.file(path), content)
        except UserError as error:
            raise Unsyncable(f"it cannot be written here ({str(error).rpartition(': ')[2].rstrip('.')})") from None

    def delete(self, path: str) -> None:
        self._refuse_link(path)
        try:
            self.file(path).unlink(missing_ok=True)
        except OSError as error:
            raise Unsyncable(f"it cannot be deleted here ({error.strerror})") from None
        with suppress(OSError):  # Stops at the first folder that is not empty.
            for folder in self.file(path).parents[: path.count("/") - 1]:
                folder.rmdir()

    def _refuse_link(self, path: str) -> None:
        if self._target(path) != path:
            raise Unsyncable("it is behind a link here, and a pull changes nothing through a link")

    def _target(self, path: str) -> str:
        """The path that this one really is, after any links."""
        try:
            real = os.path.realpath(self._real_root + path)
        except UnicodeError:
            raise Unsyncable("this system's locale cannot spell its name") from None
        if real == self._store:
            raise Unsyncable("it is the secret store")
        inside = os.path.join(self._real_root, "")  # noqa: PTH118 - strings, since this runs for every file
        if not real.startswith(inside):
            raise Unsyncable("it is behind a link that leaves the workspace")
        return "/" + real.removeprefix(inside).replace(os.sep, "/")
