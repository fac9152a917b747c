"""What a rule checks: one file's text and facts, in its context."""

from collections.abc import Mapping
from dataclasses import dataclass

from gcontext_ls.db.project import Context, WorkspaceFacts
from gcontext_ls.formats import layout
from gcontext_ls.formats.command.parser import Command, parse_command
from gcontext_ls.formats.header.parser import Header, parse_header
from gcontext_ls.formats.manifest.parser import Manifest, parse_manifest
from gcontext_ls.formats.registry.parser import Registry, parse_registry
from gcontext_ls.python.file import PythonFile

_NO_WORKSPACE = WorkspaceFacts()


@dataclass(eq=False, repr=False)
class Source:
    path: str  # Relative to the workspace's root; outside a workspace, the file's name.
    text: str
    context: Context

    @property
    def workspace(self) -> WorkspaceFacts:
        return self.context.workspace or _NO_WORKSPACE


class PythonSource(Source):
    def __init__(self, path: str, context: Context, python: PythonFile) -> None:
        self.path = path
        self.context = context
        self.python = python
        self.header: Header = parse_header(python.text, python)
        # Top-level import names and their distributions in the script's environment; None until that is built.
        self.installed: Mapping[str, str] | None = None

    @property
    def text(self) -> str:  # type: ignore[override]
        """Through `python`, which notes that it was read."""
        return self.python.text


@dataclass(eq=False, repr=False)
class ManifestSource(Source):
    """Also a near miss such as `module.yml`."""

    manifest: Manifest


@dataclass(eq=False, repr=False)
class RegistrySource(Source):
    registry: Registry


class MarkdownSource(Source):
    """Any Markdown in a workspace."""


@dataclass(eq=False, repr=False)
class CommandSource(MarkdownSource):
    """Markdown directly in `_commands/`."""

    command: Command


class StoreSource(Source):
    """The secret store's own file. Its text holds values."""


def parse_python(path: str, text: str, context: Context, previous: Source | None = None) -> PythonSource:
    # What was found in the blocks with other stored values is of no more use, and should not be kept.
    earlier = (
        previous.python if isinstance(previous, PythonSource) and previous.context.stored == context.stored else None
    )
    python = earlier if earlier and earlier.text == text else PythonFile(text, earlier)
    return PythonSource(path, context, python)


def parse_source(path: str, text: str, context: Context, previous: Source | None = None) -> Source | None:
    """None for a file that no rule reads. `previous` is the same file before an edit, and only saves time."""
    if layout.is_python(path) or layout.has_python_shebang(text):
        return parse_python(path, text, context, previous)
    if context.workspace is None:
        return None
    if layout.looks_like_manifest(path):
        return ManifestSource(path, text, context, parse_manifest(text))
    if path == layout.REGISTRY_NAME:
        return RegistrySource(path, text, context, parse_registry(text))
    if layout.is_command(path):
        return CommandSource(path, text, context, parse_command(text))
    return MarkdownSource(path, text, context) if layout.is_markdown(path) else None
