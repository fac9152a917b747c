"""The requirements and settings of a script: in its header, in manifests, and from the commands that run it."""

from collections.abc import Mapping, Sequence

from gcontext_ls.db.project import Project
from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.layout import workspace_path
from gcontext_ls.formats.requirements import requirement_name


@query
def declared_requirements(source: PythonSource) -> list[str]:
    modules = commanded_scripts(source.project).get(source.path, ())
    return [each.requirement for each in source.project.dependencies_of(source.path, source.header, modules)]


@query
def declared_settings(source: PythonSource) -> Mapping[str, str]:
    return source.project.settings_of(source.path, commanded_scripts(source.project).get(source.path, ()))


@query
def declared_packages(source: PythonSource) -> set[str]:
    """Their canonical names."""
    return {name for each in declared_requirements(source) if (name := requirement_name(each))}


@query
def commanded_scripts(project: Project) -> Mapping[str, Sequence[str]]:
    """Each script that a command runs or was promoted from, and the modules that its steps name."""
    found: dict[str, list[str]] = {}
    for command in project.commands.values():
        found.setdefault(workspace_path(command.source), [])
        for step in command.steps:
            if step.path:
                found.setdefault(workspace_path(step.path.value), []).extend(step.modules)
    return found
