"""The frontmatter of a command, and its description."""

import re
from collections.abc import Iterator

from gcontext_ls.db.sources import CommandSource
from gcontext_ls.formats.command.frontmatter import Frontmatter, spell_value
from gcontext_ls.formats.command.rendering import title_of
from gcontext_ls.formats.spelling import near_miss
from gcontext_ls.rules.command.common import example, unless_readme
from gcontext_ls.rules.model import Fix, Problem, Severity, rule
from gcontext_ls.text import Edit, Span, content_start, line_at, newline_of, next_line_start

_DESCRIPTION = "description: Find a member by email\n"
_MISTYPED_CLOSER = r"(?:[-\u2013\u2014]++|- - -)[ \t]*+(?=[\r\n])"
_NO_DESCRIPTION = "so clients list the command without saying what it does"


@rule("command-no-frontmatter", Severity.WARNING, CommandSource, example(f"---\n{_DESCRIPTION}---\n\n", ""))
@unless_readme
def no_frontmatter(source: CommandSource) -> Iterator[Problem]:
    """A command has no frontmatter.

    Its `description` is what people see when they pick a command. It goes between two `---` lines at the very top.
    """
    if source.command.frontmatter:
        return
    text, newline = source.text, newline_of(source.text)
    start = content_start(text)
    first = line_at(text, len(text) - len(text[start:].lstrip()))
    if first.of(text).startswith("description:"):
        following = line_at(text, next_line_start(text, first.end))
        closer = () if following.of(text).strip() == "---" else (Edit.insert(first.end, f"{newline}---"),)
        fix = Fix("Put the description between `---` lines", (Edit(Span(start, first.start), f"---{newline}"), *closer))
    else:
        lines = "---", _description_line(source), "---", "", ""
        fix = Fix("Add frontmatter", (Edit.insert(start, newline.join(lines)),), automatic=False)
    yield Problem(
        first,
        f"This command does not start with frontmatter, {_NO_DESCRIPTION}. "
        "Start the file with `---`, a `description:` line and `---`.",
        (fix,),
    )


@rule("command-unclosed-frontmatter", Severity.ERROR, CommandSource, example("email\n---\n", "email\n"))
@unless_readme
def unclosed_frontmatter(source: CommandSource) -> Iterator[Problem]:
    """A command's frontmatter has no closing `---`.

    The fields are then sent to the agent as instructions. If the body has a horizontal rule, everything above that
    rule is taken for frontmatter and never reaches the agent.
    """
    frontmatter, text = source.command.frontmatter, source.text
    if not frontmatter or frontmatter.closer:
        return
    newline, end = newline_of(text), frontmatter.content.end
    edit = Edit.insert(end, newline * (text[end - 1] not in "\r\n") + f"---{newline}")
    if mistyped := re.compile(_MISTYPED_CLOSER).match(text, end):
        edit = Edit(Span(*mistyped.span()), "---")
    yield Problem(
        frontmatter.opener,
        "This frontmatter is not closed before the body starts, so the two cannot be told apart. "
        "Add a `---` line after its last field.",
        (Fix("Close the frontmatter", (edit,)),),
    )


@rule("command-no-description", Severity.WARNING, CommandSource, example("description:", "descripton:"))
@unless_readme
def no_description(source: CommandSource) -> Iterator[Problem]:
    """A command's frontmatter has no `description`, or an empty one.

    Clients show it beside the command's name. The key is in lower case, and at the top level.
    """
    frontmatter = source.command.frontmatter
    if not frontmatter or not frontmatter.closer or source.command.description:
        return
    line = _description_line(source)
    if field := frontmatter.field("description"):
        rest = line_at(source.text, field.written.start)
        edit = Edit(Span(field.lines.start, rest.end), " ".join([line, *field.comments[:1]]))
        message = f"The description is empty, {_NO_DESCRIPTION}. Write one line."
        yield Problem(field.key.span, message, (Fix("Add a description", (edit,), automatic=False),))
    elif misspelt := _misspelt_key(frontmatter):
        message = f"`{misspelt.of(source.text)}` is not read, {_NO_DESCRIPTION}. Write `description`."
        yield Problem(misspelt, message, (Fix("Write `description`", (Edit(misspelt, "description"),)),))
    else:
        edit = Edit.insert(frontmatter.content.end, line + newline_of(source.text))
        message = f"The frontmatter has no `description`, {_NO_DESCRIPTION}. Add one line."
        yield Problem(frontmatter.opener, message, (Fix("Add a description", (edit,), automatic=False),))


def _misspelt_key(frontmatter: Frontmatter) -> Span | None:
    for field in frontmatter.fields[:100]:
        key = field.key.value.lower()
        if key in ("desc", "description") or near_miss(key, ["description"]):
            return field.key.span
    return None


def _description_line(source: CommandSource) -> str:
    heading = re.search(r"(?m)^#+ +(\w[^\r\n]{0,200})", source.command.body.of(source.text))
    return f"description: {spell_value(heading[1] if heading else title_of(source.path))}"
