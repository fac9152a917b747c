"""The walk leaves out what real git leaves out."""

import subprocess

import pytest

from gcontext_ls.errors import UserError
from gcontext_ls.workspace.folder import Workspace
from gcontext_ls.workspace.walk import walk_files
from tests.support.scratch import write_files

FILES = dict.fromkeys(["a.py", "b.log", "keys.txt", "é.txt", "data/c.py", "m/keys.txt", "m/data/d.py"], "")
APPENDED = b"*.log\r\n" + "keys.txt\r\n".encode("utf-16-le")
IGNORE_FILES = {
    "plain": b"*.log\n/data/\n",
    "as Windows saves it": "\ufeff*.log\r\n\r\ndata\r\n!m/data\r\né.txt".encode(),
    "a UTF-16 line appended": APPENDED,
    "UTF-16 with its mark appended": b"*.log\n" + "keys.txt\r\n".encode("utf-16"),
    "all UTF-16": "*.log\r\n".encode("utf-16"),
    "latin-1": "# café\nkeys.txt  \n".encode("latin-1"),
    "a lone carriage return": b"*.log\rkeys.txt\ndata/\n",
}


def git(folder, *arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True).stdout.decode()


def assert_follows_git(folder):
    listed = git(folder, "ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
    assert {path.relative_to(folder).as_posix() for path in walk_files(folder)} == set(listed)


@pytest.mark.parametrize("lines", IGNORE_FILES.values(), ids=IGNORE_FILES)
def test_an_ignore_file_is_read_as_git_reads_it(tmp_path, lines):
    git(write_files(tmp_path, FILES | {".gitignore": lines}), "init")
    assert_follows_git(tmp_path)


def test_the_users_own_ignore_file_counts(tmp_path, home):
    git(write_files(tmp_path, FILES), "init")
    write_files(home, {".config/git/ignore": "*.log\n", "mine": "keys.txt\n"})
    assert_follows_git(tmp_path)
    git(tmp_path, "config", "--global", "core.excludesFile", "~/mine")
    assert_follows_git(tmp_path)


def test_a_linked_work_tree_shares_the_exclusions_of_its_clone(tmp_path):
    git(tmp_path, "init", "clone")
    git(tmp_path / "clone", "commit", "--allow-empty", "-m", "First")
    git(tmp_path / "clone", "worktree", "add", "../linked")
    write_files(tmp_path / "clone", {".git/info/exclude": "keys.txt\n"})
    assert_follows_git(write_files(tmp_path / "linked", FILES))


@pytest.mark.parametrize("place", [".gitignore", "m/.gitignore"])
def test_an_upload_stops_where_git_would_skip_a_line(tmp_path, place):
    write_files(tmp_path, FILES | {place: APPENDED})
    with pytest.raises(UserError, match="UTF-16"):
        list(walk_files(tmp_path, strict=True))


def test_an_ignored_module_is_listed_and_an_ignored_cache_is_not(tmp_path):
    kept = {".gitignore": "*\n", "_commands/a.md": "", "m/module.yaml": "", "m/scripts/s.py": ""}
    project = Workspace(write_files(tmp_path, kept | {"cache/1/s.py": ""})).project
    assert project.files == kept.keys()
    assert project.has_file("cache/1/s.py")
    assert not project.has_file("cache/2/s.py")
