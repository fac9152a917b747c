"""The environment variables of each kind of child."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from gcontext_ls.secrecy.scrubber.stream import Scrubber
from gcontext_ls.store.account import TOKEN_VARIABLE
from gcontext_ls.workspace.environments import Environment

# These would put another installation's modules in front of the environment's own.
_OTHER_INSTALLATIONS = ("PYTHONHOME", "PYTHONEXECUTABLE", "__PYVENV_LAUNCHER__")
# These would make uv build somewhere else, or hold the generated header to a lock file that it lacks.
_UV_OVERRIDES = ("UV_PROJECT", "UV_PROJECT_ENVIRONMENT", "UV_WORKING_DIR", "UV_LOCKED", "UV_FROZEN", "UV_ENV_FILE")
# uv cannot work without these, so a stored value that happens to be part of a path does not remove them.
_ESSENTIAL = ("PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "TMPDIR", "TEMP", "TMP")


def shell_variables(values: Mapping[str, str]) -> dict[str, str]:
    defaults = {"PYTHONIOENCODING": "utf-8"}  # A pipe on Windows would get a legacy code page.
    forced = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    usable = {name: value for name, value in values.items() if "=" not in name}
    variables = {**defaults, **os.environ, **usable, **forced}
    variables.pop(TOKEN_VARIABLE, None)
    return variables


def script_variables(values: Mapping[str, str], environment: Environment) -> dict[str, str]:
    """As in an activated environment, so that `python` and the dependencies' programs are found first."""
    variables = {name: value for name, value in shell_variables(values).items() if name not in _OTHER_INSTALLATIONS}
    search_path = f"{environment.python.parent}{os.pathsep}{variables.get('PATH', os.defpath)}"
    return variables | {"PATH": search_path, "VIRTUAL_ENV": str(environment.folder)}


def uv_variables(values: Mapping[str, str], scrubber: Scrubber, environment: Environment) -> dict[str, str]:
    """Ours, less each that has a stored name or holds a secret: uv hands them all to the packages that it builds."""
    withheld = {*values, TOKEN_VARIABLE, *_OTHER_INSTALLATIONS, *_UV_OVERRIDES}
    variables = {
        name: value
        for name, value in os.environ.items()
        if name in _ESSENTIAL or not (name in withheld or scrubber.find(value))
    }
    # With our own Python last on the path, uv need not download one where the user has none.
    own_python = Path(sys.base_prefix, "" if sys.platform == "win32" else "bin")
    search_path = f"{variables.get('PATH', os.defpath)}{os.pathsep}{own_python}"
    forced = {"PYTHONDONTWRITEBYTECODE": "1", "UV_NO_WRAP": "1"}  # We read uv's messages, so they must come whole.
    return variables | forced | {"PATH": search_path, "VIRTUAL_ENV": str(environment.folder)}
