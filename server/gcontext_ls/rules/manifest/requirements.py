"""What a manifest asks to have installed."""

from collections.abc import Iterator

from gcontext_ls.db.project import Dependency
from gcontext_ls.db.sources import ManifestSource
from gcontext_ls.formats.header.parser import Header
from gcontext_ls.formats.manifest.edits import item_edits
from gcontext_ls.formats.manifest.parser import Manifest
from gcontext_ls.formats.requirement_slips import requirement_slip, standard_module
from gcontext_ls.formats.yaml_nodes import Node
from gcontext_ls.rules.manifest.ownership import ours_only
from gcontext_ls.rules.model import Example, Problem, Severity, rule
from gcontext_ls.rules.offers import offer
from gcontext_ls.rules.pins import clashing_pins


def _example(bad: list[str], good: list[str]) -> Example:
    texts = ("dependencies:\n" + "".join(f"  - {item}\n" for item in items) for items in (bad, good))
    return Example("stripe/module.yaml", next(texts), next(texts))


@rule("manifest-invalid-requirement", Severity.ERROR, ManifestSource, _example(["httpx=0.27"], ["httpx==0.27"]))
@ours_only
def invalid_requirement(source: ManifestSource) -> Iterator[Problem]:
    """An item of `dependencies` is not a valid requirement.

    No script of the module can run. An item is a name with optional extras, versions and a marker, or `name @ URL`
    (PEP 508).
    """
    for item in _items(source.manifest):
        if slip := requirement_slip(item.value):
            edits = () if slip.meant is None else item_edits(source.manifest, "dependencies", item.span, slip.meant)
            yield Problem(
                item.located.span if item.value.strip() else item.span,
                f"This is not a valid requirement: {slip.reason}. The module's scripts cannot run. {slip.remedy}.",
                offer(slip.remedy, edits, automatic=slip.sure),
            )


@rule("manifest-standard-library", Severity.WARNING, ManifestSource, _example(["httpx", "json"], ["httpx"]))
@ours_only
def standard_library(source: ManifestSource) -> Iterator[Problem]:
    """`dependencies` lists a module of the standard library.

    It comes with Python. uv looks for a package of that name, and either fails or installs an obsolete or unrelated
    one.
    """
    for item in _items(source.manifest):
        if module := standard_module(item.value):
            yield Problem(
                item.located.span,
                f"`{module}` comes with Python, so the install fails or brings an unrelated package. Remove it.",
                offer(f"Remove `{module}`", item_edits(source.manifest, "dependencies", item.span, ())),
            )


@rule(
    "manifest-conflicting-pins",
    Severity.ERROR,
    ManifestSource,
    _example(["httpx>=0.28", "httpx<0.27"], ["httpx>=0.27", "httpx<1"]),
)
@ours_only
def conflicting_pins(source: ManifestSource) -> Iterator[Problem]:
    """No version of a package satisfies all that is asked of it.

    No script of the module can run. The manifests of the folders above count too. Items whose markers never hold
    together do not clash.
    """
    above = [each for each in source.project.dependencies_of(source.path, Header()) if each.path != source.path]
    own = [Dependency(item.value, source.path, item.located.span) for item in _items(source.manifest)]
    yield from clashing_pins(source.path, above + own)


def _items(manifest: Manifest) -> list[Node]:
    """None while the YAML or the type is wrong, which is reported once, by its own rule."""
    entry = manifest.entries.get("dependencies")
    is_list = entry is not None and entry.value.kind == "list" and not manifest.error
    return [item for item in manifest.items("dependencies") if item.kind == "string"] if is_list else []
