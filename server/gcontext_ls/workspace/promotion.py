"""Turns a stored script into a slash command."""

import os
import platform
import re
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.db.project import Project
from gcontext_ls.db.sources import PythonSource, parse_python
from gcontext_ls.disk import read_text, write_text
from gcontext_ls.errors import UserError
from gcontext_ls.formats.command.rendering import BUILT_IN_COMMANDS, render_command, slug_of, stem_of, title_of
from gcontext_ls.formats.layout import COMMANDS_FOLDER, in_commands_folder
from gcontext_ls.formats.requirements import parse_versions
from gcontext_ls.rules.connector.script import MAX_SCRIPT_BYTES
from gcontext_ls.semantic.arguments import takes_arguments
from gcontext_ls.semantic.imports import local_imports
from gcontext_ls.semantic.scripts import docstring_of, file_variable_uses
from gcontext_ls.store.store import Store
from gcontext_ls.text import LineIndex
from gcontext_ls.workspace.folder import Workspace
from gcontext_ls.workspace.known_values import redactor_for
from gcontext_ls.workspace.saving import AlreadyExists, authoring_lock, merged_requirements, refuse_secrets, with_header

__all__ = ["AlreadyExists", "Promotion", "default_description", "default_name", "promote"]

MAX_NAME_LENGTH = 64

_SLUG = re.compile(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")
_MAX_DOCSTRING = 5000
_SECTION = r"(?i:usage|args|arguments|examples?):"
_PARAGRAPH_END = rf"\n\s*\n|\n\s*(?={_SECTION})"  # A blank line, or the start of a section.
_UNDERLINE = r"(?m)^[ \t]*+[=~-]{3,}+[ \t]*+$"  # Of a title.
_OWN_NAME = r"^[\w-]++\.py(?: *+[-:\u2013\u2014]++ *+|$)"  # As in "report.py - Lists invoices".
_NOT_UTF8 = re.compile(r"[\udc80-\udcff]")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x9f\ud800-\udfff]")


class Promotion(NamedTuple):
    name: str
    script: Path
    command: Path
    message: str


def default_name(script: str) -> str:
    """A script that is in `_commands/` already keeps its name, so that it is not copied."""
    path = script.replace("\\", "/")
    return stem_of(path) if in_commands_folder(path) and _SLUG.fullmatch(stem_of(path)) else slug_of(path)


def default_description(text: str) -> str:
    """The first paragraph of the docstring that is no usage line, on one line."""
    docstring = docstring_of(parse_python("script.py", text, Project()))[:_MAX_DOCSTRING]
    for paragraph in re.split(_PARAGRAPH_END, re.sub(_UNDERLINE, "", docstring).strip()):
        line = _one_line(paragraph)
        summary = re.sub(_OWN_NAME, "", line)
        if summary and not re.match(_SECTION, line):
            return summary
    return ""


def promote(
    workspace: Workspace,
    script: Path,
    store: Store,
    *,
    text: str | None = None,
    name: str | None = None,
    description: str | None = None,
    update: bool = False,
) -> Promotion:
    """`text` is an unsaved buffer. Nothing is written unless both files can be."""
    workspace.refresh()
    origin = workspace.relative(script)
    if not origin.lower().endswith(".py"):
        raise UserError(f"{origin} is not a Python script, so it cannot be promoted. Name a `.py` file.")
    if name is None and not default_name(origin):
        raise UserError(f"The name of {origin} gives no slug for a command. Choose one with --name.")
    name = _valid_name(default_name(origin) if name is None else name)
    copy, page = f"{COMMANDS_FOLDER}/{name}.py", f"{COMMANDS_FOLDER}/{name}.md"
    redactor = redactor_for(store.values(), workspace.root)
    with authoring_lock():  # From before the script is read, since that may be the very file that another replaces.
        source = parse_python(origin, read_text(script) if text is None else text, workspace.project)
        refuse_secrets(origin, copy, source.text, redactor)
        _refuse_what_would_break(source)
        files = {copy: _script_text(source), page: _command_text(source, name, copy, description)}
        for path, new_text in files.items():  # A manifest's dependencies and the description are in them too.
            refuse_secrets(f"the new {path}", path, new_text, redactor)
        existing = [path for path in files if path != origin and os.path.lexists(workspace.resolve(path))]
        if existing and not update:
            raise AlreadyExists(f"{existing[0]} already exists. Choose another name, or pass --update to replace it.")
        _write_both(workspace.resolve(copy), files[copy], workspace.resolve(page), files[page])
    workspace.refresh()
    return Promotion(name, workspace.root / copy, workspace.root / page, _message(name, is_new=page not in existing))


