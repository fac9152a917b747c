"""The files of a workspace, and whether that list still holds."""

import os
from pathlib import Path

from gcontext_ls.disk import Stamp, stamp
from gcontext_ls.errors import UserError
from gcontext_ls.formats.layout import MANIFEST_NAME
from gcontext_ls.workspace.walk import walk_folders

MAX_FILES = 500_000


class Listing:
    """Ignored files count too: a module or a command that git ignores still works."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._stamps: dict[Path, Stamp] = {}
        files: list[str] = []
        for folder in walk_folders(root, root, self._may_hold_workspace_files):
            self._stamps[folder.path] = folder.stamp
            prefix = "" if folder.path == root else f"{folder.path.relative_to(root).as_posix()}/"
            files += [prefix + name for name in folder.names]
            if len(files) > MAX_FILES:
                raise UserError(f"{root} holds more than the limit of {MAX_FILES:,} files for a workspace.")
        self.files = frozenset(files)

    def is_stale(self) -> bool:
        return any(stamp(path) != known for path, known in self._stamps.items())

    def _may_hold_workspace_files(self, folder: Path) -> bool:
        """For an ignored or a linked folder. Others of them, such as a cache, may be huge."""
        if folder.is_symlink():
            # Only at the top, where it can be a module, and not upwards. So no loop is possible.
            return folder.parent == self._root and not self._root.resolve().is_relative_to(os.path.realpath(folder))
        return folder.parent == self._root or stamp(folder.parent / MANIFEST_NAME) is not None
