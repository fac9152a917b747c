"""The user has opened one module. The folder above it is only guessed to be a workspace."""

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.scratch import write_files

SCRIPT = '"""Say hello. Read-only."""\nimport os\n\nprint("hello", len(os.getenv("OTHER_API_KEY", "")))\n'


@pytest.fixture
def root(tmp_path):
    files = {"billing/module.yaml": "secrets:\n  - ACME_API_KEY\n", "billing/s.py": SCRIPT, "private/notes.py": ""}
    return write_files(tmp_path / "projects", files)


@pytest.fixture
async def editor(start, root):
    editor = await start([root / "billing"], extension=True)
    await editor.open("billing/s.py")
    return editor


@pytest.mark.parametrize(
    ("command", "path"),
    [("promote", "billing/s.py"), ("saveAsScript", "billing/s.py"), ("push", "."), ("pull", ".")],
)
async def test_nothing_is_written_or_synced_above_the_opened_folder(editor, root, command, path):
    with pytest.raises(JsonRpcException, match="you have not opened it"):
        await editor.execute(command, path)
    assert sorted(each.name for each in root.iterdir()) == ["billing", "private"]


async def test_the_root_is_not_offered_to_agents(editor):
    assert not (await editor.client.protocol.send_request_async("gcontext/overview", {})).workspaces


async def test_checks_runs_and_fixes_inside_the_folder_work(editor, root):
    await editor.execute("run", "billing/s.py", allowMissing=True)
    assert "hello 0" in editor.output
    await editor.choose("billing/s.py", "OTHER_API_KEY", "in billing/module.yaml")
    assert "OTHER_API_KEY" in (root / "billing/module.yaml").read_text()


async def test_a_guessed_root_that_is_open_takes_new_files(start, root):
    editor = await start([root])
    await editor.execute("promote", "billing/s.py")
    assert (root / "_commands/s.md").exists()
