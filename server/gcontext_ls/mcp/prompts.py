"""Each `_commands/NAME.md` as a prompt, which clients show as a slash command."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NoReturn

from mcp import types
from mcp.shared.exceptions import MCPError

from gcontext_ls.errors import UserError
from gcontext_ls.formats.command.parser import INPUT, Command
from gcontext_ls.formats.layout import COMMANDS_FOLDER
from gcontext_ls.mcp.redaction import as_unicode
from gcontext_ls.mcp.served import ServedWorkspace
from gcontext_ls.text import LINE_END
from gcontext_ls.workspace.watcher import Watcher

_ARGUMENT = types.PromptArgument(name="input", description=f"Takes the place of {INPUT}", required=False)


class Prompts:
    def __init__(self, served: ServedWorkspace) -> None:
        self._served = served
        self._announced = self._outline()
        self.listeners: list[Callable[[], Awaitable[None]]] = []

    async def listing(self) -> list[types.Prompt]:
        commands = await self._served.run(self._commands)
        written = {name: command.description for name, command in commands.items()}
        descriptions = await self._served.redaction.reply(written)
        return [
            types.Prompt(
                name=name,
                description=descriptions[name] or f"The command in /_commands/{name}.md",
                arguments=[_ARGUMENT] if command.takes_input else [],
            )
            for name, command in commands.items()
        ]

    async def get(self, name: str, given: str) -> types.GetPromptResult:
        command = (await self._served.run(self._commands)).get(name)
        if command is None:
            raise MCPError(types.INVALID_PARAMS, "The workspace has no command of that name. List the prompts again.")
        # One pass, so whatever the input holds stays text.
        text = command.body.of(command.text).strip().replace(INPUT, given.strip())
        description, text = await self._served.redaction.reply([command.description, text])
        message = types.PromptMessage(
            role="user", content=types.TextContent(type="text", text=LINE_END.sub("\n", text))
        )
        return types.GetPromptResult(description=description or None, messages=[message])

    async def announce_changes(self) -> None:
        with suppress(UserError):  # The next request says what is wrong with the workspace.
            outline = await self._served.run(self._outline)
            if outline != self._announced:
                self._announced = outline
                for listener in self.listeners:
                    await listener()

    async def watch(self) -> NoReturn:
        changed, loop = asyncio.Event(), asyncio.get_running_loop()
        with Watcher(lambda: loop.call_soon_threadsafe(changed.set)) as watcher:
            watcher.watch([self._served.workspace.root / COMMANDS_FOLDER])
            while True:
                await changed.wait()
                changed.clear()
                await self.announce_changes()

    def _outline(self) -> dict[str, tuple[str, bool]]:
        return {name: (command.description, command.takes_input) for name, command in self._commands().items()}

    def _commands(self) -> dict[str, Command]:
        """A file that cannot be read has no text, and is left out."""
        workspace = self._served.workspace
        return {
            as_unicode(name): command
            for path, command in workspace.project.commands.items()
            if (name := PurePosixPath(path).stem).lower() != "readme" and not name.startswith(".")
            if command.text and self._served.allows(workspace.root / path)
        }
