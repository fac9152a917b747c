"""The private environment: building it, keeping it, and what the user sees when that fails."""

import json
import os
import shutil
import signal
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.editor.vscode.sample import WORKSPACE
from tests.editor.vscode.window import click
from tests.support.scratch import write_files

pytestmark = pytest.mark.timeout(600)

PROGRAMS = Path(sys.executable).parent


def write_program(path, script):
    write_files(path.parent, {path.name: f"#!/bin/sh\n{script}\n"})
    path.chmod(0o755)
    return path


def built(editor):
    return sorted(marker.parent for marker in editor.environments.glob("*/ready"))


def folders(editor):
    return sorted(path for path in editor.environments.iterdir() if path.is_dir())


class SlowUv:
    """Real uv, whose installs wait until they are let through."""

    def __init__(self, folder):
        self.folder = folder
        wait = f"touch {folder}/waiting.$$; until [ -e {folder}/open ]; do sleep 0.1; done"
        write_program(folder / "uv", f'if [ "$1" = pip ]; then {wait}; fi\nexec {PROGRAMS}/uv "$@"')
        self.variables = {"PATH": os.pathsep.join([str(folder), os.environ["PATH"]])}

    def waiting(self):
        return len(list(self.folder.glob("waiting.*")))

    def let_through(self):
        (self.folder / "open").touch()


@pytest.fixture
def slow_uv(tmp_path):
    return SlowUv(tmp_path / "slow")


def test_the_workspace_has_no_say_in_the_environment(own_editor, folder, tmp_path):
    trace = tmp_path / "workspace code ran"
    for name in ("uv", "python", "python3"):
        write_program(folder / ".venv/bin" / name, f"touch '{trace}'")
    shadow = f"open({str(trace)!r}, 'w')\n"
    settings = {f"gcontext.{name}": str(folder / ".venv/bin/python") for name in ("python", "serverPath")}
    files = {
        "uv.toml": "not even TOML",
        ".python-version": "2.7",
        ".vscode/settings.json": json.dumps(settings),
        **dict.fromkeys(["sitecustomize.py", "pygls.py", "gcontext_ls.py"], shadow),
    }
    variables = {
        "PATH": os.pathsep.join([str(folder / ".venv/bin"), str(PROGRAMS), os.environ["PATH"]]),
        "PYTHONPATH": str(folder),
        "VIRTUAL_ENV": str(folder / ".venv"),
    }
    editor = own_editor(variables=variables)
    with editor.window(write_files(folder, files)) as window:
        window.wait_for_server()
    assert not trace.exists()
    [environment] = built(editor)
    [origin] = environment.glob("venv/lib/*/site-packages/gcontext_ls-*.dist-info/direct_url.json")
    assert json.loads(origin.read_text())["url"].startswith("file:")
    # Nothing has imported the MCP SDK, so only the installer can have compiled it.
    assert list(environment.glob("venv/lib/*/site-packages/mcp/__pycache__/*.pyc"))


def test_with_neither_uv_nor_python_it_says_so_and_then_makes_do_with_python(own_editor, folder, tmp_path):
    programs = tmp_path / "programs"
    write_program(programs / "python3", """echo '{"path": "old", "version": "3.9.2", "recent": false}'""")
    editor = own_editor(variables={"PATH": str(programs)})
    with editor.window(folder) as window:
        window.choose("needs uv, or Python 3.11 or later", "Show Logs")
        log = window.page.locator(".panel .view-lines")
        expect(log).to_contain_text("Looking for uv and Python in")
        expect(log).to_contain_text("is Python 3.9.2, older than 3.11")

        (programs / "python").symlink_to(Path(sys.executable).resolve())
        click(window.status.locator("a"))
        expect(window.notification("Setting up gcontext")).to_be_visible()
        window.wait_for_server()
    assert "-m pip" in editor.log()


def test_the_python_setting_is_never_passed_over(own_editor, folder, tmp_path):
    editor = own_editor(settings={"gcontext.python": str(tmp_path / "no-such-python")})
    with editor.window(folder) as window:
        expect(window.notification("gcontext.python names")).to_contain_text("no-such-python")
    assert not built(editor)


