"""The little of a workspace that one run needs, so that a terminal does not list and parse all of it each time."""

import os
from collections.abc import Sequence
from pathlib import Path

from gcontext_ls.db.project import WorkspaceFacts
from gcontext_ls.disk import read_text
from gcontext_ls.formats.layout import MANIFEST_NAME, workspace_path
from gcontext_ls.formats.manifest.parser import parse_manifest
from gcontext_ls.workspace.folder import Workspace
from gcontext_ls.workspace.roots import absolute


class Neighbourhood(Workspace):
    """Its facts hold only the manifests above a script and those of some modules."""

    def __init__(self, root: Path, script: Path | None, modules: Sequence[str]) -> None:
        above = absolute(script).parents if script else ()
        self._folders = [*above, *(absolute(root / workspace_path(module)) for module in modules)]
        super().__init__(root)

    def refresh(self) -> bool:
        paths = (folder / MANIFEST_NAME for folder in self._folders if self.root in folder.parents)
        manifests = {self.relative(path): parse_manifest(read_text(path)) for path in filter(os.path.isfile, paths)}
        self.facts = WorkspaceFacts(frozenset(manifests), manifests)
        return True
