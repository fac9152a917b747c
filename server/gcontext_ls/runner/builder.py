"""Builds an environment with uv. Only a run that finds none ready imports this."""

import contextlib
import json
import pkgutil
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from importlib import metadata
from pathlib import Path

import filelock
import tomli_w
import uv

from gcontext_ls import disk
from gcontext_ls.errors import UserError
from gcontext_ls.formats.requirements import find_clash, parse_versions, requirement_name
from gcontext_ls.runner.excerpt import Excerpt
from gcontext_ls.runner.plan import Plan
from gcontext_ls.runner.process.child import POLL_SECONDS, run_child
from gcontext_ls.runner.process.model import Console, Launch, Stopped
from gcontext_ls.runner.pruning import prune
from gcontext_ls.runner.variables import uv_variables
from gcontext_ls.store.hiding import scrubber_for
from gcontext_ls.workspace.environments import Contents, Environment, Recipe

# A short limit is meant for the script, and would otherwise forbid its first run.
SHORTEST_BUILD_LIMIT = 30.0
_REPORT_BYTES = 8 * 1024
_GENERATED_PLACE = re.compile(r"(?m) at line \d+, column \d+$|^[ \d]+(?=\|)")  # In our header, not the user's.
_PYTHON_VERSION = re.compile(r"version_info = (\d+\.\d+\.\d+)")


def build(plan: Plan, environment: Environment, values: Mapping[str, str], console: Console) -> None:
    _refuse_clash(plan)
    try:
        with _exclusive(environment, console):
            if plan.job.refresh or not environment.is_ready():  # Another run may have built it while we waited.
                _install(plan, environment, values, console)
    except OSError as error:
        raise UserError(
            f"Cannot build an environment in {environment.folder.parent}: {error.strerror}. "
            "Make that folder writable, or set XDG_CACHE_HOME (LOCALAPPDATA on Windows) to one that is."
        ) from None
    prune(environment.folder.parent)


def _refuse_clash(plan: Plan) -> None:
    if "override-dependencies" in plan.recipe.table.get("tool", {}).get("uv", {}):
        return  # An override may settle it; uv will say if not.
    if clash := find_clash([each.requirement for each in plan.dependencies]):
        sides = " and ".join(f"`{plan.dependencies[n].requirement}` in {plan.origin(n)}" for n in clash)
        raise UserError(f"No version satisfies {sides}, so the script cannot run. Change one of them.")


@contextlib.contextmanager
def _exclusive(environment: Environment, console: Console) -> Iterator[None]:
    """The system releases the lock of a process that dies, so a killed build blocks no one."""
    environment.folder.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(environment.lock_file)
    while not lock.is_locked:
        if console.stop_signal:
            raise Stopped
        with contextlib.suppress(filelock.Timeout):
            lock.acquire(timeout=POLL_SECONDS, poll_interval=POLL_SECONDS / 5)
    try:
        yield
    finally:
        lock.release()


def _install(plan: Plan, environment: Environment, values: Mapping[str, str], console: Console) -> None:
    previous = environment.contents() if environment.is_ready() else None
    environment.contents_file.unlink(missing_ok=True)
    if not previous and environment.folder.exists():
        shutil.rmtree(environment.folder)
    if console.announces and plan.dependencies:
        console.sink("stderr", b"Installing dependencies...\n")
    sync = partial(_sync, plan, environment, values, console)
    failure = sync("--upgrade", "--reinstall") if plan.job.refresh else sync()
    wanted = plan.recipe.table.get("requires-python", "")
    if not failure and not _has_python(environment, wanted):  # uv lets UV_PYTHON win, with only a warning.
        previous, failure = None, sync("--python", wanted)
    # A refresh that fails, say offline, takes nothing away.
    if not failure or (previous and previous == _survey(environment)):
        disk.write_text(environment.contents_file, json.dumps(_survey(environment)._asdict()))
    if failure:
        raise UserError(failure)


