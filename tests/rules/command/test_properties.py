"""What holds for any command file and any script."""

from hypothesis import given, settings
from hypothesis import strategies as st

from gcontext_ls.db.sources import parse_python
from gcontext_ls.formats.command.frontmatter import spell_value
from gcontext_ls.formats.command.parser import parse_command
from gcontext_ls.rules.engine import check_source
from tests.support import commands, rules
from tests.support.soundness import assert_sound

COMMAND_PIECES = [
    *"\n\r\t \ufeff\f\u2028\U0001f680\u0130\udc80\"'`#:>|()[],\\",
    *["---", "---\n", "\r\n", "\n\n", "...", "description:", "description: ", "\n  ", "a: b\n", "# note", "```"],
    *["<!--", "-->", "{{input}}", "{{ input }}", "$1", "$ARGUMENTS", "tool_run_script(", "tool_run_shell(", "path="],
    *["args=", '"/_commands/find.py"', '["<input>"]', "read the script", "never ", "if it fails, ", "fix it"],
]
SCRIPT_PIECES = [
    *["import sys\n", "import httpx\n", "import yaml\n", "from dotenv import load_dotenv\n", "import other\n"],
    *["load_dotenv()", "x = sys.argv[1]", "args = sys.argv[1:]", "a, b = args", "httpx.delete(x)", "get(x)", "pass"],
    *["httpx.post(base + x)", "get('/issues')", "if len(args) < 1:", "sys.exit('usage')", "y = args[1]"],
    *["for x in xs:", "if not args:", "def get(x):", "class A:", "try:", "except OSError:", "else:", "__file__"],
    *["\n", "\n", "\n    ", "\n    ", "\n        ", "\r\n", "; ", " # \U0001f680", "'\U0001f680'", "\n\t", "\f"],
]
SCRIPT = """\
import sys, httpx
from dotenv import load_dotenv
def main():
    load_dotenv()
    x = sys.argv[1]
    for x in xs:
        httpx.delete(x)
main()
"""


@st.composite
def spoilt(draw, text, pieces):
    for _ in range(draw(st.integers(0, 5))):
        start = draw(st.sampled_from([0, *(index + 1 for index, each in enumerate(text) if each in " \n(,")]))
        removed = draw(st.sampled_from([0, 0, 0, 1, 4, 30, 1000]))
        text = text[:start] + "".join(draw(st.lists(st.sampled_from(pieces), max_size=5))) + text[start + removed :]
    return text


@settings(max_examples=400)
@given(spoilt(commands.command(), COMMAND_PIECES))
def test_any_command_is_sound_and_fixing_it_ends(text):
    assert_sound(text, commands.PATH)
    before = parse_command(text)
    assert len(before.wording) == len(text)
    fixed = commands.fixed(text)
    assert commands.fixed(fixed) == fixed
    assert len(fixed) < 2 * len(text) + 400
    after = parse_command(fixed)
    assert after.takes_input >= before.takes_input
    if before.description and before.frontmatter.closer:
        assert after.description.replace("\u2019", "'") == before.description


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"a \"'#:>|\\-", "\U0001f680"]), max_size=8).map("".join).filter(str.strip))
def test_any_description_can_be_spelt(value):
    text = commands.command(front=f"---\ndescription: {spell_value(value)}\n---\n")
    assert parse_command(text).description.replace("\u2019", "'") == " ".join(value.split())
    assert commands.marked(text) == []


@settings(max_examples=300)
@given(spoilt(SCRIPT, SCRIPT_PIECES))
def test_any_script_is_sound(text):
    assert_sound(text, "m/s.py", only="script-")


@settings(max_examples=100)
@given(st.lists(spoilt(SCRIPT, SCRIPT_PIECES), min_size=2, max_size=4))
def test_findings_after_an_edit_equal_those_of_a_fresh_check(versions):
    source = rules.source_of(SCRIPT, "m/s.py", {})
    for text in versions:
        check_source(source)
        source.file.set(text)
        assert check_source(source) == check_source(parse_python(source.path, text, source.project))
