import pytest

from gcontext_ls.errors import UserError
from gcontext_ls.workspace.folder import open_workspace
from gcontext_ls.workspace.roots import find_root, named_root, require_reach
from tests.support.scratch import write_files

CASES = {
    "types file": ({"w/_types.md": ""}, "w"),
    "registry": ({"w/_secret-names.yaml": ""}, "w"),
    "commands folder": ({"w/_commands/a.md": ""}, "w"),
    "a Python package named _commands": ({"w/_commands/__init__.py": ""}, None),
    "the nearest mark": ({"_types.md": "", "w/_types.md": ""}, "w"),
    "a mark before a module": ({"_types.md": "", "w/m/module.yaml": "", "w/m/info.md": ""}, "."),
    "manifest with info": ({"w/m/module.yaml": "", "w/m/info.md": ""}, "w"),
    "manifest with a script and a list": ({"w/m/module.yaml": "secrets: [A_KEY]", "w/m/a.py": ""}, "w"),
    "quoted key": ({"w/m/module.yaml": '"dependencies": [a]', "w/m/a.py": ""}, "w"),
    "broken manifest": ({"w/m/module.yaml": "\ufeffname: [\r\ndependencies:\r\n", "w/m/a.py": ""}, "w"),
    "manifest with no script": ({"w/m/module.yaml": "dependencies: [a]"}, None),
    "another tool's manifest": ({"w/m/module.yaml": "build:\n  dependencies: [a]", "w/m/a.py": ""}, None),
    "nothing": ({}, None),
}


@pytest.mark.parametrize(("files", "root"), CASES.values(), ids=CASES)
def test_root_of_a_file(tmp_path, files, root):
    write_files(tmp_path, files)
    assert find_root(tmp_path / "w/m/deep/s.py") == (root and tmp_path / root)


def test_a_folder_of_modules_is_its_own_root(tmp_path):
    write_files(tmp_path, {"m/module.yaml": "", "m/info.md": ""})
    assert find_root(tmp_path) == tmp_path


MODULE = {"billing/module.yaml": "secrets: [A_KEY]", "billing/a.py": ""}


@pytest.mark.parametrize("mark", ["_types.md", "_secret-names.yaml", "_commands/a.md", "notes.txt"])
def test_the_home_folder_is_never_a_root(home, mark):
    write_files(home, {mark: "", "module.yaml": "", "info.md": "", **MODULE})
    assert find_root(home) is None
    assert find_root(home / "Documents/a.py") is None
    assert find_root(home / "billing/a.py") == home / "billing"


def test_home_is_known_through_a_link(home, tmp_path):
    (tmp_path / "link").symlink_to(write_files(home, MODULE))
    assert find_root(tmp_path / "link/billing") == tmp_path / "link/billing"
    with pytest.raises(UserError, match="cannot be a workspace"):
        named_root(tmp_path / "link")


def test_a_guessed_root_stays_in_its_repository(tmp_path):
    write_files(tmp_path, {"billing/.git/HEAD": "", **MODULE})
    assert find_root(tmp_path / "billing/a.py") == tmp_path / "billing"
    assert find_root(tmp_path) is None


def test_a_module_that_is_its_own_root_still_serves_its_scripts(home):
    project = open_workspace(write_files(home, MODULE) / "billing").project
    assert list(project.manifests_of("a.py")) == ["module.yaml"]


def test_only_a_marked_root_reaches_above_the_open_folder(tmp_path):
    module = write_files(tmp_path, MODULE) / "billing"
    assert require_reach(tmp_path, [module, tmp_path]) == tmp_path
    with pytest.raises(UserError, match="gcontext-ls init"):
        require_reach(tmp_path, [module])
    write_files(tmp_path, {"_types.md": ""})
    assert require_reach(tmp_path, [module]) == tmp_path
