"""The variables of a run's process, and the names that its code reads."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from gcontext_ls.disk import read_text
from gcontext_ls.errors import UserError
from gcontext_ls.runner.plan import RunPlan
from gcontext_ls.runner.process.model import Launch
from gcontext_ls.store.account import TOKEN_VARIABLE
from gcontext_ls.workspace.disk_project import DiskProject
from gcontext_ls.workspace.environments import Venv

# These would put another installation's modules in front of the environment's own.
OTHER_INSTALLATIONS = ("PYTHONHOME", "PYTHONEXECUTABLE", "__PYVENV_LAUNCHER__")
_NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
_SHELL_WORD = re.compile(r"""[^\s;|&<>()"'`]+""")


def shell_variables(values: Mapping[str, str]) -> dict[str, str]:
    defaults = {"PYTHONIOENCODING": "utf-8"}  # A pipe on Windows would get a legacy code page.
    forced = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    usable = {name: value for name, value in values.items() if "=" not in name}
    variables = {**defaults, **os.environ, **usable, **forced}
    variables.pop(TOKEN_VARIABLE, None)
    return variables


def shell_launch(command: str, variables: Mapping[str, str], cwd: Path, until: ExitStack) -> Launch:
    if sys.platform == "win32":
        from gcontext_ls.runner.cmd import cmd_command

        return Launch(cmd_command(command, until), variables, cwd)
    # Through a variable, as other users can read a command line.
    shell = ["/bin/sh", "-c", 'eval "unset GCONTEXT_COMMAND; $GCONTEXT_COMMAND"']
    return Launch(shell, {**variables, "GCONTEXT_COMMAND": command}, cwd)


def script_variables(values: Mapping[str, str], venv: Venv) -> dict[str, str]:
    """As in an activated environment, so that `python` and the dependencies' programs are found first."""
    variables = {name: value for name, value in shell_variables(values).items() if name not in OTHER_INSTALLATIONS}
    search_path = f"{venv.python.parent}{os.pathsep}{variables.get('PATH', os.defpath)}"
    return variables | {"PATH": search_path, "VIRTUAL_ENV": str(venv.folder)}


def names_in_script(plan: RunPlan) -> set[str]:
    """What the script and the files that it imports read from the environment, and what its modules declare."""
    from gcontext_ls.db.sources import parse_python
    from gcontext_ls.semantic.environ import env_reads, needed_variables
    from gcontext_ls.semantic.helpers import helpers

    path = plan.job.path.resolve() if plan.job.path else plan.job.working_folder.resolve() / "<code>"
    project = DiskProject(Path(path.anchor), is_workspace=False)
    text = plan.code if isinstance(plan.code, str) else plan.code.decode(errors="surrogateescape")
    script = parse_python(path.relative_to(project.folder).as_posix(), text, project)
    # A helper's function may be called in a way that the analysis cannot follow.
    in_helpers = (read.name for helper in helpers(script) for read in env_reads(helper))
    return {*plan.declared_secrets, *needed_variables(script), *in_helpers}


def names_in_command(command: str, cwd: Path) -> set[str]:
    """Nobody can say what a program reads, so this is each word of the command and of the text files that it names.

    A variable that the command itself sets, and does not also expand, is left out.
    """
    names = set(re.findall(_NAME, command))
    for word in set(_SHELL_WORD.findall(command)):
        with suppress(UserError, ValueError):  # Most words name no file.
            names.update(re.findall(_NAME, read_text(cwd / word)))
    assigned = set(re.findall(rf"\b({_NAME})=", command))
    expanded = set(re.findall(rf"(?:\$\{{?|%)({_NAME})", command))
    return names - (assigned - expanded)
