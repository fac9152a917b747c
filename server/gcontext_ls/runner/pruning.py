"""Keeps the cache of environments from growing without end."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

import filelock

from gcontext_ls.workspace.environments import Environment, Venv

VENV_PREFIX = "venv-"
UNUSED_SECONDS = 30 * 24 * 3600
_FOLDER_NAME = "[0-9a-f]" * 20


def prune(cache: Path) -> None:
    """Delete the environments that no run has used for a long time, and the venvs that a build has replaced.

    It never waits, never fails, and leaves what a run holds for the next time.
    """
    for folder in cache.glob(_FOLDER_NAME):
        environment = Environment(folder)
        with suppress(OSError), filelock.FileLock(environment.lock_file, blocking=False):
            if not folder.is_symlink():
                _prune_one(environment)


def _prune_one(environment: Environment) -> None:
    is_unused = time.time() - environment.folder.stat().st_mtime > UNUSED_SECONDS
    contents = environment.contents()
    for folder in environment.folder.glob(f"{VENV_PREFIX}*"):
        if is_unused or contents is None or folder.name != contents.venv:
            try:
                Venv(folder).delete()
            except OSError:
                is_unused = False
    if is_unused:
        shutil.rmtree(environment.folder)
