"""Starting points for a script, a module and a command, in LSP snippet syntax."""

import posixpath
import re
from collections.abc import Mapping

from gcontext_ls.formats.command.rendering import render_command, slug_of

UNWRITTEN_DESCRIPTION = "Say what this shows"

_SCRIPT = '''\
# /// script
# dependencies = [$1]
# ///
"""${2:DESCRIPTION}. Read-only."""

import sys


def main() -> None:
    if len(sys.argv) < 2:
        print("Usage: ${3:script} <${4:identifier}>")
        sys.exit(1)
    ${4:identifier} = sys.argv[1]
    print("#", ${4:identifier})$0


if __name__ == "__main__":
    main()
'''.replace("DESCRIPTION", UNWRITTEN_DESCRIPTION)

_MODULE = """\
description: ${1:What this service is for}
dependencies:
  - ${2:httpx>=0.28}
secrets:
  - ${3:ACME_API_KEY}
"""

SNIPPETS: Mapping[str, str] = {
    "script": _SCRIPT,
    "module": _MODULE,
    "command": render_command("_commands/${2:$TM_FILENAME_BASE}.py", "DESCRIPTION", ["<input>"]).replace(
        "DESCRIPTION", "${1:What this command shows}"
    ),
}


def expand(snippet: str) -> str:
    """A snippet as it stands when every default is accepted."""
    return re.sub(r"\$\{\d:([^}]*)\}|\$\d", r"\1", snippet)


def snippet_for(kind: str, path: str) -> str:
    """With defaults that suit the file: its own name in the usage line, and its module's in the key's."""
    folder, name = posixpath.split(path)
    usage = slug_of(name.removesuffix(".py")) or "script"
    service = slug_of(posixpath.basename(folder)).replace("-", "_").upper()
    key = f"{service}_API_KEY" if service[:1].isalpha() else "ACME_API_KEY"
    return SNIPPETS[kind].replace("${3:script}", f"${{3:{usage}}}").replace("ACME_API_KEY", key)
