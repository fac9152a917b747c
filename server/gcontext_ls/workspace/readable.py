"""A project takes a file that cannot be read for an empty one, which suits checking and nothing else."""

from collections.abc import Iterable

from gcontext_ls.disk import read_text
from gcontext_ls.workspace.folder import Workspace


def require_readable(workspace: Workspace, paths: Iterable[str]) -> None:
    for path in paths:
        if workspace.project.file(path).get() == "":
            read_text(workspace.root / path)
