import pytest

from gcontext_ls.disk import MAX_FILE_BYTES
from gcontext_ls.errors import UserError
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.checker import Checker
from tests.support.scratch import write_files


def test_a_change_that_another_caller_found_is_still_reported(tmp_path):
    checker = Checker(Store.default())
    workspace = checker.workspace_at(write_files(tmp_path, {"_types.md": ""}))
    assert workspace.project.files == {"_types.md"}
    write_files(tmp_path, {"new.py": ""})
    assert workspace.refresh()
    assert checker.refresh()
    assert not checker.refresh()


def test_a_link_to_the_store_is_the_store(tmp_path):
    write_files(Store.default().path.parent, {".env": ""})
    (tmp_path / "keys.yaml").symlink_to(Store.default().path)
    assert Checker(Store.default()).is_store(tmp_path / "keys.yaml")


def test_only_a_file_that_we_read_can_be_too_large(tmp_path):
    text = "x" * (MAX_FILE_BYTES + 1)
    checker = Checker(Store.default())
    checker.set_buffer(tmp_path / "data.yaml", text)
    assert checker.check(tmp_path / "data.yaml").findings == []
    with pytest.raises(UserError, match="larger than the limit"):
        Checker(Store.default()).check(tmp_path / "data.py", text)


def test_a_named_root_serves_its_files_whatever_lies_above(tmp_path, store):
    write_files(tmp_path, {"_types.md": "", "client/a.py": ""})
    assert Checker(store).check(tmp_path / "client/a.py").source.path == "client/a.py"
    assert Checker(store, tmp_path / "client").check(tmp_path / "client/a.py").source.path == "a.py"
