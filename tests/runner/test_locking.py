"""`lock` pins the merged dependencies, in a file that other people can use."""

import shutil

import pytest

from tests.runner.test_dependencies import VERSIONS
from tests.runner.test_private_index import index, login  # noqa: F401
from tests.support.fakes import fill
from tests.support.runs import header, write_project, write_store, write_wheel
from tests.support.scratch import gcontext, write_files

FROM_VENDOR = '[tool.uv]\nfind-links = ["../vendor"]'


@pytest.fixture
def root(tmp_path):
    write_wheel(tmp_path / "ws/vendor", "gamma")
    write_wheel(tmp_path / "ws/vendor", "delta")
    files = {"m/module.yaml": "dependencies:\n  - gamma\n", "m/s.py": header("delta", more=FROM_VENDOR) + VERSIONS}
    return write_files(tmp_path / "ws", {"_secret-names.yaml": ""} | files)


def said(*arguments, cwd):
    result = gcontext(*arguments, cwd=cwd)
    return result.stdout + result.stderr


def test_a_lock_holds_in_a_clone_until_it_is_upgraded(root, tmp_path):
    assert said("lock", "m/s.py", cwd=root) == "Wrote m/s.py.lock.\n+ delta 1.0\n+ gamma 1.0\n"
    assert str(root) not in (root / "m/s.py.lock").read_text()
    clone = shutil.move(root, tmp_path / "clone")
    write_wheel(clone / "vendor", "gamma", "2.0")
    assert said("run", "--refresh", "m/s.py", cwd=clone) == "delta1.0 gamma1.0\n"
    assert said("lock", "s.py", cwd=clone / "m") == "m/s.py.lock is up to date.\n"
    assert said("lock", "--upgrade", "m/s.py", cwd=clone) == "Wrote m/s.py.lock.\n- gamma 1.0\n+ gamma 2.0\n"
    assert said("run", "m/s.py", cwd=clone) == "delta1.0 gamma2.0\n"


def test_a_new_dependency_is_reported_and_moves_no_other(root):
    gcontext("lock", "m/s.py", cwd=root)
    write_wheel(root / "vendor", "gamma", "2.0")
    write_files(root, {"m/module.yaml": "dependencies:\n  - gamma\n  - beta\n"})
    notice = "m/s.py.lock is out of date: it lacks beta 1.0. Lock the script again.\n"
    assert said("run", "m/s.py", cwd=root) == f"beta1.0 delta1.0 gamma1.0\n{notice}"
    assert said("lock", "m/s.py", cwd=root) == "Wrote m/s.py.lock.\n+ beta 1.0\n"


def test_versions_hold_for_someone_with_another_index(root, monkeypatch):
    write_files(root, {"m/s.py": VERSIONS})
    monkeypatch.setenv("UV_FIND_LINKS", str(root / "vendor"))
    gcontext("lock", "m/s.py", cwd=root)
    write_wheel(shutil.copytree(root / "vendor", root / "mirror"), "gamma", "2.0")
    monkeypatch.setenv("UV_FIND_LINKS", str(root / "mirror"))
    assert said("run", "m/s.py", cwd=root) == "gamma1.0\n"


def test_local_projects_and_wheels_move_with_the_workspace(root, tmp_path):
    write_project(root / "project", "pass")
    sources = '\n[tool.uv.sources]\ndelta.path = "../vendor/delta-1.0-py3-none-any.whl"\nbuilt.path = "../project"'
    write_files(root, {"m/s.py": header("delta", "built", more=FROM_VENDOR + sources) + VERSIONS})
    gcontext("lock", "m/s.py", cwd=root)
    assert str(root) not in (root / "m/s.py.lock").read_text()
    assert said("run", "m/s.py", cwd=root) == "built1.0 delta1.0 gamma1.0\n"


def test_a_failure_leaves_the_lock_as_it_was(root):
    gcontext("lock", "m/s.py", cwd=root)
    before = (root / "m/s.py.lock").read_text()
    write_files(root, {"m/module.yaml": "dependencies:\n  - nowhere\n"})
    result = gcontext("lock", "m/s.py", cwd=root)
    assert (result.returncode, (root / "m/s.py.lock").read_text()) == (2, before)
    assert "nowhere  (m/module.yaml)" in result.stderr


@pytest.mark.parametrize("given", ["store", "address", "requirement"])
def test_a_login_stays_out_of_the_lock(root, home, index, monkeypatch, given):  # noqa: F811
    index.password = fill("<<an:20>>")
    with_login = index.url.replace("//", f"//ada:{index.password}@")
    write_files(root, {"m/s.py": VERSIONS})
    if given == "store":
        write_store(home, **login(index))
    if given == "requirement":
        write_files(
            root, {"m/module.yaml": f"dependencies:\n  - gamma @ {with_login}/gamma/gamma-1.0-py3-none-any.whl\n"}
        )
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"my-corp={with_login if given == 'address' else index.url}")
    assert said("lock", "m/s.py", cwd=root) == "Wrote m/s.py.lock.\n+ gamma 1.0\n"
    assert index.password not in (root / "m/s.py.lock").read_text()
    assert said("run", "m/s.py", cwd=root) == "gamma1.0\n"


def test_a_token_in_the_path_of_an_index_stops_the_lock(root, home, index, monkeypatch):  # noqa: F811
    token = fill("<<an:24>>")
    shutil.copytree(index.folder / "simple", index.folder / token / "simple")
    write_store(home, **login(index))
    write_files(root, {"m/s.py": VERSIONS})
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"my-corp={index.url.replace('/simple', f'/{token}/simple')}")
    message = said("lock", "m/s.py", cwd=root)
    assert ("holds a credential" in message, token in message, (root / "m/s.py.lock").exists()) == (True, False, False)
