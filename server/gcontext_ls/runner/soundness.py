"""Reads a header and manifests as they were meant, and refuses a run that would lose a requirement.

It asks far less than the rules do, and does not import them: a slip whose meaning is plain, or that has no bearing on
the environment, does not stop a run.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from gcontext_ls.errors import UserError
from gcontext_ls.formats.header.parser import HEADER_KEYS, Header, parse_header
from gcontext_ls.formats.layout import workspace_path
from gcontext_ls.formats.manifest.parser import MANIFEST_KEYS, OTHER_KEYS, Manifest, parse_manifest
from gcontext_ls.formats.spelling import near_miss
from gcontext_ls.text import LineIndex, Located, Span
from gcontext_ls.workspace.folder import Workspace
from gcontext_ls.workspace.readable import require_readable

Fault = tuple[Span, str]
_NAMES_PACKAGES = r"(?i)(?!dev|opt|test).*(?:dep|req|pack|pkg|pip|install|lib)"
_TOP_LEVEL_ENTRY = r"(?m)^\ufeff?([\w-]++):.*+(?:\n(?![\w'\"-]++ *+:).*+)*+"


def sound_header(name: str, text: str) -> Header:
    header = parse_header(text)
    _refuse(name, text, _header_faults(header, text))
    for pair in () if header.requires_python else header.pairs:
        value = _lost_value(header, pair.path)
        if "python" in pair.path[-1].lower() and isinstance(value, str) and value.lstrip()[:1] in "<>=~!":
            return replace(header, requires_python=Located(value, pair.span))
    return header


def sound_facts(workspace: Workspace | None, script: str | None, modules: Sequence[str]) -> dict[str, Manifest]:
    """The manifests that serve a script."""
    for module in modules:
        _check_module(workspace, module)
    if workspace is None:
        return {}
    paths = workspace.project.manifests_of(script, modules)
    require_readable(workspace, paths)
    return {path: _sound_manifest(path, manifest) for path, manifest in paths.items()}


def _check_module(workspace: Workspace | None, module: str) -> None:
    if workspace is None:
        raise UserError(f"There is no workspace here, so there is no module `{module}`. Run from inside one.")
    name = workspace_path(module)
    folder = workspace.root / name
    if name.partition("/")[0] == ".." or not os.path.isdir(folder):  # noqa: PTH112 - never raises
        known = ", ".join(path.rpartition("/")[0] for path in Workspace(workspace.root).project.manifests) or "none"
        raise UserError(f"The workspace has no module `{module}`, so nothing ran. Its modules are: {known}.")
    if not os.access(folder, os.R_OK | os.X_OK):
        raise UserError(f"Cannot read {folder}, so its dependencies are unknown and nothing ran. Allow access to it.")


def _refuse(name: str, text: str, faults: Iterator[Fault]) -> None:
    for span, problem in faults:
        line = LineIndex(text).position(span.start)[0] + 1
        raise UserError(
            f"{name}:{line}: {problem}. The script could get the wrong packages or Python, so it did not run. "
            "`gcontext-ls check` shows what to correct."
        )


def _header_faults(header: Header, text: str) -> Iterator[Fault]:
    if header.span is None:
        return
    if header.error:
        yield header.error.span, f"the header cannot be read: {header.error.problem}"
    for other in header.others:
        second = parse_header(other.span.of(text))
        if not other.in_string and (second.error or (any(second.table.values()) and second.table != header.table)):
            yield other.span, "this is a second header"
    for pair in header.pairs:
        if _lost_value(header, pair.path) and (meant := _meant_key(pair.path, header)):
            yield pair.span, f"this is not read; a header takes {meant}"
    listed = header.table.get("dependencies") or []
    well_typed = {
        "dependencies": isinstance(listed, list) and all(isinstance(item, str) for item in listed),
        "requires-python": isinstance(header.table.get("requires-python", ""), str),
    }
    for key in (key for key, is_sound in well_typed.items() if not is_sound):
        written = header.pair(key)
        yield written.span if written else header.span, f"`{key}` has the wrong type"


def _lost_value(header: Header, path: Sequence[str]) -> Any:
    """The value of a key that no tool reads. A key that is written below [tool.uv] ends up inside it."""
    if path[0] in HEADER_KEYS and not (tuple(path[:-1]) == ("tool", "uv") and path[-1] in HEADER_KEYS):
        return None
    value: Any = header.table
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _meant_key(path: Sequence[str], header: Header) -> str | None:
    """Keys that have no bearing on the environment, such as `name` and `authors`, give None."""
    if "uv" in path[:2] and path[0] != "tool":
        return "uv's settings under [tool.uv]"
    key, is_list = path[-1], isinstance(_lost_value(header, path), list)
    is_slip = near_miss(key, HEADER_KEYS) == "dependencies" and len(path) == 1
    is_the_only_list = is_list and re.match(_NAMES_PACKAGES, key) and not header.dependencies
    return "`dependencies`, above every table" if is_slip or is_the_only_list else None


def _sound_manifest(path: str, manifest: Manifest) -> Manifest:
    if manifest.error and not manifest.error.over_limit:  # It may be one such as `description: Use: this`.
        manifest = parse_manifest(re.sub(_TOP_LEVEL_ENTRY, _blank_if_unrelated, manifest.text))
    _refuse(path, manifest.text, _manifest_faults(manifest))
    return manifest


def _blank_if_unrelated(entry: re.Match[str]) -> str:
    is_related = _means_dependencies(entry[1]) or "dependencies:" in entry[0]
    return entry[0] if is_related else "\n" * entry[0].count("\n")


def _means_dependencies(key: str) -> bool:
    return key == "dependencies" or (key not in OTHER_KEYS and near_miss(key, MANIFEST_KEYS) == "dependencies")


def _manifest_faults(manifest: Manifest) -> Iterator[Fault]:
    root = manifest.root
    if manifest.error:
        yield manifest.error.span, "this is not valid YAML"
    if root and root.kind != "mapping" and (root.children or "dependencies" in root.value):
        yield root.located.span, "a manifest is `key: value` lines, and this is not"
    entry = manifest.entries.get("dependencies")
    for key, value in root.pairs if root else ():
        is_empty = value.kind == "null" or not (value.children or value.value)
        if _means_dependencies(key.value) and not is_empty and not (entry and entry.key is key):
            is_repeat = key.value == "dependencies"
            problem = "`dependencies` is given twice" if is_repeat else "this is not read; write `dependencies`"
            yield key.located.span, problem
    if entry and entry.value.kind == "mapping" and entry.value.children:
        yield entry.key.located.span, "`dependencies` is not a list"
    for item in manifest.items("dependencies"):
        if item.kind not in ("string", "null"):
            yield item.located.span, "this dependency is not a string"
