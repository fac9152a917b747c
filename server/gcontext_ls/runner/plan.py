"""From a job to the code that runs and the environment that it needs."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.db.project import Dependency, merge_dependencies, merge_settings
from gcontext_ls.disk import read_text
from gcontext_ls.errors import UserError
from gcontext_ls.formats.header.own_settings import time_limit
from gcontext_ls.formats.layout import has_python_shebang
from gcontext_ls.runner.declarations import header_for_run, manifests_for_run
from gcontext_ls.runner.job import Job
from gcontext_ls.text import BOM, LINE_END, Span, line_at
from gcontext_ls.workspace.recipes import Recipe, recipe_for

INLINE_NAME = "the code"
_SCRIPT_SUFFIXES = (".py", ".pyw")
# The first line that is neither blank nor a comment, with its indentation.
_FIRST_CODE = re.compile(r"(?m)^([ \t]*+)[^#\s]")


class RunPlan(NamedTuple):
    job: Job
    script: str | None  # Its path in the workspace.
    name: str  # For messages.
    code: str | bytes  # Bytes from a saved file, so that Python applies its coding line.
    dependencies: Sequence[Dependency]
    recipe: Recipe
    declared_secrets: Sequence[str]  # By the script's modules.
    settings: Mapping[str, str]
    timeout: float

    def origin(self, index: int) -> str:
        """The file that lists a dependency."""
        return self.dependencies[index].path or self.name


def plan_job(job: Job) -> RunPlan:
    text = _read_script(job.path) if job.source is None and job.path else job.source or ""
    path = job.path.absolute() if job.path else None
    script, is_saved = None, job.source is None
    with suppress(UserError):  # It lies outside the workspace.
        script = job.workspace.relative(path) if job.workspace and path else None
    with suppress(UserError):  # It was never saved.
        is_saved = is_saved or (path is not None and read_text(path) == text)
    name = script or (path.name if path else INLINE_NAME)
    header = header_for_run(name, text)
    manifests = manifests_for_run(job.workspace, script, job.modules)
    dependencies = merge_dependencies(manifests, script, header)
    declared = [secret.value for manifest in manifests.values() for secret in manifest.secrets]
    folder = path.parent if path and path.parent.is_dir() else job.working_folder.absolute()
    recipe = recipe_for([each.requirement for each in dependencies], header, folder, path)
    code: str | bytes
    if job.selection is None and path and is_saved:
        code = text.encode(errors="surrogateescape")
    else:
        code = (text if job.selection is None else _selected(text, job.selection)).removeprefix(BOM)
    timeout = job.timeout_override or time_limit(header) or job.timeout
    return RunPlan(job, script, name, code, dependencies, recipe, declared, merge_settings(manifests), timeout)


def _read_script(path: Path) -> str:
    """Other kinds of file are refused: many, such as a notebook's JSON, are valid Python that does nothing."""
    text = read_text(path)
    if path.suffix.lower() in _SCRIPT_SUFFIXES or has_python_shebang(text):
        return text
    if "." not in path.name and not text.startswith(("#!", "{", "[")):  # An executable's name says nothing.
        return text
    remedy = "Name a `.py` file, or run another program with `gcontext-ls shell`."
    if path.suffix.lower() == ".ipynb":
        remedy = "Export the notebook first, as with `jupyter nbconvert --to script`."
    raise UserError(f"{path} is not a Python script, so nothing ran. {remedy}")


def _selected(text: str, selection: Span) -> str:
    """The selection on its own lines and at its own indentation, so that tracebacks and long strings stay right."""
    line_start = line_at(text, selection.start).start
    starts_line = not text[line_start : selection.start].strip()
    code = text[line_start : selection.end] if starts_line else selection.of(text).lstrip(" \t")
    lines_above = len(LINE_END.findall(text, 0, line_start))
    first_code = _FIRST_CODE.search(code)
    if not (first_code and first_code[1]):
        return "\n" * lines_above + code
    return "\n" * (lines_above - 1) + "if True:\n" + code
