import pytest

from gcontext_ls.python.block import Block
from gcontext_ls.python.excerpts import excerpts

FILLER = "    step([1, (2,\n      3)], '''\n    (\n''')\n" * 50


def cut(lines):
    block = Block(f"def main():\n{FILLER}{lines}{FILLER}")
    [(start, excerpt)] = excerpts(block, [block.text.index("HERE"), block.text.rindex("HERE")])
    return None if excerpt is block else (block.text[start:], excerpt)


@pytest.mark.parametrize(
    "lines",
    [
        "    x = HERE\n",
        "    f(\n  HERE,\n)\r\n",
        '    x = """\ny = HERE\n"""\n',
        "    x = HERE + \\\n HERE\n",
        "    # HERE (\n\n    x = 1\n",
    ],
)
def test_an_excerpt_is_one_logical_line(lines):
    rest, excerpt = cut(lines)
    assert rest.startswith(lines)
    assert excerpt.text == lines


def test_a_line_that_opens_a_body_is_completed():
    _, excerpt = cut("    if HERE:\n        x = 1\n")
    assert excerpt.text.split() == ["if", "HERE:", "pass"]


@pytest.mark.parametrize(
    "lines", ["    f(\n    x = HERE\n", "    if a: pass\n    elif HERE: pass\n", "    return 'HERE'\n"]
)
def test_the_whole_block_serves_where_a_line_cannot_be_read_alone(lines):
    assert cut(lines) is None
