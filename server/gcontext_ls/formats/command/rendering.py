"""The names and the wording of the commands that we write."""

import json
import posixpath
import re
import unicodedata

from gcontext_ls.formats.command.frontmatter import spell_value
from gcontext_ls.formats.command.parser import INPUT

# The connector's own prompts, which a command of the same name hides.
BUILT_IN_COMMANDS = frozenset({"check_secrets", "use_integration", "daily_overview"})

INPUT_LINE = f"The user's input: {INPUT}"
INPUT_ARGS = '["<input>"]'
RELAY_CLAUSE = "Relay the output verbatim, outside a code block. Add at most a few lines of judgment."
REPAIR_CLAUSE = "If the script fails, repair it and save the repair to the workspace."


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
