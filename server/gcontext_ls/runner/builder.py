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

from gcontext_ls import disk
from gcontext_ls.errors import UserError
from gcontext_ls.formats.requirements import parse_versions
from gcontext_ls.runner.plan import RunPlan
from gcontext_ls.runner.process.model import Console, Stopped
from gcontext_ls.runner.uv_call import call_uv
from gcontext_ls.runner.uv_input import locked_versions, read_lock
from gcontext_ls.runner.values import RunValues
from gcontext_ls.workspace.environments import Environment, EnvironmentContents, Venv

_VENV_PREFIX = "venv-"
_UNUSED_SECONDS = 30 * 24 * 3600


def build(plan: RunPlan, environment: Environment, values: RunValues, console: Console, until: ExitStack) -> Venv:
    """A venv that works, held until that stack closes."""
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


def _install(plan: RunPlan, venv: Venv, values: RunValues, console: Console) -> None:
    if console.announces and plan.dependencies:
        console.sink("stderr", b"Installing dependencies...\n")
    arguments = ["sync", "--active", "--reinstall"] if plan.job.refresh else ["sync", "--active"]
    used = call_uv(plan, arguments, values, console, venv)
    wanted = plan.recipe.table.get("requires-python", "")
    if not _has_python(venv, wanted):  # uv lets UV_PYTHON win, with only a warning.
        used = call_uv(plan, [*arguments, "--python", wanted], values, console, venv)
    if unlocked := locked_versions(used) - locked_versions(read_lock(plan.recipe.lock_file)):
        notice = f"{plan.name}.lock is out of date: it lacks {', '.join(sorted(unlocked))}. Lock the script again.\n"
        console.sink("stderr", values.redactor.redact(notice).encode(errors="replace"))


def _has_python(venv: Venv, wanted: str) -> bool:
    versions = parse_versions(wanted) if wanted else None
    found = re.match(r"\d+\.\d+\.\d+", venv.setting("version_info"))
    return not versions or not found or versions.contains(found[0])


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
