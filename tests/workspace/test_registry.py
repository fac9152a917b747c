import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from gcontext_ls.errors import UserError
from gcontext_ls.store import store
from gcontext_ls.workspace import registry
from gcontext_ls.workspace.checker import Checker, current_project
from gcontext_ls.workspace.folder import Workspace
from tests.support.fakes import fill
from tests.support.rules import source_of
from tests.support.scratch import write_files

FILES = {
    "_secret-names.yaml": "# ours\nA_TOKEN: Read-only\n",
    "m/module.yaml": "secrets:\n  - A_TOKEN\n  - M_TOKEN\n",
}


@pytest.fixture
def workspace(tmp_path):
    return Workspace(write_files(tmp_path, FILES))


def registry_text(workspace):
    return (workspace.root / "_secret-names.yaml").read_text()


def test_the_list_has_missing_names_first(workspace):
    store.set_values({"A_TOKEN": "1", "ELSEWHERE_TOKEN": "2"})
    listed = registry.list_secrets(current_project(workspace))
    assert listed == [("M_TOKEN", "", ("m",), False), ("A_TOKEN", "Read-only", ("m",), True)]
    assert [status.name for status in registry.list_secrets(current_project(None))] == ["A_TOKEN", "ELSEWHERE_TOKEN"]


def test_the_list_leaves_out_values_that_were_written_in_the_registry(workspace):
    write_files(workspace.root, {"_secret-names.yaml": fill("A_TOKEN: <<hex:32>>\nsk_live_<<an:24>>: Stripe\n")})
    workspace.refresh()
    assert [each[:2] for each in registry.list_secrets(current_project(workspace))] == [
        ("A_TOKEN", ""),
        ("M_TOKEN", ""),
    ]


def test_findings_follow_the_store(workspace):
    checker, path = Checker(), workspace.root / "_secret-names.yaml"
    assert [finding.code for finding in checker.check(path).findings] == ["secret-no-value"]
    store.set_values({"A_TOKEN": "1"})
    assert checker.refresh()
    assert checker.check(path).findings == []


def test_names_registered_at_once_are_all_kept(workspace):
    names = [f"N{number}_TOKEN" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: registry.register(Workspace(workspace.root), name), names))
    assert all(f"\n{name}:" in registry_text(workspace) for name in names)


def test_a_broken_registry_is_left_alone(workspace):
    write_files(workspace.root, {"_secret-names.yaml": "A: [\n"})
    with pytest.raises(UserError, match="left as it is"):
        registry.register(workspace, "B_TOKEN")
    assert registry_text(workspace) == "A: [\n"


@pytest.mark.parametrize(
    ("code", "modules", "missing"),
    [
        ('os.environ["A_TOKEN"], os.environ["HOME"], os.environ["SET_TOKEN"]', [], ["A_TOKEN"]),
        ('os.getenv("M_TOKEN")', [], []),
        ('os.getenv("M_TOKEN")', ["m"], ["M_TOKEN"]),
    ],
)
def test_what_a_run_would_lack(code, modules, missing):
    assert registry.missing_secrets(source_of(code, "a.py", FILES, {"SET_TOKEN": "1"}), modules) == missing


def test_saving_the_form(workspace):
    store.set_values({"A_TOKEN": "kept", "M_TOKEN": "old"})
    values = {"A_TOKEN": " ", "NEW_TOKEN": " one line \n", "PEM_KEY": "two\nlines\n"}
    form = {"values": values, "remove": ["M_TOKEN"], "add": {"NEW_TOKEN": "Can write"}}
    registry.save_form(workspace, json.dumps(form))
    assert store.read_values() == {"A_TOKEN": "kept", "NEW_TOKEN": " one line ", "PEM_KEY": "two\nlines\n"}
    assert registry_text(workspace) == '# ours\nA_TOKEN: Read-only\nNEW_TOKEN: Can write\nPEM_KEY: ""\n'


@pytest.mark.parametrize(
    "payload",
    [
        "",
        "[" * 10_000,
        '["typed-value"]',
        '{"A_TOKEN": "typed-value"}',
        '{"values": {"A_TOKEN": ["typed-value"]}}',
        '{"values": {"A_TOKEN": "typed-value", "not a name": "x"}}',
        '{"values": {"A_TOKEN": "typed-value\\ud800"}}',
        '{"values": {"B_TOKEN": "typed-value"}, "add": {"B_TOKEN": "It is typed-value"}}',
    ],
    ids=range(8),
)
def test_a_bad_form_saves_nothing_and_is_not_quoted(workspace, payload):
    with pytest.raises(UserError) as refusal:
        registry.save_form(workspace, payload)
    assert "typed-value" not in str(refusal.value)
    assert (store.read_values(), registry_text(workspace)) == ({}, FILES["_secret-names.yaml"])
