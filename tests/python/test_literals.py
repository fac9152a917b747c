import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcontext_ls.python.block import Block
from gcontext_ls.python.literals import GAP, block_texts, literal_value
from gcontext_ls.text import Span


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ('"a" \'b\'  # c\n "d"', "abd"),
        ('"a" + ("b" + "c")', "abc"),
        ('b"a\\x41\\101\\u0041"', "aAA\\u0041"),
        ('"\\N{BULLET}\\u00e9\\d\\\n!"', "•é\\d!"),
        ('r"\\n"', "\\n"),
        ('f"{{a}}"', "{a}"),
        ('"""a\r\nb"""', "a\nb"),
        ("part-of/a+string", "part-of/a+string"),
        ('f"{a}"', None),
        ('"a" + b', None),
        ('"".join(("a", "b")) + "c"', "abc"),
        ('"-".join(["a", "b"])', None),
        ('"".join(["a", b])', None),
        ('"a" * 2', None),
        ('"a', None),
        ('"a") + ("b"', "ab"),
    ],
)
def test_literal_value(written, value):
    assert literal_value(written) == value


@given(st.text(st.characters(exclude_characters=GAP, exclude_categories=["Cs"])))
def test_it_reads_what_python_writes(text):
    assert literal_value(repr(text)) == literal_value(ascii(text)) == text


def test_each_character_knows_where_it_is_written():
    block = Block('x = a + "é\\tb" f"{c}d"  # note\n')
    [literal], [comment] = block_texts(block)
    places = [literal.source_of(Span(index, index + 1)).of(block.text) for index in range(len(literal.value))]
    assert (literal.value, places, comment.of(block.text)) == (f"é\tb{GAP}d", ["é", "\\t", "b", "{c}", "d"], "# note")
