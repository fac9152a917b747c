"""What to say, in Markdown, of a secret's name or of a script's dependencies."""

import re
from typing import NamedTuple

from gcontext_ls.assist.mentions import at, secret_names
from gcontext_ls.db.project import Dependency, Project
from gcontext_ls.db.sources import ManifestSource, PythonSource, Source
from gcontext_ls.formats.header.parser import Header
from gcontext_ls.secrecy.ambient import is_inherited_credential
from gcontext_ls.semantic.declared import declared_settings
from gcontext_ls.text import Span

_MARKUP = re.compile(r"[\\`*_{}\[\]<>()#!|~&$]")


class Hover(NamedTuple):
    span: Span
    markdown: str


def hover(source: Source, offset: int) -> Hover | None:
    name = at(offset, secret_names(source))
    project = source.project
    if name and isinstance(source, PythonSource) and name.value in declared_settings(source):
        return Hover(name.span, _about_setting(project, name.value, declared_settings(source)[name.value]))
    if name and (project.is_workspace or name.value in project.stored or name.value in project.declared):
        return Hover(name.span, _about_secret(project, name.value))
    if isinstance(source, ManifestSource) and (entry := at(offset, source.manifest.dependencies)):
        merged = source.project.dependencies_of(source.path, Header())
        return Hover(entry.span, _about_dependencies(project, "Scripts in this folder run with", merged, ""))
    if isinstance(source, PythonSource) and source.header.span and source.header.span.touches(Span(offset, offset)):
        header = source.header
        entry = at(offset, header.dependencies)
        text = _about_dependencies(
            project, "This script runs with", source.project.dependencies_of(source.path, header), source.path
        )
        if header.requires_python:
            text += f"\n\nPython {_code(project, header.requires_python.value)}"
        return Hover(entry.span if entry else source.header.span, text)
    return None


def _about_setting(project: Project, name: str, value: str) -> str:
    shown = "a credential" if is_inherited_credential(name, value) else _code(project, value or '""')
    overridden = " The value that is stored on this machine replaces it." if name in project.stored else ""
    return f"{_code(project, name)}: {shown}, from a manifest's `env:`.{overridden}"


def _about_secret(project: Project, name: str) -> str:
    declarers = dict.fromkeys(
        _code(project, each.path) if each.path else "the cloud" for each in project.declared.get(name, ())
    )
    place = "on this machine" + ("" if project.profile.is_only_one else f", in the profile `{project.profile.name}`")
    if project.profile.marks.get(name):
        place += ". It is a setting, and is never hidden."
    if hosts := project.profile.seals.get(name):
        place += f". It is **sealed** to {', '.join(_code(project, host) for host in hosts)}: scripts get a stand-in."
    paragraphs = [
        f"{_code(project, name)}: **{'set' if name in project.stored else 'not set'}** {place}",
        _MARKUP.sub(r"\\\g<0>", " ".join(project.redactor.redact_message(project.description_of(name)).split())),
        f"Declared in {', '.join(declarers)}." if declarers else "Not declared.",
    ]
    return "\n\n".join(filter(None, paragraphs))


def _about_dependencies(project: Project, subject: str, merged: list[Dependency], own_path: str) -> str:
    if not merged:
        return f"{subject} the standard library alone."
    lines = [
        f"- {_code(project, each.requirement)} from "
        + ("this header" if each.path == own_path else _code(project, each.path))
        for each in merged
    ]
    return "\n".join([f"{subject}:", "", *lines])


def _code(project: Project, text: str) -> str:
    """It is redacted first, since a value that has been reformatted might not be recognised."""
    return "`" + " ".join(project.redactor.redact_message(text).replace("`", "'").split()) + "`"
