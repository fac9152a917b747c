"""Pinning, locking and the time limit, from an editor."""

import pytest

from tests.support.runs import header, own_cache, packages, shared_packages  # noqa: F401
from tests.support.scratch import write_files


async def pins(editor, path, part):
    return [action.title for action in await editor.actions(path, part, ["quickfix"]) if "Pin" in action.title]


@pytest.mark.parametrize(
    ("written", "pinned"),
    [
        ("alpha", "alpha==2.0"),
        ("Alpha<2", "Alpha==1.0"),
        ("alpha==1.*", "alpha==1.0"),
        ("alpha[x]>=1; (os_name != 'java')", "alpha[x]==2.0; (os_name != 'java')"),
    ],
)
async def test_a_dependency_is_pinned_to_the_installed_version(own_cache, editor, written, pinned):  # noqa: F811
    await editor.open("acme/s.py", f'# /// script\r\n# dependencies = ["beta", "{written}"]  # Why.\r\n# ///\r\n')
    assert await pins(editor, "acme/s.py", written) == []
    await editor.execute("run", "acme/s.py")
    await editor.choose("acme/s.py", written, "Pin")
    assert editor.text("acme/s.py").splitlines()[1] == f'# dependencies = ["beta", "{pinned}"]  # Why.'
    await editor.execute("run", "acme/s.py")
    assert await pins(editor, "acme/s.py", pinned) == []


async def test_a_manifest_is_pinned_to_what_its_last_run_used(start, root):
    files = {"acme/module.yaml": "dependencies:\n  - alpha\n", "acme/new.py": "", "acme/old.py": header("alpha<2")}
    write_files(root, files)
    editor = await start()
    await editor.open("acme/module.yaml")
    for script, version in [("acme/new.py", "2.0"), ("acme/old.py", "1.0")]:
        await editor.execute("run", script)
        assert await pins(editor, "acme/module.yaml", "alpha") == [f"Pin to the installed version: `alpha=={version}`"]
    await editor.choose("acme/module.yaml", "alpha", "Pin")
    assert editor.text("acme/module.yaml") == "dependencies:\n  - alpha==1.0\n"


async def test_all_are_pinned_at_once(editor):
    await editor.open("acme/s.py", header("alpha", "beta"))
    await editor.execute("run", "acme/s.py")
    await editor.choose("acme/s.py", "beta", "Pin all")
    assert '["alpha==2.0", "beta==1.0"]' in editor.text("acme/s.py")


async def test_lock_takes_the_buffer_and_writes_beside_the_script(editor, root):
    await editor.open("acme/s.py", header("alpha"))
    assert await editor.execute("lock", "acme/s.py") == {"message": "Wrote acme/s.py.lock.\n+ alpha 2.0"}
    assert 'version = "2.0"' in (root / "acme/s.py.lock").read_text()


async def test_the_time_limit_comes_with_its_remedy(editor):
    await editor.open("acme/s.py", header(more="[tool.gcontext]\ntimeout = 0.1") + "import time; time.sleep(600)\n")
    assert (await editor.execute("run", "acme/s.py"))["timedOut"]
    assert "Allow more with `timeout = SECONDS` under `[tool.gcontext]`" in editor.messages
