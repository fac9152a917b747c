"""An automatic fix never changes what a working script does, and no fix drops the only copy of a secret."""

import subprocess
import sys
from pathlib import Path

import pytest

from gcontext_ls.rules.model import Action
from tests.rules.hardcoded.test_cases import CASES
from tests.support.fakes import fill
from tests.support.fix_audit import audit_fixes
from tests.support.rules import findings, fixed
from tests.support.runs import packages, shared_packages, write_store  # noqa: F401
from tests.support.scratch import gcontext, write_files

KEY = fill("<<an:32>>")
STORED = {"SHOP_KEY": KEY}
SHOW = "from hashlib import md5\ndef show(value):\n    print(md5(repr(value).encode()).hexdigest())\n"

# Each script, and whether `--fix` takes the value out of it.
SCRIPTS = {
    "plain": ('show("@")', True),
    "in a longer string": ("""show('{"a": "%s @"}' % 1)\nshow(b"Bearer @")""", True),
    "own import above": ('def main():\n    import os\n    show("@")\nmain()', True),
    "own import below": ('def main():\n    show("@")\n    import os\nmain()', False),
    "own import of os.path below": ('def main():\n    show("@")\n    import os.path\nmain()', False),
    "own import in a branch": ('def main():\n    if not show:\n        import os\n    show("@")\nmain()', False),
    "outer import below": (
        'def main():\n    def inner():\n        show("@")\n    inner()\n    import os\nmain()',
        False,
    ),
    "global import below": ('show("@")\nimport os\nshow(os.sep)', True),
    "os as a loop variable": ('for os in ["linux"]:\n    show("@")', False),
    "os as a function": ('def os():\n    pass\nshow("@")', False),
    "os as a class variable": ('class A:\n    os = 1\n    key = "@"\nshow(A.key)', False),
    "os deleted": ('import os\ndel os\nshow("@")', False),
    "set once": ('import os\nos.environ["SHOP_KEY"] = "@"\nshow(os.environ["SHOP_KEY"])', True),
    "restored": (
        'import os\nos.environ["SHOP_KEY"] = "b"\nos.environ["SHOP_KEY"] = "@"\nshow(os.environ["SHOP_KEY"])',
        False,
    ),
    "replaced": ('from os import environ as e\ne["SHOP_KEY"] = "b"\nshow("@")', False),
    "replaced through a copy of the name": (
        'import os\ne = os.environ\ne["SHOP_KEY"] = "b"\ndef f():\n    e.clear()\nshow("@")',
        False,
    ),
    "replaced by a computed name": ('import os\nfor n in ["SHOP_KEY"]:\n    os.environ[n] = "b"\nshow("@")', False),
    "popped": ('import os\nos.environ.pop("SHOP_KEY", None)\nshow("@")', False),
    "cleared": ('import os\nos.environ.clear()\nshow("@")', False),
    "another variable set": ('import os\nos.environ["TZ"] = "UTC"\nshow("@")', True),
    "a getenv of its own": (
        'def getenv(name, default):\n    return name + default\nshow(getenv("SHOP_KEY", "@"))',
        True,
    ),
    "a printed docstring": ('def main():\n    """Pass @ as the key."""\nshow(main.__doc__)', False),
    "a comment": ("show(1)  # was @", True),
}


@pytest.mark.usefixtures("packages")
@pytest.mark.parametrize(("script", "is_fixed"), SCRIPTS.values(), ids=SCRIPTS)
def test_a_script_does_the_same_after_the_fix(tmp_path, script, is_fixed):
    files = {"m/s.py": f"{SHOW}{script.replace('@', KEY)}\n"}
    audit = audit_fixes(tmp_path, files, stored=STORED, runners=["gcontext-ls"])
    assert audit.before["gcontext-ls"].exit_code == 0
    assert (KEY not in audit.files["m/s.py"]) == is_fixed


