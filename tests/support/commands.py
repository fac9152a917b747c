"""Command files for tests: one correct command, with any of its parts replaced."""

from gcontext_ls.formats.command.rendering import RELAY_CLAUSE, REPAIR_CLAUSE
from tests.support import rules

PATH = "_commands/find.md"
FILES = {"_commands/find.py": "", "crm/other.py": ""}
FRONT = "---\ndescription: Find a member\n---\n"
STEP = 'Run `tool_run_script(path="/_commands/find.py", args=["<input>"])`.'


def command(front=FRONT, opening="Look up {{input}}.", step=STEP, relay=RELAY_CLAUSE, repair=REPAIR_CLAUSE):
    return front + "\n\n".join(filter(None, [opening, step, relay, repair])) + "\n"


def marked(text, path=PATH, only=""):
    return rules.marked(text, path, FILES, only=only)


def fixed(text):
    return rules.fixed(text, PATH, FILES)
