"""What the rules for headers and scripts share: how they are registered, and when a fix may wake a header up."""

from collections.abc import Callable, Mapping

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.connector import allows_every_python
from gcontext_ls.formats.header.faults import stray_keys, wrong_types
from gcontext_ls.rules.model import Check, Example, Severity, rule
from gcontext_ls.semantic.dependencies import missing_dependencies
from gcontext_ls.semantic.imports import third_party_imports
from gcontext_ls.text import line_at


def in_header(toml: str) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in ["/// script", *toml.split("\n"), "///"])


GOOD_TOML = 'dependencies = ["httpx"]'
GOOD_HEADER = in_header(GOOD_TOML)


def header_rule(name: str, severity: Severity, bad: str, good: str = GOOD_HEADER) -> Callable[[Check], Check]:
    """A rule for any script, in a workspace or not. `bad` and `good` are its example."""
    return rule(name, severity, PythonSource, Example("report.py", bad, good), anywhere=True)


def connector_rule(name: str, bad: str, good: str, files: Mapping[str, str] = {}) -> Callable[[Check], Check]:
    """A warning for a script in a workspace. `files` is the rest of its example."""
    return rule(name, Severity.WARNING, PythonSource, Example("stripe/report.py", bad, good, files))


def needs_packages(source: PythonSource) -> bool:
    """Whether the script surely fails where nothing is installed: it imports a package outside any block."""
    lines = (line_at(source.text, each.span.start).of(source.text) for each in third_party_imports(source))
    return any(line.startswith(("import", "from")) for line in lines)


def cannot_run(source: PythonSource) -> bool:
    """Whether it needs packages, and neither its header nor a manifest lists any."""
    return needs_packages(source) and not source.project.dependencies_of(source.path, source.header)


def is_safe_to_reveal(source: PythonSource) -> bool:
    """Whether a header that uv overlooks can take effect with no change to a run that works.

    Otherwise its Python, its pins or an optional import might alter the run, so the fix is the user's choice.
    """
    header = source.header
    python = header.requires_python.value if header.requires_python else ""
    is_faulty = header.error or header.others or stray_keys(header) or any(wrong_types(header))
    asks_for_nothing = not (is_faulty or header.dependencies or header.uv_settings) and allows_every_python(python)
    # A header also cuts the script off from the packages of the project around it.
    return (asks_for_nothing or needs_packages(source)) and not missing_dependencies(source)
