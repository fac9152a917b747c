"""No order of edits, kills, pushes and pulls loses an edit."""

import json
import os
import random
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

from gcontext_ls.cloud import sync
from gcontext_ls.cloud.client import Cloud
from gcontext_ls.cloud.local import LocalFiles
from gcontext_ls.cloud.record import SyncRecord, digest, record_path
from gcontext_ls.store.account import current_account
from tests.cloud.test_sync import BASE, MINE, THEIRS, pull, push, set_sides, sides, text
from tests.support.cloud import Reply
from tests.support.scratch import EXECUTABLE, write_files

# Runs gcontext-ls, and kills it just before or after it renames a draft to the given name.
KILLED_AT_RENAME = """\
import os, pathlib, runpy, signal, sys
name, moment = sys.argv.pop(1), sys.argv.pop(1)
rename = pathlib.Path.replace
def replace(draft, target):
    if target.name != name or moment == "after":
        rename(draft, target)
    if target.name == name:
        os.kill(os.getpid(), signal.SIGKILL)
pathlib.Path.replace = replace
runpy.run_module("gcontext_ls", run_name="__main__")
"""


def killed_pull(root, name, moment):
    done = subprocess.run([sys.executable, "-c", KILLED_AT_RENAME, name, moment, "pull", root], check=False)
    assert done.returncode == -signal.SIGKILL


def killed_push(root, cloud, path, *, arrives):
    """Kill a push while it waits for the reply to its write or deletion of `path`."""

    def kill(request):
        if request.function not in ("write_file", "delete") or request.arguments["path"] != path:
            return None
        if arrives:
            cloud.put({path: request.arguments["content"]}) if "content" in request.arguments else cloud.files.pop(path)
        child.kill()
        return Reply(None)

    cloud.intercept = kill
    with subprocess.Popen([*EXECUTABLE, "push", "--yes", "--delete", root], stdout=subprocess.DEVNULL) as child:
        assert child.wait() == -signal.SIGKILL
    cloud.fail("nothing", None)


@pytest.mark.parametrize("edit", [MINE, None])
@pytest.mark.parametrize(("killed_at", "arrives"), [("/m/a.py", True), ("/m/a.py", False), ("/m/b.py", False)])
def test_a_revert_after_a_killed_push_is_kept(root, cloud, edit, killed_at, arrives, store):
    for file in (root / "m").iterdir():
        file.write_text(edit) if edit else file.unlink()
    killed_push(root, cloud, killed_at, arrives=arrives)
    write_files(root, {"m/a.py": BASE})
    assert not push(root).conflicts + sync.pull(root, delete=True, store=store).conflicts
    assert sides(root, cloud) == (BASE, BASE)


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_killed_pull_leaves_no_conflict_and_no_draft(root, cloud, moment, store):
    cloud.put({"/m/a.py": THEIRS, "/m/aa.py": THEIRS, "/m/b.py": THEIRS})
    killed_pull(root, "b.py", moment)
    write_files(root, {"m/a.py": MINE})
    cloud.put({"/m/aa.py": "later\n", "/m/b.py": "later\n"})
    assert not sync.pull(root, store=store).conflicts + push(root).conflicts
    assert {file.name: text(file) for file in (root / "m").iterdir()} == {
        "a.py": MINE,
        "aa.py": "later\n",
        "b.py": "later\n",
    }
    assert cloud.files["/m/a.py"] == MINE


@pytest.mark.parametrize("name", ["a.py.cloud-conflict", "record.json"])
def test_other_drafts_are_removed_too(root, cloud, name):
    set_sides(root, cloud, MINE, THEIRS)
    killed_pull(root, name, "before")
    assert list(root.rglob("*.tmp"))
    [(_, copy)] = push(root).conflicts
    assert (text(copy), list(root.rglob("*.tmp"))) == (THEIRS, [])


@pytest.mark.parametrize("second", ["second\n", BASE])
def test_a_second_cloud_edit_outlives_the_first_conflict(root, cloud, second, store):
    set_sides(root, cloud, MINE, THEIRS)
    [(_, copy)] = sync.pull(root, store=store).conflicts
    cloud.put({"/m/a.py": second})
    assert push(root).conflicts
    assert text(copy) == THEIRS
    copy.unlink()
    assert push(root).conflicts
    assert (*sides(root, cloud), text(copy)) == (MINE, second, second)


def test_a_journal_counts_up_to_a_torn_line_and_only_for_its_own_record(root, cloud):
    cloud.put({"/m/a.py": THEIRS, "/m/b.py": THEIRS})
    killed_pull(root, "b.py", "before")
    with record_path(root).with_name("journal.jsonl").open("a") as journal:
        journal.write('{"/m/a.py": {"ba')
    assert SyncRecord(root, current_account()).get("/m/a.py").base == digest(THEIRS)
    record_path(root).unlink()
    assert SyncRecord(root, current_account()).entries == {}


