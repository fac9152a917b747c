"""File tools, so that a client with no access of its own can repair a script and save the repair."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from gcontext_ls.disk import MAX_FILE_BYTES, read_text, stamp, write_text
from gcontext_ls.errors import UserError
from gcontext_ls.mcp.desk import Desk, as_unicode, current_scrubber, scrubbed
from gcontext_ls.mcp.masks import refuse_written_masks, replace_as_seen
from gcontext_ls.mcp.toolbox import ALTERS, READS, REPLACES, Tool
from gcontext_ls.text import LINE_END, LineIndex

MAX_ENTRIES = 1000
MAX_READ_CHARACTERS = 200_000


class FileTools:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def tools(self) -> list[Tool]:
        return [
            Tool(self.tool_list_dir, "List a folder", READS),
            Tool(self.tool_read_file, "Read a file", READS),
            Tool(self.tool_write_file, "Write a file", REPLACES),
            Tool(self.tool_edit_file, "Edit a file", ALTERS),
        ]

    async def tool_list_dir(self, path: str = "/", depth: int = 1) -> list[dict[str, str]]:
        """List a folder of the workspace, `depth` levels down. Each entry has a `path`, and a `type` of file or dir."""
        return await scrubbed(await self._desk.do(partial(self._list, path, max(depth, 1))))

    async def tool_read_file(self, path: str, offset: int = 0, limit: int = 0, line_numbers: bool = False) -> str:
        """Read a text file of the workspace, with each secret value shown as «NAME». `offset` skips that many lines,
        and `limit` gives at most that many (0 for all).
        """
        # Scrubbed whole, before lines are chosen: a value may span several.
        text = await self._desk.do(lambda: as_unicode(current_scrubber().scrub(read_text(self._desk.resolve(path)))))
        return _view(text, max(offset, 0), max(limit, 0), line_numbers)

    async def tool_write_file(self, path: str, content: str) -> dict[str, Any]:
        """Create or replace a text file of the workspace, and any folders above it. Returns the file's `findings`."""
        return await scrubbed(await self._desk.do(partial(self._save, path, partial(_in_style, content))))

    async def tool_edit_file(self, path: str, old_text: str, new_text: str) -> dict[str, Any]:
        """Replace the one occurrence of `old_text` in a file of the workspace. Returns the file's `findings`."""

        def edited(before: str | None) -> str:
            if before is None:
                raise UserError(f"There is no file {path}. Create it with tool_write_file.")
            return replace_as_seen(before, _in_style(old_text, before), _in_style(new_text, before), current_scrubber())

        return await scrubbed(await self._desk.do(partial(self._save, path, edited)))

    def _list(self, written: str, depth: int) -> list[dict[str, str]]:
        entries: list[dict[str, str]] = []
        pending = [(self._desk.resolve(written), depth)]
        for folder, levels in pending:
            for child in filter(self._desk.allows, _children(folder)):
                entries.append({"path": self._desk.shown(child), "type": "dir" if child.is_dir() else "file"})
                if levels > 1 and child.is_dir() and not child.is_symlink() and not child.name.startswith("."):
                    pending.append((child, levels - 1))
                if len(entries) == MAX_ENTRIES:
                    return [*entries, {"path": f"(only the first {MAX_ENTRIES} entries are listed)", "type": "note"}]
        return sorted(entries, key=lambda entry: entry["path"])

    def _save(self, written: str, rewrite: Callable[[str | None], str]) -> dict[str, Any]:
        path = self._desk.resolve(written)
        before = read_text(path) if stamp(path) else None
        after = rewrite(before)
        if "\0" in after or len(after.encode(errors="replace")) > MAX_FILE_BYTES:
            raise UserError(f"Only text of up to {MAX_FILE_BYTES >> 20} MiB can be saved, so nothing was written.")
        refuse_written_masks(before or "", after, current_scrubber())
        write_text(path, after)
        return {"path": self._desk.shown(path), "ok": True, "findings": self._desk.findings([path])}


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(child for child in folder.iterdir() if child.name != ".git")
    except OSError as error:
        raise UserError(f"Cannot list {folder}: {error.strerror}.") from None


def _in_style(text: str, existing: str | None) -> str:
    """With the line ends that the file already has, unless it has none or a mixture."""
    line_ends = set(LINE_END.findall(existing or ""))
    return LINE_END.sub(line_ends.pop(), text) if len(line_ends) == 1 else text


def _view(text: str, offset: int, limit: int, line_numbers: bool) -> str:
    starts = [start for start in LineIndex(text).starts if start < len(text)]
    lines = [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=False)]
    shown: list[str] = []
    room = MAX_READ_CHARACTERS
    for number, line in enumerate(lines[offset : offset + limit if limit else None], offset + 1):
        if shown and len(line) > room:
            break
        kept = line if len(line) <= room else f"{line[:room]}[… the rest of this line was cut …]\n"
        shown.append(f"{number}\t{kept}" if line_numbers else kept)
        room -= len(line)
    if len(shown) == len(lines):
        return "".join(shown)
    if not shown:
        return f"[the file has only {len(lines)} lines]"
    return f"{''.join(shown)}\n[lines {offset + 1} to {offset + len(shown)} of {len(lines)}]"
