"""Which value a run gets, and which values its output hides."""

import os
import pty
import subprocess

import pytest

from gcontext_ls.errors import UserError
from tests.support.jobs import job_in, ran
from tests.support.runs import fake_value, packages, shared_packages, write_store  # noqa: F401 - some are fixtures
from tests.support.scratch import EXECUTABLE, gcontext, write_files

READS = "import os; print(os.getenv('DRY_RUN'))"
FILES = {
    "_types.md": "",
    "reads.py": READS,
    "other.py": "print('ran')  # Not DRY_RUN.",
    "imports.py": "from lib import config",
    "lib/config.py": "from . import flags",
    "lib/flags.py": READS,
    "deploy.sh": "echo $DRY_RUN",
    "m/module.yaml": "secrets:\n  - DRY_RUN\n",
    "m/s.py": "print('ran')",
}


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (["run", "reads.py"], None),
        (["run", "-c", READS], None),
        (["run", "imports.py"], None),
        (["run", "-c", "import reads"], None),
        (["run", "m/s.py"], None),
        (["run", "--module", "m", "other.py"], None),
        (["run", "other.py"], "ran"),
        (["run", "--prefer", "env", "reads.py"], "1"),
        (["run", "--prefer", "store", "reads.py"], "0"),
        (["shell", "echo ${DRY_RUN}"], None),
        (["shell", "printenv", "DRY_RUN"], None),
        (["shell", "sh ./deploy.sh"], None),
        (["shell", "DRY_RUN=2 sh deploy.sh"], "2"),
        (["shell", "echo ran"], "ran"),
        (["shell", "--prefer", "env", "sh deploy.sh"], "1"),
    ],
)
def test_a_needed_name_with_two_values_stops_the_run(tmp_path, home, arguments, printed):
    write_store(home, DRY_RUN="0")
    done = gcontext(*arguments, cwd=write_files(tmp_path, FILES), env={"DRY_RUN": "1"})
    if printed:
        assert (done.returncode, done.stdout, done.stderr) == (0, f"{printed}\n", "")
    else:
        assert (done.returncode, done.stdout) == (2, "")
        assert "differ on DRY_RUN" in done.stderr


def test_equal_values_run(home):
    write_store(home, DRY_RUN="0")
    assert gcontext("run", "-c", READS, env={"DRY_RUN": "0"}).stdout == "0\n"


async def test_editors_and_agents_get_the_stored_value(tmp_path, home, monkeypatch):
    write_store(home, DRY_RUN="0")
    monkeypatch.setenv("DRY_RUN", "1")
    assert (await ran(job_in(tmp_path, {"m/s.py": READS}))).stdout == "0\n"


@pytest.mark.parametrize("line", ["A='abc${def}'", "A=abc #def"])
def test_a_line_that_loses_its_value_stops_only_the_runs_that_need_it(home, line):
    write_store(home).write_text(f"OTHER=1\n{line}\n")
    reads = "import os; print(os.environ['A'])"
    for arguments in (["run", "-c", reads], ["shell", "echo $A"]):
        done = gcontext(*arguments)
        assert (done.returncode, done.stdout) == (2, "")
        assert ".env:2" in done.stderr
    assert gcontext("shell", "echo $OTHER").stdout == "1\n"
    assert gcontext("run", "--prefer", "env", "-c", reads, env={"A": "mine"}).stdout == "mine\n"


async def test_such_a_line_stops_an_editors_run_too(tmp_path, home):
    write_store(home).write_text("A=abc #def\n")
    with pytest.raises(UserError, match=r"\.env:1"):
        await ran(job_in(tmp_path, {"m/s.py": "", "m/module.yaml": "secrets: [A]"}))


@pytest.mark.parametrize("command", [["shell"], ["run", "-c", "import os, sys; os.system(sys.argv[1])"]])
def test_values_that_are_not_injected_are_hidden_too(tmp_path, home, command):
    stored, exported, inherited, in_file = (fake_value() for _ in range(4))
    write_store(home, CRM_API_KEY=stored)
    write_files(tmp_path, {"_types.md": "", "app/.env.local": f"MAIL_TOKEN={in_file}\n", "stored": stored})
    variables = {"CRM_API_KEY": exported, "SENTRY_AUTH_TOKEN": inherited}
    line = "echo $CRM_API_KEY $SENTRY_AUTH_TOKEN [$MAIL_TOKEN] $(cat stored app/.env.local)"
    done = gcontext(command[0], "--prefer", "env", *command[1:], line, cwd=tmp_path, env=variables)
    assert done.stdout == "«CRM_API_KEY» «SENTRY_AUTH_TOKEN» [] «CRM_API_KEY»MAIL_TOKEN=«MAIL_TOKEN»\n"


@pytest.mark.parametrize(
    ("name", "text", "runs"),
    [
        ("a.ipynb", '{"cells": []}', False),
        ("module.yaml", "name: x", False),
        ("a.pyi", "", False),
        ("a.sh", "# echo", False),
        ("tool", "#!/bin/sh\n", False),
        ("data", "{}", False),
        ("tool", "print('ran')", True),
        ("tool.cgi", "#!/usr/bin/env python3\nprint('ran')", True),
        ("A.PY", "print('ran')", True),
    ],
)
def test_a_file_of_another_kind_is_refused(tmp_path, name, text, runs):
    done = gcontext("run", name, cwd=write_files(tmp_path, {name: text}))
    assert (done.returncode, done.stdout) == ((0, "ran\n") if runs else (2, ""))
    assert runs or "is not a Python script" in done.stderr


def test_in_a_terminal_shell_says_which_value_its_programs_get(home):
    write_store(home, DRY_RUN="0")
    screen, terminal = pty.openpty()
    subprocess.run([*EXECUTABLE, "shell", "true"], stderr=terminal, env=os.environ | {"DRY_RUN": "1"}, check=True)
    os.close(terminal)
    assert b"Using the stored DRY_RUN" in os.read(screen, 1000)
    os.close(screen)
