import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from gcontext_ls.store.seals import seal_note
from tests.support.editor import eventually
from tests.support.fakes import fill
from tests.support.scratch import write_files

OLD, NEW = "ACME_API_KEY", "ACME_READ_KEY"
RENAMED = {
    "_secret-names.yaml": "# Ours\r\nACME_API_KEY: Read-only key\r\n",
    "acme/module.yaml": "description: Acme\nsecrets: ['ACME_API_KEY']\n",
    "acme/s.py": 'import os\n\n"🙂", os.environ["ACME_API_KEY"]\n',
    "other.py": "from os import getenv\n\nNAME = 'ACME_API_KEY'\ngetenv(NAME), getenv(NAME)\n",
    "_commands/c.md": '---\ndescription: C\n---\ntool_run_shell(command="acme --key $ACME_API_KEY")\n',
}


async def rename(editor, path, new):
    params = types.RenameParams(editor.identify(path), editor.range_of(path, OLD).start, new)
    return await editor.client.text_document_rename_async(params)


async def test_a_secret_is_renamed_everywhere_and_its_value_is_carried_over(editor, root, store):
    value = fill("<<an:30>>")
    store.set({OLD: value})
    untouched = {"acme/near.py": 'import os\n\nACME_API_KEY = os.environ["ACME_API_KEY_2"]\n'}
    computed = {"acme/computed.py": 'import os\n\nos.environ["ACME_" + "API_KEY"]\n'}
    write_files(root, RENAMED | untouched | computed)
    await editor.open("acme/s.py")
    editor.answer = "Copy the Value"
    editor.apply(await rename(editor, "acme/s.py", NEW))
    assert editor.buffers == {editor.uri(path): text.replace(OLD, NEW) for path, text in RENAMED.items()}
    await eventually(lambda: f"{NEW} is set" in editor.messages)
    assert store.values() == {OLD: value, NEW: value}
    assert "still read in acme/computed.py:3" in editor.messages


async def test_a_manifests_setting_is_renamed_with_its_reads(editor, root):
    write_files(root, {"acme/module.yaml": f"env:\n  {OLD}: eu\n", "acme/s.py": RENAMED["acme/s.py"]})
    await editor.open("acme/s.py")
    editor.apply(await rename(editor, "acme/s.py", NEW))
    assert editor.text("acme/module.yaml") == f"env:\n  {NEW}: eu\n"


@pytest.mark.parametrize(("new", "reason"), [("my key", "UPPER_SNAKE_CASE"), ("TAKEN_KEY", "lists TAKEN_KEY already")])
async def test_a_bad_new_name_is_refused(editor, new, reason):
    await editor.open("_secret-names.yaml", f"{OLD}: One\nTAKEN_KEY: Another\n")
    with pytest.raises(JsonRpcException, match=reason):
        await rename(editor, "_secret-names.yaml", new)


async def test_other_renames_are_left_to_other_servers(editor, root):
    await editor.open("acme/s.py", RENAMED["acme/s.py"])
    for part, expected in (("environ", None), (OLD, editor.range_of("acme/s.py", OLD))):
        params = types.PrepareRenameParams(editor.identify("acme/s.py"), editor.range_of("acme/s.py", part).start)
        assert await editor.client.text_document_prepare_rename_async(params) == expected


async def test_renaming_a_module_updates_its_commands(editor, root):
    command = (
        '---\ndescription: 🙂\n---\n🙂 tool_run_script(path="/{0}/s.py", modules=["acme-eu", "{0}", "/{0}/sub"])\n'
    )
    write_files(root, {"acme/s.py": "", "_commands/c.md": "\ufeff" + command.format("acme")})
    move = types.FileRename(editor.uri("acme"), editor.uri("zenith"))
    editor.apply(await editor.client.workspace_will_rename_files_async(types.RenameFilesParams([move])))
    assert editor.text("_commands/c.md") == command.format("zenith")


async def test_a_carried_value_keeps_its_seal(editor, store):
    store.set({OLD: fill("<<an:30>>")}, notes={OLD: seal_note(OLD, ["api.example.com"])})
    await editor.open("_secret-names.yaml")
    editor.answer = "Copy the Value"
    await rename(editor, "_secret-names.yaml", NEW)
    await eventually(lambda: f"{NEW} is set" in editor.messages)
    assert store.seals()[NEW] == store.seals()[OLD]
