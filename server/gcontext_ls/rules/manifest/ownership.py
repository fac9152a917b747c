"""Tells gcontext's manifests from the `module.yaml` files of other tools, which get no finding."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, wraps

from gcontext_ls.db.project import Project
from gcontext_ls.db.sources import ManifestSource
from gcontext_ls.formats import layout
from gcontext_ls.formats.manifest.parser import LIST_KEYS, MANIFEST_KEYS, OTHER_KEYS, Manifest
from gcontext_ls.formats.spelling import near_miss
from gcontext_ls.rules.model import Problem
from gcontext_ls.secrecy.names import is_credential_name

Check = Callable[[ManifestSource], Iterable[Problem]]

# Kubernetes and its kin, Amper, Zephyr, and others whose files say what they are.
_SIGNATURE_KEYS = frozenset({"apiVersion", "product", "build", "spec", "$schema", "schemaVersion", "schema_version"})
_OTHER_NAMES = {
    "dependencies": ("dependency", "deps", "depends", "requires", "requirements", "packages"),
    "secrets": ("secret-names", "required-secrets"),
    "description": ("desc",),
}


def ours_only(check: Check) -> Check:
    @wraps(check)
    def guarded(source: ManifestSource) -> Iterator[Problem]:
        if not _is_another_tools(source.path, source.manifest, source.project):
            yield from check(source)

    return guarded


def key_meant(key: str) -> str | None:
    """The key that an unknown one stands for."""
    if key in MANIFEST_KEYS or key in OTHER_KEYS:
        return None
    renamed = (known for known, names in _OTHER_NAMES.items() if key in names or near_miss(key, names))
    return near_miss(key, MANIFEST_KEYS) or next(renamed, None)


def _is_another_tools(path: str, manifest: Manifest, workspace: Project) -> bool:
    folder = posixpath.dirname(path)
    # Of a file past a limit, too little was read to tell.
    if posixpath.join(folder, "info.md") in workspace.files or (manifest.error and manifest.error.over_limit):
        return False
    has_scripts = folder in _folders_with_scripts(workspace)
    if manifest.root and manifest.root.kind == "list":
        # Ansible's tasks, say. A list of packages, or one where a manifest belongs, is a slip of ours.
        is_in_place = layout.is_manifest(path) and path.count("/") == 1
        return not has_scripts and (not is_in_place or any(len(item.pairs) > 1 for item in manifest.root.children))
    meanings = {key: key_meant(key) or key for key in manifest.entries}
    strange = {key for key, meant in meanings.items() if meant not in MANIFEST_KEYS and meant not in OTHER_KEYS}
    strange = {key for key in strange if not is_credential_name(key)}
    if not strange or any(name.value.isupper() for name in manifest.secrets):
        return False
    lists = [manifest.entries[key] for key, meant in meanings.items() if meant in LIST_KEYS]
    if has_scripts and (lists or "dependencies:" in manifest.text):
        return False
    if strange & _SIGNATURE_KEYS or any(item.pairs for entry in lists for item in (entry.value, *entry.items)):
        return True
    return len(strange) > 1 and len(strange) >= len(meanings) - len(strange)


@lru_cache(maxsize=2)
def _folders_with_scripts(workspace: Project) -> frozenset[str]:
    """The folders that hold a script, and the top-level folders above those."""
    folders = {posixpath.dirname(path) for path in workspace.files if layout.is_python(path)}
    return frozenset(folders | {folder.partition("/")[0] for folder in folders})