def _sync(
    plan: Plan, environment: Environment, values: Mapping[str, str], console: Console, *options: str
) -> str | None:
    """Run uv. Returns a message if it fails, and raises if it is cut short, which may leave packages in pieces."""
    scrubber, said = scrubber_for(values), Excerpt(_REPORT_BYTES)
    limit = max(plan.job.timeout, SHORTEST_BUILD_LIMIT)
    with _header_file(plan.recipe) as header_file:
        # --active builds in VIRTUAL_ENV.
        command = [_uv_program(), "sync", "--script", str(header_file), "--active", "--quiet", "--color=never"]
        launch = Launch([*command, *options], uv_variables(values, scrubber, environment), plan.recipe.folder)
        outcome = run_child(launch, console.redirected(lambda _, data: said.add(data)), scrubber.stream, limit)
    if console.stop_signal:
        raise Stopped
    if outcome.timed_out:
        raise UserError(f"Installing the dependencies took over {limit:g} seconds. Run again to go on from there.")
    if not outcome.exit_code:
        return None
    if f"not found at `{environment.python}`" in said.text():  # uv blames the first place where it looked.
        return _no_python(plan)
    return _failure(plan, _GENERATED_PLACE.sub("", said.text()).replace(str(header_file), plan.name).strip())


def _has_python(environment: Environment, wanted: str) -> bool:
    versions = parse_versions(wanted) if wanted else None
    found = _PYTHON_VERSION.search(disk.read_text(environment.folder / "pyvenv.cfg"))
    return not versions or not found or versions.contains(found[1])


def _no_python(plan: Plan) -> str:
    wanted = plan.recipe.table.get("requires-python")
    which = f"`{wanted}`, which {plan.name} requires," if wanted else "that fits UV_PYTHON or .python-version"
    return f"No Python {which} is installed, and uv downloaded none. Install one, or ask for another version."


def _failure(plan: Plan, said: str) -> str:
    for index, dependency in enumerate(plan.dependencies):
        if requirement_name(dependency.requirement) is None:  # uv would point into the header that we generated.
            return (
                f"`{dependency.requirement}` in {plan.origin(index)} is not a valid requirement, so the script did "
                "not run. Write a package's name and any versions, as in `httpx>=0.27`."
            )
    listed = (f"\n  {each.requirement}  ({plan.origin(n)})" for n, each in enumerate(plan.dependencies))
    asked = f"\nIt was asked for:{''.join(listed)}" if plan.dependencies else ""
    return f"uv could not build the environment of {plan.name}, so it did not run.\n{said}{asked}"


def _uv_program() -> str:
    try:
        return uv.find_uv_bin()
    except FileNotFoundError:
        raise UserError("The copy of uv that comes with gcontext-ls is missing. Install gcontext-ls again.") from None


@contextlib.contextmanager
def _header_file(recipe: Recipe) -> Iterator[Path]:
    """A script that is all header. uv never sees the real one, so it cannot misread it or write beside it."""
    lines = ["/// script", *tomli_w.dumps(recipe.table).split("\n"), "///"]
    with tempfile.TemporaryDirectory(prefix="gcontext-ls-") as folder:
        path = Path(folder, "script.py")
        path.write_bytes("".join(f"# {line}\n" for line in lines).encode(errors="replace"))
        if recipe.lock_file and recipe.lock_file.is_file():
            shutil.copyfile(recipe.lock_file, f"{path}.lock")
        yield path


def _survey(environment: Environment) -> Contents:
    candidates = [*environment.folder.glob("lib/*/site-packages"), environment.folder / "Lib" / "site-packages"]
    installed = sorted(candidates[0].glob("*.dist-info"))
    distributions = map(metadata.Distribution.at, installed)
    imports = {name: each.name for each in distributions for name in _top_level_names(each)}
    site_packages = candidates[0].relative_to(environment.folder).as_posix()
    return Contents(site_packages, [folder.name for folder in installed], imports)


def _top_level_names(distribution: metadata.Distribution) -> set[str]:
    names = set((distribution.read_text("top_level.txt") or "").split())
    for file in distribution.files or ():
        if file.suffix in (".py", ".pyc", ".so", ".pyd"):
            names.add(file.parts[0].partition(".")[0])
        elif file.suffix == ".pth":  # An editable install names the folders that hold its modules.
            folders = file.read_binary().decode(errors="replace").splitlines()
            names.update(module.name for module in pkgutil.iter_modules(list(filter(None, folders))))
    return {name for name in names if name.isidentifier() and name != "__pycache__"}
