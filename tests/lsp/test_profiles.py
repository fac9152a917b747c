import pytest

from tests.support.editor import eventually
from tests.support.fakes import fill
from tests.support.scratch import write_files

KEY = fill("<<an:30>>")
SCRIPT = 'import os\n\nprint(len(os.environ.get("CRM_TOKEN", "")))\n'


@pytest.mark.parametrize(("answer", "output"), [(None, ""), ("Use Stored Values", "30\n"), ("New Profile", "0\n")])
async def test_a_run_that_needs_another_workspaces_value_asks_first(start, store, tmp_path_factory, answer, output):
    store.at(tmp_path_factory.mktemp("other")).set({"CRM_TOKEN": KEY})
    editor = await start(extension=True)
    editor.answer = answer
    await editor.open("s.py", SCRIPT)
    await editor.execute("run", "s.py")
    assert editor.output == output


async def test_findings_follow_a_new_profile_and_its_file(editor, root, store):
    store.set({"ACME_API_KEY": KEY})
    await editor.open("acme/module.yaml")
    profile = store.at(root).bind("globex")
    await eventually(lambda: editor.codes("acme/module.yaml") == ["secret-no-value"])
    write_files(profile.path.parent, {profile.path.name: "ACME_API_KEY=typed-by-hand\n"})
    await eventually(lambda: not editor.codes("acme/module.yaml"))
