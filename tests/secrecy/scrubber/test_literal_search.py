from hypothesis import given
from hypothesis import strategies as st

from gcontext_ls.secrecy.scrubber.literal_search import LiteralSearch

LONG_ENOUGH_TO_COMPILE = b"-" * 200_000


def pieces(shortest, longest):
    return st.lists(st.sampled_from(b"a.*\0\n\xff"), min_size=shortest, max_size=longest).map(bytes)


@given(st.lists(pieces(1, 3), max_size=6, unique=True), pieces(0, 30), st.sampled_from([b"", LONG_ENOUGH_TO_COMPILE]))
def test_every_occurrence_is_found(needles, text, padding):
    places = [(start, index) for start in range(len(text)) for index in range(len(needles))]
    expected = [(start, index) for start, index in places if text.startswith(needles[index], start)]
    assert LiteralSearch(needles).find(text + padding) == expected
