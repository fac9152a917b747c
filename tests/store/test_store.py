import os
import resource
import signal
import stat
import subprocess
import sys
from contextlib import suppress

import pytest
from dotenv import dotenv_values
from hypothesis import given, settings

from gcontext_ls.errors import UserError
from gcontext_ls.formats.dotenv.parser import parse_dotenv
from gcontext_ls.store.store import Store
from tests.support.fakes import fill
from tests.support.rules import STORE_PATH, findings
from tests.support.values import AWKWARD_VALUES, tricky


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def writer(code, **options):
    return subprocess.Popen(
        [sys.executable, "-c", f"from gcontext_ls.store.store import Store\nstore = Store.default()\n{code}"], **options
    )


def test_awkward_values_round_trip_and_raise_no_finding(store):
    store.set(AWKWARD_VALUES)
    assert store.values() == store.peek() == dotenv_values(store.path) == AWKWARD_VALUES
    assert findings(store.path.read_text(), STORE_PATH) == []


@settings(max_examples=200)
@given(text=tricky, value=tricky.filter(bool))
def test_a_write_to_any_file_keeps_its_entries_or_changes_nothing(store, store_file, text, value):
    store_file.write_bytes(text.encode())
    others = {entry.name: entry.value for entry in parse_dotenv(text).entries if entry.name != "A"}
    with suppress(UserError):
        store.set({"A": value})
    after = store_file.read_bytes().decode()
    assert after == text or dotenv_values(store_file)["A"] == value
    assert others.items() <= {entry.name: entry.value for entry in parse_dotenv(after).entries}.items()


def test_a_write_that_an_open_quote_would_swallow_is_refused(store, store_file):
    store_file.write_text("# note\nA='open\nB=old\n")
    with pytest.raises(UserError, match="unclosed quote, at line 2"):
        store.set({"B": "new"})
    assert store.values() == {"B": "old"}


def test_a_new_store_is_private(store):
    store.set({"A": "1"})
    assert (mode(store.path), mode(store.path.parent)) == (0o600, 0o700)


def test_loose_modes_are_tightened(store, store_file):
    store_file.write_text("A=1\n")
    store_file.chmod(0o664)
    store_file.parent.chmod(0o755)
    assert store.values() == {"A": "1"}
    assert (mode(store_file), mode(store_file.parent)) == (0o600, 0o700)


def test_a_moved_store_leaves_its_folder_alone(tmp_path, monkeypatch):
    tmp_path.chmod(0o755)
    monkeypatch.setenv("MCP_MINIMAL_ENV_FILE", str(tmp_path / "keys.env"))
    Store.default().set({"A": "1"})
    assert (mode(tmp_path / "keys.env"), mode(tmp_path)) == (0o600, 0o755)


def test_a_symlink_stays_one(store, store_file, tmp_path):
    (tmp_path / "real").write_text("A=1")
    store_file.symlink_to(tmp_path / "real")
    store.set({"B": "2"})
    assert store_file.is_symlink()
    assert (tmp_path / "real").read_text() == "A=1\nB='2'\n"


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("A", "", "empty"),
        ("A", "left\0right", "NUL"),
        ("A", "left\udcffright", "not UTF-8"),
        ("A", "é" * 70_000, "over 127 KiB"),
        ("A=left", "1", "not a secret's name"),
        ("A\nB", "1", "not a secret's name"),
        (fill("sk_live_<<an:24>>"), "1", "not a secret's name"),
    ],
    ids=range(7),
)
def test_what_cannot_be_stored_is_refused_unquoted(store, name, value, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        store.set({"FINE": "1", name: value})
    assert "left" not in str(refusal.value)
    assert "sk_live" not in str(refusal.value)
    assert store.values() == {}


def test_the_longest_value_can_be_given_to_a_process(store):
    store.set({"N" * 200: "x" * 127 * 1024})
    assert subprocess.run([sys.executable, "-c", ""], env=store.values(), check=False).returncode == 0


def test_a_value_to_keep_is_never_replaced(store):
    store.set({"A": "1"}, keep=["A"])
    store.set({"A": "1"}, keep=["A"])
    with pytest.raises(UserError, match="different value"):
        store.set({"A": "2"}, keep=["A"])
    assert store.values() == {"A": "1"}


def test_blank_lines_are_added_once(store, store_file):
    store_file.write_text("A=1")
    assert store.add_blank_lines(["A", "B", "B", "not a name"]) == ["B"]
    assert store.add_blank_lines(["B"]) == []
    assert store_file.read_text() == "A=1\nB=\n"


def test_reading_needs_no_home_and_makes_none(home, monkeypatch):
    (home / "file").write_text("")
    for missing in (home / "nowhere", home / "file"):
        monkeypatch.setenv("HOME", str(missing))
        store = Store.default()
        assert store.peek() == store.values() == {}
    assert not (home / "nowhere").exists()
    with pytest.raises(UserError, match="Cannot write"):
        store.set({"A": "1"})


def test_an_unreadable_store_is_never_overwritten_and_does_not_stop_checking(store, store_file):
    store_file.write_text("A=1\n", encoding="utf-16")
    assert store.peek() == {}
    with pytest.raises(UserError, match="UTF-16"):
        store.set({"B": "2"})
    assert store_file.read_text(encoding="utf-16") == "A=1\n"


def test_reading_imports_nothing_heavy(store_file):
    store_file.write_text("A=1\n")
    code = "store.values(); import sys; sys.exit(bool({'filelock', 'keyring', 'yaml'} & sys.modules.keys()))"
    assert writer(code).wait() == 0


def test_twenty_writers_lose_no_value(store):
    writers = [writer(f"input()\nfor i in 'ABC': store.set({{i + '{n}': '{n}'}})", stdin=-1) for n in range(20)]
    for each in writers:
        each.stdin.write(b"\n")
        each.stdin.close()
    assert [each.wait() for each in writers] == [0] * 20
    assert store.values() == {f"{letter}{n}": str(n) for n in range(20) for letter in "ABC"}


def test_a_writer_killed_in_mid_write_loses_no_value_and_leaves_no_copy(store, store_file):
    store.set({"A": "1"})
    killed = writer("import os\nos.fsync = lambda _: os.kill(os.getpid(), 9)\nstore.set({'A': '2'})")
    assert killed.wait() == -signal.SIGKILL
    assert store.values() == {"A": "1"}
    assert [mode(draft) for draft in store_file.parent.glob("*.tmp")] == [0o600]
    store.set({"B": "3"})
    assert store.values() == {"A": "1", "B": "3"}
    assert not list(store_file.parent.glob("*.tmp"))


def test_a_full_disk_loses_no_value(store, store_file):
    store.set({"A": "1"})
    full = writer(
        "store.set({'B': 'x' * 9000})",
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert b"UserError: Cannot write" in full.communicate()[1]
    assert store.values() == {"A": "1"}
    assert not list(store_file.parent.glob("*.tmp"))
