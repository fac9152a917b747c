import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gcontext_ls.secrecy.scrubber.stream import MAX_HELD_GAP
from tests.support.fakes import fill
from tests.support.scrubbing import (
    AWKWARD,
    CYRILLIC,
    DISGUISES,
    KEY,
    PHRASE,
    STORE,
    URL,
    as_bytes,
    scrubber_of,
    streamed,
)

SCRUBBER = scrubber_of(STORE)
CROWDED = scrubber_of(STORE | {f"KEY_{number}": fill("<<an:40>>", 100 + number) for number in range(50)})
GAPS = [b" ", b"\n", b"\r\n", b"\0", b"\x1b[0m", b"\x1b[38;5;1m", b"\x1b[K", b"\x1b(B", b"\x1b[", b"\x1b", b" " * 1500]


@st.composite
def fragments(draw):
    value = draw(st.sampled_from([KEY, AWKWARD, PHRASE, CYRILLIC, URL, "admin", "changeme"]))
    data = as_bytes(DISGUISES[draw(st.sampled_from(sorted(DISGUISES)))](value))
    data = data[draw(st.sampled_from([0, 0, 1, 5])) : draw(st.sampled_from([None, None, -1, 9, 14, 30]))]
    for place in draw(st.lists(st.integers(0, len(data)), max_size=3)):
        data = data[:place] + draw(st.sampled_from(GAPS)) + data[place:]
    return data


@settings(max_examples=300)
@given(st.lists(fragments() | st.sampled_from(GAPS) | st.binary(max_size=4), max_size=6).map(b"".join), st.data())
def test_output_does_not_depend_on_the_cuts(output, data):
    cuts = data.draw(st.lists(st.integers(0, len(output)), max_size=12))
    assert streamed(SCRUBBER, output, cuts) == SCRUBBER.stream().close(output)


@settings(max_examples=300)
@given(
    st.lists(st.text("ab é", min_size=1, max_size=20), min_size=1, max_size=3),
    st.lists(st.sampled_from([b"a", b"b", b"ab", b"-", "é".encode(), 0, 1, 2, *GAPS[:-1]]), max_size=30),
)
def test_nor_does_it_when_secrets_overlap_at_every_turn(values, pieces):
    scrubber = scrubber_of({f"KEY_{number}_PASSWORD": value for number, value in enumerate(values)})
    output = b"".join(values[each % len(values)].encode() if isinstance(each, int) else each for each in pieces)
    assert streamed(scrubber, output, range(len(output))) == scrubber.stream().close(output)


@given(st.text(st.characters(exclude_categories=["Cs", "Z", "Cc"]), min_size=1, max_size=40))
def test_any_value_is_replaced_byte_by_byte(value):
    output = f"\n{value}\n".encode()
    assert streamed(scrubber_of({"A_PASSWORD": value}), output, range(len(output))).decode() == "\n«A_PASSWORD»\n"


@pytest.mark.parametrize(
    "output",
    [
        "Enter a name: ",
        "Continue? [y/N] ",
        ">>> ",
        "started\n",
        "step 1\n",
        "Working...",
        "\r[#####     ] 50 of 100 (50%)",
        "downloading 50%\r",
        "\x1b[32mdone\x1b[0m\n",
        "----------\n",
        "connected to db.internal.example.com\n",
        f"the key ends in {KEY[-6:]}\n",
    ],
    ids=range(12),
)
def test_what_cannot_begin_a_secret_appears_at_once(output):
    assert CROWDED.stream().feed(output.encode()) == output.encode()


@pytest.mark.parametrize("ending", ["=", " ", " = 1"])
def test_a_short_value_in_base64_is_hidden_with_or_without_padding(ending):
    output = f"YWRtaW4{ending}".encode()
    assert streamed(SCRUBBER, output, range(len(output))).decode() == f"«ROUTER_PASSWORD»{ending.lstrip('=')}"


def test_only_the_possible_start_is_held():
    stream = SCRUBBER.stream()
    assert stream.feed(f"key: {KEY[:6]}".encode()) == b"key: "
    assert stream.feed(f"{KEY[6:]}\n".encode()).decode() == "«SERVICE_API_KEY»\n"
    assert stream.feed(f"key: {KEY[:6]}".encode()) == b"key: "
    assert stream.close() == KEY[:6].encode()


@pytest.mark.parametrize("opening", ["", KEY[:6]], ids=["nothing held", "held"])
@pytest.mark.parametrize("filler", [b"\n", b"\0", b"\x1b[0m"])
def test_endless_white_space_is_not_kept(opening, filler):
    stream, sent, shown = SCRUBBER.stream(), 0, 0
    for piece in [opening.encode(), *[filler * (65536 // len(filler))] * 20]:
        sent += len(piece)
        shown += len(stream.feed(piece))
        assert sent - shown <= MAX_HELD_GAP + len(opening)
    assert stream.close(KEY.encode()).decode() == "«SERVICE_API_KEY»"
