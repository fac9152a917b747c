"""Each automatic fix of the `script-` rules, with the script run before and after `check --fix`."""

import sys

import pytest

from gcontext_ls.formats.header.edits import render_header
from tests.support import rules
from tests.support.fix_audit import audit_fixes
from tests.support.runs import packages, shared_packages, write_wheel  # noqa: F401 - fixtures

# python-dotenv's one function, so that these need no package.
DOTENV = """import os
def load_dotenv(path=".env"):
    for line in open(os.path.join(os.path.dirname(__file__), path)):
        os.environ.setdefault(*line.strip().split("="))
"""
SHOW_TARGET = 'import os\nfrom dotenv import load_dotenv\n\nload_dotenv({})\nprint(os.getenv("TARGET", "production"))\n'
FIRST = "import sys\n\ndef {}():\n    value = sys.argv[1]\n    return value\n"
CAUGHT = "try:\n    print({}())\nexcept IndexError:\n    print('all')\n"


@pytest.mark.parametrize(("argument", "file"), [('".env.staging"', ".env.staging"), ("", ".env")])
def test_a_loader_may_supply_a_value(tmp_path, argument, file):
    files = {"m/s.py": SHOW_TARGET.format(argument), "m/dotenv.py": DOTENV, f"m/{file}": "TARGET=staging\n"}
    assert set(audit_fixes(tmp_path, files).after.values()) == {(0, "staging\n")}


@pytest.mark.parametrize(
    "files",
    [
        {"m/s.py": FIRST.format("first") + CAUGHT.format("first")},
        {"m/s.py": FIRST.format("main") + "def run():\n    return main()\n" + CAUGHT.format("run")},
        {"m/s.py": "import job\n" + CAUGHT.format("job.main"), "m/job.py": FIRST.format("main")},
        {"m/s.py": "import job\n" + CAUGHT.format("job.first"), "m/job.py": FIRST.format("first")},
    ],
)
def test_a_caller_may_catch_the_missing_argument(tmp_path, files):
    audit = audit_fixes(tmp_path, files, runners=["uv"])
    assert audit.after["uv"] == (0, "all\n")
    assert audit.files == files


@pytest.mark.parametrize(
    "code",
    [
        "mode = sys.argv[1]\nif mode == 'list':\n    print('all')\n    sys.exit()\nname = sys.argv[2]\n",
        "def go(mode):\n    print('all')\n    sys.exit()\ngo(sys.argv[1])\nname = sys.argv[2]\n",
        "mode = sys.argv[1]\nname = sys.argv[2] if mode == 'one' else 'all'\nprint(name)\n",
        "if True:\n    mode = sys.argv[1]\nif False:\n    name = sys.argv[2]\nprint('all')\n",
    ],
)
def test_the_usage_check_asks_only_for_what_every_run_needs(tmp_path, code):
    audit = audit_fixes(tmp_path, {"m/s.py": "import sys\n" + code}, args=["list"], runners=["uv"])
    assert audit.after["uv"] == (0, "all\n")
    assert "len(sys.argv) < 2:" in audit.files["m/s.py"]


def test_the_usage_check_replaces_a_traceback(tmp_path):
    audit = audit_fixes(tmp_path, {"m/s.py": FIRST.format("main") + "print(main())\n"})
    assert set(audit.after.values()) == {(1, "Usage: s.py <value>\n")}


@pytest.mark.parametrize("script", ["m/s.py", "_commands/s.py"])
def test_no_header_takes_a_script_out_of_its_environment(tmp_path, script):
    """With no header, uv uses the active environment: here that of the tests, which has PyYAML."""
    helper = script.replace("s.py", "helper.py")
    files = {script: "import yaml\nimport helper\n\nprint(helper.dump(1))\n", helper: "from yaml import dump\n"}
    audit = audit_fixes(tmp_path, files, script, runners=["uv"], env={"UV_PYTHON": sys.executable})
    assert audit.after["uv"].exit_code == 0
    assert audit.files == files


def test_an_empty_header_changes_nothing(tmp_path):
    audit = audit_fixes(tmp_path, {"_commands/s.py": "import json\nprint(json.dumps(1))\n"}, "_commands/s.py")
    assert set(audit.after.values()) == {(0, "1\n")}
    assert audit.files["_commands/s.py"].startswith("# /// script")


@pytest.mark.parametrize("listed", [[], ["yaml"]])
def test_a_missing_package_is_added_to_a_header(tmp_path, listed):
    wheels = write_wheel(tmp_path / "wheels", "pyyaml", "6.0", {"yaml.py": ""}).parent
    files = {"m/s.py": render_header(listed) + "import yaml\nprint('ok')\n"}
    audit = audit_fixes(tmp_path, files, runners=["uv"], env={"UV_FIND_LINKS": str(wheels)})
    assert (audit.before["uv"].exit_code, audit.after["uv"]) == (1, (0, "ok\n"))


def test_a_caller_may_do_without_a_package(tmp_path):
    code = "def load():\n    import six\ntry:\n    load()\nexcept ImportError:\n    print('plain')\n"
    assert set(audit_fixes(tmp_path, {"m/s.py": render_header([]) + code}).after.values()) == {(0, "plain\n")}


@pytest.mark.parametrize("value", ['"requests"', '["requests"]'])
def test_a_misspelt_key_is_not_written_twice(value):
    fixed = rules.fixed(f"# /// script\n# dependancies = {value}\n# ///\nimport requests\n", "m/s.py", {})
    assert fixed.count("dependencies") + fixed.count("dependancies") == 1
