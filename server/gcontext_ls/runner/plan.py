"""From a job to the code that runs and the environment that it needs."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.db.project import Dependency, merge_dependencies
from gcontext_ls.disk import read_text
from gcontext_ls.errors import UserError
from gcontext_ls.runner.job import Job
from gcontext_ls.runner.soundness import sound_facts, sound_header
from gcontext_ls.text import BOM, LINE_END, Span, line_at
from gcontext_ls.workspace.environments import Recipe, recipe_for

INLINE_NAME = "the code"
_FIRST_CODE = re.compile(r"(?m)^([ \t]*+)[^#\s]")


class Plan(NamedTuple):
    job: Job
    name: str  # For messages.
    code: str | bytes  # Bytes from a saved file, so that Python applies its coding line.
    dependencies: Sequence[Dependency]
    recipe: Recipe

    def origin(self, index: int) -> str:
        """The file that lists a dependency."""
        return self.dependencies[index].path or self.name


def plan_job(job: Job) -> Plan:
    text = read_text(job.path) if job.source is None and job.path else job.source or ""
    path = job.path.absolute() if job.path else None
    script = _path_in_workspace(job)
    name = script or (path.name if path else INLINE_NAME)
    header = sound_header(name, text)
    dependencies = merge_dependencies(sound_facts(job.workspace, script, job.modules), script, header)
    folder = path.parent if path and path.parent.is_dir() else job.working_folder.absolute()
    recipe = recipe_for([each.requirement for each in dependencies], header, folder, path)
    if job.selection is None and path and (job.source is None or _is_saved(path, text)):
        return Plan(job, name, text.encode(errors="surrogateescape"), dependencies, recipe)
    code = text if job.selection is None else _selected(text, job.selection)
    return Plan(job, name, code.removeprefix(BOM), dependencies, recipe)


def _path_in_workspace(job: Job) -> str | None:
    with suppress(UserError):
        return job.workspace.relative(job.path) if job.workspace and job.path else None
    return None


def _is_saved(path: Path, text: str) -> bool:
    with suppress(UserError):
        return read_text(path) == text
    return False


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
