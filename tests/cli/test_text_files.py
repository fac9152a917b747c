"""`check` on files that are not Python, and on git's history."""

import json
import subprocess

import pytest

from gcontext_ls.cli.main import main
from gcontext_ls.disk import MAX_FILE_BYTES
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.checker import Checker
from tests.support.fakes import fill
from tests.support.scratch import write_files

KEYS = [fill("sk_live_<<an:24>>", seed) for seed in range(6)]
LINE = f"STRIPE_API_KEY={KEYS[0]}\n"
NOT_TEXT = {
    "a.png": b"\0" + LINE.encode(),
    "late.bin": b" " * 9000 + b"\0",
    "huge.csv": b"a" * (MAX_FILE_BYTES + 1),
}


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def check(capsys):
    def run(*arguments):
        exit_code = main(["check", *arguments])
        output, errors = capsys.readouterr()
        assert not any(key[8:] in output + errors for key in KEYS)
        return exit_code, output, errors

    return run


@pytest.fixture
def flagged(check):
    return lambda *arguments: [record["path"] for record in json.loads(check("--format", "json", *arguments)[1])]


@pytest.fixture
def commit(tmp_path):
    git("init", "-b", "main")

    def make(files, message="Change"):
        write_files(tmp_path, files)
        git("add", "--all")
        git("commit", "--allow-empty", "-m", message)
        return git("rev-parse", "HEAD")

    return make


def git(*arguments):
    command = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def test_text_of_any_kind_is_searched(tmp_path, flagged):
    names = [".env", ".mcp.json", "Dockerfile", "a.sh", "docs/a.md"]
    write_files(tmp_path, dict.fromkeys(names, LINE))
    assert flagged() == names


@pytest.mark.parametrize("name", ["a.ps1", ".env", "a.md"])
def test_utf16_as_powershell_writes_it_is_searched_and_never_rewritten(tmp_path, store, flagged, commit, name):
    store.set({"STRIPE_API_KEY": KEYS[0]})
    commit({name: LINE.encode("utf-16")})
    assert flagged() == flagged("--skip-binary", name) == flagged("--history") == flagged("--fix") == [name]
    assert (tmp_path / name).read_bytes() == LINE.encode("utf-16")


def test_files_full_of_look_alikes_are_searched_for_stored_values_alone(tmp_path, store, flagged):
    names = [".env.example", "a.min.js", "uv.lock", "locales/de.json"]
    write_files(tmp_path, dict.fromkeys(names, LINE))
    assert flagged() == []
    store.set({"STRIPE_API_KEY": KEYS[0]})
    assert flagged() == names


def test_what_is_no_text_is_an_error_only_when_named(tmp_path, check):
    write_files(tmp_path, NOT_TEXT)
    assert check() == check("--skip-binary", *NOT_TEXT) == (0, "Checked 0 files: no findings.\n", "")
    assert [check(name)[0] for name in NOT_TEXT] == [2] * len(NOT_TEXT)


@pytest.mark.parametrize("is_repository", [True, False])
@pytest.mark.parametrize("ignored", [".env", "app/"])
def test_an_ignored_env_file_is_where_keys_belong(tmp_path, store, flagged, ignored, is_repository):
    write_files(tmp_path, {".gitignore": ignored, "app/.env": LINE})
    store.set({"STRIPE_API_KEY": KEYS[0]})
    if is_repository:
        git("init")
    assert flagged() == flagged("app") == flagged("app/.env") == []


def test_a_tracked_file_is_checked_though_it_is_ignored(commit, check, flagged):
    commit({".env": LINE})
    commit({".gitignore": ".env"})
    assert flagged() == flagged(".env") == [".env"]
    assert "git rm --cached" in check()[1]
    git("rm", "--cached", ".env")
    assert flagged() == []


def test_an_open_file_follows_what_git_ignores(tmp_path):
    checker, path = Checker(Store.default()), tmp_path / "secrets.toml"
    checker.set_buffer(path, LINE)
    assert len(checker.check(path).findings) == 1
    write_files(tmp_path, {".gitignore": "secrets.toml"})
    assert checker.refresh()
    assert checker.check(path).findings == []


def test_history_gives_each_key_once_with_its_first_commit(tmp_path, commit, check):
    first = commit({"a b/é.sh": LINE, **NOT_TEXT})
    commit({"a b/é.sh": "# Moved\n" + LINE, "copy.yaml": LINE})
    git("switch", "-c", "side")
    side = commit({"s.py": f'key = "{KEYS[1]}"\n'})
    git("switch", "main")
    message = commit({}, f"Use {KEYS[2]}")
    git("merge", "--no-commit", "side")
    merge = commit({"s.py": f'key = "{KEYS[3]}"\n'})
    git("rm", "-r", ".")
    commit({"quiet.sh": f"# gcontext: ignore[hardcoded-secret]\nKEY={KEYS[4]}\n", ".env.example": KEYS[5]})

    exit_code, output, _ = check("--history", "--format", "json")
    places = {(record["commit"], record["path"]) for record in json.loads(output)}
    assert (exit_code, len(json.loads(output))) == (1, 4)
    assert places == {(first, "a b/é.sh"), (side, "s.py"), (message, "COMMIT_EDITMSG"), (merge, "s.py")}
    text = check("--history")[1]
    assert f"a b/é.sh:1:16: warning[hardcoded-secret] This looks like a Stripe key, in commit {first[:10]}." in text
    assert text.count("Rotate it") == 4
    assert text.endswith("Checked 6 commits: 4 warnings.\n")
    assert json.loads(check("--history", "--format", "sarif")[1])["runs"][0]["results"][0]["properties"] == {
        "commit": first
    }


def test_history_keeps_to_the_named_paths_and_the_settings(commit, flagged):
    commit({"a/x.sh": KEYS[0], "b/x.sh": KEYS[1], "c/x.sh": KEYS[2], "gcontext-ls.toml": 'exclude = ["c/"]'})
    assert flagged("--history") == ["a/x.sh", "b/x.sh"]
    assert flagged("--history", "b") == ["b/x.sh"]


def test_history_shows_progress(commit, check, monkeypatch):
    monkeypatch.setattr("gcontext_ls.cli.check._COMMITS_BETWEEN_PROGRESS", 2)
    assert check("--history") == (0, "Checked 0 commits: no findings.\n", "")
    for _ in range(3):
        commit({})
    assert check("--history") == (0, "Checked 3 commits: no findings.\n", "Checked 2 of 3 commits…\n")


@pytest.mark.parametrize(("option", "reason"), [("--depth=1", "shallow"), ("--filter=blob:none", "partial clone")])
def test_a_history_that_is_not_all_there_is_not_called_clean(tmp_path, commit, check, option, reason):
    commit({"a.sh": LINE})
    commit({"a.sh": "true\n"})
    git("config", "uploadpack.allowFilter", "true")
    git("clone", option, tmp_path.as_uri(), "clone")
    exit_code, _, errors = check("--history", "clone")
    assert (exit_code, reason in errors) == (2, True)


def test_history_needs_a_repository(check):
    exit_code, _, errors = check("--history")
    assert (exit_code, "not in a git repository" in errors) == (2, True)
