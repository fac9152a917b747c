"""The things in a file that hover and navigation know: names of secrets, and paths of scripts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gcontext_ls.db.project import Project
from gcontext_ls.db.sources import CommandSource, ManifestSource, PythonSource, RegistrySource, Source
from gcontext_ls.formats.layout import workspace_path
from gcontext_ls.semantic.environ import env_reads
from gcontext_ls.semantic.import_edits import code_start
from gcontext_ls.text import Located, Span, content_start


class FileSpan(NamedTuple):
    path: str
    span: Span = Span(0, 0)


def secret_names(source: Source) -> Iterable[Located]:
    match source:
        case PythonSource():
            return (Located(read.name, read.span) for read in env_reads(source))
        case ManifestSource():
            return source.manifest.secrets
        case RegistrySource():
            return (entry.name for entry in source.registry.entries)
    return ()


def at(offset: int, candidates: Iterable[Located]) -> Located | None:
    """The quotes around a string count as part of it."""
    return next((each for each in candidates if each.span.start - 1 <= offset <= each.span.end), None)


def counterparts(source: Source, offset: int) -> list[FileSpan]:
    """From a command, the script that is named there. From a script's header or first lines, its commands.

    Elsewhere in a script, navigation belongs to the Python language server.
    """
    if isinstance(source, CommandSource):
        here = Span(offset, offset)
        named = [step.path for step in source.command.steps if step.path and step.span.touches(here)]
        named += [
            each for path, each in script_mentions(source.project) if path == source.path and each.span.touches(here)
        ]
        return [FileSpan(workspace_path(each.value)) for each in named[:1]]
    if isinstance(source, PythonSource) and _is_in_preamble(source, offset):
        return commands_of(source.project, source.path)
    return []


def _is_in_preamble(source: PythonSource, offset: int) -> bool:
    if source.header.span and source.header.span.touches(Span(offset, offset)):
        return True
    return offset <= max(code_start(source) - 1, content_start(source.text))


def script_mentions(workspace: Project) -> Iterator[tuple[str, Located]]:
    """Each command, with each script that it runs or was promoted from."""
    for path, command in workspace.commands.items():
        for script in command.scripts:
            yield path, script
        origin = command.frontmatter and command.frontmatter.field("source")
        if origin and (start := command.text.find(origin.value, *origin.written)) >= 0:
            yield path, Located(origin.value, Span(0, len(origin.value)).shifted(start))


def commands_of(workspace: Project, script: str) -> list[FileSpan]:
    return [
        FileSpan(path, each.span) for path, each in script_mentions(workspace) if workspace_path(each.value) == script
    ]
