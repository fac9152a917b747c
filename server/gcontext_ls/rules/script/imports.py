"""What a script imports from outside the standard library, and which of that is a file of its workspace."""

import ast
import posixpath
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from gcontext_ls.db.project import Project
from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.layout import MANIFEST_NAME, workspace_path
from gcontext_ls.formats.requirements import requirement_name
from gcontext_ls.python.block import Block
from gcontext_ls.rules.script import packages
from gcontext_ls.semantic.regions import InOrder, catches, gives_up
from gcontext_ls.text import Span

# The script may run on another Python than ours, so modules that came or went since 3.11 count too.
_STANDARD = sys.stdlib_module_names | {
    *("__main__", "annotationlib", "compression", "profiling", "test", "aifc", "asynchat", "asyncore", "audioop"),
    *("cgi", "cgitb", "crypt", "distutils", "imghdr", "imp", "lib2to3", "nntplib", "pipes", "smtpd", "telnetlib"),
}
_NAMESPACES = ("google", "google.cloud", "azure")
_CONDITIONS = ("TYPE_CHECKING", "version_info", "platform", "os.name", "find_spec")


class Foreign(NamedTuple):
    name: str  # Dotted, with what `from` takes; a relative one starts with a dot.
    span: Span  # Of the module's name.
    optional: bool  # The script goes on without it.

    @property
    def top_level(self) -> str:
        return self.name.partition(".")[0]


def foreign_imports(python: PythonSource) -> list[Foreign]:
    return _foreign_imports(python)


def local_imports(source: PythonSource) -> list[Foreign]:
    """The imports that the script cannot do without, and that only a file of its workspace can satisfy."""
    return [each for each in foreign_imports(source) if not each.optional and is_local(source, each.name)]


def is_local(source: PythonSource, name: str) -> bool:
    if name.startswith("."):
        return True
    if not _is_in_workspace(source.project, source.path, name):
        return False
    # `stripe/stripe.py` must not turn every `import stripe` into an import of itself.
    declared = filter(None, map(requirement_name, declared_requirements(source)))
    return not any(packages.may_provide(each, name) for each in declared)


def declared_requirements(source: PythonSource) -> list[str]:
    """With those of the modules that a command names when it runs the script."""
    modules = commanded_scripts(source.project).get(source.path, ())
    return [each.requirement for each in source.project.dependencies_of(source.path, source.header, modules)]


def inferred_dependencies(source: PythonSource) -> list[str]:
    """The well-known distributions behind the script's imports, in the order of their first use."""
    names = [each.name for each in foreign_imports(source) if not each.optional]
    found = (packages.distribution_of(name) for name in names if not is_local(source, name))
    return list(dict.fromkeys(filter(None, found)))


@query
def _foreign_imports(python: PythonSource) -> list[Foreign]:
    return [
        Foreign(each.name, each.span.shifted(start), each.optional)
        for start, found in python.collect_with_offsets(_foreign_in)
        for each in found
    ]


def _foreign_in(block: Block) -> tuple[Foreign, ...]:
    if "import" not in block.text:
        return ()
    found: list[tuple[ast.stmt, str, Span]] = []
    for plain in block.nodes(ast.Import):
        found += [(plain, alias.name, _name_span(block, block.span(alias), "")) for alias in plain.names]
    for node in block.nodes(ast.ImportFrom):
        span = _name_span(block, block.span(node), "from")
        # What is taken from a namespace may come from several distributions.
        for alias in node.names if node.module in _NAMESPACES else node.names[:1]:
            found.append((node, "." * node.level + ".".join(filter(None, [node.module, alias.name])), span))
    found = [each for each in found if each[1].partition(".")[0] not in _STANDARD]
    statements = InOrder(statement for statement, _, _ in found)
    optional = {each for suite in _optional_suites(block) for each in statements.within(suite)} if found else set()
    return tuple(
        sorted((Foreign(name, span, node in optional) for node, name, span in found), key=lambda each: each.span)
    )


def _name_span(block: Block, within: Span, keyword: str) -> Span:
    name = re.compile(r"[\s\\]*+([\w.]+)").match(block.text, within.start + len(keyword), within.end)
    return Span(*name.span(1)) if name else within


def _optional_suites(block: Block) -> Iterator[list[ast.stmt]]:
    for attempt in block.nodes(ast.Try):
        fallbacks = [each.body for each in attempt.handlers if catches(each, "ImportError", "ModuleNotFoundError")]
        if not all(map(gives_up, fallbacks)):
            yield from (attempt.body, attempt.orelse, *fallbacks)
    for branch in block.nodes(ast.If):
        test = block.span(branch.test).of(block.text)
        if any(condition in test for condition in _CONDITIONS) or test.lower().startswith(("has_", "have_")):
            yield from (branch.body, branch.orelse)
    for context in block.nodes(ast.With):
        if "suppress(" in block.span(context.items[0].context_expr).of(block.text):
            yield context.body


@lru_cache(maxsize=4)
def commanded_scripts(workspace: Project) -> dict[str, list[str]]:
    """Each script that a command runs or was promoted from, and the modules that its steps name."""
    found: dict[str, list[str]] = {}
    for command in workspace.commands.values():
        found.setdefault(workspace_path(command.source), [])
        for step in command.steps:
            if step.path:
                found.setdefault(workspace_path(step.path.value), []).extend(step.modules)
    return found


@lru_cache(maxsize=512)
def _is_in_workspace(workspace: Project, script: str, name: str) -> bool:
    """Beside the script, or wherever a change to `sys.path` may find it."""
    top_level, _, rest = name.partition(".")
    places = _importable(workspace).get(top_level, ())
    if not places:
        return False
    beside = posixpath.join(posixpath.dirname(script), top_level)
    if beside + ".py" != script and (beside + ".py" in places or f"{beside}/__init__.py" in workspace.files):
        return True
    # A module's folder is often named after its package, so it counts only when a file in it is imported.
    members = {f"{place}/{rest.partition('.')[0]}.py" for place in places} - {script}
    if not members.isdisjoint(workspace.files):
        return True
    is_folder_or_file = (place != script and f"{place}/{MANIFEST_NAME}" not in workspace.files for place in places)
    return not packages.distribution_of(name) and any(is_folder_or_file)


@lru_cache(maxsize=4)
def _importable(workspace: Project) -> dict[str, set[str]]:
    """Each name that could be imported from somewhere, and the files and folders that have it."""
    found: dict[str, set[str]] = {}
    for path in workspace.files:
        if path.endswith(".py"):
            found.setdefault(posixpath.basename(path)[:-3], set()).add(path)
            while path := posixpath.dirname(path):
                found.setdefault(posixpath.basename(path), set()).add(path)
    return found
