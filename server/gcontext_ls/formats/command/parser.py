"""A slash command: `_commands/NAME.md`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from gcontext_ls.formats.command.frontmatter import Frontmatter, parse_frontmatter
from gcontext_ls.formats.command.steps import Step, find_steps
from gcontext_ls.text import Located, Span, content_start

INPUT = "{{input}}"
FRONTMATTER_KEYS: Mapping[str, str] = {
    "description": "One line that clients show beside the command's name.",
    "source": "The script that this command's own script was promoted from.",
}

_HTML_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)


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


def parse_command(text: str) -> Command:
    frontmatter = parse_frontmatter(text)
    body = Span(_body_start(text, frontmatter), len(text))
    wording = " " * body.start + _HTML_COMMENT.sub(_blanked, body.of(text))
    steps = tuple(find_steps(wording, body.start))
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
