"""Promoting and saving copy no secret, and never mix two scripts."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from gcontext_ls.errors import UserError
from gcontext_ls.workspace.folder import Workspace
from gcontext_ls.workspace.promotion import promote
from gcontext_ls.workspace.saving import AlreadyExists, save_script
from tests.support.fakes import fill
from tests.support.runs import snapshot
from tests.support.scratch import write_files

STORED, INHERITED, IN_FILE, FLAGGED = (fill("<<an:40>>", seed) for seed in range(4))


@pytest.fixture
def workspace(tmp_path, store, monkeypatch):
    store.set({"CRM_API_KEY": STORED})
    monkeypatch.setenv("SENTRY_AUTH_TOKEN", INHERITED)
    return Workspace(write_files(tmp_path, {"_types.md": "", ".env": f"MAIL_TOKEN={IN_FILE}\n"}))


def assert_refused(workspace, write, said):
    before = snapshot(workspace.root)
    with pytest.raises(UserError, match=said) as error:
        write()
    assert snapshot(workspace.root) == before
    assert not any(value[:8] in str(error.value) for value in (STORED, INHERITED, IN_FILE, FLAGGED))


@pytest.mark.parametrize(
    "line",
    [f'"""Uses {STORED}."""', f"# {INHERITED}", f"print({IN_FILE!r})", f'ACME_TOKEN: str = "{FLAGGED}"'],
    ids=["stored", "inherited", "in a file", "flagged"],
)
def test_a_secret_in_the_code_is_not_copied(workspace, store, line):
    code = f"# A script.\n{line}\n"
    assert_refused(workspace, lambda: promote(workspace, workspace.root / "m/a.py", store, text=code), "2 of m/a.py")
    assert_refused(workspace, lambda: save_script(workspace, code, "m/b.py", store=store), "line 2 of the code")


def test_nor_is_one_in_a_description_or_a_manifest(workspace, store):
    script = write_files(workspace.root, {"m/a.py": "print(1)\n"}) / "m/a.py"
    assert_refused(workspace, lambda: promote(workspace, script, store, description=STORED), "CRM_API_KEY")
    write_files(workspace.root, {"m/module.yaml": f"dependencies:\n  - a @ https://me:{STORED}@corp.example/a.zip\n"})
    assert_refused(workspace, lambda: promote(workspace, script, store), "CRM_API_KEY")
    assert_refused(workspace, lambda: save_script(workspace, "1", "b.py", ["m"], store=store), "CRM_API_KEY")


def test_a_comment_vouches_for_a_made_up_key(workspace, store):
    code = f'ACME_TOKEN = "{FLAGGED}"  # gcontext: ignore[hardcoded-secret]\n'
    assert code in promote(workspace, workspace.root / "m/a.py", store, text=code).script.read_text()


@pytest.mark.parametrize("update", [False, True])
def test_promotes_to_one_name_take_turns(workspace, store, update):
    start = threading.Barrier(8)
    write_files(workspace.root, {f"m/s{number}.py": f'"""Script {number}."""\n' for number in range(8)})

    def attempt(number):
        start.wait()
        with suppress(AlreadyExists):
            script = workspace.root / f"m/s{number}.py"
            return promote(Workspace(workspace.root), script, store, name="job", update=update)

    with ThreadPoolExecutor(8) as pool:
        done = [each for each in pool.map(attempt, range(8)) if each]
    assert len(done) == (8 if update else 1)
    assert done[0].script.read_text().split('"""')[1] in done[0].command.read_text()
