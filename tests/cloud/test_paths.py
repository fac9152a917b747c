import json

import pytest

from gcontext_ls.cloud import sync
from gcontext_ls.cloud.paths import path_fault
from gcontext_ls.cloud.record import digest, record_path
from gcontext_ls.errors import UserError
from gcontext_ls.formats.layout import SYNC_FOLDER
from gcontext_ls.store.store import Store
from tests.support.scratch import gcontext, write_files

UNTRUSTED = [
    *("/../out.md", "/m/../../out.md", "/m/./x.md", "//out.md", "relative.md", "/", "", "/m/"),
    *("/m\\..\\x.md", "/C:/x.md", "/a?.md", "/nul", "/m/COM1.txt", "/dot./x", "/space /x", "/GIT~1/config"),
    *("/.git/config", "/m/.GIT/hooks/x", "/.vscode/tasks.json", "/.mcp.json", "/.gitignore", "/\u200c.git/config"),
    *("/gcontext-ls.toml", "/m/Gcontext-LS.toml", f"/{SYNC_FOLDER}/record.json", "/m/a.py.cloud-conflict"),
    *("/.env", "/m/.env.local", "/prod.env", "/node_modules/x.js", "/a\x1b[2J\nb", "/\ud800", "/" + "é" * 200),
    *("/M/c.py", "/m/A.py", "/Twin.md", "/twin.md", "/caf\u00e9", "/cafe\u0301"),
]


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and SYNC_FOLDER not in path.parts)
    return {path.relative_to(folder).as_posix() for path in files}


def test_untrusted_paths_are_skipped_and_reported(root, cloud, store):
    before = tree(root.parent)
    cloud.put(dict.fromkeys([*UNTRUSTED, "/fine.md"], "x"))
    summary = sync.pull(root, store=store).summary
    assert tree(root.parent) - before == {f"{root.name}/fine.md"}
    assert len(summary.partition("Skipped:\n")[2].split("\n")) == len(UNTRUSTED)
    assert summary.replace("\n", "").isprintable()
    assert not sync.plan_push(root, delete=True, store=store).to_send


@pytest.mark.parametrize(
    "path", ["/a b/ü😀.md", "/console.py", "/m/.gitkeep", "/v1.2/environment.md", "/notes~draft.md"]
)
def test_ordinary_paths_are_synced(path):
    assert path_fault(path) is None


def test_a_name_that_the_locale_cannot_spell_is_skipped(root, cloud):
    cloud.put({"/é.md": "x", "/fine.md": "x"})
    done = gcontext("pull", cwd=root, env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert (done.returncode, "locale cannot spell" in done.stdout) == (0, True)
    assert (root / "fine.md").exists()


def test_what_is_never_pushed(root, cloud, tmp_path, monkeypatch):
    monkeypatch.setenv("MCP_MINIMAL_ENV_FILE", str(root / "values.txt"))
    store = Store.default()
    write_files(tmp_path, {"outside/x.md": "outside"})
    never = {".env": "A=1", "m/prod.env": "", "ignored.md": "", "excluded.md": "", "values.txt": "", ".git/config": ""}
    write_files(root, never | {".gitignore": "ignored.md", "gcontext-ls.toml": "exclude = ['excluded.md']"})
    write_files(root, {"nul.bin": b"a\0", "latin.txt": b"caf\xe9", "_docs/scripts.md": "edited", "_docs/new.md": ""})
    links = {"out.md": "../outside/x.md", "out": "../outside", "e.txt": ".env", "i.txt": "ignored.md", "loop": "loop"}
    for name, target in (links | {"alias.py": "m/a.py"}).items():
        (root / name).symlink_to(target)
    assert [change.path for change in sync.plan_push(root, delete=True, store=store).to_send] == ["/alias.py"]


def test_ignoring_a_synced_file_neither_deletes_nor_pushes_it(root, store):
    write_files(root, {".gitignore": "m/", "m/a.py": "private now"})
    assert not sync.plan_push(root, delete=True, store=store).to_send


def test_a_pull_writes_through_no_link_and_over_nothing_else(root, cloud, tmp_path, monkeypatch):
    monkeypatch.setenv("MCP_MINIMAL_ENV_FILE", str(root / "values.txt"))
    store = Store.default()
    write_files(tmp_path, {"outside/x.md": "outside", f"{root.name}/image.png": b"\x89\0"})
    for name, target in {"out": "../outside", "dangling.md": "../outside/y.md", "inner": "m"}.items():
        (root / name).symlink_to(target)
    before = tree(tmp_path)
    paths = ["/out/x.md", "/out/new.md", "/dangling.md", "/inner/new.md", "/image.png", "/m/a.py/x", "/values.txt"]
    cloud.put(dict.fromkeys(paths, "cloud") | {"/nul.md": "\0"})
    assert not sync.pull(root, store=store).done
    assert tree(tmp_path) == before
    assert (tmp_path / "outside/x.md").read_text() == "outside"


def test_a_record_from_someone_else_reaches_nothing_outside(root, tmp_path, store):
    write_files(tmp_path, {"keep.md": "x"})
    record = json.loads(record_path(root).read_text())
    record["files"]["/../keep.md"] = {"base": digest("x")}
    record_path(root).write_text(json.dumps(record))
    sync.pull(root, delete=True, restore=True, store=store)
    sync.pull(root, delete=True, store=store)
    assert (tmp_path / "keep.md").exists()
    record_path(root).unlink()
    record_path(root).symlink_to(tmp_path / "elsewhere")
    with pytest.raises(UserError, match="behind a link"):
        sync.pull(root, store=store)
