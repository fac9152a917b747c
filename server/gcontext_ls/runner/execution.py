"""Runs a script or a shell command to its end, with secrets injected and output redacted. Blocking."""

import marshal
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gcontext_ls.errors import UserError
from gcontext_ls.runner.injection import RunValues, names_in_command, names_in_script, script_variables, shell_variables
from gcontext_ls.runner.job import Job, ShellJob
from gcontext_ls.runner.plan import RunPlan, plan_job
from gcontext_ls.runner.process.child import run_child
from gcontext_ls.runner.process.model import Console, ExitStatus, Launch, Stopped
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.environments import Environment, Venv

_LAUNCHER = str(Path(__file__).with_name("launcher.py"))
_MARSHAL_VERSION = 4  # Every Python that a script may ask for reads it.


def execute_script(job: Job, store: Store, console: Console) -> ExitStatus:
    with suppress(Stopped), _session(job, store) as (values, until):
        plan = plan_job(job)
        injected = values.to_inject(job.prefer, lambda: names_in_script(plan))
        venv = _ready_venv(plan, values, console, until)
        path = str(job.path.absolute()) if job.path else ""
        message = marshal.dumps((plan.code, path, [str(job.path or "-c"), *job.args]), _MARSHAL_VERSION)
        # The launcher ignores its argument, which is there for people who read a list of processes.
        command = [str(venv.python), _LAUNCHER, path]
        launch = Launch(command, script_variables(injected, venv), job.working_folder, message)
        return run_child(launch, console, lambda: values.redactor.stream(), job.timeout)
    return ExitStatus(128 + console.stop_signal)


def execute_shell(job: ShellJob, store: Store, console: Console) -> ExitStatus:
    values = RunValues(store, job.root, [job.cwd])
    variables = shell_variables(values.to_inject(job.prefer, lambda: names_in_command(job.command, job.cwd)))
    if console.announces and job.prefer is None and (differing := values.differing()):
        # The command does not name them, but a program that it starts may read them.
        notice = f"Using the stored {', '.join(differing)}, and not your environment's. `--prefer` chooses.\n"
        console.sink("stderr", notice.encode(errors="replace"))
    if sys.platform == "win32":
        command = [os.environ.get("COMSPEC", "cmd.exe"), "/d", "/s", "/c", f'"{job.command}"']
    else:  # Through a variable, as other users can read a command line.
        command = ["/bin/sh", "-c", 'eval "unset GCONTEXT_COMMAND; $GCONTEXT_COMMAND"']
        variables["GCONTEXT_COMMAND"] = job.command
    return run_child(Launch(command, variables, job.cwd), console, lambda: values.redactor.stream(), job.timeout)


def interpreter_for(job: Job, store: Store, console: Console) -> Path:
    """A path for an editor to keep. Except on Windows, it follows later builds."""
    with _session(job, store) as (values, until):
        venv = _ready_venv(plan_job(job), values, console, until)
    linked = Venv(Environment(venv.folder.parent).current_link)
    return linked.python if linked.python.exists() else venv.python


@contextmanager
def _session(job: Job, store: Store) -> Iterator[tuple[RunValues, ExitStack]]:
    """The job's values, and a stack that holds its environment."""
    folders = [job.working_folder, job.path.parent] if job.path else [job.working_folder]
    values = RunValues(store, job.workspace.root if job.workspace else None, folders)
    try:
        with ExitStack() as until:
            yield values, until
    except UserError as error:  # It may quote a requirement, and so a URL with a password.
        raise UserError(values.redactor.redact_message(str(error))) from None


def _ready_venv(plan: RunPlan, values: RunValues, console: Console, until: ExitStack) -> Venv:
    environment = Environment.of(plan.recipe)
    venv = None if plan.job.refresh else environment.use(until)
    if venv is None:
        from gcontext_ls.runner.builder import build

        venv = build(plan, environment, values, console, until)
    if console.stop_signal:
        raise Stopped
    return venv
