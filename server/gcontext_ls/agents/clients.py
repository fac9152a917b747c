"""What each client reads, and where. Paths start at the workspace's root."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from gcontext_ls.errors import UserError


class ServerList(NamedTuple):
    """A file that lists MCP servers, and the key under which it does."""

    path: str
    key: str = "mcpServers"


class HookList(NamedTuple):
    path: str
    before: str  # The client's names for the events before and after the use of a tool.
    after: str
    is_grouped: bool  # Hooks stand in groups, each with a `matcher`. A file without groups has a `version`.


class SkillFolder(NamedTuple):
    path: str
    # How it is told not to invoke a skill unasked: by a field in the frontmatter, or else by `agents/openai.yaml`.
    has_invocation_field: bool = True
    has_substitutions: bool = False  # It replaces `$ARGUMENTS` and `$1`, and runs !`command`.


class Client(NamedTuple):
    title: str
    server_lists: tuple[ServerList, ...]
    skills: SkillFolder | None
    hooks: HookList | None
    last_step: str  # What is left for the person to do.


def _claude_desktop_file() -> str:
    """It serves all workspaces, so its path is absolute."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 - Path.home raises where there is none
    folders = {
        "darwin": home / "Library/Application Support",
        "win32": os.environ.get("APPDATA") or home / "AppData/Roaming",
    }
    folder = folders.get(sys.platform) or os.environ.get("XDG_CONFIG_HOME") or home / ".config"
    return str(Path(folder, "Claude", "claude_desktop_config.json"))


def all_clients() -> dict[str, Client]:
    return {
        "claude-code": Client(
            "Claude Code",
            (ServerList(".mcp.json"),),
            SkillFolder(".claude/skills", has_substitutions=True),
            HookList(".claude/settings.json", "PreToolUse", "PostToolUse", is_grouped=True),
            "Start Claude Code in the workspace's root, and approve the server when it asks.",
        ),
        "cursor": Client(
            "Cursor",
            (ServerList(".cursor/mcp.json"),),
            SkillFolder(".cursor/skills"),
            HookList(".cursor/hooks.json", "preToolUse", "postToolUse", is_grouped=False),
            "Open the workspace's root in Cursor, and turn the server on in its MCP settings.",
        ),
        "codex": Client(
            "Codex",
            (ServerList(".codex/config.toml", "mcp_servers"),),
            SkillFolder(".agents/skills", has_invocation_field=False),
            HookList(".codex/hooks.json", "PreToolUse", "PostToolUse", is_grouped=True),
            "Start Codex in the workspace's root, trust the project, and trust the hooks with /hooks.",
        ),
        "copilot": Client(
            "GitHub Copilot",
            (ServerList(".vscode/mcp.json", "servers"), ServerList(".github/mcp.json")),  # For VS Code, and the CLI.
            SkillFolder(".github/skills"),
            HookList(".github/hooks/gcontext.json", "preToolUse", "postToolUse", is_grouped=False),
            "Start a new Copilot chat in the workspace's root, and trust the server when it asks.",
        ),
        "claude-desktop": Client(
            "Claude Desktop",
            (ServerList(_claude_desktop_file()),),
            None,
            None,
            "Quit Claude Desktop, and start it again.",
        ),
    }


def client_named(name: str) -> Client:
    clients = all_clients()
    if name not in clients:
        raise UserError(f"There is no such client. The clients are: {', '.join(clients)}.")
    return clients[name]
