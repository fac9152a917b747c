"""Calls uv on a script's merged dependencies, and explains its failures."""

import re
from pathlib import Path
from urllib.parse import unquote

import uv

from gcontext_ls.errors import UserError
from gcontext_ls.formats.requirements import find_clash, requirement_name
from gcontext_ls.runner.excerpt import Excerpt
from gcontext_ls.runner.plan import RunPlan
from gcontext_ls.runner.process.child import run_child
from gcontext_ls.runner.process.model import Console, Launch, Stopped
from gcontext_ls.runner.uv_input import (
    Lock,
    UvVariables,
    generated_script,
    read_lock,
    sealed_values,
    uv_variables,
    with_named_logins,
)
from gcontext_ls.runner.values import RunValues
from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.workspace.environments import Venv

# A short limit is meant for the script, and would otherwise forbid its first run.
SHORTEST_LIMIT = 30.0
_REPORT_BYTES = 8 * 1024
_SETTINGS_BYTES = 4 * 1024 * 1024
# Line numbers in uv's messages, which are those of the header that we generated and not of the user's.
_GENERATED_PLACE = re.compile(r"(?m) at line \d+, column \d+$|^[ \d]+(?=\|)")


def call_uv(plan: RunPlan, arguments: list[str], values: RunValues, console: Console, venv: Venv | None = None) -> Lock:
    """Run `uv sync` into the venv, or `uv lock`. Gives the lock as uv left its copy, or an empty one."""
    _refuse_clash(plan)
    seals = values.store.seals()
    limit = max(plan.timeout, plan.job.timeout_override or plan.job.timeout, SHORTEST_LIMIT)

    def run(option: str, variables: UvVariables, redactor: Redactor, output: Excerpt) -> tuple[bool, str, Lock]:
        quiet_console = Console(lambda _, data: output.add(data), console.stops, merged=True)  # It stops with the run.
        given = variables.given | ({"VIRTUAL_ENV": str(venv.folder)} if venv else {})  # Where --active builds.
        with generated_script(plan.recipe, variables.login_urls) as (script, piped):
            command = [uv.find_uv_bin(), *arguments, option, "--script", str(script), "--color=never"]
            launch = Launch(command, given, plan.recipe.folder, piped, feeds_stdin=bool(piped))
            if seals:  # A package's build runs its author's code.
                from gcontext_ls.runner.sealing.confinement import confined

                launch = confined(launch, values.store)
            status = run_child(launch, quiet_console, lambda: redactor, limit)
            if console.stop_signal:
                raise Stopped
            if status.timed_out:
                raise UserError(
                    f"Installing the dependencies took over {limit:g} seconds. Run again to go on from there."
                )
            said = _GENERATED_PLACE.sub("", output.text()).replace(str(script), plan.name).strip()
            return status.exit_code == 0, said, read_lock(Path(f"{script}.lock"))

    variables = uv_variables(values.stored, seals)
    if variables.lack_login():
        # Only uv knows which of its many settings gives an index's URL. Nobody else reads this output.
        _, settings, _ = run("--show-settings", variables._replace(login_urls=[]), Redactor(), Excerpt(_SETTINGS_BYTES))
        variables = with_named_logins(variables, values.stored, settings)
    _refuse_sealed_logins(variables.login_urls, values)
    succeeded, said, lock = run("--quiet", variables, values.redactor, Excerpt(_REPORT_BYTES))
    if not succeeded:
        raise UserError(_failure(plan, venv, said, variables.withheld))
    return lock


def _refuse_sealed_logins(urls: list[str], values: RunValues) -> None:
    """A script's header chooses the URL of a named index, and the packages that uv builds may read uv's memory."""
    for name, value in sealed_values(values.stored, values.store.seals()):
        if any(value in url or value in unquote(url) for url in urls):
            raise UserError(
                f"The login of a package index holds {name}, which is sealed, so nothing was installed. "
                f"Give the index a token of its own, or run `gcontext-ls secrets unseal {name}`."
            )


def _refuse_clash(plan: RunPlan) -> None:
    if "override-dependencies" in plan.recipe.table.get("tool", {}).get("uv", {}):
        return  # An override may settle it; uv will say if not.
    if clash := find_clash([each.requirement for each in plan.dependencies]):
        sides = " and ".join(f"`{plan.dependencies[n].requirement}` in {plan.origin(n)}" for n in clash)
        raise UserError(f"No version satisfies {sides}, so the script cannot run. Change one of them.")


def _failure(plan: RunPlan, venv: Venv | None, said: str, withheld: list[str]) -> str:
    if venv and f"not found at `{venv.python}`" in said:  # uv blames the first place where it looked.
        wanted = plan.recipe.table.get("requires-python")
        which = f"`{wanted}`, which {plan.name} requires," if wanted else "that fits UV_PYTHON or .python-version"
        return f"No Python {which} is installed, and uv downloaded none. Install one, or ask for another version."
    for index, dependency in enumerate(plan.dependencies):
        if requirement_name(dependency.requirement) is None:  # uv would point into the header that we generated.
            return (
                f"`{dependency.requirement}` in {plan.origin(index)} is not a valid requirement, so the script did "
                "not run. Write a package's name and any versions, as in `httpx>=0.27`."
            )
    failed = f"build the environment of {plan.name}, so it did not run" if venv else f"lock {plan.name}"
    lines = [f"uv could not {failed}.", said]
    if plan.dependencies:
        lines.append("It was asked for:")
        lines += [f"  {each.requirement}  ({plan.origin(index)})" for index, each in enumerate(plan.dependencies)]
    if withheld:
        lines.append(
            f"uv was not given {', '.join(withheld)}, since the packages that it builds must not see a stored secret. "
            "If it needs a login, use `uv auth login`, `.netrc` or a value that is not in the store."
        )
    return "\n".join(lines)
