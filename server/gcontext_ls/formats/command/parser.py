"""A slash command, `_commands/NAME.md`, and its execution steps: calls of the connector's tools, or sentences."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from gcontext_ls.formats.command.frontmatter import Frontmatter, parse_frontmatter
from gcontext_ls.text import Located, Span, content_start

INPUT = "{{input}}"
FRONTMATTER_KEYS: Mapping[str, str] = {
    "description": "One line that clients show beside the command's name.",
    "source": "The script that this command's own script was promoted from.",
    "checksums": "Written by `promote`, to tell later whether the original or the copy has changed.",
}

USAGE_LINE = re.compile(r"(?m)^Usage: `(/[^`\r\n]*+)`")
_HTML_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)
MAX_STEPS = 100
MAX_STEP_LENGTH = 4000

_TOOL = re.compile(r"tool_run_(script|shell)\b(`?[ \t]?\()?")
_STRING = (
    r'""".*?"""|"(?:[^"\\\r\n]|\\.)*+"'
    r"|(?<!\w)'(?:[^'\\\r\n]|\\.)*+'"
    r"|[\u201c\u2018][^\u201c\u2018\u201d\u2019\r\n]*+[\u201d\u2019]"
)
_TOKEN = re.compile(rf"{_STRING}|[()\[\]{{}},]|\n[ \t\r]*+\n|```", re.DOTALL)
# Any `path=` or `"path":` before an argument, past the `>` of a block quote.
_KEYWORD = re.compile(r"""[\s>]*+((?:["']?(\w++)["']?\s*+[=:]\s*+)?)""")
_PARAGRAPH_END = re.compile(r"(?<![:\r])\r?\n[ \t\r]*+\n")
_PROSE_PATH = re.compile(r"(?<![\w./-])(?!//)[\w./-]+\.py\b")  # Not the end of a URL.
_PROSE_ARGS = re.compile(r"\barg(?:ument)?s\b[^\[\r\n]{0,20}(\[[^\[\]]*+\])")
_DEPTH_CHANGES = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_QUOTES = "\"'`\u201c\u201d\u2018\u2019"


class StepArgument(NamedTuple):
    value: str  # As written.
    span: Span
    start: int  # Of its keyword, if it has one.

    @property
    def unquoted(self) -> Located:
        start = self.span.end - len(self.value.lstrip(_QUOTES))
        value = self.value.strip(_QUOTES)
        if not value:
            start = self.span.start + len(self.value) // 2
        return Located(value, Span(start, start + len(value)))


class Step(NamedTuple):
    span: Span
    tool: str  # "script" or "shell".
    arguments: dict[str, StepArgument]  # One with no keyword is `code`, the first parameter.
    is_call: bool  # Written as a whole call, and not as a sentence.

    @property
    def path(self) -> Located | None:
        return self.arguments["path"].unquoted if "path" in self.arguments else None

    @property
    def script(self) -> str:
        return self.path.value.lstrip("/") if self.path else ""

    @property
    def misnamed_path(self) -> StepArgument | None:
        """A script's path that is given under another keyword than `path`, or under none."""
        others = [each for name, each in self.arguments.items() if name not in ("args", "modules")]
        paths = (each for each in others if _PROSE_PATH.fullmatch(each.unquoted.value))
        return next(paths, None) if self.tool == "script" and not self.path else None

    @property
    def modules(self) -> list[str]:
        return [module.value for module in self.located_modules]

    @property
    def located_modules(self) -> list[Located]:
        if not (written := self.arguments.get("modules")):
            return []
        names = re.finditer(r"[\w./-]+", written.value)
        return [Located(name[0], Span(*name.span()).shifted(written.span.start)) for name in names]


@dataclass(frozen=True)
class Command:
    text: str
    description: str
    body: Span  # What follows the frontmatter.
    scripts: tuple[Located, ...]  # The `path` of each execution step, as written.
    takes_input: bool
    frontmatter: Frontmatter | None
    steps: tuple[Step, ...]
    wording: str  # The text with all but the body's instructions blanked, so offsets are the same.

    @property
    def source(self) -> str:
        field = self.frontmatter and self.frontmatter.field("source")
        return field.value if field else ""

    @property
    def checksums(self) -> list[str]:
        field = self.frontmatter and self.frontmatter.field("checksums")
        return field.value.split() if field else []

    @property
    def usage(self) -> str:
        found = USAGE_LINE.search(self.text, self.body.start)
        return found[1] if found else ""


def parse_command(text: str) -> Command:
    frontmatter = parse_frontmatter(text)
    body = Span(_body_start(text, frontmatter), len(text))
    wording = " " * body.start + _HTML_COMMENT.sub(_blanked, body.of(text))
    steps = tuple(_steps(wording, body.start))
    scripts = tuple(path for step in steps if (path := step.path))
    description = frontmatter and frontmatter.field("description")
    takes_input = INPUT in body.of(text)
    return Command(
        text, description.value if description else "", body, scripts, takes_input, frontmatter, steps, wording
    )


def _body_start(text: str, frontmatter: Frontmatter | None) -> int:
    if not frontmatter:
        return content_start(text)
    if not frontmatter.closer:
        return frontmatter.content.end
    rest_of_line = re.compile(r"[ \t]*+(?:\r\n?|\n)?").match(text, frontmatter.closer.end)
    return rest_of_line.end() if rest_of_line else frontmatter.closer.end


def _blanked(comment: re.Match[str]) -> str:
    return " " * len(comment[0]) if comment[1] else comment[0]


def _steps(text: str, start: int) -> Iterator[Step]:
    for _ in range(MAX_STEPS):
        tool = _TOOL.search(text, start)
        if not tool:
            return
        limit = min(len(text), tool.end() + MAX_STEP_LENGTH)
        step = _call(text, tool, limit) if tool[2] else None
        if not (step and step.arguments) and tool[1] == "script":
            step = _sentence(text, tool, limit)
        if step and step.arguments:
            yield step
        start = step.span.end if step else tool.end()


def _call(text: str, tool: re.Match[str], limit: int) -> Step | None:
    """None if nothing closes it."""
    arguments: dict[str, StepArgument] = {}
    start, depth = tool.end(), 0
    for token in _TOKEN.finditer(text, start, limit):
        if token[0][0] in "\n`":
            break
        if not depth and token[0] in ",)":
            keyword = _KEYWORD.match(text, start, token.start())
            assert keyword
            value = text[keyword.end() : token.start()].rstrip()
            if value.strip(".\u2026"):
                span = Span(0, len(value)).shifted(keyword.end())
                arguments.setdefault(keyword[2] or "code", StepArgument(value, span, keyword.start(1)))
            if token[0] == ")":
                is_json = "code" in arguments and arguments["code"].value.startswith("{")
                return None if is_json else Step(Span(tool.start(), token.end()), tool[1], arguments, True)
            start = token.end()
        depth = max(0, depth + _DEPTH_CHANGES.get(token[0], 0))
    return None


def _sentence(text: str, tool: re.Match[str], limit: int) -> Step | None:
    """As in: call `tool_run_script` with path `/a.py` and args `["x"]`."""
    stops = _PARAGRAPH_END.search(text, tool.end(), limit), _TOOL.search(text, tool.end(), limit)
    limit = min([limit, *(stop.start() for stop in stops if stop)])
    line_start = text.rfind("\n", max(0, tool.start() - 200), tool.start()) + 1 or max(0, tool.start() - 200)
    path = _PROSE_PATH.search(text, tool.end(), limit) or _PROSE_PATH.search(text, line_start, tool.start())
    if not path:
        return None
    arguments = {"path": StepArgument(path[0], Span(*path.span()), path.start())}
    if args := _PROSE_ARGS.search(text, tool.end(), limit):
        arguments["args"] = StepArgument(args[1], Span(*args.span(1)), args.start())
    end = max(tool.end(), *(argument.span.end for argument in arguments.values()))
    return Step(Span(tool.start(), end), "script", arguments, False)
