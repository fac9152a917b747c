"""A user has no compiler, so each pin needs a wheel on every desktop platform of VS Code."""

import subprocess

import pytest
from uv import find_uv_bin

from tests.support.scratch import REPOSITORY

SYSTEMS = ["pc-windows-msvc", "apple-darwin", "manylinux_2_28"]


@pytest.mark.parametrize("python", ["3.11", "3.14"])
@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_every_pin_has_a_wheel(tmp_path, processor, system, python):
    if (processor, system, python) == ("aarch64", "pc-windows-msvc", "3.11"):
        python = "3.12"  # The oldest that we support there, for want of a PyYAML wheel.
    target = ["--target", tmp_path, "--python-platform", f"{processor}-{system}", "--python-version", python]
    wanted = ["--only-binary", ":all:", "--requirement", "pyproject.toml", "--constraint", "constraints.txt"]
    command = [find_uv_bin(), "pip", "install", "--dry-run", *target, *wanted]
    resolved = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=False)
    assert resolved.returncode == 0, resolved.stderr
