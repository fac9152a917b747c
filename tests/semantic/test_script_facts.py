import pytest

from gcontext_ls.semantic.arguments import script_parameters, takes_arguments
from gcontext_ls.semantic.dependencies import missing_dependencies
from gcontext_ls.semantic.imports import imported_file, imported_modules, local_imports, third_party_imports
from tests.support.rules import source_of

PARSER = "import argparse\np = argparse.ArgumentParser()\n"


@pytest.mark.parametrize(
    ("code", "parameters"),
    [
        ("import sys\ndays = int(sys.argv[2])\nEMAIL = sys.argv[1].strip()", [("email", True), ("days", True)]),
        ("import sys\ndef f():\n    _, customer, amount = sys.argv", [("customer", True), ("amount", True)]),
        ("from sys import argv as a\nx = a[1] if len(a) > 1 else 0", [("", False)]),
        ("import sys\nprint(sys.argv[1:])", []),
        (PARSER + "p.add_argument('who')\np.add_argument('-d', '--days')", [("who", True), ("--days", False)]),
        (PARSER + "p.add_argument('a', nargs='?')\np.add_argument('-b', required=True)", [("a", False), ("-b", True)]),
        (PARSER + "p.add_subparsers()", []),
        (
            "import click\n@click.argument('who')\n@click.option('--n', 'number')\ndef f(): ...",
            [("who", True), ("--n", False)],
        ),
        ("import typer\ntyper.run(main)", []),
    ],
)
def test_arguments(code, parameters):
    source = source_of(code + "\n")
    assert takes_arguments(source)
    assert script_parameters(source) == parameters


@pytest.mark.parametrize("code", ["import sys\nprint(sys.argv[0])", "def f(argv):\n    return argv[1]", PARSER])
def test_no_arguments(code):
    assert not takes_arguments(source_of(code + "\n"))


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("config.KEY", "m/jobs/config.py"),
        ("lib.api.get", "m/jobs/lib/api.py"),
        ("lib.VERSION", "m/jobs/lib/__init__.py"),
        (".config", "m/jobs/config.py"),
        ("..shared.x", "m/shared.py"),
        ("shared", None),
        ("job", None),
    ],
)
def test_the_file_behind_an_import(name, path):
    files = dict.fromkeys(["m/jobs/config.py", "m/jobs/lib/api.py", "m/jobs/lib/__init__.py", "m/shared.py"], "")
    assert imported_file(source_of("", "m/jobs/job.py", files), name) == path


def test_imports_by_origin():
    code = (
        "import os, yaml, helpers\ndef f():\n    from odd.a import b\ntry:\n    import rich\nexcept ImportError: ...\n"
    )
    source = source_of(code, "m/job.py", {"m/helpers.py": ""})
    assert imported_modules(source) == {"os", "yaml", "helpers", "odd", "rich"}
    assert [each.span.of(code) for each in third_party_imports(source)] == ["yaml", "odd.a"]
    assert [each.span.of(code) for each in local_imports(source)] == ["helpers"]
    assert missing_dependencies(source) == ["pyyaml"]
