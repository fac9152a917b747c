"""Adopting a folder that has scripts."""

import json

import pytest

from tests.support.loose_folder import SCRIPTS, billing_service, write_loose_folder
from tests.support.runs import fake_value, snapshot
from tests.support.scratch import gcontext, write_files

CSV = "Globex,1000,in-1,250\n"
READS_KEY = 'import os\n\nprint(len(os.environ["ACME_API_KEY"]))\n'


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my clïent"


def findings(folder):
    done = gcontext("check", "--format", "json", cwd=folder)
    return [(each["path"], each["code"]) for each in json.loads(done.stdout)]


def test_from_nothing_to_checked_running_and_promoted_in_three_commands(folder):
    with billing_service() as (address, seen):
        secrets = write_loose_folder(folder, address)
        before = snapshot(folder)

        adopted = gcontext("init", "--yes", cwd=folder)
        ran = gcontext("run", "open_invoices.py", cwd=folder)
        promoted = gcontext("promote", "open_invoices.py", cwd=folder)

        assert [(each.returncode, each.stderr) for each in (adopted, promoted)] == [(0, "")] * 2
        assert "with 13 scripts" in adopted.stdout
        assert " files: no findings." in adopted.stdout
        assert not any(value in adopted.stdout for value in secrets.values())
        assert (ran.stdout, seen) == (CSV, [f"Bearer {secrets['BILLING_API_KEY']}"])
        assert before.items() <= snapshot(folder).items()
        assert not (folder / "hello").exists()
        assert findings(folder) == []

        assert ".env is still there. It can go" in adopted.stdout
        (folder / ".env").unlink()
        assert gcontext("run", "/open-invoices", cwd=folder).stdout == CSV
        for script in SCRIPTS:
            done = gcontext("run", script, *(["in-1"] if script == "find_invoice.py" else []), cwd=folder)
            assert done.returncode == 0, done.stderr


def test_it_declares_what_scripts_and_helpers_read_and_keeps_the_pins(folder):
    write_loose_folder(folder)
    with (folder / ".env").open("a") as file:
        file.write(f"UNREAD_TOKEN={fake_value()}\n")
    gcontext("init", folder, "--yes")
    listed = json.loads(gcontext("secrets", "list", "--format", "json", cwd=folder).stdout)
    names = "API_BASE BILLING_API_KEY CHAT_BOT_TOKEN CLIENT CRM_TOKEN LOOKBACK"
    assert (listed["all_set"], " ".join(each["name"] for each in listed["secrets"])) == (True, names)
    pins = "dependencies:\n  - requests>=2.31,<3\n  - python-dotenv==1.0.1\n  - PyYAML>=6\n  - tabulate==0.9.0\n"
    assert (folder / "module.yaml").read_text().endswith(pins)


def test_a_second_init_changes_nothing_and_a_later_one_adds_only_what_is_new(folder, home):
    write_loose_folder(folder)
    assert gcontext("init", cwd=folder, stdin="y\n").returncode == 0
    before = snapshot(folder), snapshot(home / ".gcontext")
    again = gcontext("init", cwd=folder)
    assert (again.returncode, "nothing was changed" in again.stdout) == (0, True)
    assert (snapshot(folder), snapshot(home / ".gcontext")) == before

    registry = (folder / "_secret-names.yaml").read_text()
    write_files(folder, {"new.py": READS_KEY})
    assert "With no value yet: ACME_API_KEY" in gcontext("init", "--yes", cwd=folder).stdout
    assert (folder / "_secret-names.yaml").read_text() == registry + "ACME_API_KEY: Read by new.py\n"


@pytest.mark.parametrize(("answer", "exit_code"), [("n\n", 1), ("\n", 1), ("", 2)])
def test_without_a_yes_nothing_is_written(folder, home, answer, exit_code):
    write_loose_folder(folder)
    before = snapshot(folder)
    done = gcontext("init", cwd=folder, stdin=answer)
    assert (done.returncode, snapshot(folder)) == (exit_code, before)
    assert "Secrets, hidden in output: BILLING_API_KEY, CRM_TOKEN, CHAT_BOT_TOKEN" in done.stdout
    assert "Settings, shown in output: API_BASE, CLIENT, LOOKBACK" in done.stdout
    assert not (home / ".gcontext/.env").exists()


@pytest.mark.parametrize("is_a_copy", [False, True])
def test_a_second_client_gets_a_profile_of_its_own(tmp_path, is_a_copy):
    first, second = tmp_path / "globex", tmp_path / "initech"
    with billing_service() as (address, seen):
        keys = [write_loose_folder(each, address, each.name)["BILLING_API_KEY"] for each in (first, second)]
        gcontext("init", "--yes", cwd=first)
        if is_a_copy:
            write_files(second, {name: (first / name).read_text() for name in ("module.yaml", "_secret-names.yaml")})
        assert "into a new profile, initech" in gcontext("init", "--yes", cwd=second).stdout
        printed = [gcontext("run", "open_invoices.py", cwd=each).stdout.partition(",")[0] for each in (first, second)]
    assert (printed, seen) == (["globex", "initech"], [f"Bearer {key}" for key in keys])
    assert "nothing was changed" in gcontext("init", cwd=second).stdout


def test_a_value_that_was_changed_in_the_store_is_kept(folder):
    write_files(folder, {"a.py": READS_KEY, ".env": f"ACME_API_KEY={fake_value()}\n"})
    gcontext("init", "--yes", cwd=folder)
    assert gcontext("secrets", "set", "ACME_API_KEY", cwd=folder, stdin=fake_value() * 2).returncode == 0
    assert "ACME_API_KEY: the store has another value" in gcontext("init", "--yes", cwd=folder).stdout
    assert gcontext("run", "a.py", cwd=folder).stdout == "58\n"


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"b.py": "import dotenv\nprint(dotenv.dotenv_values().keys())\n"}, "Keep .env until b.py reads"),
        ({".env": "ACME_API_KEY='never closed\nA_TOKEN=abcdef123456\n"}, "Keep .env until what was left out"),
        ({".env.prod": "A=1\n", ".env.example": "A=\n"}, "Left out:\n  .env.prod: `gcontext-ls secrets import"),
    ],
)
def test_it_says_when_the_env_file_must_stay(folder, files, said):
    write_files(folder, {"a.py": READS_KEY, ".env": f"ACME_API_KEY={fake_value()}\n", **files})
    assert said in gcontext("init", "--yes", cwd=folder).stdout


@pytest.mark.parametrize(("before", "after"), [("out/\r\n*.csv", "out/\r\n*.csv\r\n.env\r\n"), (".env*\n", ".env*\n")])
def test_git_comes_to_ignore_the_env_file(folder, before, after):
    write_files(folder, {"a.py": READS_KEY, ".env": f"ACME_API_KEY={fake_value()}\n", ".gitignore": before})
    gcontext("init", "--yes", cwd=folder)
    assert ((folder / ".gitignore").read_bytes().decode(), findings(folder)) == (after, [])


@pytest.mark.parametrize("name", ["module.yaml", "pyproject.toml", "_secret-names.yaml"])
def test_a_file_that_cannot_be_read_stops_it_before_any_change(folder, home, name):
    write_loose_folder(folder)
    before = snapshot(write_files(folder, {name: "a: [\n"}))
    done = gcontext("init", "--yes", cwd=folder)
    assert (done.returncode, name in done.stderr, snapshot(folder)) == (2, True, before)
    assert not (home / ".gcontext/.env").exists()
