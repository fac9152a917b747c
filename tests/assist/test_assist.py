import pytest

from gcontext_ls.assist.completion import completions
from gcontext_ls.assist.hover import hover
from gcontext_ls.assist.invocation import invocation
from gcontext_ls.formats.command.parser import parse_command
from gcontext_ls.formats.snippets import SNIPPETS
from gcontext_ls.text import Edit, apply_edits
from tests.support.fakes import fill
from tests.support.rules import source_of

FILES = {
    "_secret-names.yaml": "ACME_API_KEY: See [this](command:x)\n",
    "m/module.yaml": "dependencies:\n  - alpha>=1\nsecrets:\n  - ACME_API_KEY\n",
    "m/s.py": "",
}
STORED = {"ZED_TOKEN": None}
HEADER = "# /// script\n{}\n# ///\n"
ALIASED = "from os import environ as env\n"
HELPER = "import os\ndef need(name):\n    return os.environ[name]\n"
FRONT = "---\ndescription: x\n---\n"


def at_cursor(path, text):
    return source_of(text.replace("‸", ""), path, FILES, STORED), text.index("‸")


@pytest.mark.parametrize(
    ("path", "typed", "label", "result"),
    [
        ("m/s.py", 'os.environ["‸"]', "ACME_API_KEY", 'os.environ["ACME_API_KEY"]'),
        ("m/s.py", "os.environ[‸]", "ZED_TOKEN", 'os.environ["ZED_TOKEN"]'),
        ("m/s.py", "x = getenv('AC‸M", "ACME_API_KEY", "x = getenv('ACME_API_KEY"),
        ("m/s.py", ALIASED + 'env["Z‸"]', "ZED_TOKEN", ALIASED + 'env["ZED_TOKEN"]'),
        ("m/s.py", HELPER + 'key = need("‸', "ZED_TOKEN", HELPER + 'key = need("ZED_TOKEN'),
        ("m/s.py", HEADER.format("# dep‸"), "dependencies", HEADER.format('# dependencies = ["$1"]')),
        ("m/s.py", HEADER.format("#‸"), "tool", HEADER.format("# [tool.${1:uv}]")),
        ("m/s.py", "scr‸", "script", SNIPPETS["script"].replace("3:script", "3:s")),
        ("n/module.yaml", "‸", "module", SNIPPETS["module"].replace("ACME", "N")),
        ("n/module.yaml", "name: n\r\nsec‸", "secrets", "name: n\r\nsecrets:\n  - "),
        ("n/module.yaml", "secrets:\n  - Z‸", "ZED_TOKEN", "secrets:\n  - ZED_TOKEN"),
        ("n/module.yaml", "secrets: [B_KEY, ‸]", "ZED_TOKEN", "secrets: [B_KEY, ZED_TOKEN]"),
        ("_secret-names.yaml", "Z‸", "ZED_TOKEN", "ZED_TOKEN: "),
        ("_commands/c.md", "‸", "command", SNIPPETS["command"]),
        ("_commands/c.md", "---\nd‸\n---\n", "description", "---\ndescription: \n---\n"),
        ("_commands/c.md", "---\n‸", "description", "---\ndescription: "),
        ("_commands/c.md", FRONT + '(path="/‸")', "/m/s.py", FRONT + '(path="/m/s.py")'),
        ("_commands/c.md", FRONT + "For {{‸}}", "{{input}}", FRONT + "For {{input}}"),
    ],
)
def test_accepting_a_completion(path, typed, label, result):
    source, offset = at_cursor(path, typed)
    chosen = next(each for each in completions(source, offset) if each.label == label)
    assert apply_edits(source.text, [Edit(chosen.replaces, chosen.text)]) == result


@pytest.mark.parametrize(
    ("path", "typed", "labels"),
    [
        ("m/s.py", 'row["‸"]', []),
        ("m/s.py", HELPER + 'print("‸")', []),
        ("m/s.py", HEADER.format("# dependencies = []") + "# d‸", []),
        ("m/s.py", HEADER.format("# dependencies = []\n# ‸"), ["requires-python", "tool"]),
        ("n/module.yaml", "dependencies:\n  - ‸", []),
        ("n/module.yaml", "secrets:\n  - ZED_TOKEN\n  - AC‸", ["ACME_API_KEY"]),
        ("_commands/c.md", FRONT + "‸", []),
    ],
)
def test_only_what_fits_is_offered(path, typed, labels):
    assert [each.label for each in completions(*at_cursor(path, typed))] == labels


def test_an_ordinary_project_gets_no_snippets():
    assert completions(source_of("scr", "s.py"), 3) == []


def test_hover_on_a_secret_keeps_its_description_as_text():
    assert hover(*at_cursor("m/s.py", 'import os\nos.environ["ACME‸_API_KEY"]')).markdown.split("\n\n") == [
        "`ACME_API_KEY`: **not set** on this machine",
        r"See \[this\]\(command:x\)",
        "Declared in `_secret-names.yaml`, `m/module.yaml`.",
    ]


def test_hover_on_a_header_gives_the_merged_list():
    found = hover(*at_cursor("m/s.py", HEADER.format('# dependencies = ["be‸ta @ https://me:pw@host/b.zip"]')))
    assert found.markdown.splitlines()[2:] == [
        "- `alpha>=1` from `m/module.yaml`",
        "- `beta @ https://«hidden: part of a URL»@host/b.zip` from this header",
    ]


def test_no_hover_or_completion_shows_a_stored_value():
    value = fill("Q<<an:30>>").upper()
    files = {"m/module.yaml": f"dependencies:\n  - {value}\nsecrets:\n  - {value}\n", f"m/{value}.py": ""}
    shown = []
    for path, typed in [
        ("m/s.py", HEADER.format("# ‸") + "import os"),
        ("m/s.py", 'import os\nos.environ["‸"]'),
        ("_commands/c.md", FRONT + '(path="/‸")'),
    ]:
        source, offset = source_of(typed.replace("‸", ""), path, files, {"ZED_TOKEN": value}), typed.index("‸")
        shown += [hover(source, offset), *completions(source, offset)]
    assert "ZED_TOKEN" in str(shown)
    assert value not in str(shown)


@pytest.mark.parametrize(
    ("written", "given", "args"),
    [
        (', args=["<input>"]', r"a \1", [r"a \1"]),
        (', args=["--name={{input}}", 3]', "b", ["--name=b", "3"]),
        (', args=["<input>"]', "", []),
        (", args=[the email]", "c", ["c"]),
        ("", "", []),
        (', args=["<who>", "<amount>"]', "'Ada L' -5", ["Ada L", "-5"]),
        (', args=["<who>", "<amount>"]', "Ada", ["Ada"]),
        (', args=["add", "<files...>"]', ["a b", "c"], ["add", "a b", "c"]),
        (', args=["<input>"]', ["Ada", "L"], ["Ada L"]),
        (', args=["<who>", "--days", "<days>", "<options...>"]', "Ada 7", ["Ada", "--days", "7"]),
        (', args=["<who>", "--days", "<days>", "<options...>"]', "-d 7 Ada --all", ["-d", "7", "Ada", "--all"]),
    ],
)
def test_a_command_passes_its_input(written, given, args):
    assert invocation(parse_command(f'tool_run_script(path="/s.py"{written})'), given) == ("/s.py", args, ())
