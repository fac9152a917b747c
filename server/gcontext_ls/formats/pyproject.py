"""The requirements in a `pyproject.toml`, in the standard's tables and in Poetry's, as PEP 508 strings."""

import re
from collections.abc import Iterator
from typing import Any

from gcontext_ls.formats.requirement_faults import correct_python, requirements_meant
from gcontext_ls.formats.requirements import canonical_name, requirement_name


def project_requirements(pyproject: dict[str, Any]) -> list[str]:
    """What the project cannot do without. One that has no spelling in PEP 508, such as a path, comes out invalid."""
    listed = _strings(_table(pyproject, "project").get("dependencies"))
    # Poetry's own table may only add to the standard one.
    listed = listed or list(_from_poetry(_table(pyproject, "tool", "poetry", "dependencies"), optional=False))
    return _with_sources(listed, pyproject)


def optional_requirements(pyproject: dict[str, Any]) -> list[str]:
    """Those of its extras and its dependency groups."""
    groups = [*_table(pyproject, "project", "optional-dependencies").values()]
    groups += [
        *_table(pyproject, "dependency-groups").values(),
        _table(pyproject, "tool", "uv").get("dev-dependencies"),
    ]
    listed = [each for group in groups for each in _strings(group)]
    poetry = _table(pyproject, "tool", "poetry")
    tables = [_table(poetry, "dependencies"), _table(poetry, "dev-dependencies")]
    tables += [_table(poetry, "group", name, "dependencies") for name in _table(poetry, "group")]
    listed += [each for table in tables for each in _from_poetry(table, optional=True)]
    return _with_sources(listed, pyproject)


def names_an_index(pyproject: dict[str, Any]) -> bool:
    """Whether it sends another tool than uv to an index of its own."""
    return any(_table(pyproject, "tool", tool).get("source") for tool in ("poetry", "pdm"))


def _with_sources(listed: list[str], pyproject: dict[str, Any]) -> list[str]:
    """Without its source, a private package's name would be looked up in the public index."""
    sources = {canonical_name(name): each for name, each in _table(pyproject, "tool", "uv", "sources").items()}
    located = []
    for requirement in listed:
        if source := sources.get(requirement_name(requirement) or ""):
            name = re.split(r"[<>=!~;@(]", requirement)[0].strip()  # With any extras.
            _, semicolon, marker = requirement.partition(";")
            requirement = f"{name} @ {_location(source)} {semicolon}{marker}".strip()
        located.append(requirement)
    return located


def _from_poetry(table: dict[str, Any], *, optional: bool) -> Iterator[str]:
    for name, value in table.items():
        for choice in value if isinstance(value, list) else [value]:
            fields = choice if isinstance(choice, dict) else {"version": choice}
            if name.lower() != "python" and (optional or not fields.get("optional")):
                yield _poetry_requirement(name, fields)


def _poetry_requirement(name: str, fields: dict[str, Any]) -> str:
    if extras := _strings(fields.get("extras")):
        name += f"[{','.join(extras)}]"
    if fields.keys() & {"git", "url", "path", "file"}:
        requirement = f"{name} @ {_location(fields)} "
    else:
        # PEP 508 cannot say `^1 || ^2`, so the last range, which is the newest, stands for them all.
        written = f"{name} {str(fields.get('version', '*')).rpartition('|')[2].strip()}"
        requirement = (requirements_meant(written) or [written])[0].replace(" ", "")
    markers = [f"({fields['markers']})"] if "markers" in fields else []
    markers += [f"sys_platform == '{fields['platform']}'"] if "platform" in fields else []
    python = str(fields.get("python", ""))
    if (correction := correct_python(python)) and correction.meant:
        python = correction.meant[0]
    markers += [f"python_version {sign} '{version}'" for sign, version in re.findall(r"([<>=!~]+) *([\d.*]+)", python)]
    return f"{requirement}; {' and '.join(markers)}" if markers else requirement.strip()


def _location(source: Any) -> str:
    """As uv and Poetry both write it. A path, or a named index, is only `.`."""
    fields = source if isinstance(source, dict) else {}
    url = str(fields.get("url", "."))
    if "git" in fields:
        url = re.sub(r"^(git@[^:/]+):", r"ssh://\1/", str(fields["git"]))
        revision = fields.get("rev") or fields.get("tag") or fields.get("branch")
        url = "git+" + url.removeprefix("git+") + (f"@{revision}" if revision else "")
    return f"{url}#subdirectory={fields['subdirectory']}" if "subdirectory" in fields else url


def _table(table: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def _strings(value: Any) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []
