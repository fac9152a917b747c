"""Runs a script before and after `check --fix`, to show that the automatic fixes leave what it does alone.

A test module also imports the fixtures `packages` and `shared_packages` from `tests.support.runs`, which make uv
offer `alpha` 1.0 and 2.0 and `beta` 1.0 offline. `write_wheel` adds others.
"""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import uv

from tests.support.runs import write_store
from tests.support.scratch import EXECUTABLE, gcontext, write_files

RUNNERS = {
    "uv": [uv.find_uv_bin(), "run", "--quiet", "--no-project", "--script"],
    "gcontext-ls": [*EXECUTABLE, "run"],
}


class Outcome(NamedTuple):
    exit_code: int
    stdout: str


class Audit(NamedTuple):
    before: dict[str, Outcome]  # For each runner.
    after: dict[str, Outcome]
    files: dict[str, str]  # As `--fix` left them.


def audit_fixes(folder, files, script="m/s.py", *, args=(), stored=None, env=None, runners=tuple(RUNNERS)):
    """Write a workspace, and fail if a run that exited 0 before `--fix` gives anything else after it.

    `stored` goes into the secret store, and into the variables of uv's run. `env` is inherited by both runners.
    The caller should assert on the result too: that the script did work, or that the fix made it work.
    """
    write_files(folder, {"_secret-names.yaml": "", "_types.md": "", **files})
    if stored:
        write_store(Path.home(), **stored)

    def run(runner):
        variables = os.environ | ((stored or {}) if runner == "uv" else {}) | (env or {})
        command = [*RUNNERS[runner], script, *args]
        done = subprocess.run(command, cwd=folder, env=variables, input="", capture_output=True, text=True)
        return Outcome(done.returncode, done.stdout)

    before = {runner: run(runner) for runner in runners}
    fixing = gcontext("check", "--fix", cwd=folder, env=env)
    assert fixing.returncode in (0, 1), fixing.stderr
    after = {runner: run(runner) for runner in runners}
    fixed = {path: (folder / path).read_bytes().decode(errors="surrogateescape") for path in files}
    for runner, outcome in before.items():
        assert outcome.exit_code != 0 or after[runner] == outcome, f"Under {runner}, after:\n{fixed[script]}"
    return Audit(before, after, fixed)
