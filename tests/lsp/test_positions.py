from hypothesis import given, settings
from hypothesis import strategies as st

from gcontext_ls.lsp.positions import PositionedText
from gcontext_ls.text import BOM, Span

texts = st.text("ab\r\n\f\u2028é🙂", max_size=12)
encodings = st.sampled_from(["utf-8", "utf-16", "utf-32"])


def splits_line_end(text, offset):
    return offset > 0 and text.startswith("\r\n", offset - 1)


@settings(max_examples=500)
@given(texts, encodings, st.booleans(), st.lists(st.tuples(st.integers(0, 40), st.integers(0, 4), texts), max_size=6))
def test_positions_after_edits_equal_fresh_ones(buffer, encoding, hidden, edits):
    content = PositionedText(BOM * hidden + buffer, encoding, hidden_bom=hidden)
    for position, removed, inserted in edits:
        start = hidden + position % (len(content.buffer) + 1)
        content.replace(Span(start, min(start + removed, len(content.text))), inserted)
    fresh = PositionedText(content.text, encoding, hidden_bom=hidden)
    for offset in range(hidden, len(content.text) + 1):
        assert content.position(offset) == fresh.position(offset)
        assert splits_line_end(content.text, offset) or content.offset(*content.position(offset)) == offset


def test_columns_are_in_the_units_of_the_encoding():
    columns = [PositionedText("é🙂x", name, hidden_bom=False).position(2)[1] for name in ("utf-8", "utf-16", "utf-32")]
    assert columns == [6, 3, 2]


def test_a_position_past_the_end_is_the_end():
    content = PositionedText("ab\r\ncd", "utf-16", hidden_bom=False)
    assert [content.offset(0, 99), content.offset(1, 99), content.offset(9, 0)] == [2, 6, 6]