def test_a_failed_install_offers_restart(own_editor, folder, tmp_path):
    broken = write_program(tmp_path / "programs/uv", "echo 'no route to the index' >&2; exit 1")
    editor = own_editor(variables={"PATH": str(broken.parent)})
    with editor.window(folder) as window:
        expect(window.notification("could not install its language server")).to_be_visible()
        window.until(lambda: "no route to the index" in editor.log())
        write_program(broken, f'PATH="{os.environ["PATH"]}" exec {PROGRAMS}/uv "$@"')
        window.choose("could not install", "Restart")
        window.wait_for_server()


def test_a_cancelled_or_interrupted_first_start_recovers(own_editor, folder, slow_uv):
    editor = own_editor(variables=slow_uv.variables)
    with editor.window(folder) as window:
        window.until(slow_uv.waiting)
        window.choose("installing the language server", "Cancel")
        window.choose("Set-up was cancelled", "Restart")
        window.until(lambda: slow_uv.waiting() == 2)
        editor.kill()
    [half_built] = folders(editor)

    slow_uv.let_through()
    editor.start()
    with editor.window(folder) as window:
        window.wait_for_server()
        window.until(lambda: not half_built.exists())
    assert len(built(editor)) == 1


def test_two_windows_can_start_at_once(own_editor, folder, tmp_path, slow_uv):
    editor = own_editor(variables=slow_uv.variables)
    with editor.window(folder) as first, editor.window(write_files(tmp_path / "other", WORKSPACE)) as second:
        first.until(lambda: slow_uv.waiting() == 2)
        slow_uv.let_through()
        for window in (first, second):
            expect(window.status).to_contain_text("2 secrets missing")

        for window in (first, second):
            window.restart_server()
        first.until(lambda: len(folders(editor)) == 1)
    assert slow_uv.waiting() == 2


def upgraded(vsix, target):
    """The next version of the extension, whose wheel has one more file."""
    with zipfile.ZipFile(vsix) as old, zipfile.ZipFile(target, "w") as new:
        version = json.loads(old.read("extension/package.json"))["version"]
        for name in old.namelist():
            content = old.read(name)
            if name in ("extension/package.json", "extension.vsixmanifest"):
                content = content.replace(f'"{version}"'.encode(), b'"99.0.0"')
            elif name.endswith(".whl"):
                wheel = target.with_suffix(".whl")
                wheel.write_bytes(content)
                with zipfile.ZipFile(wheel, "a") as files:
                    files.writestr("gcontext_ls/upgraded.py", "")
                content = wheel.read_bytes()
            new.writestr(name, content)
    return target


def test_an_upgrade_rebuilds_the_environment_and_a_restart_does_not(own_editor, folder, vsix, tmp_path):
    editor = own_editor()
    with editor.window(folder) as window:
        window.wait_for_server()
        [before] = built(editor)
        window.restart_server()
        assert folders(editor) == [before]

    editor.kill()
    editor.install(upgraded(vsix, tmp_path / "next.vsix"))
    editor.start()
    with editor.window(folder) as window:
        window.wait_for_server()
        window.until(lambda: not before.exists())
    [after] = built(editor)
    assert list(after.glob("venv/lib/*/site-packages/gcontext_ls/upgraded.py"))


def test_a_crash_offers_restart_and_a_damaged_environment_can_be_reinstalled(own_editor, folder):
    editor = own_editor()
    with editor.window(folder) as window:
        window.wait_for_server()
        [package] = editor.environments.glob("*/venv/lib/*/site-packages/pygls")
        shutil.rmtree(package)
        # Parents come first. For a moment, a child that the server has just started has the same command line.
        server = next(pid for pid, line in editor.command_lines().items() if line.endswith("serve --stdio"))
        os.kill(server, signal.SIGKILL)
        window.choose("language server stopped", "Restart")
        window.choose("could not start", "Reinstall")
        window.wait_for_server()


def test_a_server_of_the_users_own_needs_no_environment(own_editor, folder):
    editor = own_editor(settings={"gcontext.serverPath": str(PROGRAMS / "gcontext-ls")})
    with editor.window(folder) as window:
        expect(window.status).to_contain_text("2 secrets missing")
    assert not editor.environments.exists()
