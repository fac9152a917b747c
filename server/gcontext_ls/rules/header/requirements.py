"""What a header asks to have installed."""

import re
from collections.abc import Iterator

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.header.edits import removal_edits, toml_string
from gcontext_ls.formats.header.parser import Header
from gcontext_ls.formats.requirement_slips import Slip, python_slip, requirement_slip, standard_module
from gcontext_ls.formats.requirements import canonical_name, parse_versions, requirement_name
from gcontext_ls.rules.header.examples import header_example
from gcontext_ls.rules.model import Fix, Problem, Severity, rule
from gcontext_ls.rules.pins import clashing_pins
from gcontext_ls.text import Edit, Located, Span


@rule(
    "header-invalid-requirement",
    Severity.ERROR,
    PythonSource,
    header_example('dependencies = ["httpx=0.27"]', 'dependencies = ["httpx==0.27"]'),
    anywhere=True,
)
def invalid_requirement(source: PythonSource) -> Iterator[Problem]:
    """An entry of `dependencies` is not a valid requirement.

    uv refuses to run the script. An entry is a name with optional extras, versions and a marker, or `name @ URL`
    (PEP 508). Options for pip, bare URLs and relative paths are not entries.
    """
    for entry in _entries(source.header):
        if slip := requirement_slip(entry.value):
            message = f"This is not a valid requirement: {slip.reason}. uv refuses the script. {slip.remedy}."
            yield Problem(_visible(source.text, entry), message, _mended(source.text, entry, slip))


@rule(
    "header-invalid-python",
    Severity.ERROR,
    PythonSource,
    header_example('requires-python = "3.11"', 'requires-python = ">=3.11"'),
    anywhere=True,
)
def invalid_python(source: PythonSource) -> Iterator[Problem]:
    """`requires-python` is not a range of versions that some Python lies in.

    uv refuses to run the script. Each version needs an operator, and `==3.11` means 3.11.0 alone.
    """
    python = source.header.requires_python
    if python is None or source.header.error:
        return
    if slip := python_slip(python.value):
        message = f"`requires-python` is not valid: {slip.reason}. uv refuses the script. {slip.remedy}."
        yield Problem(_visible(source.text, python), message, _mended(source.text, python, slip))
    elif "," in python.value and (versions := parse_versions(python.value)) and versions.is_unsatisfiable():
        yield Problem(python.span, "No Python lies in this range, so uv cannot run the script. Widen the range.")
    elif minor := re.fullmatch(r" *== *(3\.[0-9]{1,2}) *", python.value):
        fix = Fix(f"Write `=={minor[1]}.*`", (Edit(python.span, f"=={minor[1]}.*"),), automatic=False)
        message = f"This allows only Python {minor[1]}.0, so uv passes over every later {minor[1]}. {fix.title}."
        yield Problem(python.span, message, (fix,), severity=Severity.INFO)


@rule(
    "header-standard-library",
    Severity.WARNING,
    PythonSource,
    header_example('dependencies = ["httpx", "json"]', 'dependencies = ["httpx"]'),
    anywhere=True,
)
def standard_library(source: PythonSource) -> Iterator[Problem]:
    """`dependencies` lists a module of the standard library.

    It comes with Python. uv looks for a package of that name, and either fails or installs an obsolete or unrelated
    one. A backport with a marker, such as `dataclasses; python_version < '3.7'`, is left alone.
    """
    for entry in _entries(source.header):
        module = standard_module(entry.value)
        if module is None or module in _uv_names(source.header, "sources"):
            continue
        if module == "python":
            message = "Python is not a package, so uv fails to install it. Give its version as `requires-python`."
            yield Problem(entry.span, message)
            continue
        edits = removal_edits(source.text, _with_quotes(source.text, entry))
        message = f"`{module}` comes with Python, so uv fails or installs an unrelated package. Remove it."
        yield Problem(entry.span, message, (Fix(f"Remove `{module}`", edits),))


@rule(
    "header-conflicting-pins",
    Severity.ERROR,
    PythonSource,
    header_example('dependencies = ["httpx>=0.28", "httpx<0.27"]', 'dependencies = ["httpx>=0.27", "httpx<1"]'),
    anywhere=True,
)
def conflicting_pins(source: PythonSource) -> Iterator[Problem]:
    """No version of a package satisfies all that is asked of it.

    The script's environment cannot be built. In a workspace, the manifests that serve the script count too. Entries
    whose markers never hold together do not clash, and neither do those that `override-dependencies` replaces.
    """
    header = source.header
    if not _entries(header):
        return
    dependencies = source.project.dependencies_of(source.path, header)
    if overridden := _uv_names(header, "override-dependencies") | _uv_names(header, "exclude-dependencies"):
        dependencies = [each for each in dependencies if requirement_name(each.requirement) not in overridden]
    yield from clashing_pins(source.path, dependencies, header.requires_python.value if header.requires_python else "")


def _entries(header: Header) -> tuple[Located, ...]:
    """None while the TOML or the type is wrong, which is reported once, by its own rule."""
    return header.dependencies if isinstance(header.table.get("dependencies"), list) else ()


def _uv_names(header: Header, key: str) -> set[str]:
    listed = header.uv_settings.get(key)
    texts = [each for each in listed if isinstance(each, str)] if isinstance(listed, list | dict) else []
    return {requirement_name(each) or canonical_name(each) for each in texts}


def _with_quotes(text: str, entry: Located) -> Span:
    start, end = entry.span
    quotes = 3 if text[max(start - 3, 0) : start] == text[end : end + 3] in ('"""', "'''") else 1
    return Span(start - quotes, end + quotes)


def _visible(text: str, entry: Located) -> Span:
    return entry.span if entry.value.strip() else _with_quotes(text, entry)


def _mended(text: str, entry: Located, slip: Slip) -> tuple[Fix, ...]:
    if slip.meant is None:
        return ()
    span = _with_quotes(text, entry)
    edits = (Edit(span, ", ".join(map(toml_string, slip.meant))),) if slip.meant else removal_edits(text, span)
    return (Fix(slip.remedy, edits, automatic=slip.sure),)
