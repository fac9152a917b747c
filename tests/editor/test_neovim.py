import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.fakes import fill
from tests.support.scratch import REPOSITORY, TOOLS, write_files

SCRIPT = """\
# a\fb
# /// script
# requires_python = ">=3.11"
# ///
\"""Show the key.\"""
import os
import sys

sign = "é🙂"; print(sign, os.environ["ACME_API_KEY"])"""


def test_check_run_and_promote(tmp_path, store):
    files = {
        "_secret-names.yaml": "ACME_API_KEY: Read-only\n",
        "other/module.yaml": "dependancies: []\n",
        "acme/show.py": SCRIPT.replace("\n", "\r\n") + "\r\n",
    }
    workspace = write_files(tmp_path / "my workspace", files)
    documented = re.search(r"(?s)```lua\n(.*?)```", (REPOSITORY / "docs/other-editors.md").read_text())[1]
    write_files(tmp_path, {"init.lua": documented})
    store.set({"ACME_API_KEY": fill("<<an:30>>", 1)})

    script = Path(__file__).with_name("neovim.lua")
    done = subprocess.run(
        [TOOLS / "editors/bin/nvim", "--headless", "--clean", "-n", "-l", script, tmp_path / "init.lua"],
        cwd=workspace,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["underlined"] == 'print(sign, os.environ["ACME_API_KEY"])'
    assert seen["fixed"] == SCRIPT.replace("requires_python", "requires-python")
    assert seen["manifest"].startswith("manifest-")
    ran, ran_with_arguments, promoted = seen["messages"]
    assert ran.startswith("é🙂 «ACME_API_KEY»\nunsaved []\nacme/show.py ended with exit code 0")
    assert "unsaved ['one', 'two words']" in ran_with_arguments
    assert "reconnect" in promoted
    assert 'print("unsaved"' in (workspace / "_commands/show.py").read_text()
    assert "/_commands/show.py" in (workspace / "_commands/show.md").read_text()
