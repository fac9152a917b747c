"""Which file of the project an import stands for. This is the only resolver.

A module is known by its *stem*: its path without `.py` or `/__init__.py`. A folder with neither is a namespace package.
"""

import posixpath
import sys

from gcontext_ls.db.file import File
from gcontext_ls.db.project import Project
from gcontext_ls.db.query import query

SearchPath = tuple[str, ...]  # Folders of the project, in the order of a script's `sys.path`.

_INSTALLED = frozenset({"site-packages", "dist-packages"})
# Python has loaded much of its library before a script starts. These it has not, and people name files after them.
_NEVER_LOCAL = sys.stdlib_module_names - {"secrets", "token"}


def stem_of_file(path: str) -> str:
    return posixpath.dirname(path) if posixpath.basename(path) == "__init__.py" else path.removesuffix(".py")


@query
def exists(file: File) -> bool:
    """As a query, it keeps an edit of the file from reaching those who only looked for it."""
    return file.get() is not None


def is_installed(project: Project, stem: str) -> bool:
    """Whether a top-level module or package belongs to an environment, and so is not the project's own."""
    folder, name = posixpath.split(stem)
    return not _INSTALLED.isdisjoint(stem.split("/")) or name in project.installed_in(folder)


def module_file(project: Project, stem: str) -> File | None:
    """None for a namespace package."""
    candidates = (project.kept_file(path) for path in (posixpath.join(stem, "__init__.py"), f"{stem}.py"))
    return next((file for file in candidates if exists(file)), None)


def stems_along(importer: File, name: str, search: SearchPath) -> list[str]:
    """The stem for each part of a dotted name: `a`, `a/b` and `a/b/c` for `a.b.c`. Empty unless it is the project's.

    A relative name has one more at the start, for the package that its dots stand for.
    """
    if not search:
        return []
    project, parts = importer.project, name.lstrip(".").split(".")
    if dots := len(name) - len(name.lstrip(".")):
        folders = importer.path.split("/")[:-1]
        if dots - 1 > len(folders):
            return []
        package = "/".join(folders[: len(folders) - dots + 1])
        return [package, *_stems(package, parts)]
    if parts[0] in _NEVER_LOCAL:
        return []
    choices = [
        _stems(folder, parts) for folder in search if not is_installed(project, posixpath.join(folder, parts[0]))
    ]
    for stems in choices:
        # A script is often named after the package that it uses.
        if f"{stems[0]}.py" != importer.path and module_file(project, stems[0]):
            return stems
    # A namespace package comes last, and an installed one may share its name, so it must hold what is asked for.
    namespaces = (stems for stems in choices if any(module_file(project, stem) for stem in stems[1:]))
    return next(namespaces, [])


def files_along(importer: File, name: str, search: SearchPath) -> list[File]:
    """The files that an import runs: those of the packages on the way, then the module's own."""
    files = []
    for stem in stems_along(importer, name, search):
        if (file := module_file(importer.project, stem)) and file.path != importer.path:
            files.append(file)
        if file and not file.path.endswith("__init__.py"):  # The rest of the name is something in this file.
            break
    return files


def _stems(folder: str, parts: list[str]) -> list[str]:
    return [posixpath.join(folder, *parts[: length + 1]) for length in range(len(parts))]
