"""A script needs what its helpers read and import."""

import pytest

from gcontext_ls.semantic.environ import needed_variables
from tests.support.rules import findings, fixed, marked, source_of

HEADER = "# /// script\n# dependencies = [{}]\n# ///\n"
CLIENT = "import httpx\n\n\ndef get():\n    return httpx.get('x')\n\n\ndef table():\n    import pandas\n"
SCRIPT = "from client import get\n\nprint(get())\n"


def test_the_fix_declares_a_helpers_package_in_the_script():
    script = HEADER.format("") + SCRIPT
    [found] = findings(script, "m/run.py", {"m/client.py": CLIENT}, only="script-undeclared")
    assert (found.span.of(script), found.message[:26]) == ("client", "client.py imports `httpx`.")
    assert [each.span.of(each.file.text) for each in found.related] == ["httpx"]
    assert '"httpx"' in fixed(script, "m/run.py", {"m/client.py": CLIENT})


@pytest.mark.parametrize("folder", ["m", "_commands"])
def test_a_helper_is_not_asked_for_a_header(folder):
    found = marked(CLIENT, f"{folder}/client.py", {f"{folder}/run.py": SCRIPT})
    assert not [code for code, _ in found if "header" in code or "import" in code]


def test_a_helper_that_no_script_imports_answers_for_itself():
    assert marked(CLIENT, "m/client.py", {}, only="script-undeclared")


@pytest.mark.parametrize(
    ("script", "count"),
    [
        ("from client import table\n\ntable()\n", 2),
        ("try:\n    import client\nexcept ImportError:\n    print('none')\n", 0),
        ("from lib import a, b\n\nprint(a, b)\n", 1),
    ],
)
def test_only_what_the_script_cannot_do_without_counts(script, count):
    files = {"m/client.py": CLIENT, "m/lib/a.py": "", "m/lib/b.py": "import client\nfrom . import a\n"}
    assert len(marked(script, "m/run.py", files, only="script-undeclared")) == count


def test_a_package_is_unused_only_if_no_helper_imports_it():
    script = HEADER.format('"httpx", "pandas", "stripe"') + SCRIPT
    assert [text for _, text in marked(script, "m/run.py", {"m/client.py": CLIENT}, only="script-unused")] == ["stripe"]


CONFIG = """import os
A = os.environ["A_TOKEN"]
B = os.getenv("B_TOKEN")
os.environ["SET_TOKEN"] = "x"
def require(name):
    return os.environ[name]
def called():
    return os.environ["CALLED_TOKEN"]
def never_called():
    return os.environ["NEVER_TOKEN"]
if __name__ == "__main__":
    os.environ["MAIN_TOKEN"]
"""
USES_CONFIG = 'import config\nconfig.called()\nconfig.require("OWN_TOKEN")\nconfig.require("SET_TOKEN")\n'


def test_a_run_needs_what_importing_and_calling_helpers_reads():
    needed = needed_variables(source_of(USES_CONFIG, "m/run.py", {"m/config.py": CONFIG}))
    required = {name: each.required for name, each in needed.items()}
    assert required == {"OWN_TOKEN": True, "A_TOKEN": True, "B_TOKEN": False, "CALLED_TOKEN": True}


def test_a_helpers_undeclared_secret_is_reported_at_the_import():
    found = marked(USES_CONFIG, "m/run.py", {"m/config.py": CONFIG}, only="secret-undeclared")
    assert [text for _, text in found] == ["config"] * 3 + ["OWN_TOKEN"]
