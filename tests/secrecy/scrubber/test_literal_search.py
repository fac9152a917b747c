import sys

from hypothesis import given
from hypothesis import strategies as st

from gcontext_ls.secrecy.scrubber import literal_search
from gcontext_ls.secrecy.scrubber.literal_search import LiteralSearch

LONG_ENOUGH_TO_COMPILE = b"-" * 200_000


def pieces(shortest, longest):
    return st.lists(st.sampled_from(b"a.*\0\n\xff"), min_size=shortest, max_size=longest).map(bytes)


@given(st.sets(pieces(1, 3), max_size=6), pieces(0, 30), st.sampled_from([b"", LONG_ENOUGH_TO_COMPILE]))
def test_every_occurrence_is_found(literals, text, padding):
    expected = [
        (start, each) for start in range(len(text)) for each in sorted(literals) if text.startswith(each, start)
    ]
    assert LiteralSearch(literals).find(text + padding) == expected


def test_long_output_is_searched_where_there_is_no_hyperscan(monkeypatch):
    monkeypatch.setitem(sys.modules, "hyperscan", None)
    monkeypatch.setattr(literal_search, "_has_hyperscan", literal_search._has_hyperscan.__wrapped__)
    assert LiteralSearch({b"ab"}).find(b"ab" + LONG_ENOUGH_TO_COMPILE) == [(0, b"ab")]