def test_a_record_of_the_first_release_opens_whole(root, cloud):
    files = {"/a": {"base": digest(BASE), "stamp": "1"}, "/b": {"base": digest(BASE), "conflict": digest(THEIRS)}}
    record_path(root).write_text(json.dumps({"version": 1, "origin": cloud.origin, "account": "x", "files": files}))
    assert {path: entry.fields() for path, entry in SyncRecord(root, current_account()).entries.items()} == files


class Killed(BaseException):
    pass


class Model:
    """Edits both sides at random, and checks that no sync replaces an edit too early.

    An edit is safe to replace once it has reached the other side, or a person has merged it from a conflict copy.
    """

    def __init__(self, root, cloud, seed):
        self.root, self.cloud, self.random = root, cloud, random.Random(seed)
        self.paths = ["/m/a.py", "/m/b.py", "/m/new.py"]
        self.merging = {}  # What each conflict copy held when the person first saw it.
        self.shared = {path: cloud.files.get(path) for path in self.paths}  # What both sides last held.
        self.merged = {}  # The version that the person has merged since then.
        # If a person types just what a killed sync was about to write, that counts as its write.
        self.attempted = {path: set() for path in self.paths}
        self.steps = []

    def file(self, path, suffix=""):
        return self.root / (path[1:] + suffix)

    def step(self):
        path = self.random.choice(self.paths)
        action = self.random.choice([self.edit_here, self.edit_there, self.merge, self.sync, self.sync])
        self.steps.append((action.__name__, path, action(path)))

    def new_text(self):
        """Few enough that reverts, and equal edits on both sides, are common."""
        return self.random.choice([BASE, "b\n", "1\n", "2\n", "3\n", None])

    def edit_here(self, path):
        content = self.new_text()
        write_files(self.root, {path[1:]: content}) if content else self.file(path).unlink(missing_ok=True)
        return content

    def edit_there(self, path):
        content = self.new_text()
        self.cloud.put({path: content}) if content else self.cloud.files.pop(path, None)
        return content

    def merge(self, path):
        """The person merges the version that they first saw in the copy, and deletes it."""
        if path in self.merging:
            self.file(path, ".cloud-conflict").unlink()
            self.merged[path] = self.merging.pop(path)
            write_files(self.root, {path[1:]: f"merged {len(self.steps)}\n"})

    def sync(self, _):
        direction, life = self.random.choice([push, pull]), self.random.choice([None, *range(1, 7)])
        with self.watched(life), suppress(Killed):
            direction(self.root, delete=True)
        for path in self.paths:
            copy = text(self.file(path, ".cloud-conflict"))
            self.merging.setdefault(path, copy) if copy else self.merging.pop(path, None)
        return direction.__name__, life

    @contextmanager
    def watched(self, life):
        """Checks each write. After `life` moments the sync dies, and saves nothing more."""
        moments = 0

        def moment():
            nonlocal moments
            moments += 1
            if life and moments >= life:
                patch.setattr(SyncRecord, "_save", lambda record: None)
                raise Killed

        def checked(write, current):
            def replacement(side, path, *content):
                if path in self.paths:
                    self.check_replaceable(path, current(path))
                    self.attempted[path].update(content)
                moment()
                if path in self.paths:
                    self.shared[path] = content[0] if content else None
                    self.merged.pop(path, None)
                    self.attempted[path].clear()
                write(side, path, *content)
                moment()

            return replacement

        def put(record, path, entry, original=SyncRecord.put):
            original(record, path, entry)
            here = text(self.file(path)) if path in self.paths else None
            if path in self.paths and here == self.cloud.files.get(path):
                self.shared[path] = here
            if here and here == self.merging.get(path):  # Taking the copy's text is a merge too.
                self.merged[path] = here

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "fsync", lambda descriptor: None)
            patch.setattr(SyncRecord, "put", put)
            for kind, current in [(Cloud, self.cloud.files.get), (LocalFiles, lambda path: text(self.file(path)))]:
                for method in ("write", "delete"):
                    patch.setattr(kind, method, checked(getattr(kind, method), current))
            yield

    def check_replaceable(self, path, content):
        history = [(action, detail) for action, target, detail in self.steps if target == path or action == "sync"]
        assert content in (None, self.shared[path], self.merged.get(path), *self.attempted[path]), str(history)


@pytest.mark.parametrize("seed", range(10))
def test_a_sync_replaces_only_what_both_sides_have_had(root, cloud, seed, store):
    model = Model(root, cloud, seed)
    for _ in range(50):
        model.step()
    with model.watched(None):
        for _ in range(3):
            for copy in root.rglob("*.cloud-conflict"):
                path = "/" + copy.relative_to(root).with_suffix("").as_posix()
                model.merging.setdefault(path, text(copy))
                model.merge(path)
            push(root, delete=True)
            sync.pull(root, delete=True, store=store)
    assert {path: text(model.file(path)) for path in model.paths} == {
        path: cloud.files.get(path) for path in model.paths
    }
