"""Which values a run needs. Working that out is slow, so it is done only when some value depends on it."""

import re
from collections.abc import Set
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.formats import layout
from gcontext_ls.runner.injection import names_in_command, names_in_script
from gcontext_ls.runner.plan import RunPlan
from gcontext_ls.workspace.folder import Workspace

_IMPORTED_PACKAGE = re.compile(r"(?m)^[ \t]*+(?:import|from)[ \t]++([A-Za-z0-9]++)")


class Needs(NamedTuple):
    certain: Set[str]  # What it reads, and what its modules declare.
    likely: Set[str]
    programs: Set[str]  # Packages and programs, which may read a variable that is named after them.

    def may_include(self, name: str) -> bool:
        """As `import openai` needs OPENAI_API_KEY, and `gh` needs GH_TOKEN."""
        return name in self.certain or name in self.likely or name.lower().partition("_")[0] in self.programs


def needs_of_script(plan: RunPlan) -> Needs:
    code = plan.code if isinstance(plan.code, str) else plan.code.decode(errors="replace")
    words = set(re.findall(r"\w+", " ".join([code, *plan.job.args])))
    return Needs(names_in_script(plan) | _declared_for_original(plan), words, set(_IMPORTED_PACKAGE.findall(code)))


def needs_of_command(command: str, cwd: Path, root: Path | None) -> Needs:
    """Nobody can say what a program reads, so any name that the workspace declares is likely."""
    declarations = Workspace(root).project.declarations if root else ()
    for_all = {each.name for each in declarations if each.path == layout.MANIFEST_NAME}
    declared = {each.name for each in declarations}
    return Needs(names_in_command(command, cwd) | for_all, declared, set(re.findall(r"[a-z0-9]+", command)))


def _declared_for_original(plan: RunPlan) -> set[str]:
    """A promoted copy has no module of its own."""
    from gcontext_ls.semantic.drift import commands_by_script, promoted_pair

    if not (plan.job.workspace and plan.script and layout.in_commands_folder(plan.script)):
        return set()
    project = Workspace(plan.job.workspace.root).project  # The job's own may be in use on another thread.
    pairs = [promoted_pair(project.commands[path]) for path in commands_by_script(project).get(plan.script, ())]
    manifests = [each for pair in pairs if pair for each in project.manifests_of(pair.original).values()]
    return {name.value for manifest in manifests for name in manifest.secrets}
