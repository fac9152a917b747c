"""All that a rule may know beyond its own file, as plain data."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from gcontext_ls.formats import layout
from gcontext_ls.formats.command.parser import Command, parse_command
from gcontext_ls.formats.header.parser import Header
from gcontext_ls.formats.manifest.parser import Manifest, parse_manifest
from gcontext_ls.formats.registry.parser import Registry, parse_registry
from gcontext_ls.secrecy.classifier import is_secret
from gcontext_ls.secrecy.descriptions import holds_value
from gcontext_ls.text import Span

SharedFile = Manifest | Command | Registry


class Dependency(NamedTuple):
    requirement: str  # As written.
    path: str  # The manifest or script that lists it.
    span: Span


class Declaration(NamedTuple):
    name: str
    description: str
    path: str | None  # The registry or a manifest; None for the cloud.
    span: Span

    @property
    def module(self) -> str:
        return posixpath.dirname(self.path or "")


def is_shared(path: str) -> bool:
    """Whether this file's text bears on the findings of others."""
    return layout.is_manifest(path) or layout.is_command(path) or path == layout.REGISTRY_NAME


def parse_shared(path: str, text: str) -> SharedFile:
    if layout.is_manifest(path):
        return parse_manifest(text)
    return parse_command(text) if layout.is_command(path) else parse_registry(text)


@dataclass(frozen=True, eq=False)
class WorkspaceFacts:
    """A workspace at one moment. Paths are relative to the root, with `/` and no leading one."""

    files: frozenset[str] = frozenset()
    shared: Mapping[str, SharedFile] = field(default_factory=dict)

    @cached_property
    def manifests(self) -> Mapping[str, Manifest]:
        return {path: file for path, file in sorted(self.shared.items()) if isinstance(file, Manifest)}

    @cached_property
    def commands(self) -> Mapping[str, Command]:
        return {path: file for path, file in sorted(self.shared.items()) if isinstance(file, Command)}

    @cached_property
    def registry(self) -> Registry:
        found = self.shared.get(layout.REGISTRY_NAME)
        return found if isinstance(found, Registry) else parse_registry("")

    @cached_property
    def declarations(self) -> Sequence[Declaration]:
        registered = [
            Declaration(entry.name.value, entry.description, layout.REGISTRY_NAME, entry.name.span)
            for entry in self.registry.entries
        ]
        return registered + [
            Declaration(name.value, "", path, name.span)
            for path, manifest in self.manifests.items()
            for name in manifest.secrets
        ]

    def manifests_of(self, script: str | None, modules: Iterable[str] = ()) -> list[str]:
        """The manifests that serve a script: the named modules', then those from its top-level folder down."""
        parts = script.split("/")[:-1] if script else []
        folders = [*map(layout.workspace_path, modules), *("/".join(parts[: n + 1]) for n in range(len(parts)))]
        paths = dict.fromkeys(f"{folder}/{layout.MANIFEST_NAME}" for folder in folders)
        return [path for path in paths if path in self.manifests]

    def dependencies_of(self, script: str | None, header: Header, modules: Iterable[str] = ()) -> list[Dependency]:
        """All that a script needs, in the order of merging."""
        listed = [(path, self.manifests[path].dependencies) for path in self.manifests_of(script, modules)]
        listed.append((script or "", header.dependencies))
        return [Dependency(entry.value, path, entry.span) for path, entries in listed for entry in entries]


@dataclass(frozen=True, eq=False)
class Context:
    """One object stands for one state, so a cached result is good for as long as its context is the same object."""

    workspace: WorkspaceFacts | None = None
    # Each name that has a value. None stands for a value in the keychain, which checking never opens.
    stored: Mapping[str, str | None] = field(default_factory=dict, repr=False)
    cloud_names: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def declared(self) -> Mapping[str, Sequence[Declaration]]:
        """The registry of secret names: who declares each."""
        in_cloud = [Declaration(name, description, None, Span(0, 0)) for name, description in self.cloud_names.items()]
        found: dict[str, list[Declaration]] = {}
        for declaration in [*(self.workspace.declarations if self.workspace else ()), *in_cloud]:
            found.setdefault(declaration.name, []).append(declaration)
        return found

    @cached_property
    def secret_values(self) -> Mapping[str, str]:
        """The stored values that are known, and are secrets rather than settings."""
        return {name: value for name, value in self.stored.items() if value and is_secret(name, value)}

    def description_of(self, name: str) -> str:
        """Safe to show: a value that was written as a description is left out."""
        written = (each.description for each in self.declared.get(name, ()) if each.description)
        return next((text for text in written if not holds_value(name, text, self.stored.get(name))), "")
