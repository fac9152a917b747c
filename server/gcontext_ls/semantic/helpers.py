"""A script's helpers: the files of its project that it imports, directly or through one another."""

import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

from gcontext_ls.db.project import Project
from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource, source_of
from gcontext_ls.semantic.declared import commanded_scripts
from gcontext_ls.semantic.imports import Import, imports_with_blocks, search_path, taken_names
from gcontext_ls.semantic.modules import SearchPath, files_along
from gcontext_ls.semantic.scripts import is_script
from gcontext_ls.text import Span

MAX_HELPERS = 200  # For one script. The nearest come first.


class Helper(NamedTuple):
    through: str  # The dotted name, in one of the script's own imports, that leads to it.
    is_required: bool  # The script cannot go on without it.
    is_on_the_way: bool = False  # A package that is imported only for a module inside it.


@query
def helpers(source: PythonSource) -> Mapping[PythonSource, Helper]:
    search = search_path(source)
    found = dict(direct_helpers(source, search))
    pending = list(found)
    for importer in pending:
        through, is_required, _ = found[importer]
        for each, direct in direct_helpers(importer, search).items():
            known = found.get(each)
            if each.file.path == source.file.path or (not known and len(found) >= MAX_HELPERS):
                continue
            if not known or (is_required and direct.is_required and not known.is_required):
                found[each] = Helper(through, is_required and direct.is_required)
                pending.append(each)
    return found


@query
def direct_helpers(source: PythonSource, search: SearchPath) -> Mapping[PythonSource, Helper]:
    found: dict[PythonSource, Helper] = {}
    for name, is_required in taken_names(source).items() if search else ():
        files = files_along(source.file, name, search)
        for file in files:
            if isinstance(helper := source_of(file), PythonSource):
                known = found.get(helper, Helper(name, False, True))
                is_on_the_way = known.is_on_the_way and file is not files[-1]
                found[helper] = Helper(known.through, known.is_required or is_required, is_on_the_way)
    return found


@query
def mentions(source: PythonSource, word: str) -> bool:
    """The pattern starts with the word, and only then looks behind, since a literal start is found much faster."""
    return word in source.text and re.search(rf"{word}\b(?<!\w{word})", source.text) is not None


def import_of(source: PythonSource, helper: PythonSource) -> Import:
    """The script's import that leads to one of its helpers."""
    through = helpers(source)[helper].through if helper in helpers(source) else ""
    imports = imports_with_blocks(source)
    index, found = next((each for each in imports if through in each[1].names), imports[0])
    return found._replace(span=source.locate(index, found.span))


def span_of_import(helper: PythonSource, name: str) -> Span:
    return next(helper.locate(index, each.span) for index, each in imports_with_blocks(helper) if each.name == name)


def path_from(source: PythonSource, helper: PythonSource) -> str:
    """How a message in one file names another."""
    return posixpath.relpath(helper.file.id, posixpath.dirname(source.file.id))


def is_helper(source: PythonSource) -> bool:
    """Whether the file only serves scripts in its folder or above, and so runs with what they declare."""
    if is_script(source) or source.path in commanded_scripts(source.project):
        return False
    parts = source.file.path.split("/")[:-1]
    folders = ("/".join(parts[:length]) for length in range(len(parts), -1, -1))
    return any(source.file.path in _helpers_of_folder(source.project, folder) for folder in folders)


@query
def _helpers_of_folder(project: Project, folder: str) -> frozenset[str]:
    paths = (path for path in project.files if path.endswith(".py") and posixpath.dirname(path) == folder)
    sources = (source_of(project.file(path)) for path in paths)
    scripts = (each for each in sources if isinstance(each, PythonSource) and is_script(each))
    return frozenset(helper.file.path for script in scripts for helper in helpers(script))
