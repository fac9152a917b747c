"""What a file imports: from the standard library, from a package, or from a file of its project."""

import ast
import posixpath
import re
import sys
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import NamedTuple

from gcontext_ls.db.project import Project
from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource, source_of
from gcontext_ls.python.block import Block
from gcontext_ls.semantic import packages
from gcontext_ls.semantic.bindings import imported_names, scope_at
from gcontext_ls.semantic.declared import declared_packages
from gcontext_ls.semantic.modules import SearchPath, exists, files_along, is_installed, stems_along
from gcontext_ls.semantic.syntax import gives_up, guarded_nodes, handlers_of, nodes_in, start_of
from gcontext_ls.semantic.sys_path import added_folders
from gcontext_ls.text import Span

# The script may run on another Python than ours, so modules that came or went since 3.11 count too.
_STANDARD = sys.stdlib_module_names | {
    *("__main__", "annotationlib", "compression", "profiling", "test", "aifc", "asynchat", "asyncore", "audioop"),
    *("cgi", "cgitb", "crypt", "distutils", "imghdr", "imp", "lib2to3", "nntplib", "pipes", "smtpd", "telnetlib"),
}
# What is taken from one of these may come from several distributions.
_NAMESPACES = ("google", "google.cloud", "azure")
# An import under an `if` that tests one of these is not needed everywhere.
_CONDITIONS = ("TYPE_CHECKING", "version_info", "platform", "os.name", "find_spec")
_IMPORT_ERRORS = "ImportError", "ModuleNotFoundError"
# Spares the parsing of a block that has the word only in its prose.
_IMPORT_STATEMENT = re.compile(r"(?:^|[\r:;])[ \t\f\ufeff]*+(?:import|from\b[\s\\\w.]{1,300}?\bimport)\b", re.MULTILINE)
_MODULE_NAME = re.compile(r"(?:from\b[\s\\]*+)?([\w.]*)")


class Import(NamedTuple):
    name: str  # Dotted, with what `from` takes; a relative one starts with a dot.
    span: Span  # Of the module's name.
    optional: bool  # The script goes on without it.
    in_function: bool
    names: tuple[str, ...]  # Each dotted name that it takes, as any of them may be a module.

    @property
    def top_level(self) -> str:
        return self.name.partition(".")[0]


@query
def imported_modules(source: PythonSource) -> frozenset[str]:
    """The top-level modules that are imported anywhere in the file: a cheap gate for a rule about one library."""
    return frozenset(each.top_level for _, found in source.collect(_imports_in) for each in found)


def third_party_imports(source: PythonSource) -> list[Import]:
    """The imports that the script cannot do without, and that a package must provide."""
    return required_imports(source, nonstandard_names(source).keys() - local_names(source))


def local_imports(source: PythonSource) -> list[Import]:
    """The imports that the script cannot do without, and that only a file of its project can provide."""
    return required_imports(source, local_names(source))


def required_imports(source: PythonSource, names: Collection[str]) -> list[Import]:
    """Where some of the `nonstandard_names` are imported, other than optionally."""
    return [
        each._replace(span=source.locate(index, each.span))
        for index, found in (source.collect(_imports_in) if names else ())
        for each in found
        if each.name in names and not each.optional
    ]


@query
def nonstandard_names(source: PythonSource) -> Mapping[str, bool]:
    """Each dotted name that is imported from outside the standard library, and whether it is required."""
    required: dict[str, bool] = {}
    for each in (each for _, found in source.collect(_imports_in) for each in found):
        if each.top_level not in _STANDARD:
            required[each.name] = required.get(each.name, False) or not each.optional
    return required


@query
def local_names(source: PythonSource) -> frozenset[str]:
    """Those of the `nonstandard_names` that stand for files of the project."""
    return frozenset(name for name in nonstandard_names(source) if _is_local(source, name))


@query
def taken_names(source: PythonSource) -> Mapping[str, bool]:
    """Each dotted name that an import takes, and whether it is required."""
    required: dict[str, bool] = {}
    for _, each in imports_with_blocks(source):
        required |= {name: required.get(name, False) or not each.optional for name in each.names}
    return required


def imports_with_blocks(source: PythonSource) -> list[tuple[int, Import]]:
    """Each import after the index of its block, to which its span is relative."""
    return [(index, each) for index, found in source.collect(_imports_in) for each in found]


