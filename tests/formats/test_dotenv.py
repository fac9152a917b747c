"""python-dotenv is the reference, because the connector reads the store with it."""

import io
import os

import pytest
from dotenv import dotenv_values
from hypothesis import given, settings
from hypothesis import strategies as st

from gcontext_ls.formats.dotenv.edits import quoted, with_blank_lines, with_values
from gcontext_ls.formats.dotenv.parser import MAX_VALUE_BYTES, parse_dotenv
from tests.support.values import tricky


def by_dotenv(text):
    values = dotenv_values(stream=io.StringIO(text, newline=None))
    return {name: value or "" for name, value in values.items() if "=" not in name}


@settings(max_examples=1000)
@given(tricky)
def test_any_text_reads_as_python_dotenv_reads_it(text):
    parsed = parse_dotenv(text)
    assert parsed.values(os.environ) == by_dotenv(text)
    assert all(0 <= each.span.start < each.span.end <= len(text) for each in (*parsed.entries, *parsed.dropped))


@settings(max_examples=500)
@given(tricky | st.text())
def test_any_value_round_trips(value):
    text = f"A=first\nKEY={quoted(value)}\nB='last'\n"
    assert parse_dotenv(text).values({}) == by_dotenv(text) == {"A": "first", "KEY": value, "B": "last"}


@pytest.mark.parametrize(
    "text",
    ["A=x y", "\ufeffA=x y\r\n", "export A=x y\n", "  A = x y  \n\n", "A='x y' # why\r", 'export\tA ="x y"', "'A'=x y"],
)
def test_a_file_typed_by_hand_reads_as_a_clean_one(text):
    assert parse_dotenv(text).values({}) == {"A": "x y"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "A='v'\n"),
        ("\ufeff", "\ufeffA='v'\n"),
        ("B=1", "B=1\nA='v'\n"),
        ("# about B\r\nB=1\r\n", "# about B\r\nB=1\r\nA='v'\r\n"),
        ("export A = old  # why\nB=1\n", "export A = 'v'  # why\nB=1\n"),
        ("A= # why\n", "A='v' # why\n"),
        ("A\n", "A='v'\n"),
        ("A='one\ntwo'\nB=1\n", "A='v'\nB=1\n"),
        ("A=1\nB=1\n  A=2\n", "B=1\n  A='v'\n"),
        ("B=1\nC='open\n", "B=1\nA='v'\nC='open\n"),
        ("A='open\nB='1'\n", "B='1'\nA='v'\n"),
    ],
)
def test_setting_a_value_keeps_the_rest(before, after):
    assert with_values(parse_dotenv(before), {"A": "v"}) == after


def test_removal_and_blank_lines_keep_the_rest():
    assert with_values(parse_dotenv("\ufeffA=1\n# note\nB=2\nA=3"), {}, ["A"]) == "\ufeff# note\nB=2\n"
    assert with_blank_lines(parse_dotenv("A=1"), ["B", "C"]) == "A=1\nB=\nC=\n"


def test_references_cannot_grow_a_value_without_end():
    values = parse_dotenv("A=xx\n" + "A=${A}${A}\n" * 200 + "B=kept\n").values({})
    assert len(values["A"]) <= MAX_VALUE_BYTES
    assert values["B"] == "kept"
