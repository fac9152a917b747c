"""The names and the wording of the commands that we write, and edits to a command."""

import json
import posixpath
import re
import unicodedata

from gcontext_ls.formats.command.frontmatter import Field, Frontmatter, spell_value
from gcontext_ls.formats.command.parser import INPUT, Command, Step
from gcontext_ls.text import Edit, Span, line_at, newline_of, next_line_start

# The connector's own prompts, which a command of the same name hides.
BUILT_IN_COMMANDS = frozenset({"check_secrets", "use_integration", "daily_overview"})

INPUT_LINE = f"The user's input: {INPUT}"
INPUT_ARGS = '["<input>"]'
RELAY_CLAUSE = "Relay the output verbatim, outside a code block. Add at most a few lines of judgment."
REPAIR_CLAUSE = "If the script fails, repair it and save the repair to the workspace."
_MISTYPED_CLOSER = r"(?:[-\u2013\u2014]++|- - -)[ \t]*+(?=[\r\n])"


def stem_of(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def slug_of(script: str) -> str:
    """The name that a script's command gets by default: `find_member.py` gives `find-member`."""
    plain = unicodedata.normalize("NFKD", stem_of(script)).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "-", plain).lower()))


def title_of(path: str) -> str:
    """A description for want of a better one: `find-member.md` gives "Find member"."""
    return " ".join(re.split(r"[-_\s]+", stem_of(path))).strip().capitalize() or "Run the script"


def render_step(script: str, takes_input: bool) -> str:
    args = f", args={INPUT_ARGS}" if takes_input else ""
    return f"Run `tool_run_script(path={json.dumps('/' + script, ensure_ascii=False)}{args})`."


def render_command(script: str, description: str, *, takes_input: bool, source: str | None = None) -> str:
    """Paths are relative to the root."""
    fields = {"description": description} | ({"source": f"/{source}"} if source else {})
    frontmatter = "".join(f"{key}: {spell_value(value)}\n" for key, value in fields.items())
    step = render_step(script, takes_input)
    opening = [INPUT_LINE, f"{step} Put the user's input in place of `<input>`."] if takes_input else [step]
    return f"---\n{frontmatter}---\n\n" + "\n\n".join([*opening, RELAY_CLAUSE, REPAIR_CLAUSE]) + "\n"


def append_paragraph(text: str, paragraph: str) -> tuple[Edit, ...]:
    newline = newline_of(text)
    gap = newline if text.endswith(("\n", "\r")) else newline + newline
    return (Edit.insert(len(text), gap + paragraph + newline),)


def declare_input(command: Command) -> tuple[Edit, ...]:
    """Open the body with the user's input."""
    text, start, newline = command.text, command.body.start, newline_of(command.text)
    before = "" if line_at(text, start).start == start else newline
    after = newline if text.startswith(newline, start) else newline + newline
    return (Edit.insert(start, before + INPUT_LINE + after),)


def pass_input(text: str, step: Step) -> tuple[Edit, ...]:
    """Make the input a step's first argument."""
    args = step.arguments.get("args")
    is_plain = step.is_call and step.arguments.keys() <= {"path", "args", "modules"}
    if not is_plain or step.span.of(text).count('"') % 2 or (args and not args.value.startswith("[")):
        return ()
    if not args:
        return (Edit.insert(max(each.span.end for each in step.arguments.values()), f", args={INPUT_ARGS}"),)
    if args.value.strip("[] "):
        return (Edit.insert(args.span.start + 1, INPUT_ARGS[1:-1] + ", "),)
    return (Edit(args.span, INPUT_ARGS),)


def close_frontmatter(text: str, frontmatter: Frontmatter) -> tuple[Edit, ...]:
    newline, end = newline_of(text), frontmatter.content.end
    if mistyped := re.compile(_MISTYPED_CLOSER).match(text, end):
        return (Edit(Span(*mistyped.span()), "---"),)
    return (Edit.insert(end, f"---{newline}" if text[end - 1] in "\r\n" else f"{newline}---{newline}"),)


def description_line(command: Command, path: str) -> str:
    """For want of a better one: from the first heading, or the file's name."""
    heading = re.search(r"(?m)^#+ +(\w[^\r\n]{0,200})", command.body.of(command.text))
    return f"description: {spell_value(heading[1] if heading else title_of(path))}"


def respell_description(text: str, field: Field, *, move_to: int | None = None) -> tuple[Edit, ...]:
    """Write it on one line, below its comments."""
    margin, newline = text[field.lines.start : field.key.span.start].rstrip("\"'"), newline_of(text)
    written = newline.join(margin + line for line in [*field.comments, f"description: {spell_value(field.value)}"])
    if move_to is None:
        return (Edit(field.lines, written),)
    removal = Edit(Span(field.lines.start, next_line_start(text, field.lines.end)), "")
    return removal, Edit.insert(move_to, written + newline)
