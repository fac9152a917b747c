import shutil

import pytest
from lsprotocol import types

from gcontext_ls.formats.command.rendering import render_command
from tests.support.editor import eventually
from tests.support.fakes import fill
from tests.support.scratch import write_files

MISSPELT = '# /// script\n# requires_python = ">=3.11"\n# ///\n'
READS_KEY = 'import os\n\nkey = os.environ["OTHER_API_KEY"]\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_spans_and_fixes_fit_awkward_text(start, tmp_path, encoding):
    editor = await start(encoding=encoding)
    path = tmp_path / "lone.py"
    text = (
        '# a\fb\u2028c 🙂\r\n# /// script\r\n# tool.x = "🙂"\r\n# requires_python = ">=3.11"\r\n# ///\r\nimport os\r\n'
    )
    path.write_bytes(("\ufeff" + text).encode())
    await editor.open(path)
    header, printed = await editor.replace(path, "import os", 'import os\r\n"é🙂"; print(os.environ["ACME_TOKEN"])')
    assert editor.covered(path, header.range) == "requires_python"
    assert editor.covered(path, printed.range) == 'print(os.environ["ACME_TOKEN"])'
    await editor.choose(path, "requires_python", "requires-python")
    assert editor.text(path).startswith(text.replace("requires_python", "requires-python"))


async def test_a_bom_that_the_buffer_hides_is_found_and_removed(editor, tmp_path):
    path, text = tmp_path / "lone.py", "# /// script\r\n# dependencies = []\r\n# ///\r\n"
    path.write_bytes(("\ufeff" + text).encode())
    assert "byte order mark" in (await editor.open(path))[0].message
    await editor.choose(path, "# /// script", "")
    assert path.read_bytes() == text.encode()
    await eventually(lambda: not editor.codes(path))


async def test_creating_the_missing_script_clears_the_finding(editor, root):
    write_files(root, {"_commands/go.md": render_command("_commands/go.py", "Go")})
    assert [each.code for each in await editor.open("_commands/go.md")] == ["command-missing-script"]
    write_files(root, {"_commands/go.py": "# /// script\n# dependencies = []\n# ///\n"})
    await eventually(lambda: not editor.codes("_commands/go.md"))


async def test_findings_follow_a_manifest_in_a_buffer_and_on_disk(editor, root):
    await editor.open("acme/s.py", READS_KEY)
    assert "secret-undeclared" in editor.codes("acme/s.py")
    await editor.open("acme/module.yaml")
    await editor.replace("acme/module.yaml", "ACME", "OTHER")
    await eventually(lambda: "secret-undeclared" not in editor.codes("acme/s.py"))
    editor.close("acme/module.yaml")
    await eventually(lambda: "secret-undeclared" in editor.codes("acme/s.py"))
    write_files(root, {"acme/module.yaml": "secrets:\n  - OTHER_API_KEY\n"})
    await eventually(lambda: "secret-undeclared" not in editor.codes("acme/s.py"))


async def test_findings_follow_the_store(editor, store):
    assert [each.code for each in await editor.open("acme/module.yaml")] == ["secret-no-value"]
    store.set({"ACME_API_KEY": fill("<<an:30>>", 1)})
    await eventually(lambda: not editor.codes("acme/module.yaml"))


async def test_findings_follow_the_settings_and_the_root(editor, tmp_path):
    path = tmp_path / "plain/s.py"
    write_files(path.parent, {"s.py": READS_KEY})
    assert not await editor.open(path)
    write_files(path.parent, {"_secret-names.yaml": ""})
    await eventually(lambda: "secret-undeclared" in editor.codes(path))
    write_files(path.parent, {"gcontext-ls.toml": "ignore = ["})
    await eventually(lambda: "not valid TOML" in str(editor.published[editor.uri(path)]))
    write_files(path.parent, {"gcontext-ls.toml": 'exclude = ["s.py"]'})
    await eventually(lambda: not editor.codes(path))


