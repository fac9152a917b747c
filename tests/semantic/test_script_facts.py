import pytest

from gcontext_ls.semantic.dependencies import missing_dependencies
from gcontext_ls.semantic.imports import imported_file, imported_modules, local_imports, third_party_imports
from tests.support.rules import source_of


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
