"""What a file is, from its path in a workspace. Paths are relative to the root, with `/`."""

import posixpath
import re

COMMANDS_FOLDER = "_commands"
MANIFEST_NAME = "module.yaml"
REGISTRY_NAME = "_secret-names.yaml"
SETTINGS_NAME = "gcontext-ls.toml"
SYNC_FOLDER = ".gcontext-sync"
TYPES_NAME = "_types.md"


def is_python(path: str) -> bool:
    return path.lower().endswith((".py", ".pyw", ".pyi"))


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def is_python_or_notebook(path: str) -> bool:
    return is_python(path) or is_notebook(path)


def has_python_shebang(text: str) -> bool:
    return bool(re.match(r"#![^\r\n]*(?:python|\buv run\b)", text[:200]))


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def is_manifest(path: str) -> bool:
    return posixpath.basename(path) == MANIFEST_NAME


def is_top_manifest(path: str) -> bool:
    """Whether it is a manifest in a top-level folder, the only kind that the connector reads."""
    return path == top_manifest_of(path)


def top_manifest_of(path: str) -> str:
    return f"{path.partition('/')[0]}/{MANIFEST_NAME}"


def looks_like_manifest(path: str) -> bool:
    """Also true of near misses, such as `module.yml`, that nothing reads."""
    return posixpath.basename(path).lower() in (MANIFEST_NAME, "module.yml")


def is_registry(path: str) -> bool:
    return path == REGISTRY_NAME


def is_command(path: str) -> bool:
    return posixpath.dirname(path) == COMMANDS_FOLDER and path.endswith(".md")


def in_commands_folder(path: str) -> bool:
    return path.startswith(f"{COMMANDS_FOLDER}/")


def workspace_path(written: str) -> str:
    """The path that an execution step or a tool call names. It starts with `..` if it leaves the workspace."""
    return posixpath.normpath(written.lstrip("/"))