def _script_text(source: PythonSource) -> str:
    text = with_header(source, merged_requirements(source))
    if len(text.encode(errors="replace")) > MAX_SCRIPT_BYTES:
        raise UserError(
            f"{source.path} is 128 KiB or larger, so the connector could not run it. Make it smaller first."
        )
    return text


def _command_text(source: PythonSource, name: str, copy: str, description: str | None) -> str:
    return render_command(
        copy,
        _one_line(description or "") or default_description(source.text) or title_of(name),
        takes_input=takes_arguments(source),
        source=source.path if source.path != copy else None,
    )


def _one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())


def _valid_name(name: str) -> str:
    if not _SLUG.fullmatch(name) or len(name) > MAX_NAME_LENGTH:
        raise UserError(
            f"{name[:100]!r} is not a plain slug, so it cannot name a command. Use up to {MAX_NAME_LENGTH} lower-case "
            "letters and digits, with `-` between words, as in `find-member`."
        )
    if name in BUILT_IN_COMMANDS:
        raise UserError(f"The connector has a `/{name}` of its own, which this would hide. Choose another name.")
    if name == "readme" or _WINDOWS_DEVICE.fullmatch(name):
        raise UserError(f"A file named `{name}` has a meaning of its own. Choose another name.")
    return name


def _refuse_what_would_break(source: PythonSource) -> None:
    def refuse(offset: int, reason: str) -> UserError:
        line = LineIndex(source.text).position(offset)[0] + 1
        return UserError(f"Cannot promote {source.path}: line {line} {reason}")

    for found in local_imports(source):
        raise refuse(
            found.span.start,
            f"imports its sibling `{found.span.of(source.text)}`, which a copy in `{COMMANDS_FOLDER}/` would not "
            "find. Copy what it needs into the script first.",
        )
    if stray := _NOT_UTF8.search(source.text):
        raise refuse(stray.start(), "holds a byte that is not UTF-8, which uv refuses. Save the file as UTF-8 first.")
    for use in file_variable_uses(source):
        raise refuse(
            use.start,
            "uses `__file__`, which the connector does not set, and which would name another folder in a copy. "
            "Keep the data in the script, or take a path as an argument.",
        )
    wanted = source.header.requires_python and parse_versions(source.header.requires_python.value)
    if not wanted or platform.python_version() in wanted:  # Otherwise its syntax may be newer than ours.
        for start, block in zip(source.starts, source.blocks, strict=True):
            if block.statements is None:
                raise refuse(
                    start,
                    f"starts a statement that is not valid Python {platform.python_version()}. Correct it, or ask for "
                    "a newer Python with `requires-python`.",
                )


def _write_both(script: Path, code: str, command: Path, wording: str) -> None:
    """The script goes first, so that no command is ever without one."""
    before = read_text(script) if script.exists() else None
    write_text(script, code)
    try:
        write_text(command, wording)
    except UserError:
        if before is None:
            script.unlink()
        else:
            write_text(script, before)
        raise


def _message(name: str, *, is_new: bool) -> str:
    files = f"{COMMANDS_FOLDER}/{name}.py and {COMMANDS_FOLDER}/{name}.md"
    if is_new:
        return f"Wrote {files}. Agent clients must reconnect to see the new command /{name}."
    return f"Updated {files}. The change is live; agent clients reconnect only to see a new description for /{name}."
