"""Which hand-edited lines stop a run."""

import pytest

from gcontext_ls.errors import UserError
from gcontext_ls.store.backend import change_backend
from gcontext_ls.store.store import Backend
from tests.support.fakes import fill

pytestmark = pytest.mark.usefixtures("keychain")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "lines",
    [
        "A='zq${def}'",
        'A="zq${def}"',
        "export A=zq${def}zq",
        "A=zq${}",
        "A=zq${LAST}",
        "A=zq #zq",
        "A=zq\t#zq",
        "A=zq #z9! 7q%",
        "A= #zq",
        "A=#zq #zq",
        "A='zq",
        'A="zq\\"',
        "A='zq\nB_KEY=zq'",
        "B_KEY='zq\nA='zq'",
        'B_KEY="zq\nA=zq"',
        "A='zq'zq'",
        'A="zq";',
        'A="C:\\new\\zq"',
        "A='\\\\zq\\share'",
        "A=<<pem>>",
        'A={\n  "id": "zq"\n}',
        "A: zq",
        "set A=zq",
        "\ufeffA=zq",
        '$env:A = "zq"',
        "A=\u201czq\u201d",
        "A=zq\nA=",
        "B_KEY=zq #zq\nA=https://me:${B_KEY}@host",
        pytest.param("A=" + "zq" * 70_000, id="long"),
    ],
)
def test_a_line_that_loses_its_value_is_named_and_not_quoted(store, store_file, lines, newline):
    store_file.write_bytes(fill(f"\ufeffFIRST=1\n{lines}\nLAST=1\n").replace("\n", newline).encode())
    store.require_intact(["FIRST", "LAST", "ABSENT"])
    with pytest.raises(UserError, match=r"^The value of A cannot be read whole\. .*\.env:2: ") as refusal:
        store.require_intact(["FIRST", "A"])
    assert "zq" not in str(refusal.value).replace(str(store_file), "")


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        ("A_URL=abc # note", "abc"),
        ("A_KEY=abc # note", "abc"),
        ("A_KEY=abc   #note", "abc"),
        ("A_KEY=abc #rotated in May", "abc"),
        ("A_KEY=abc #expires 2030-01-01", "abc"),
        ("A_KEY='abc' #note", "abc"),
        ("A_KEY=abc#def", "abc#def"),
        ("A_PORT=5432 #local", "5432"),
        ("A_REGION=eu-west-1 #ireland", "eu-west-1"),
        (fill("A_KEY=sk_live_<<an:24>> #prod", 1), fill("A_KEY=sk_live_<<an:24>> #prod", 1)[6:-6]),
        ("HOST=db\nA_URL='https://${HOST}/x'", "https://db/x"),
        ("EMPTY=\nA_KEY=abc${EMPTY}", "abc"),
        ("A_KEY=${FROM_SHELL}/x", "shell/x"),
        ("A_KEY=${UNSET:-abc}", "abc"),
        ("A_KEY=${A_KEY}abc", "abc"),
        ("A_KEY=pa$word$", "pa$word$"),
        ('A_KEY="one\\ntwo"', "one\ntwo"),
        ("A_KEY='B_KEY=1\nC_KEY=2'", "B_KEY=1\nC_KEY=2"),
        ("A_KEY=old\nA_KEY=new", "new"),
        ("A_KEY=old #cut\nA_KEY=new", "new"),
        ("A_KEY: old\nA_KEY=new", "new"),
        ("A_KEY=\u201cHello there\u201d", "\u201cHello there\u201d"),
    ],
)
def test_a_line_that_may_be_meant_keeps_working(store, store_file, monkeypatch, lines, value):
    monkeypatch.setenv("FROM_SHELL", "shell")
    store_file.write_text(lines, encoding="utf-8")
    assert store.broken_lines() == {}
    assert [each for name, each in store.values().items() if name.startswith("A_")] == [value]


def test_a_setting_can_be_cut_too(store, store_file):
    store_file.write_text("REPORT_NAME=Order #123\nSLACK_CHANNEL=#team1 #team2\n")
    assert list(store.broken_lines()) == ["REPORT_NAME", "SLACK_CHANNEL"]


def test_a_broken_line_is_not_hidden_by_an_older_value(store, store_file):
    store_file.write_text("A=old\nA='new\n")
    assert ".env:2: " in store.broken_lines()["A"]


@pytest.mark.parametrize("line", ["A='old", "A=new #old", "A=new${old}"])
def test_setting_the_name_mends_its_line_and_counts_as_replacing(store, store_file, line):
    store_file.write_text(line)
    with pytest.raises(UserError, match="was kept"):
        store.set({"A": "new"}, keep=["A"])
    assert store.set({"A": "new"}) == ["A"]
    assert (store.broken_lines(), store.values()) == ({}, {"A": "new"})


def test_a_move_to_the_keychain_does_not_erase_the_part_that_was_not_read(store, store_file, keychain):
    store_file.write_text("A='abc${def}'\n")
    with pytest.raises(UserError, match=r"\.env:1: "):
        change_backend(store, Backend.KEYCHAIN)
    assert (store_file.read_text(), keychain.values, store.uses_keychain()) == ("A='abc${def}'\n", {}, False)


def test_the_keychain_serves_references_and_wins_over_a_broken_line(store, store_file, keychain, monkeypatch):
    monkeypatch.setenv("GCONTEXT_SECRET_BACKEND", "keychain")
    store_file.write_text("A=abc #def\nHOST=''\nURL=https://${HOST}/x\n")
    keychain.values |= {"A": "whole", "HOST": "db"}
    assert store.broken_lines() == {}
    assert store.values() == {"A": "whole", "HOST": "db", "URL": "https://db/x"}


def test_a_repair_is_made_once(store, store_file):
    store_file.write_text("A=1\nB='abc\n")
    store.file.repair(1, "Close the quote")
    with pytest.raises(UserError, match="has changed"):
        store.file.repair(1, "Close the quote")
    assert store.values() == {"A": "1", "B": "abc"}


def test_a_move_to_the_file_erases_no_broken_line_either(store, store_file, keychain):
    store_file.write_text("A='${def}'\n")
    keychain.values["A"] = "other"
    with pytest.raises(UserError, match="Nothing was moved"):
        change_backend(store, Backend.ENV)
    assert (store_file.read_text(), keychain.values) == ("A='${def}'\n", {"A": "other"})


def test_the_keychain_is_not_changed_when_the_file_refuses(store, store_file, keychain, monkeypatch):
    monkeypatch.setenv("GCONTEXT_SECRET_BACKEND", "keychain")
    store_file.write_text("B='open\nA=\n")
    keychain.values["A"] = "old"
    with pytest.raises(UserError, match="Nothing was written"):
        store.set({"A": "new"})
    assert keychain.values == {"A": "old"}
