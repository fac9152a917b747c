"""The step from a stored script to a command."""

from collections.abc import Iterator

from gcontext_ls.db.project import Project
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.command.rendering import render_command, slug_of, stem_of
from gcontext_ls.formats.layout import COMMANDS_FOLDER
from gcontext_ls.rules.model import Action, Example, Fix, Problem, Severity, rule
from gcontext_ls.semantic.declared import commanded_scripts
from gcontext_ls.semantic.scripts import first_line, is_script

_SCRIPT = '"""List the open invoices."""\n\nprint("No invoice is open.")\n'
_COMMAND = render_command("billing/open_invoices.py", "List the open invoices")


@rule(
    "script-no-command",
    Severity.HINT,
    PythonSource,
    Example("billing/open_invoices.py", _SCRIPT, _SCRIPT, good_files={"_commands/open-invoices.md": _COMMAND}),
)
def no_command(source: PythonSource) -> Iterator[Problem]:
    """A script that is run often has no slash command.

    The hint appears from its third run on this machine, and `gcontext-ls promote` writes the command. Helper modules,
    tests and files whose name starts with `_` get no hint.
    """
    if source.path in source.project.often_run and not _has_command(source.project, source.path) and is_script(source):
        yield Problem(
            first_line(source),
            "This script is run often, but has no command, so people cannot call it by name. Promote it.",
            (Fix("Promote to command", automatic=False, action=Action.PROMOTE),),
        )


def _has_command(project: Project, script: str) -> bool:
    namesakes = (f"{COMMANDS_FOLDER}/{name(script)}.md" for name in (slug_of, stem_of))
    return script in commanded_scripts(project) or any(each in project.commands for each in namesakes)