@query
def search_path(source: PythonSource) -> SearchPath:
    """Where Python looks for the imports of this file, and of its helpers, when it is run by name or with `-m`.

    Empty for a file of an installed package, whose imports are not followed.
    """
    *parts, file_name = source.file.path.removesuffix(".py").split("/")
    # The outermost package around it. A folder with no `__init__.py` may lie in one.
    packages_above = (length for length in range(len(parts)) if _is_package(source.project, parts[: length + 1]))
    top = next(packages_above, len(parts))
    if is_installed(source.project, "/".join([*parts, file_name][: top + 1])):
        return ()
    length = len(parts)
    while length and _is_package(source.project, parts[:length]):
        length -= 1
    own, package_root, modules = "/".join(parts), "/".join(parts[:length]), imported_modules(source)
    # A file that imports from a folder above it by that folder's name is run from above that folder.
    above = ["/".join(parts[:depth]) for depth in reversed(range(len(parts))) if parts[depth] in modules]
    # The members of a package then share one search path, and so one analysis of what they import.
    absolute = (name for name in taken_names(source) if name[0] != "." and name.partition(".")[0] not in parts[length:])
    uses_own = any(stems_along(source.file, name, (own,)) for name in absolute)
    return tuple(dict.fromkeys([*added_folders(source), own if uses_own else package_root, package_root, *above]))


def _is_package(project: Project, parts: list[str]) -> bool:
    return exists(project.kept_file("/".join([*parts, "__init__.py"])))


def imported_file(source: PythonSource, name: str) -> str | None:
    """The project's file that holds a dotted name, as Python finds it when this file is run."""
    files = files_along(source.file, name, search_path(source))
    return files[-1].path if files else None


def is_imported(source: PythonSource) -> bool:
    """Whether a file in the same folder imports this one."""
    folder, name = posixpath.split(source.file.path)
    return name.removesuffix(".py") in _imported_in_folder(source.project, folder)


@query
def _imported_in_folder(project: Project, folder: str) -> frozenset[str]:
    paths = (path for path in project.files if path.endswith(".py") and posixpath.dirname(path) == folder)
    sources = (source_of(project.file(path)) for path in paths)
    return frozenset(name for each in sources if isinstance(each, PythonSource) for name in imported_modules(each))


def _is_local(source: PythonSource, name: str) -> bool:
    if name.startswith("."):
        return True
    if not imported_file(source, name) and not _may_be_on_path(source, name):
        return False
    # `stripe/stripe.py` must not turn every `import stripe` into an import of itself.
    return not any(packages.may_provide(each, name) for each in declared_packages(source))


def _may_be_on_path(source: PythonSource, name: str) -> bool:
    """Whether a change to `sys.path` could find it in the project."""
    parts = name.split(".")
    # A script is often named after the package that it uses, so a well-known name is not enough by itself.
    names = [".".join(parts[:2])] if "." in name else []
    if not packages.distribution_of(name):
        names.append(parts[0])
    return any(_importable(source.project).get(each, set()) - {source.path} for each in names)


@query
def _importable(project: Project) -> dict[str, set[str]]:
    """The files that each name could import: `a/b/c.py` is `c` from its own folder, and `b.c` from the one above."""
    found: dict[str, set[str]] = {}
    for path in project.files:
        if path.endswith(".py"):
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for name in (parts[-1], *map(".".join, pairwise(parts))):
                found.setdefault(name, set()).add(path)
    return found


def _imports_in(block: Block) -> list[Import]:
    if "import" not in block.text or not _IMPORT_STATEMENT.search(block.text):
        return []
    statements: list[ast.Import | ast.ImportFrom] = [*block.nodes(ast.Import), *block.nodes(ast.ImportFrom)]
    optional = _optional_code(block) if statements else set()
    found = []
    for statement in sorted(statements, key=start_of):
        groups: list[tuple[tuple[str, ...], Span]]
        if isinstance(statement, ast.Import):
            groups = [((alias.name,), block.span(alias)) for alias in statement.names]
        else:
            taken, span = tuple(target for _, target in imported_names(statement)), block.span(statement)
            groups = [((name,), span) for name in taken] if statement.module in _NAMESPACES else [(taken, span)]
        in_function = scope_at(block, start_of(statement)) is not None
        for names, span in groups:
            written = _MODULE_NAME.match(block.text, *span)
            place = Span(*written.span(1)) if written else span
            found.append(Import(names[0], place, statement in optional, in_function, names))
    return found


def _optional_code(block: Block) -> set[ast.AST]:
    found = guarded_nodes(block, *_IMPORT_ERRORS)
    for attempt in block.nodes(ast.Try):
        fallbacks = handlers_of(attempt, *_IMPORT_ERRORS)
        if not all(map(gives_up, fallbacks)):
            found |= nodes_in(attempt.orelse, *fallbacks)
    for branch in block.nodes(ast.If):
        test = block.span(branch.test).of(block.text)
        if any(condition in test for condition in _CONDITIONS) or test.lower().startswith(("has_", "have_")):
            found |= nodes_in([branch])
    return found
