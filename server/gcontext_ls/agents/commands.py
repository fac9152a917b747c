"""The commands that agents are offered, as prompts and as skills."""

import re
from contextlib import suppress

from gcontext_ls.agents.guard import is_store_file
from gcontext_ls.db.project import Project
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.errors import UserError
from gcontext_ls.formats.command.parser import Command
from gcontext_ls.formats.command.rendering import stem_of
from gcontext_ls.formats.layout import workspace_path
from gcontext_ls.rules.script.writes import tells_of_change
from gcontext_ls.secrecy.names import words
from gcontext_ls.semantic.drift import python_at
from gcontext_ls.semantic.imports import local_imports
from gcontext_ls.semantic.scripts import docstring_of
from gcontext_ls.semantic.writes import first_write
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.folder import Workspace

# A text's first word, and "writes" with the word before it, which may deny it.
_OPENING_OR_WRITES = re.compile(r"(?i)\A\s*\w+|\b(?:\w+ )?writes\b(?! nothing)")
_READ_ONLY = re.compile(r"(?i)(?<!not )\bread[- ]only\b")


def offered_commands(workspace: Workspace, store: Store) -> dict[str, Command]:
    """By name. A file that cannot be read has no text, and is left out."""
    offered = {}
    for path, command in workspace.project.commands.items():
        name = stem_of(path)
        with suppress(UserError):  # It is a link that leads out of the workspace.
            is_hidden = name.lower() == "readme" or name.startswith(".")
            if command.text and not is_hidden and not is_store_file(workspace.resolve(path), store):
                offered[name] = command
    return offered


def may_write(project: Project, name: str, command: Command) -> bool:
    """Whether its code or its words say so. What cannot be read, such as a shell command, may do anything."""
    names, descriptions = [name], [command.description]
    for step in command.steps:
        source = python_at(project, workspace_path(step.script)) if step.script else None
        if not source or not source.text or _code_writes(source):
            return True
        names.append(stem_of(source.path))
        descriptions.append(docstring_of(source))
    # Further into a sentence, a word such as "email" is more often a noun than a verb.
    said = [phrase for text in descriptions for phrase in _OPENING_OR_WRITES.findall(text)]
    if not any(map(_READ_ONLY.search, descriptions)):
        said += [" ".join(words(each)) for each in names]
    return any(map(tells_of_change, said))


def _code_writes(script: PythonSource) -> bool:
    folder = script.path.rpartition("/")[0]
    paths = [workspace_path(f"{folder}/{each.name.partition('.')[0]}.py") for each in local_imports(script)]
    helpers = [python_at(script.project, path) for path in paths]
    return any(first_write(source) for source in [script, *helpers] if source)
