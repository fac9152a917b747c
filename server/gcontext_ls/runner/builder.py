"""Builds an environment with uv. Only a run that finds none ready imports this."""

import json
import os
import pkgutil
import re
import shutil
import sys
import time
from contextlib import ExitStack, suppress
from importlib import metadata
from pathlib import Path

import filelock
import uv

from gcontext_ls import disk
from gcontext_ls.errors import UserError
from gcontext_ls.formats.requirements import find_clash, parse_versions, requirement_name
from gcontext_ls.runner.excerpt import Excerpt
from gcontext_ls.runner.injection import RunValues
from gcontext_ls.runner.plan import RunPlan
from gcontext_ls.runner.process.child import run_child
from gcontext_ls.runner.process.model import Console, Launch, Stopped
from gcontext_ls.runner.uv_input import UvVariables, generated_script, uv_variables, with_named_logins
from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.workspace.environments import Environment, EnvironmentContents, Venv

# A short limit is meant for the script, and would otherwise forbid its first run.
SHORTEST_BUILD_LIMIT = 30.0
_VENV_PREFIX = "venv-"
_UNUSED_SECONDS = 30 * 24 * 3600
_REPORT_BYTES = 8 * 1024
_SETTINGS_BYTES = 4 * 1024 * 1024
# Line numbers in uv's messages, which are those of the header that we generated and not of the user's.
_GENERATED_PLACE = re.compile(r"(?m) at line \d+, column \d+$|^[ \d]+(?=\|)")


def build(plan: RunPlan, environment: Environment, values: RunValues, console: Console, until: ExitStack) -> Venv:
    """A venv that works, held until that stack closes."""
    _refuse_clash(plan)
    # The system releases the lock of a process that dies, so a killed build blocks no one.
    lock = filelock.FileLock(environment.lock_file)
    try:
        with lock.acquire(cancel_check=lambda: bool(console.stop_signal)):
            # Another run may have built one while we waited.
            if not plan.job.refresh and (venv := environment.use(until)):
                return venv
            venv = Venv(environment.folder / f"{_VENV_PREFIX}{os.urandom(4).hex()}")
            _install(plan, venv, values, console)
            venv.hold(until)
            _make_current(environment, venv)
            return venv
    except filelock.Timeout:
        raise Stopped from None
    except OSError as error:
        raise UserError(
            f"Cannot build an environment in {environment.folder.parent}: {error.strerror}. "
            "Make that folder writable, or set XDG_CACHE_HOME (LOCALAPPDATA on Windows) to one that is."
        ) from None
    finally:
        _prune(environment.folder.parent)


def _refuse_clash(plan: RunPlan) -> None:
    if "override-dependencies" in plan.recipe.table.get("tool", {}).get("uv", {}):
        return  # An override may settle it; uv will say if not.
    if clash := find_clash([each.requirement for each in plan.dependencies]):
        sides = " and ".join(f"`{plan.dependencies[n].requirement}` in {plan.origin(n)}" for n in clash)
        raise UserError(f"No version satisfies {sides}, so the script cannot run. Change one of them.")


def _install(plan: RunPlan, venv: Venv, values: RunValues, console: Console) -> None:
    if console.announces and plan.dependencies:
        console.sink("stderr", b"Installing dependencies...\n")
    variables = uv_variables(values.stored)
    if variables.lack_login():
        # Only uv knows which of its many settings gives an index's URL. Nobody else reads this output.
        _, settings = _run_uv(plan, venv, variables._replace(login_urls=[]), Redactor(), console, ["--show-settings"])
        variables = with_named_logins(variables, values.stored, settings)
    options = ["--quiet", "--reinstall"] if plan.job.refresh else ["--quiet"]
    succeeded, said = _run_uv(plan, venv, variables, values.redactor, console, options)
    wanted = plan.recipe.table.get("requires-python", "")
    if succeeded and not _has_python(venv, wanted):  # uv lets UV_PYTHON win, with only a warning.
        succeeded, said = _run_uv(plan, venv, variables, values.redactor, console, [*options, "--python", wanted])
    if not succeeded:
        raise UserError(_failure(plan, venv, said, variables.withheld))


