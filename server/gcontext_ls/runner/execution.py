"""Runs a script or a shell command to its end, with secrets injected and output scrubbed. Blocking."""

import marshal
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from gcontext_ls.errors import UserError
from gcontext_ls.runner.job import Job
from gcontext_ls.runner.plan import Plan, plan_job
from gcontext_ls.runner.process.child import run_child
from gcontext_ls.runner.process.model import Console, Launch, Outcome, Stopped
from gcontext_ls.runner.variables import script_variables, shell_variables
from gcontext_ls.store.hiding import scrubber_for
from gcontext_ls.store.store import read_values
from gcontext_ls.workspace.environments import Environment

_LAUNCHER = str(Path(__file__).with_name("launcher.py"))
# A URL's user and password, and the values in its query.
_URL_SECRETS = re.compile(r"(?<=://)[^\s/@]++(?=@)|(?<=[?&])[\w.-]{1,40}=[^\s&`)]++")
_MARSHAL_VERSION = 4  # Every Python that a script may ask for reads it.


def execute_script(job: Job, console: Console) -> Outcome:
    values = read_values()
    try:
        plan, environment = _prepare(job, values, console)
    except Stopped:
        return Outcome(128 + console.stop_signal)
    path = str(job.path.absolute()) if job.path else ""
    message = (plan.code, path, [str(job.path or "-c"), *job.args])
    # The launcher ignores its argument, which is there for people who read a list of processes.
    command = [str(environment.python), _LAUNCHER, path]
    variables = script_variables(values, environment)
    launch = Launch(command, variables, job.working_folder, marshal.dumps(message, _MARSHAL_VERSION))
    return _run(launch, values, console, job.timeout)


def execute_shell(text: str, cwd: Path, timeout: float, console: Console) -> Outcome:
    values = read_values()
    variables = shell_variables(values)
    if sys.platform == "win32":
        command = [os.environ.get("COMSPEC", "cmd.exe"), "/d", "/s", "/c", f'"{text}"']
    else:  # Through a variable, as other users can read a command line.
        command = ["/bin/sh", "-c", 'eval "unset GCONTEXT_COMMAND; $GCONTEXT_COMMAND"']
        variables["GCONTEXT_COMMAND"] = text
    return _run(Launch(command, variables, cwd), values, console, timeout)


def interpreter_for(job: Job, console: Console) -> Path:
    return _prepare(job, read_values(), console)[1].python


def _run(launch: Launch, values: Mapping[str, str], console: Console, timeout: float) -> Outcome:
    # The scrubber is built while the child starts.
    return run_child(launch, console, lambda: scrubber_for(values).stream(), timeout)


def _prepare(job: Job, values: Mapping[str, str], console: Console) -> tuple[Plan, Environment]:
    try:
        plan = plan_job(job)
        environment = plan.recipe.environment
        environment.mark_used()
        if job.refresh or not environment.is_ready():
            from gcontext_ls.runner.builder import build

            build(plan, environment, values, console)
    except UserError as error:  # It may quote a requirement, and so a URL with a password.
        raise UserError(scrubber_for(values).scrub(_URL_SECRETS.sub("****", str(error)))) from None
    if console.stop_signal:
        raise Stopped
    return plan, environment
