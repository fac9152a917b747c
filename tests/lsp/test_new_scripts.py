"""Save as Script, and the name of a new script."""

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.editor import eventually
from tests.support.scratch import write_files

HEADER = '# /// script\n# requires-python = ">=3.11"\n# dependencies = ["six==1.16.0"]\n# ///\n'
CODE = "if True:\n    import six\n    print(six)\n"


@pytest.mark.parametrize(
    ("selected", "saved"),
    [("import six\n    print(six)", "import six\nprint(six)\n"), (HEADER + CODE, CODE), (f"# ///\n{CODE}", CODE)],
)
async def test_a_selection_keeps_its_header(editor, root, selected, saved):
    await editor.open("untitled:1", HEADER + CODE + "print('not this')\n")
    await editor.execute("saveAsScript", "untitled:1", path="acme/new", range=editor.range_of("untitled:1", selected))
    assert (root / "acme/new.py").read_text() == HEADER + saved


async def test_the_workspace_may_lie_below_the_open_folder(start, root):
    editor = await start([root.parent], extension=True)
    await editor.open("untitled:1", "print(1)\n")
    await eventually(lambda: editor.events)
    await editor.execute("saveAsScript", "untitled:1", path="one", workspace=root.as_uri())
    assert (root / "one.py").exists()


async def test_a_script_may_not_hide_a_package_from_its_siblings(editor, root):
    files = {"acme/a.py": "import httpx, helpers\n", "acme/module.yaml": "dependencies: [acme-sdk, stripe]\n"}
    write_files(root, files | {"acme/b.py": "import acme_sdk\n"})
    await editor.open("untitled:1", "print(1)\n")
    for name in ("httpx", "acme_sdk", "stripe", "calendar"):
        with pytest.raises(JsonRpcException, match=f"import {name}"):
            await editor.execute("saveAsScript", "untitled:1", path=f"acme/{name}")
    for path in ("acme/helpers.py", "elsewhere/httpx.py"):
        await editor.execute("saveAsScript", "untitled:1", path=path)
        assert (root / path).exists()
