"""Finds the keys in a git repository's commits."""

import hashlib
import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import IO

from gcontext_ls.db.file import File
from gcontext_ls.db.project import MemoryProject
from gcontext_ls.db.sources import source_of
from gcontext_ls.disk import MAX_FILE_BYTES
from gcontext_ls.errors import UserError
from gcontext_ls.rules.engine import all_rules, check_source
from gcontext_ls.rules.hardcoded.rule import what_was_found
from gcontext_ls.rules.model import Finding, Severity
from gcontext_ls.store.store import Store
from gcontext_ls.text import decoded, is_utf16
from gcontext_ls.workspace.checker import Report
from gcontext_ls.workspace.git import ask_git, git_command, git_program, repository_of
from gcontext_ls.workspace.known_values import env_files, known_values, secrets_of_other_profiles
from gcontext_ls.workspace.settings import read_settings, settings_path
from gcontext_ls.workspace.walk import TOOL_FOLDERS

MESSAGE_PATH = "COMMIT_EDITMSG"  # Stands for a commit's message.
# The last version of this many files is kept, so that of their next one only the changed blocks are searched.
_KEPT_FILES = 32
_CHUNK_BYTES = 1 << 16
# For each commit on its input: its id, then each file that it changes. Of a merge, what no parent has.
_LIST_CHANGES = "diff-tree --stdin --always --root -r -c --raw -z --no-renames"
# Or git's memory would grow with the repository, to gigabytes.
_SMALL_CACHES = "-c core.deltaBaseCacheLimit=32m -c core.packedGitWindowSize=8m -c core.packedGitLimit=32m"
_SUBMODULE_MODE = "160000"


class GitHistory:
    """Every commit that a branch, a tag or the stash leads to. Only the files under some paths are searched."""

    def __init__(self, paths: list[Path], store: Store) -> None:
        self.repository = _repository_of_all(paths)
        self.is_shallow = ask_git(self.repository, "rev-parse", "--is-shallow-repository") == "true"
        counted = ask_git(self.repository, "rev-list", "--all", "--count")
        if not counted:
            raise UserError(f"git cannot read the history of {self.repository}. Run `git log` there to see why.")
        self.length = int(counted)
        self._paths = paths
        self._settings = read_settings(settings_path(self.repository))
        self._other_rules = frozenset(all_rules()) - {"hardcoded-secret"}
        self._reported: set[bytes] = set()  # The digests of keys.
        project, stored = MemoryProject(), store.peek()
        known = known_values(store, self.repository, env_files(self.repository), peek=True)
        project.set_secrets(stored, {}, known, elsewhere=secrets_of_other_profiles(store))
        self._file = lru_cache(_KEPT_FILES)(partial(File, project, text=""))

    def search(self) -> Iterator[list[Report]]:
        """For each commit, oldest first, the keys that no earlier commit had."""
        with ExitStack() as stack:
            commits = stack.enter_context(self._start("rev-list --all --reverse --date-order", subprocess.DEVNULL))
            changes = stack.enter_context(self._start(_LIST_CHANGES, commits.stdout))
            objects = stack.enter_context(self._start("cat-file --batch", subprocess.PIPE))
            assert changes.stdout
            for commit, files in _changed_files(changes.stdout):
                message = self._read(objects, commit).partition("\n\n")[2]
                texts = ((path, self._read(objects, blob)) for path, blob in files.items() if self._is_wanted(path))
                reports = (self._new_keys(path, text, commit) for path, text in chain([(MESSAGE_PATH, message)], texts))
                yield [report for report in reports if report.findings]
        if commits.returncode or changes.returncode:
            raise self._incomplete()

    def _start(self, arguments: str, stdin: IO[bytes] | int | None) -> subprocess.Popen[bytes]:
        command = git_command(self.repository, *_SMALL_CACHES.split(), *arguments.split())
        assert command
        offline = {**os.environ, "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}  # Or a partial clone would fetch.
        return subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=offline)

    def _is_wanted(self, relative: str) -> bool:
        path = self.repository / relative
        is_left_out = self._settings.excludes(path) or not TOOL_FOLDERS.isdisjoint(relative.split("/"))
        return not is_left_out and any(path.is_relative_to(named) for named in self._paths)

    def _read(self, objects: subprocess.Popen[bytes], object_id: str) -> str:
        """Empty for one that is binary or too large."""
        assert objects.stdin and objects.stdout
        objects.stdin.write(f"{object_id}\n".encode())
        objects.stdin.flush()
        header = objects.stdout.readline().split()  # Its id, type and size.
        if len(header) != 3:
            raise self._incomplete()
        size = int(header[2])
        if size > MAX_FILE_BYTES:
            for done in range(0, size, _CHUNK_BYTES):
                objects.stdout.read(min(_CHUNK_BYTES, size - done))
            size = 0
        data = objects.stdout.read(size + 1)[:-1]  # A line end follows it.
        if is_utf16(data):
            return decoded(data)
        return "" if b"\0" in data else data.decode(errors="surrogateescape")

    def _new_keys(self, path: str, text: str, commit: str) -> Report:
        file = self._file(path)
        file.set(text)
        source = source_of(file)
        findings = []
        for finding in check_source(source, self._other_rules):
            digest = hashlib.sha256(finding.span.of(source.text).encode(errors="replace")).digest()
            if finding.severity is not Severity.INFO and digest not in self._reported:
                self._reported.add(digest)
                findings.append(_as_committed(finding, commit))
        return Report(self.repository / path, source, findings, commit)

    def _incomplete(self) -> UserError:
        return UserError(f"Part of the history of {self.repository} is missing, as in a partial clone. Clone it whole.")


def _repository_of_all(paths: list[Path]) -> Path:
    if git_program() is None:
        raise UserError("`--history` needs git, which is not on the PATH. Install it.")
    repository = repository_of(paths[0])
    if repository is None:
        raise UserError(f"{paths[0]} is not in a git repository, so it has no history.")
    if any(repository_of(path) != repository for path in paths):
        raise UserError("These paths are not all in one git repository. Check one history at a time.")
    return repository


def _changed_files(listing: IO[bytes]) -> Iterator[tuple[str, dict[str, str]]]:
    """Reads the output of `_LIST_CHANGES`. Gives each commit, with the id of each path's new content."""
    commit: str | None = None
    files: dict[str, str] = {}
    fields = _fields(listing)
    for field in fields:
        if field.startswith(":"):  # `:old-mode new-mode old-id new-id status`, and then the path.
            path, words = next(fields), field.split()
            if words[field.count(":")] != _SUBMODULE_MODE and words[-2].strip("0"):  # Zeros: deleted.
                files[path] = words[-2]
        else:
            if commit:
                yield commit, files
            commit, files = field.strip(), {}
    if commit:
        yield commit, files


def _fields(stream: IO[bytes]) -> Iterator[str]:
    rest = b""
    while chunk := stream.read(_CHUNK_BYTES):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from map(os.fsdecode, whole)


def _as_committed(finding: Finding, commit: str) -> Finding:
    advice = "Anyone who has the repository can read it, even after it is deleted. Rotate it."
    return finding._replace(message=f"{what_was_found(finding.message)}, in commit {commit[:10]}. {advice}", fixes=())