def _run_uv(
    plan: RunPlan, venv: Venv, variables: UvVariables, redactor: Redactor, console: Console, options: list[str]
) -> tuple[bool, str]:
    """Run `uv sync`. Gives whether it succeeded, and what it printed."""
    output = Excerpt(_SETTINGS_BYTES if "--show-settings" in options else _REPORT_BYTES)
    uv_console = Console(lambda _, data: output.add(data), console.stops, merged=True)  # It stops with the run.
    limit = max(plan.job.timeout, SHORTEST_BUILD_LIMIT)
    with generated_script(plan.recipe, variables.login_urls) as (script, piped):
        command = [uv.find_uv_bin(), "sync", "--script", str(script), "--active", "--color=never", *options]
        given = variables.given | {"VIRTUAL_ENV": str(venv.folder)}  # Where --active builds.
        launch = Launch(command, given, plan.recipe.folder, piped, feeds_stdin=bool(piped))
        status = run_child(launch, uv_console, redactor.stream, limit)
    if console.stop_signal:
        raise Stopped
    if status.timed_out:
        raise UserError(f"Installing the dependencies took over {limit:g} seconds. Run again to go on from there.")
    return status.exit_code == 0, _GENERATED_PLACE.sub("", output.text()).replace(str(script), plan.name).strip()


def _has_python(venv: Venv, wanted: str) -> bool:
    versions = parse_versions(wanted) if wanted else None
    found = re.match(r"\d+\.\d+\.\d+", venv.setting("version_info"))
    return not versions or not found or versions.contains(found[0])


def _failure(plan: RunPlan, venv: Venv, said: str, withheld: list[str]) -> str:
    if f"not found at `{venv.python}`" in said:  # uv blames the first place where it looked.
        wanted = plan.recipe.table.get("requires-python")
        which = f"`{wanted}`, which {plan.name} requires," if wanted else "that fits UV_PYTHON or .python-version"
        return f"No Python {which} is installed, and uv downloaded none. Install one, or ask for another version."
    for index, dependency in enumerate(plan.dependencies):
        if requirement_name(dependency.requirement) is None:  # uv would point into the header that we generated.
            return (
                f"`{dependency.requirement}` in {plan.origin(index)} is not a valid requirement, so the script did "
                "not run. Write a package's name and any versions, as in `httpx>=0.27`."
            )
    lines = [f"uv could not build the environment of {plan.name}, so it did not run.", said]
    if plan.dependencies:
        lines.append("It was asked for:")
        lines += [f"  {each.requirement}  ({plan.origin(index)})" for index, each in enumerate(plan.dependencies)]
    if withheld:
        lines.append(
            f"uv was not given {', '.join(withheld)}, since the packages that it builds must not see a stored secret. "
            "If it needs a login, use `uv auth login`, `.netrc` or a value that is not in the store."
        )
    return "\n".join(lines)


def _make_current(environment: Environment, venv: Venv) -> None:
    site_packages = "Lib/site-packages" if sys.platform == "win32" else "lib/*/site-packages"
    installed = sorted(venv.folder.glob(f"{site_packages}/*.dist-info"))
    distributions = [metadata.Distribution.at(folder) for folder in installed]
    contents = EnvironmentContents(
        venv.folder.name,
        venv.python_stamp(),
        metadata_files=[(folder / "METADATA").relative_to(venv.folder).as_posix() for folder in installed],
        imports={name: each.name for each in distributions for name in _top_level_names(each)},
    )
    disk.write_text(environment.contents_file, json.dumps(contents._asdict()))
    if sys.platform != "win32":
        environment.current_link.unlink(missing_ok=True)
        environment.current_link.symlink_to(venv.folder.name)


def _top_level_names(distribution: metadata.Distribution) -> set[str]:
    names = set((distribution.read_text("top_level.txt") or "").split())
    for file in distribution.files or ():
        if file.suffix in (".py", ".pyc", ".so", ".pyd"):
            names.add(file.parts[0].partition(".")[0])
        elif file.suffix == ".pth":  # An editable install names the folders that hold its modules.
            folders = file.read_binary().decode(errors="replace").splitlines()
            names.update(module.name for module in pkgutil.iter_modules([each for each in folders if each]))
    return {name for name in names if name.isidentifier() and name != "__pycache__"}


def _prune(cache: Path) -> None:
    """Delete the environments that no run has used for a long time, and the venvs that a build has replaced.

    It never waits, never fails, and leaves what a run holds for the next time.
    """
    for folder in cache.glob("[0-9a-f]" * 20):
        environment = Environment(folder)
        with suppress(OSError), filelock.FileLock(environment.lock_file, blocking=False):
            if folder.is_symlink():
                continue
            is_unused = time.time() - folder.stat().st_mtime > _UNUSED_SECONDS
            contents = None if is_unused else environment.contents()
            for venv in folder.glob(f"{_VENV_PREFIX}*"):
                if contents is None or venv.name != contents.venv:
                    with suppress(OSError):
                        Venv(venv).delete()
            if is_unused and not any(folder.glob(f"{_VENV_PREFIX}*")):
                shutil.rmtree(folder)
