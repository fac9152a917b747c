"""Writes a script's lock file. People share that file, so it gets no credential, and relative paths."""

import os
import re
from contextlib import suppress
from pathlib import Path

import tomli_w

from gcontext_ls import disk
from gcontext_ls.errors import UserError
from gcontext_ls.runner.plan import RunPlan
from gcontext_ls.runner.process.model import Console
from gcontext_ls.runner.uv_call import call_uv
from gcontext_ls.runner.uv_input import LOCK_PATH_KEYS, Lock, locked_versions, read_lock, without_login
from gcontext_ls.runner.values import RunValues
from gcontext_ls.secrecy.classifier import is_secret
from gcontext_ls.secrecy.detector import find_credentials
from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.workspace.recipes import map_strings

_SHORTEST_TOKEN = 12  # A shorter value may be a word, such as the name of a package.


def write_lock(plan: RunPlan, values: RunValues, console: Console) -> str:
    """Versions that are locked already stay, unless the job asks for a refresh. Gives a report."""
    path = plan.recipe.lock_file
    assert path
    old = read_lock(path)
    lock = call_uv(plan, ["lock", "--upgrade"] if plan.job.refresh else ["lock"], values, console)
    lock = map_strings(lock, lambda _, text: without_login(text))
    text = tomli_w.dumps(_with_relative_paths(lock, path.parent))
    if _holds_token(lock, text, values.redactor):
        raise UserError(
            f"The address of an index or a package holds a credential, and {path.name} would share it, so nothing was "
            "written. Take it out of the address, and store the login as UV_INDEX_NAME_USERNAME and "
            "UV_INDEX_NAME_PASSWORD, or give it to `uv auth login`."
        )
    if old and disk.read_text(path).replace("\r\n", "\n") == text:
        return f"{plan.name}.lock is up to date."
    disk.write_text(path, text)
    before, after = locked_versions(old), locked_versions(lock)
    changes = [f"- {each}" for each in before - after] + [f"+ {each}" for each in after - before]
    return "\n".join([f"Wrote {plan.name}.lock.", *sorted(changes, key=lambda change: change[2:])])


def _holds_token(lock: Lock, text: str, redactor: Redactor) -> bool:
    """Some indexes take a token in the path or the query, and do not work without it."""
    urls = " ".join(re.findall(r"://\S+", text))
    if any(len(value) >= _SHORTEST_TOKEN and value in urls for _, value in redactor.values):
        return True
    # The address of a file or a commit holds a hash, so only in that of an index is anything random taken for one.
    sources = [package.get("source", {}) for package in lock.get("package", [])]
    indexes = {source.get("registry", "") for source in sources}
    others = {source.get(key, "") for source in sources for key in ("url", "git")}
    return any(is_secret("URL", each) for each in indexes if "://" in each) or any(map(find_credentials, others))


def _with_relative_paths(lock: Lock, folder: Path) -> Lock:
    def relative(key: str, location: str) -> str:
        with suppress(ValueError):  # It is a URL, or on another drive.
            # A place that shares only the root with the script, such as /opt/wheels, does not move with it.
            if key in LOCK_PATH_KEYS and os.path.commonpath([location, folder]) != folder.anchor:
                return Path(os.path.relpath(location, folder)).as_posix()
        return location

    for package in lock.get("package", []):
        registry = package.get("source", {}).get("registry")
        for file in [package.get("sdist", {}), *package.get("wheels", [])]:
            if registry and Path(file.get("path", "")).is_absolute():  # uv looks for it from its registry.
                file["path"] = Path(os.path.relpath(file["path"], registry)).as_posix()
    return dict(map_strings(lock, relative, skip=("wheels", "sdist")))
