import pytest

from gcontext_ls.errors import UserError
from gcontext_ls.workspace import listing
from gcontext_ls.workspace.folder import Workspace
from gcontext_ls.workspace.walk import walk_files
from tests.support.scratch import write_files


def dependencies(workspace):
    return [entry.value for entry in workspace.project.manifests["m/module.yaml"].dependencies]


def test_facts_change_only_with_the_disk_or_a_buffer(tmp_path):
    workspace = Workspace(write_files(tmp_path, {"m/module.yaml": "dependencies: [a]"}))
    assert dependencies(workspace) == ["a"]
    assert not workspace.refresh()
    write_files(tmp_path, {"m/module.yaml": "dependencies: [b]"})
    assert workspace.refresh()
    workspace.project.set_buffer("m/module.yaml", "dependencies: [c]")
    assert dependencies(workspace) == ["c"]
    workspace.project.close_buffer("m/module.yaml")
    assert dependencies(workspace) == ["b"]


def test_a_linked_module_counts_and_a_loop_does_not(tmp_path):
    write_files(tmp_path, {"elsewhere/module.yaml": "", "w/a/s.py": "", "w/env/pyvenv.cfg": "", "w/env/x.py": ""})
    for link, target in {"m": "../elsewhere", "up": "..", "a/back": "..", "self": "self"}.items():
        (tmp_path / "w" / link).symlink_to(target)
    assert Workspace(tmp_path / "w").project.files == {"a/s.py", "m/module.yaml"}
    assert list(walk_files(tmp_path / "w")) == [tmp_path / "w/a/s.py"]


@pytest.mark.parametrize("written", ["../x.py", "/a/../../x.py", "/out/x.py", "a\0b"])
def test_a_path_cannot_leave(tmp_path, written):
    write_files(tmp_path, {"w/_types.md": ""})
    (tmp_path / "w/out").symlink_to("..")
    with pytest.raises(UserError, match="out of the workspace"):
        Workspace(tmp_path / "w").resolve(written)


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "MAX_FILES", 1)
    with pytest.raises(UserError, match="limit"):
        Workspace(write_files(tmp_path, {"a": "", "b": ""})).project.manifests.keys()


def test_the_walk_follows_gitignore_and_exclude(tmp_path):
    files = {
        ".git/info/exclude": "local.py\n",
        ".gitignore": "\ufeff*.gen.py\r\n/build/\r\n!\r\n",
        "gcontext-ls.toml": 'exclude = ["w/vendor"]',
        "w/.gitignore": "!kept.gen.py",
    }
    scripts = ["w/a.py", "w/a.gen.py", "w/kept.gen.py", "w/local.py", "w/build/b.py", "w/vendor/v.py", "build/c.py"]
    write_files(tmp_path, files | dict.fromkeys(scripts, ""))

    def walked(name):
        return [path.relative_to(tmp_path).as_posix() for path in walk_files(tmp_path / name) if path.suffix == ".py"]

    assert walked(".") == walked("w") == ["w/a.py", "w/kept.gen.py", "w/build/b.py"]
    assert walked("build") == ["build/c.py"]
