import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcontext_ls.agents import jsonc

TEXTS = st.text('ab"\\/*,]}é', max_size=4)
VALUES = st.recursive(
    st.integers() | st.none() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", ' // "note", }\n', "/* note, ] */"])


@st.composite
def objects(draw):
    """Some data, and one of the many ways to write it."""
    data = draw(st.dictionaries(TEXTS, VALUES, min_size=1, max_size=3))
    members = [f"{draw(GAPS)}{json.dumps(key)}: {json.dumps(value)}{draw(GAPS)}" for key, value in data.items()]
    return data, f"{draw(GAPS)}{{{','.join(members)}{draw(st.sampled_from(['', ',']))}{draw(GAPS)}}}{draw(GAPS)}"


@given(objects(), VALUES)
def test_what_is_added_can_be_removed(written, value):
    data, text = written
    added = jsonc.put(text, ["new"], value)
    assert jsonc.loads(added) == data | {"new": value}
    assert jsonc.loads(jsonc.put(added, ["new"], 1)) == data | {"new": 1}
    removed = jsonc.remove(added, ["new"])
    assert "".join(removed.split()) == "".join(text.split())


@given(objects(), st.data())
def test_removing_any_member_keeps_the_others_and_every_comment(written, choices):
    data, text = written
    key = choices.draw(st.sampled_from(list(data)))
    removed = jsonc.remove(text, [key])
    assert jsonc.loads(removed) == {each: value for each, value in data.items() if each != key}
    assert removed.count("note") == text.count("note")


@pytest.mark.parametrize("text", ["{,}", '{"a": 1,,}', '{"a": 1} /* open', "{'a': 1}", '{"a" 1}'])
def test_other_liberties_are_errors(text):
    with pytest.raises(json.JSONDecodeError):
        jsonc.loads(text)
