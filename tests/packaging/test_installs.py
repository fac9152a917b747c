"""The main job, from a clean install outside the checkout. The editor tests do the same from the .vsix."""

import os
import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.support.fakes import fill
from tests.support.scratch import REPOSITORY, TOOLS, write_files

PYTHONS = {"oldest": sys.executable, "newest": TOOLS / "newest-python/bin/python"}
PINS = REPOSITORY / "constraints.txt"
SCRIPT = '''"""Show the key."""\nimport os\n\nprint(os.environ["ACME_API_KEY"])\n'''


def call(*command, cwd=None, stdin=None, exit_code=0):
    done = subprocess.run(list(map(str, command)), cwd=cwd, input=stdin, capture_output=True, text=True, check=False)
    assert done.returncode == exit_code, done.stdout + done.stderr
    return done.stdout


def commit_all(folder):
    call("git", "init", "--quiet", cwd=folder)
    call("git", "add", "--all", cwd=folder)
    call("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "-m", "-", cwd=folder)
    return call("git", "rev-parse", "HEAD", cwd=folder).strip()


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository that holds the checkout as it is now, committed or not."""
    folder = tmp_path_factory.mktemp("clone")
    for name in call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPOSITORY).split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    return folder, commit_all(folder)


@pytest.mark.parametrize(("origin", "python"), [("wheel", "oldest"), ("wheel", "newest"), ("git", "oldest")])
def test_the_main_job(clone, tmp_path, origin, python):
    uv, environment = find_uv_bin(), tmp_path / "environment"
    if origin == "wheel":
        call(uv, "build", "--wheel", "--out-dir", tmp_path, clone[0])
    package = next(tmp_path.glob("*.whl")) if origin == "wheel" else f"git+{clone[0].as_uri()}"
    call(uv, "venv", "--python", PYTHONS[python], environment)
    call(uv, "pip", "install", "--python", environment, "--constraint", PINS, package)
    executable, workspace = environment / "bin/gcontext-ls", tmp_path / "my wörk"

    call(executable, "init", workspace)
    call(executable, "check", cwd=workspace)
    write_files(workspace, {"show.py": SCRIPT})
    call(executable, "secrets", "register", "ACME_API_KEY", cwd=workspace)
    call(executable, "secrets", "set", "ACME_API_KEY", cwd=workspace, stdin=fill("<<an:30>>", 1))
    assert "printed-secret" in call(executable, "check", cwd=workspace, exit_code=1)
    call(executable, "promote", "show.py", cwd=workspace)
    assert call(executable, "run", "_commands/show.py", cwd=workspace) == "«ACME_API_KEY»\n"
    page = "from gcontext_ls.store.form.page import *; print(render_page(FormState([]), webview=True))"
    assert "<script" in call(environment / "bin/python", "-I", "-c", page)


def test_the_pre_commit_hook(clone, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_CONSTRAINT", os.fspath(PINS))
    hook = f"repos:\n  - repo: {clone[0].as_uri()}\n    rev: {clone[1]}\n    hooks:\n      - id: gcontext-ls\n"
    others = {"a.sh": fill("KEY=sk_live_<<an:24>>\n"), "wide.txt": "text".encode("utf-16")}
    commit_all(write_files(tmp_path, {".pre-commit-config.yaml": hook, "s.py": SCRIPT, **others}))
    command = sys.executable, "-m", "pre_commit", "run", "--all-files"
    output = call(*command, cwd=tmp_path, exit_code=1)
    assert "s.py:4:1: " in output
    assert "a.sh:1:5: " in output
    write_files(tmp_path, {"s.py": "print('fine')\n", "a.sh": "true\n"})
    assert "Passed" in call(*command, cwd=tmp_path)