def test_outside_a_workspace_a_program_still_runs_without_the_store(tmp_path):
    write_store(Path.home(), **STORED)
    write_files(tmp_path, {"app/report.py": f'print(len("{KEY}"))\n'})
    assert "stored value of SHOP_KEY" in gcontext("check", "--fix", cwd=tmp_path / "app").stdout
    assert subprocess.run([sys.executable, tmp_path / "app/report.py"], capture_output=True, text=True).stdout == "32\n"


@pytest.mark.parametrize("stored", [STORED, {}])
@pytest.mark.parametrize(("path", "files"), [("report.py", None), ("m/test_report.py", {})])
def test_where_the_store_is_not_injected_the_fix_says_so(path, files, stored):
    [finding] = findings(f'assert login(api_key="{KEY}")\n', path, files, stored, only="hardcoded-secret")
    assert [(fix.automatic, "gcontext-ls run" in fix.title) for fix in finding.fixes] == [(False, True)]


@pytest.mark.parametrize(
    ("value", "code", "is_automatic"),
    [
        ("postgres", 'connect(password="@")', False),
        ("postgres", 'db_password = "@"', False),
        ("MyP\x40ssw0rd2031!", 'connect(password="@")', False),
        ("tiger7", 'x = "@"', False),
        ("Winter2031!", 'connect(password="@")', False),
        ("postgres://app:app\x40localhost/app", 'connect("@")', False),
        ("postgres://app:<<an:16>>\x40db/app", 'connect("@")', True),
        ("<<an:14>>", 'connect(password="@")', True),
    ],
)
def test_a_value_that_two_people_could_choose_is_not_tied_to_the_store(value, code, is_automatic):
    value = fill(value)
    [finding] = findings(code.replace("@", value), "m/s.py", {}, {"DB_PASSWORD": value}, only="hardcoded-secret")
    assert [fix.automatic for fix in finding.fixes] == [is_automatic]
    assert ("equal by chance" in finding.message) != is_automatic


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("m/info.md", "See [the sheet](https://docs.acme.io/d/@/edit).", "BUDGET_SHEET"),
        ("m/info.md", "See [the feed](https://acme.io/feed?key=@).", "SHOP_KEY"),
        ("m/info.md", "See [the feed](@).", "SHOP_KEY"),
        ("m/info.md", "[feed]: https://acme.io/@", "SHOP_KEY"),
        ("m/info.md", "The sheet is @.", "BUDGET_SHEET"),
        ("m/s.py", "# See https://docs.acme.io/d/@", "BUDGET_SHEET"),
        ("_commands/find.md", 'tool_run_script(path="/_commands/find.py", args=["@"])', "SHOP_KEY"),
    ],
)
def test_a_link_an_id_or_a_step_is_reported_but_left_as_it_is(path, text, name):
    text = text.replace("@", KEY) + "\n"
    assert len(findings(text, path, {}, {name: KEY}, only="hardcoded-secret")) == 1
    assert fixed(text, path, {}, {name: KEY}, only="hardcoded-secret") == text


def test_every_fix_of_a_value_that_is_not_stored_stores_it_first():
    found = [each for case in CASES for each in findings(fill(case["text"]), only="hardcoded-secret")]
    assert {(fix.action, fix.automatic) for each in found for fix in each.fixes} == {(Action.MOVE_TO_STORE, False)}


@pytest.mark.parametrize(("deepest", "is_automatic"), [("load_dotenv(override=True)", False), ("load_dotenv()", True)])
def test_an_imported_file_may_change_the_environment_too(deepest, is_automatic):
    files = {"m/config.py": "import base\n", "m/base.py": f"import config\nfrom dotenv import load_dotenv\n{deepest}\n"}
    [finding] = findings(f'import config\nshow("{KEY}")\n', "m/s.py", files, STORED, only="hardcoded-secret")
    assert [fix.automatic for fix in finding.fixes] == [is_automatic]
