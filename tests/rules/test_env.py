import pytest
from hypothesis import given

from gcontext_ls.text import LineIndex
from tests.support.fakes import fill
from tests.support.rules import STORE_PATH, findings
from tests.support.values import tricky


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("A_KEY='zq", "unclosed-quote"),
        ('A_KEY="zq\\"', "unclosed-quote"),
        ("A_KEY='zq\nB_KEY='zq'", "unclosed-quote"),
        ('A_KEY="zq\nB_KEY=zq"', "unclosed-quote"),
        ('A_KEY="<<pem>>', "unclosed-quote"),
        ("A_KEY='zq'zq'", "invalid-line"),
        ('A_KEY="zq";', "invalid-line"),
        ('A_KEY="{\n  "type": "zq",\n  "id": "zq"\n}"', "invalid-line"),
        ("A_KEY: zq", "invalid-line"),
        ("set A_KEY=zq", "invalid-line"),
        ("$env:A_KEY=zq", "invalid-line"),
        ('"A_KEY"=zq', "invalid-line"),
        ("zq", "invalid-line"),
        ("=zq", "invalid-line"),
        ("<<pem>>", "invalid-line"),
        ("A_KEY=zq\udcfc", "invalid-line"),
        ("A_KEY=<<pem>>", "unquoted-lines"),
        ('A_KEY={\n  "type": "zq",\n  "id": "zq"\n}', "unquoted-lines"),
        ("A_KEY=zq #zq", "cut-at-comment"),
        ("A_KEY=zq # zq", "cut-at-comment"),
        ("A_KEY= #zq", "cut-at-comment"),
        ("A_KEY=zq${zq}", "expanded-value"),
        ("A_KEY='${HOME}zq'", "expanded-value"),
        ('A_KEY="C:\\new\\zq"', "altered-backslash"),
        ('A_KEY="keys\\zq\\new"', "altered-backslash"),
        ('A_USER="zq\\tom"', "altered-backslash"),
        ("A_KEY='\\\\zq\\share'", "altered-backslash"),
        ("A_KEY=\u201czq\u201d", "false-quotes"),
        ("A_KEY=zq\nA_KEY=", "dropped-value"),
        pytest.param("A_KEY=" + "zq" * 70_000, "dropped-value", id="long"),
    ],
)
def test_each_fault_gets_one_finding_that_quotes_nothing(lines, code, newline):
    text = fill(f"\ufeffFIRST=1\n{lines}\nLAST=1\n").replace("\n", newline)
    found = findings(text, STORE_PATH)
    assert [(each.code, LineIndex(text).position(each.span.start)[0]) for each in found] == [(f"env-{code}", 1)]
    assert "zq" not in repr(found)


@pytest.mark.parametrize(
    "text",
    [
        "# note\n\nexport A_KEY = abc\nB_KEY=\nC_KEY=''\n",
        "A_KEY=abc#def\nB_KEY='abc #def' # note\nC_KEY= # to do\nPORT=5432 # local\nD_KEY=abc  # note\n",
        "HOST=db\nURL=https://${HOST}/x\nFILE=${HOME}/key\nMODE=${MODE:-test}\nA_KEY=pa$word$\n",
        'A_KEY=\'<<pem>>\'\nB_KEY="<<pem>>"\nC_KEY="<<pemline>>"\nD_KEY=<<pemline>>\n',
        'A_KEY={"a": 1}\nB_KEY=\'{"key": "<<pemline>>"}\'\nC_KEY={abc\n',
        "A_PATH=C:\\new\nB_PATH='C:\\new\\dir'\nC_PATH=\"C:\\\\new\"\n",
        "A_KEY=\nA_KEY=abc\nA_KEY=abc\n",
    ],
)
def test_a_sound_file_gets_none(text):
    assert findings(fill(text), STORE_PATH) == []


@given(tricky)
def test_findings_stay_inside_any_text(text):
    assert all(0 <= each.span.start <= each.span.end <= len(text) for each in findings(text, STORE_PATH))
