"""The two sets of values in a run: those to inject, and those to hide in its output."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gcontext_ls.disk import read_text
from gcontext_ls.errors import UserError
from gcontext_ls.runner.job import Preference
from gcontext_ls.runner.plan import RunPlan
from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.store.account import TOKEN_VARIABLE
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.disk_project import DiskProject
from gcontext_ls.workspace.environments import Venv

# These would put another installation's modules in front of the environment's own.
OTHER_INSTALLATIONS = ("PYTHONHOME", "PYTHONEXECUTABLE", "__PYVENV_LAUNCHER__")
_SHORTEST_SECRET = 8  # A shorter value may be an everyday word, and needs more evidence than its name.
_NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
_SHELL_WORD = re.compile(r"""[^\s;|&<>()"'`]+""")


class RunValues:
    """`.env` files count below `root`, and in and above `folders`."""

    def __init__(self, store: Store, root: Path | None, folders: Iterable[Path]) -> None:
        self.stored = store.values()
        self._store, self._root, self._folders = store, root, folders
        self._settings: Mapping[str, str] = {}

    def with_settings(self, settings: Mapping[str, str], injected: Mapping[str, str]) -> dict[str, str]:
        """The settings of manifests are a team's defaults, so the store and our own environment override them."""
        self._settings = settings
        return {name: value for name, value in settings.items() if name not in os.environ} | dict(injected)

    @cached_property
    def redactor(self) -> Redactor:
        """It reads the disk, so a run first asks for it once its child is starting."""
        from gcontext_ls.secrecy.ambient import is_inherited_credential
        from gcontext_ls.workspace.known_values import redactor_for

        known = redactor_for(self.stored, self._root, self._folders).values
        # A name that has a secret in the store may well have another one outside it.
        exported = [(name, os.environ[name]) for name in self.differing() if len(os.environ[name]) >= _SHORTEST_SECRET]
        misplaced = [setting for setting in self._settings.items() if is_inherited_credential(*setting)]
        return Redactor([*known, *exported, *misplaced])

    def differing(self) -> list[str]:
        """The stored names that our own environment gives another value."""
        names = (name for name, value in self.stored.items() if os.environ.get(name, value) != value)
        return sorted(name for name in names if name != TOKEN_VARIABLE)

    def to_inject(self, prefer: Preference | None, needed_names: Callable[[], Set[str]]) -> dict[str, str]:
        """Stops the run if a needed value is in doubt. `needed_names` is slow, so it is called only when one is."""
        from_environment = os.environ.keys() if prefer == "env" else set[str]()
        differing = self.differing() if prefer is None else []
        broken = self._store.broken_lines().keys() - from_environment
        if differing or broken:
            needed = needed_names()
            self._store.require_intact(sorted(broken & needed))
            if undecided := [name for name in differing if name in needed]:
                raise UserError(
                    f"Your environment and the secret store differ on {', '.join(undecided)}, so nothing ran. "
                    "Choose with `--prefer env` or `--prefer store`."
                )
        return {name: value for name, value in self.stored.items() if name not in from_environment}


def shell_variables(values: Mapping[str, str]) -> dict[str, str]:
    defaults = {"PYTHONIOENCODING": "utf-8"}  # A pipe on Windows would get a legacy code page.
    forced = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    usable = {name: value for name, value in values.items() if "=" not in name}
    variables = {**defaults, **os.environ, **usable, **forced}
    variables.pop(TOKEN_VARIABLE, None)
    return variables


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
