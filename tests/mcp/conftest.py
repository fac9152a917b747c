import pytest

from gcontext_ls.mcp.files import FileTools
from gcontext_ls.mcp.served import ServedWorkspace
from tests.support.runs import fake_value, header, own_cache, packages, shared_packages, write_store  # noqa: F401
from tests.support.scratch import write_files

GREET = f'''{header()}"""Greet someone."""
import sys

if len(sys.argv) < 2:
    sys.exit("usage: greet.py NAME")
print("Hello,", sys.argv[1])
'''


@pytest.fixture
def value(home):
    value = fake_value()
    write_store(home, CRM_API_KEY=value)
    return value


@pytest.fixture
def workspace(tmp_path, value):
    files = {"_secret-names.yaml": "CRM_API_KEY: Read-only key\n", "crm/greet.py": GREET, "crm/module.yaml": ""}
    return write_files(tmp_path / "work space", files)


@pytest.fixture
def files(workspace, store):
    return FileTools(ServedWorkspace(workspace, store))
