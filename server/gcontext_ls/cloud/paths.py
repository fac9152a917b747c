"""Which paths may be synced. The cloud stores any text as a path, so none of its paths is trusted.

Paths here are as the cloud spells them, with a leading `/`.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator

from gcontext_ls.formats.layout import SETTINGS_NAME
from gcontext_ls.workspace.walk import TOOL_FOLDERS

CONFLICT_SUFFIX = ".cloud-conflict"
SERVER_FOLDER = "/_docs/"
MAX_PATH_BYTES = 1000
_MAX_NAME_BYTES = 255 - len(CONFLICT_SUFFIX)
_PLACEHOLDERS = (".gitkeep", ".keep")
_UNSEEN = ("Cc", "Cf", "Cs", "Zl", "Zp")
_DEVICE = r"(?:con|prn|aux|nul|conin\$|conout\$|com[0-9¹²³]|lpt[0-9¹²³]) *(?:\.|\Z)"
# `GIT~1` is another name of `.git`.
_INVALID_ON_WINDOWS = re.compile(rf'[<>:"|?*\\]|[. ]\Z|\A{_DEVICE}|\A[^.]{{1,6}}~\d{{1,6}}(?:\.[^.]{{1,3}})?\Z')


def path_fault(path: str) -> str | None:
    """Why a path is synced in neither direction."""
    first, *names = path.casefold().split("/")
    if first or not names or {"", ".", ".."}.intersection(names):
        return "it does not name a file inside the workspace"
    if not path.isprintable() and any(unicodedata.category(character) in _UNSEEN for character in path):
        return "its name has invisible characters"
    if len(path.encode()) > MAX_PATH_BYTES or any(len(name.encode()) > _MAX_NAME_BYTES for name in names):
        return "its name is too long"
    if any(map(_INVALID_ON_WINDOWS.search, names)):
        return "its name is not valid on Windows"
    return _private_use(names)


def _private_use(names: list[str]) -> str | None:
    if names[-1].endswith(".env") or names[-1].startswith(".env"):
        return "`.env` files are never synced"
    # Tools run what they find in `.git`, `.vscode`, `.github`, `.mcp.json` and a list of others that keeps growing.
    if any(name[0] == "." for name in names[:-1]) or (names[-1][0] == "." and names[-1] not in _PLACEHOLDERS):
        return "hidden files and folders are never synced"
    if not TOOL_FOLDERS.isdisjoint(names):
        return "its folder belongs to another tool"
    if any(name == SETTINGS_NAME or name.endswith(CONFLICT_SUFFIX) for name in names):
        return "gcontext-ls keeps that name for itself"
    return None


def case_clashes(paths: Collection[str], synced: Collection[str]) -> set[str]:
    """The paths that macOS and Windows would take for another one. A spelling that has synced keeps its place."""
    spellings: defaultdict[str, set[str]] = defaultdict(set)
    for prefix in {prefix for path in paths for prefix in _prefixes(path)}:
        spellings[unicodedata.normalize("NFC", prefix.casefold())].add(prefix)
    clashing = {prefix for group in spellings.values() if len(group) > 1 for prefix in group}
    if not clashing:
        return set()
    clashing.difference_update(prefix for path in synced for prefix in _prefixes(path))
    return {path for path in paths if not clashing.isdisjoint(_prefixes(path))}


def _prefixes(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
