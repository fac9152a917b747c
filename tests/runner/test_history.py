"""Every run is listed, with no output and no value, in a file that stays small."""

import json
import os
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from gcontext_ls.secrecy.arguments import masked_arguments
from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.workspace import history
from gcontext_ls.workspace.history import Run, append, history_file, past_runs, run_counts
from tests.support.fakes import fill
from tests.support.jobs import job_in, ran
from tests.support.runs import eventually, fake_value, snapshot, write_store
from tests.support.scratch import EXECUTABLE, gcontext, write_files

KEY = fill("<<an:32>>", 1)
STRIPE_KEY = fill("sk_live_<<an:24>>", 2)


@pytest.fixture
def root(tmp_path):
    return write_files(tmp_path / "ws", {"_secret-names.yaml": "", "m/s.py": "print('the output'); exit(3)"})


def listed(folder):
    return json.loads(gcontext("runs", "--format", "json", cwd=folder).stdout)


async def test_runs_are_listed_newest_first_with_no_output_and_no_value(root, home):
    write_store(home, A_KEY=KEY)
    before = snapshot(root)
    gcontext("run", "s.py", "two words", KEY, cwd=root / "m")
    gcontext("shell", "echo $A_KEY", cwd=root)
    await ran(job_in(root, {}, script=None, source="print('the code')"))
    assert [(run["origin"], run["script"], run["arguments"], run["exit_code"]) for run in listed(root)] == [
        ("agent", "<code>", [], 0),
        ("terminal", "<shell>", ["echo $A_KEY"], 0),
        ("terminal", "m/s.py", ["two words", "«A_KEY»"], 3),
    ]
    last_row = gcontext("runs", cwd=root).stdout.splitlines()[-1]
    assert last_row.split()[2:5] == ["terminal", "default", "3"]
    assert last_row.endswith(" s  m/s.py 'two words' «A_KEY»")
    file = history_file(root)
    assert not [text for text in (KEY, "the output", "the code") if text in file.read_text()]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]
    assert snapshot(root) == before
    assert run_counts(root)["m/s.py"] == 1


def test_each_workspace_has_its_own_runs_under_any_of_its_names(root, tmp_path):
    other = write_files(tmp_path / "other", {"_secret-names.yaml": ""})
    (tmp_path / "link").symlink_to(root)
    gcontext("run", tmp_path / "link/m/s.py", cwd=other)
    gcontext("run", "-c", "pass", cwd=tmp_path)
    assert [[run["script"] for run in listed(each)] for each in (root, other, tmp_path)] == [["m/s.py"], [], ["<code>"]]
    assert gcontext("runs", cwd=other).stdout == f"Nothing has run in {other}.\n"


def test_a_run_that_is_killed_is_listed_with_no_exit_code(root):
    with subprocess.Popen([*EXECUTABLE, "run", "-c", "import time; time.sleep(600)"], cwd=root) as process:
        eventually(lambda: past_runs(root))
        process.send_signal(signal.SIGKILL)
    assert [(run["exit_code"], run["duration"]) for run in listed(root)] == [(None, None)]
    assert gcontext("runs", cwd=root).stdout.split()[-3:] == ["-", "-", "<code>"]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (["--key", "customer_id", "", "--token", "--all"], None),
        ([f"--with={KEY}"], ["--with=«A_KEY»"]),
        ([KEY.encode().hex()], ["«A_KEY»"]),
        (["a", STRIPE_KEY, "b"], ["a", "«hidden: a Stripe key»", "b"]),
        (["--password", "my dog", "b"], ["--password", "«hidden: a credential»", "b"]),
        (
            ["db --api-key=abc x; PGPASSWORD='a b' y"],
            ["db --api-key=«hidden: a credential» x; PGPASSWORD=«hidden: a credential» y"],
        ),
        (["https://me:pw@example.com/a"], ["https://«hidden: part of a URL»@example.com/a"]),
        (["x" * 480 + " " + KEY + " y" * 99_000], ["x" * 480 + " «A_KEY»" + " y" * 6 + "…"]),
    ],
)
def test_arguments_are_masked_and_bounded(given, kept):
    assert masked_arguments(given, Redactor([("A_KEY", KEY)])) == (kept or given)


def test_the_list_hides_a_value_that_was_stored_later_and_cannot_steer_the_terminal(root, home):
    append(root, Run(1, "terminal", "m/s.py", arguments=[value := fake_value(), "\x1b[2J\n"]))
    write_store(home, LATE_KEY=value)
    assert gcontext("runs", cwd=root).stdout.endswith("m/s.py «LATE_KEY» '\\x1b[2J\\n'\n")


def test_concurrent_runs_lose_none_of_the_recent_ones_and_the_files_stay_small(root, monkeypatch):
    monkeypatch.setattr(history, "MAX_FILE_BYTES", 8000)
    with ThreadPoolExecutor(8) as pool:
        for batch in range(0, 400, 40):
            list(pool.map(lambda number: append(root, Run(number, "agent", "m/s.py")), range(batch, batch + 40)))
            assert [run.started for run in past_runs(root)[:40]] == list(reversed(range(batch, batch + 40)))
    assert sum(file.stat().st_size for file in history_file(root).parent.iterdir()) < 20_000


def test_damaged_lines_and_later_formats_are_passed_over(root):
    append(root, Run(1, "agent", "first.py"))
    good = json.loads(history_file(root).read_text())
    changes = [{"version": 2}, {"started": 1e99}, {"arguments": [1]}, {"duration": "x"}, {"started": 2, "new": 1}]
    with history_file(root).open("a") as file:
        file.write("".join(f"\n{json.dumps(good | {'script': 'other.py'} | each)}" for each in changes) + '\n[]\n{"ver')
    append(root, Run(3, "agent", "last.py"))
    assert [run["script"] for run in listed(root)] == ["last.py", "other.py", "first.py"]


def test_the_history_of_an_abandoned_workspace_is_deleted(root, tmp_path):
    append(tmp_path, Run(1, "agent", "old.py"))
    os.utime(history_file(tmp_path), (0, 0))
    append(root, Run(1, "agent", "new.py"))
    assert list(history_file(root).parent.iterdir()) == [history_file(root)]


def test_a_history_that_cannot_be_written_stops_no_run(root, home):
    write_files(home, {".gcontext/runs": "a file"})
    result = gcontext("run", "m/s.py", cwd=root)
    assert (result.returncode, result.stdout, result.stderr) == (3, "the output\n", "")
    assert listed(root) == []
