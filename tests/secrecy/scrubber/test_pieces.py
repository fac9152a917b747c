"""Values that a program cuts short, lists or wraps inside a table."""

import base64
import json
import pprint
import textwrap
from itertools import zip_longest

import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.fakes import fill
from tests.support.scrubbing import ACCOUNT, AWKWARD, KEY, PEM, PHRASE, URL, scrubber_of, streamed

SHAPES = ["<<an:40>>", "<<hex:32>>", "<<url:43>>", "<<b64:40>>", "<<low:24>>", "<<up:32>>", "<<sym:20>>", "<<uuid>>"]
PREFIXES = ["", "sk_live_", "ghp_", "xoxb-", "sk-ant-api03-"]


def scrubbed(value, output):
    """The same whether the output comes at once or byte by byte."""
    scrubber, raw = scrubber_of({"A_KEY": value}), output.encode()
    whole = scrubber.stream().close(raw)
    assert streamed(scrubber, raw, range(len(raw))) == whole
    return whole.decode()


def table(value, width, border="│"):
    columns = [textwrap.wrap(cell, width) for cell in ("the key of the billing service, read only", value, "ok 200")]
    rows = zip_longest(*columns, fillvalue="~")
    return "".join(f"{border} {f' {border} '.join(cell.ljust(width) for cell in row)} {border}\n" for row in rows)


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("shape", SHAPES)
def test_seven_random_characters_of_either_end_are_hidden(prefix, shape):
    body = fill(shape, 1)
    for length in (7, 9, 11):
        shown = scrubbed(prefix + body, f"'{prefix}{body[:length]}...{body[-length:]}' ({body[:length]}) {prefix}")
        assert "«A_KEY»...«A_KEY»' («A_KEY»)" in shown
        assert shown.endswith(f") {prefix}")


def test_the_error_of_pydantic_shows_neither_end():
    with pytest.raises(pydantic.ValidationError) as error:
        pydantic.create_model("Settings", key=str, port=int)(key=KEY * 2)
    assert KEY[:7] in str(error.value)
    assert "{'key': '«A_KEY»...«A_KEY»'}" in scrubbed(KEY * 2, str(error.value))


@pytest.mark.parametrize("tail", [fill("<<an:8>>"), "ss1x", "Winter2024"])
@pytest.mark.parametrize("template", ["{}", "postgresql://app:{}@db.example.com/shop"])
def test_the_tail_of_a_password_that_is_taken_for_the_host_is_hidden(template, tail):
    shown = scrubbed(template.format(f"Pa7@{tail}"), f'could not translate host name "{tail}@db.example.com"')
    assert tail not in shown
    assert shown.endswith('db.example.com"')


@pytest.mark.parametrize(
    ("value", "output"),
    [
        ("correct-horse-battery-staple", "correct answer, a staple, y-staple"),
        (fill("production_<<an:20>>_password"), "production_ password _password"),
        ("Summer2024!", "Summer2 mer2024"),
        (fill("<<hex:32>>"), f"ab{fill('<<hex:7>>')}cd"),
        (fill("1735689<<hex:25>>"), "at 1735689600"),
        (KEY, f"{KEY[:3]} {KEY[3:8]}"),
    ],
    ids=range(6),
)
def test_ends_that_are_words_or_chance_stay(value, output):
    assert scrubbed(value, output) == output


@pytest.mark.parametrize("value", [KEY, AWKWARD, fill("<<an:9>>")])
@pytest.mark.parametrize("show", [str, pprint.pformat, json.dumps])
def test_a_list_of_characters_is_hidden(value, show):
    assert scrubbed(value, show(list(value))).strip("[]'\"") == "«A_KEY»"


@pytest.mark.parametrize(
    "disguise",
    [
        ",".join,
        lambda value: str(list(value.encode()))[1:-1],
        lambda value: base64.b64encode(base64.b64encode(value.encode())).decode(),
        lambda value: base64.b64encode(value.encode("utf-16-le")).decode(),
        lambda value: value.replace("_", "-").lower(),
    ],
    ids=["joined", "bytes", "base64 twice", "base64 of UTF-16", "name of a package"],
)
def test_other_disguises(disguise):
    value = fill("<<an:9>>_<<an:9>>_<<an:9>>")
    head, tail = scrubbed(value, disguise(value)).split("«A_KEY»")
    assert len(head + tail) <= 6


def test_a_key_file_that_is_stored_as_base64_is_hidden_once_decoded():
    shown = scrubber_of({"A_KEY": base64.b64encode(json.dumps(ACCOUNT).encode()).decode()}).scrub(str(ACCOUNT))
    assert ACCOUNT["private_key"].splitlines()[2] not in shown
    assert ACCOUNT["client_email"] in shown


@pytest.mark.parametrize("border", ["│", "|", "", "\x1b[2m│\x1b[0m"])
@pytest.mark.parametrize("width", [8, 10, 13])
@pytest.mark.parametrize("template", ["<<an:41>>", "sk_live_<<an:24>>", "xoxb-<<d:11>>-<<an:24>>", "<<uuid>>"])
def test_a_value_that_wraps_inside_a_table_is_hidden(template, width, border):
    value = fill(template, 3)
    output = table(value, width, border)
    for piece in textwrap.wrap(value, width):
        if piece not in ("sk_live_", "xoxb-"):
            output = output.replace(f" {piece} ", " «A_KEY» ")
    assert scrubbed(value, table(value, width, border)) == output


def test_a_url_in_a_table_shows_only_its_public_rows():
    password = fill("<<an:16>>")
    for url in (f"postgresql://app:{password}@db.example.com/shop", f"https://hooks.example.com/in/{password}"):
        shown = scrubbed(url, table(url, 10))
        assert url[:10] in shown
        assert all(password[start : start + 3] not in shown for start in range(14))


def test_a_prompt_after_the_start_of_a_value_appears_at_once():
    shown = scrubber_of({"A_KEY": KEY}).stream().feed(f"Using {KEY[:8]}\nContinue? ".encode())
    assert shown.decode() == "Using «A_KEY»\nContinue? "


@settings(max_examples=60)
@given(st.sampled_from([KEY, AWKWARD, PHRASE, URL, PEM[:150]]), st.integers(4, 20), st.sampled_from("│| "), st.data())
def test_a_table_does_not_depend_on_the_cuts(value, width, border, data):
    scrubber, output = scrubber_of({"A_KEY": value}), table(value, width, border).encode()
    cuts = data.draw(st.lists(st.integers(0, len(output)), max_size=40))
    assert streamed(scrubber, output, cuts) == scrubber.stream().close(output)
