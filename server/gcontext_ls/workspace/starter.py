"""The files that a new workspace starts with, in a folder that has no scripts."""

from pathlib import Path

from gcontext_ls.disk import write_text
from gcontext_ls.errors import UserError
from gcontext_ls.formats import layout
from gcontext_ls.formats.command.rendering import render_command
from gcontext_ls.formats.header.edits import render_header
from gcontext_ls.semantic.drift import checksums
from gcontext_ls.workspace.roots import find_root, named_root

NEW_REGISTRY = """\
# The names of this workspace's secrets, each with a description. Never a value.
# Add one with: gcontext-ls secrets register STRIPE_API_KEY --description "Read-only key"
"""
_MANIFEST = """\
description: A first module, to copy or to delete
# A module may also list `dependencies` and `secrets`, one `- item` to a line.
"""
_INFO = """\
---
type: Integration
title: Hello
---

A module is a folder for one service: this page, a `module.yaml`, and scripts.
`greet.py` is a stored script, and `/greet` is the command that it was promoted to.
"""
_SCRIPT = '''\
"""Greet someone by name. Read-only."""

import sys


def main() -> None:
    if len(sys.argv) < 2 or not sys.argv[1].strip():
        print("Usage: greet <name>")
        sys.exit(1)
    print(f"# Hello, {sys.argv[1]}!")


if __name__ == "__main__":
    main()
'''

STARTER_SCRIPT = "hello/greet.py"
_COMMAND_SCRIPT = f"{layout.COMMANDS_FOLDER}/greet.py"


def init_workspace(folder: Path) -> list[Path]:
    """The files that were written. It replaces none, and adds no sample to a workspace that is in use."""
    folder = named_root(folder)
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a folder, or one that does not exist yet.")
    sample = _sample()
    is_taken = any((folder / path).parent.exists() for path in sample)
    in_use = folder.is_dir() and find_root(folder) == folder
    files = {layout.REGISTRY_NAME: NEW_REGISTRY} | ({} if in_use or is_taken else sample)
    written = [folder / path for path in files if not (folder / path).exists() and not (folder / path).is_symlink()]
    for path in written:
        write_text(path, files[path.relative_to(folder).as_posix()], replace=False)
    return written


def _sample() -> dict[str, str]:
    script = f"{render_header([])}{_SCRIPT}"
    command = render_command(
        _COMMAND_SCRIPT,
        "Greet someone by name. Read-only.",
        ["<input>"],
        "<name>",
        source=STARTER_SCRIPT,
        checksums=checksums(script, script),
    )
    return {
        f"hello/{layout.MANIFEST_NAME}": _MANIFEST,
        "hello/info.md": _INFO,
        STARTER_SCRIPT: script,
        _COMMAND_SCRIPT: script,
        f"{layout.COMMANDS_FOLDER}/greet.md": command,
    }
