"""One store serves us and the real connector, in the file and in a real keychain."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.interop.secret_service import secret_service
from tests.support.scratch import TOOLS, gcontext, write_files
from tests.support.values import AWKWARD_VALUES

KEYCHAIN = {"GCONTEXT_SECRET_BACKEND": "keychain"}
# The connector cannot write these two so that it reads them back itself.
WRITABLE_BY_CONNECTOR = {
    name: value for name, value in AWKWARD_VALUES.items() if name not in ("REFERENCE", "LINE_ENDS")
}


def connector(expression, given=None, env=None):
    """Evaluates an expression in the connector's own module. These functions make no request."""
    code = f"import json, sys, server; given = json.load(sys.stdin); print(json.dumps(server.{expression}))"
    environment = os.environ | {"GCONTEXT_API_URL": "http://127.0.0.1:0"} | (env or {})
    command = [TOOLS / "connector/bin/python", "-I", "-c", code]
    return json.loads(subprocess.check_output(command, input=json.dumps(given), env=environment, text=True))


def present(env=None):
    listing = json.loads(gcontext("secrets", "list", "--format", "json", env=env, cwd=Path.home()).stdout)
    return {each["name"] for each in listing["secrets"] if each["present"]}


@pytest.fixture
def collection(monkeypatch):
    with tempfile.TemporaryDirectory() as folder, secret_service(Path(folder), monkeypatch) as default:
        yield default


def test_the_connector_reads_what_we_write_even_after_its_own_write(store):
    store.set(AWKWARD_VALUES)
    assert connector("env_pairs()") == AWKWARD_VALUES
    connector("write_env_values(given)", {"OTHER": "1"})
    assert connector("env_pairs()") == store.values() == AWKWARD_VALUES | {"OTHER": "1"}


def test_we_read_what_the_connector_writes(store):
    connector("write_env_values(given)", WRITABLE_BY_CONNECTOR)
    assert store.values() == WRITABLE_BY_CONNECTOR


def test_values_move_to_a_real_keychain_where_the_connector_finds_them(store, collection):
    store.set(AWKWARD_VALUES)
    assert gcontext("secrets", "backend", "keychain").returncode == 0
    assert gcontext("secrets", "set", "OTHER", stdin="1\n").returncode == 0
    expected = AWKWARD_VALUES | {"OTHER": "1"}
    assert (connector("env_pairs()"), connector("env_pairs()", env=KEYCHAIN)) == ({}, expected)
    assert present() == set(expected)
    assert gcontext("secrets", "backend", "env").returncode == 0
    assert (store.values(), list(collection.get_all_items())) == (expected, [])


def test_what_the_connector_left_in_the_keychain_moves_only_by_choice(store, collection):
    connector("write_env_values(given)", {"A_TOKEN": "1"}, KEYCHAIN)
    assert present(KEYCHAIN) == {"A_TOKEN"}
    assert "connector may be using them" in gcontext("secrets", "list").stderr
    assert store.values() == {}
    assert present({"GCONTEXT_SECRET_BACKEND": "env"}) == {"A_TOKEN"}
    assert (store.values(), list(collection.get_all_items())) == ({"A_TOKEN": "1"}, [])


def test_a_locked_keychain_is_an_error_but_checking_goes_on(store, collection, tmp_path):
    gcontext("secrets", "set", "A_TOKEN", stdin="1", env=KEYCHAIN)
    collection.lock()
    refused = gcontext("secrets", "set", "B_TOKEN", stdin="2", env=KEYCHAIN)
    assert (refused.returncode, "locked" in refused.stderr) == (2, True)
    assert store.path.read_text() == "A_TOKEN=''\n"
    write_files(tmp_path, {"_secret-names.yaml": "A_TOKEN: Read-only\n"})
    assert json.loads(gcontext("check", "--format", "json", cwd=tmp_path, env=KEYCHAIN).stdout) == []
