import json
import os
import pty
import subprocess

import httpx
import pytest

from tests.support.fakes import fill
from tests.support.scratch import EXECUTABLE, gcontext, write_files

REGISTRY = "_secret-names.yaml"


@pytest.fixture
def secrets(tmp_path):
    write_files(tmp_path, {REGISTRY: "# ours\r\n"})
    return lambda *arguments, **options: gcontext("secrets", *arguments, cwd=tmp_path, **options)


def test_a_name_from_registering_to_unregistering(store, secrets, tmp_path):
    def listing():
        return json.loads(secrets("list", "--format", "json").stdout)

    secrets("register", "JIRA_TOKEN", "--description", "Scope: read")
    assert (tmp_path / REGISTRY).read_bytes() == b'# ours\r\nJIRA_TOKEN: "Scope: read"\r\n'
    row = {"name": "JIRA_TOKEN", "description": "Scope: read", "present": False}
    assert listing() == {"all_set": False, "secrets": [row]}
    secrets("set", "JIRA_TOKEN", stdin="typed-value\n")
    assert listing() == {"all_set": True, "secrets": [row | {"present": True}]}
    assert secrets("list").stdout == "set      JIRA_TOKEN  Scope: read\n"
    secrets("unregister", "JIRA_TOKEN")
    assert (listing()["secrets"], store.values()) == ([], {"JIRA_TOKEN": "typed-value"})
    assert secrets("unset", "JIRA_TOKEN").returncode == 0
    assert store.values() == {}


@pytest.mark.parametrize(
    ("piped", "value"),
    [(" a ", " a "), ("a\r\n", "a"), ("a\r\nb\n\n", "a\r\nb\n"), ("\ufeffa\r\n", "a"), ("\ufeff\ufeffa", "a")],
)
def test_set_drops_a_bom_and_one_final_newline_and_needs_no_workspace(store, home, piped, value):
    assert gcontext("secrets", "set", "A_TOKEN", stdin=piped, cwd=home).returncode == 0
    assert store.values() == {"A_TOKEN": value}


@pytest.mark.parametrize(
    "arguments",
    [
        ["set", "A_TOKEN", "VALUE"],
        ["set", "A_TOKEN=VALUE"],
        ["set", "A_TOKEN", "--value=VALUE"],
        ["set", "VALUE"],
        ["register", "A_TOKEN", "--description", "VALUE"],
    ],
)
def test_a_value_as_an_argument_is_refused_and_not_repeated(store, secrets, arguments):
    value = fill("sk_live_<<an:24>>")
    result = secrets(*[each.replace("VALUE", value) for each in arguments], stdin="piped")
    assert result.returncode == 2
    assert value not in result.stdout + result.stderr
    assert store.values() == {}


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        ("wrong\x15typed-valuez\x7f\r", "typed-value"),
        (fill("<<pem>>\n"), fill("<<pem>>")),
        ("x" * 5000 + "\r", "x" * 5000),
    ],
    ids=["typed", "pasted-lines", "long"],
)
def test_the_prompt_is_hidden_and_takes_a_whole_paste(store, keys, value):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*EXECUTABLE, "secrets", "set", "A_TOKEN"], stdin=theirs, stdout=theirs, stderr=theirs):
        shown = b""
        while b"(hidden): " not in shown:
            shown += os.read(ours, 4096)
        os.write(ours, keys.encode())
    shown += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert store.values() == {"A_TOKEN": value}
    assert value[-8:].encode() not in shown


def test_list_points_at_a_broken_line(secrets, home):
    write_files(home, {".gcontext/.env": "A=1\nB='typed-value\n"})
    result = secrets("list")
    assert ".env:2: This value's quote is not closed" in result.stderr
    assert "typed-value" not in result.stdout + result.stderr


def test_list_says_nothing_of_a_line_that_is_silenced(secrets, home):
    write_files(home, {".gcontext/.env": "A=1\n# gcontext: ignore[env-expanded-value]\nB='${A}'\n"})
    assert secrets("list").stderr == ""


def test_set_says_when_it_replaces_a_value(secrets):
    said = [secrets("set", "A_TOKEN", stdin=value).stdout.partition(" in ")[0] for value in ("1", "1", "2")]
    assert said == ["Stored A_TOKEN", "Stored A_TOKEN", "Replaced the old value of A_TOKEN"]


def test_save_form(store, secrets):
    assert secrets("save-form", stdin='\ufeff{"values": {"A_TOKEN": "é"}}').returncode == 0
    assert store.values() == {"A_TOKEN": "é"}
    refused = secrets("save-form", stdin="{")
    assert (refused.returncode, "nothing was saved" in refused.stderr) == (2, True)
    taken = secrets("save-form", "--format", "json", stdin='{"values": {"A_TOKEN": "1"}, "replace": []}')
    assert json.loads(taken.stdout).items() >= {"ok": False, "taken": ["A_TOKEN"]}.items()


def test_setup_serves_the_form_until_it_is_saved(store, home):
    with subprocess.Popen([*EXECUTABLE, "secrets", "setup", "--no-browser"], stdout=-1, text=True, cwd=home) as setup:
        url = setup.stdout.readline().strip()
        headers = {"Origin": url.partition("/?")[0]}
        assert httpx.post(url, json={"values": {"A_TOKEN": "1"}}, headers=headers, trust_env=False).json()["ok"]
        assert (setup.wait(), setup.stdout.read()) == (0, "Saved.\n")
    assert store.values() == {"A_TOKEN": "1"}


def test_a_missing_keychain_is_a_clear_error(store, secrets):
    store.set({"A_TOKEN": "1"})
    result = secrets("backend", "keychain", env={"PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"})
    assert (result.returncode, "No keychain is available" in result.stderr) == (2, True)
    assert secrets("backend").stdout == "env\n"


def test_a_value_that_is_declared_as_a_name_is_not_listed(tmp_path):
    value = fill("K<<up:20>>", 1)
    gcontext("secrets", "set", "ACME_TOKEN", stdin=value)
    write_files(tmp_path, {"_secret-names.yaml": f"ACME_TOKEN: Read-only\n{value}: Oops\n"})
    listed = gcontext("secrets", "list", cwd=tmp_path).stdout
    assert "ACME_TOKEN" in listed
    assert value not in listed


def test_nothing_is_written_in_a_guessed_root_above_the_current_folder(store, tmp_path):
    module = write_files(tmp_path / "billing", {"module.yaml": "secrets:\n  - A_TOKEN\n", "a.py": ""})
    assert gcontext("secrets", "register", "B_TOKEN", cwd=module).returncode == 2
    saved = gcontext("secrets", "save-form", cwd=module, stdin='{"values": {"A_TOKEN": "1", "B_TOKEN": "2"}}')
    assert "B_TOKEN was not registered" in saved.stdout
    assert store.values() == {"A_TOKEN": "1", "B_TOKEN": "2"}
    assert not (tmp_path / REGISTRY).exists()