async def test_files_that_are_not_open_are_checked_in_every_folder(start, root, tmp_path):
    other = write_files(tmp_path / "other", {"a.py": MISSPELT, ".gitignore": "b.py", "b.py": MISSPELT})
    editor = await start([root, other])
    await eventually(lambda: editor.codes(other / "a.py") and editor.codes("acme/module.yaml"))
    assert not await editor.open(other / "a.py", "")
    editor.close(other / "a.py")
    await eventually(lambda: editor.codes(other / "a.py"))
    (other / "a.py").unlink()
    await eventually(lambda: not editor.codes(other / "a.py"))
    assert not editor.codes(other / "b.py")
    assert [reports[0].title for reports in editor.client.progress_reports.values()] == ["gcontext: checking files"]


async def test_a_closed_file_follows_other_files_and_a_folder_that_is_made_again(editor, root):
    files = {"acme/s.py": "import requests\n\nprint(requests)\n", "acme/module.yaml": "description: Acme\n"}
    for _ in range(2):
        write_files(root, files)
        await eventually(lambda: "script-undeclared-import" in editor.codes("acme/s.py"))
        write_files(root, {"acme/module.yaml": "dependencies:\n  - requests>=2\n"})
        await eventually(lambda: "script-undeclared-import" not in editor.codes("acme/s.py"))
        shutil.rmtree(root / "acme")


async def test_open_files_follow_the_disk_without_the_scan(start, root):
    editor = await start(scan=False)
    await editor.open("acme/s.py", READS_KEY)
    for name, codes in [("OTHER_API_KEY", set()), ("ACME_API_KEY", {"secret-undeclared"})] * 2:
        write_files(root, {"acme/module.yaml": f"secrets:\n  - {name}\n"})
        await eventually(lambda codes=codes: set(editor.codes("acme/s.py")) & {"secret-undeclared"} == codes)


async def test_the_store_is_checked_from_disk(editor, store):
    value = fill("<<an:30>>", 2)
    write_files(store.path.parent, {".env": f"ACME_API_KEY='{value}\n"})
    await eventually(lambda: editor.codes(store.path) == ["env-unclosed-quote"])
    assert value not in str(editor.published)


async def test_a_fix_in_another_file_is_saved(editor, root):
    await editor.open("acme/s.py", READS_KEY)
    await editor.choose("acme/s.py", "OTHER_API_KEY", "in acme/module.yaml")
    assert (root / "acme/module.yaml").read_text().endswith("  - ACME_API_KEY\n  - OTHER_API_KEY\n")


@pytest.mark.parametrize("only", [None, [types.CodeActionKind.SourceFixAll]])
async def test_fix_all(editor, only):
    await editor.open("untitled:1", MISSPELT.replace("# /// script", "#/// script"))
    await editor.choose("untitled:1", "script", "Fix all", only)
    assert editor.text("untitled:1") == MISSPELT.replace("_", "-")


async def test_a_finding_can_be_silenced(editor):
    await editor.open("untitled:1", MISSPELT)
    await editor.choose("untitled:1", "requires_python", "Ignore")
    assert not await editor.diagnostics("untitled:1")


async def test_moving_a_key_stores_declares_and_rewrites(editor, root, store):
    value = fill("sk_live_<<an:40>>", 3)
    await editor.open("acme/s.py", f'client = connect("{value}")\n')
    actions = await editor.actions("acme/s.py", value)
    await editor.choose("acme/s.py", value, "secret store")
    name = store.path.read_text().partition("=")[0]
    assert value in store.path.read_text()
    assert editor.text("acme/s.py") == f'import os\n\nclient = connect(os.environ["{name}"])\n'
    assert name in (root / "acme/module.yaml").read_text()
    assert "rotate" in editor.messages
    assert value not in f"{actions}{editor.published}{editor.messages}"


async def test_a_deleted_file_loses_its_findings_although_it_is_still_open(editor, root):
    path, text = "acme/gone.py", 'import os\n\nprint(os.environ["ACME_API_KEY"])\n'
    write_files(root, {path: text})
    assert await editor.open(path)
    (root / path).unlink()
    await eventually(lambda: not editor.codes(path))
    write_files(root, {path: text})
    await eventually(lambda: "printed-secret" in editor.codes(path))
