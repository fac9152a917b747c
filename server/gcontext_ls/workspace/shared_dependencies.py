"""Chooses the dependencies for the root's manifest of a folder that is being adopted."""

from collections.abc import Sequence

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.disk import stamp
from gcontext_ls.formats.layout import MANIFEST_NAME
from gcontext_ls.formats.manifest.edits import add_item
from gcontext_ls.formats.manifest.parser import parse_manifest
from gcontext_ls.formats.requirements import find_clash, requirement_name
from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.semantic import packages
from gcontext_ls.semantic.dependencies import unprovided_imports
from gcontext_ls.semantic.helpers import is_helper
from gcontext_ls.semantic.imports import local_names, nonstandard_names
from gcontext_ls.text import apply_edits
from gcontext_ls.workspace.disk_project import DiskProject
from gcontext_ls.workspace.leak_check import secret_in_text
from gcontext_ls.workspace.requirement_files import RequirementFiles
from gcontext_ls.workspace.roots import is_marked_root

NEW_MANIFEST = "# This manifest serves every script. It may also hold `env:`, a map of settings that are no secrets.\n"


def shared_dependencies(
    project: DiskProject, paths: Sequence[str], sources: Sequence[PythonSource], redactor: Redactor
) -> tuple[list[str], list[str]]:
    """The entries that the manifest lacks, and a sentence for each that is left out."""
    files = RequirementFiles(project.folder, paths)
    wanted, notes = list(files.required), list(files.notes)
    if not is_marked_root(project.folder):  # In a workspace, `check` asks where a new import should be listed.
        wanted += _for_imports(project, [each for each in sources if not each.header.span], files, notes)
    names = set(map(requirement_name, wanted))
    wanted += [each for each in files.constraints if requirement_name(each) in names]

    manifest = project.manifests.get(MANIFEST_NAME)
    listed = {requirement_name(each.value) for each in manifest.dependencies} if manifest else set()
    merged = (project.dependencies_of(source.path, source.header) for source in sources)
    elsewhere = {each.requirement: each.path for dependencies in merged for each in dependencies}
    has_index = files.index_file and not stamp(project.folder / "uv.toml")
    taken = []
    for entry in dict.fromkeys(wanted):
        name = requirement_name(entry) or ""
        if name in listed:
            continue
        if secret := secret_in_text(entry, redactor):
            notes.append(f"{name}: its entry holds {secret}, and a manifest is shared. Write `${{NAME}}` in its place.")
        elif has_index and name not in packages.known_packages() and "@" not in entry:
            # In the public index, a stranger may have taken a private package's name.
            notes.append(
                f"{name}: it may come from the index in {files.index_file}. Name that in uv.toml, and init again."
            )
        elif rival := next((path for other, path in elsewhere.items() if find_clash([entry, other]) == (0, 1)), None):
            notes.append(f"The pin of {name}: {rival} asks for another version.")
            taken.append(name)
        else:
            taken.append(entry)
    return list(dict.fromkeys(taken)), list(dict.fromkeys(notes))


def _for_imports(
    project: DiskProject, sources: Sequence[PythonSource], files: RequirementFiles, notes: list[str]
) -> list[str]:
    """For each import that nothing provides: its entry in an optional list, or else its well-known package."""
    listed = {requirement_name(each) for each in files.required}
    imported = {name for source in sources for name in nonstandard_names(source).keys() - local_names(source)}
    found: dict[str | None, str] = {}
    for entry in files.optional:
        name = requirement_name(entry) or ""
        if name not in listed and ";" not in entry and any(_is_package_of(name, each) for each in imported):
            found.setdefault(name, entry)
    # The rest is what `check` would report with those in the manifest.
    manifest = parse_manifest(project.file(MANIFEST_NAME).text)
    edits = add_item(manifest, "dependencies", *files.required, *found.values())
    project.set_buffer(MANIFEST_NAME, apply_edits(manifest.text, edits))
    for source in sources:
        for name, distribution in () if is_helper(source) else unprovided_imports(source).items():
            if distribution:
                found.setdefault(distribution, distribution)
            else:
                notes.append(f"`import {name.partition('.')[0]}`: look up its package, and list it in {MANIFEST_NAME}.")
    project.close_buffer(MANIFEST_NAME)
    return list(found.values())


def _is_package_of(distribution: str, dotted: str) -> bool:
    """A well-known import needs a well-known package: `pytest-cov` only looks like `pytest`."""
    is_comparable = distribution in packages.known_packages() or not packages.distribution_of(dotted)
    return is_comparable and packages.may_provide(distribution, dotted)
