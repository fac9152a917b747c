import pytest

from gcontext_ls.text import apply_edits
from tests.support import rules
from tests.support.commands import FILES, FRONT, PATH, STEP, command, fixed, marked

NO_INPUT = 'Run `tool_run_script(path="/_commands/find.py")`.'
CALL = 'tool_run_script(path="/_commands/find.py", args=["<input>"])'


def step(arguments):
    return command(step=f"Run `tool_run_script({arguments})`.")


def front(*lines):
    return command(front="\n".join(["---", *lines, "---", ""]))


CORRECT = [
    command(),
    front("description: Billing: overdue"),
    front("description: Post issue #42 to #general, with the # of seats"),
    front('description: "Quoted: fine"', "argument-hint: <email>", "# a comment", "", "tags:", "- a"),
    front("description : spaced"),
    front("description:tight"),
    front("  description: indented"),
    front("arguments:", "  description: nested first", "description: Find {{input}}"),
    command(front="---\ndescription: x\n---  \n\n# Title\n\n---\n\n"),
    command(front="---\ndescription: x\r\n---\r\n"),
    step("path='/_commands/find.py', args=['{{input}}']"),
    step('args=["--json", "<the email>"], path="_commands/find.py"'),
    step('path: "/crm/other.py", args: [input]'),
    step('{"path": "/_commands/find.py", "args": ["{{input}}"]}'),
    step("path=\u201c/_commands/find.py\u201d, args=[\u201c<input>\u201d]"),
    step('path="/_commands/find.py", args=["{{input}} (exact)"]'),
    command(step='```python\ntool_run_script(\n    path="/_commands/find.py",\n    args=["<input>"],\n)\n```'),
    command(step=f"mcp__gcontext__{CALL}"),
    command(step='Call `tool_run_script` with path `/_commands/find.py` and args `["{{input}}"]`.'),
    command(step='Call tool_run_script with:\n\n- path: "/_commands/find.py"\n- args: ["<input>"]'),
    command(step="Run /_commands/find.py with `tool_run_script`, passing it the input."),
    command(step='tool_run_script(path="/_commands/find.py", args=["EMAIL"]), with the address for EMAIL.'),
    command(step=f'{STEP} Never use `tool_run_script(code="...")`, and do not call tool_run_shell("cat x").'),
    command(step=f"{STEP}\n<!-- {CALL} -->"),
    command(repair=f"If it fails, fix it, save it, and run {CALL} again."),
    command(opening="", step='Run `tool_run_script(path="/_commands/find.py")`.'),
    command(opening="", step='Run `tool_run_script(path="/_commands/find.py", args=["--all"])`.'),
    *(
        command(opening=f"Look up {{{{input}}}}. {text}")
        for text in [
            "The plan is $5.",
            "It costs $1.",
            "Flag charges over $1, $1.50, $1,000, $10 or $2k.",
            "Seats are $1 each, or $2 a month.",
            "Ignore $1 test charges.",
            "Use US$1 and $HOME.",
            "Filter with `awk '{print $1}'`.",
            "\n```yaml\ntoken: ${{ secrets.TOKEN }}\nname: {{ name }}\n```",
            'It prints {"input": 1}.',
        ]
    ),
]

# The text, its one finding, what that underlines, and the text after `--fix` (None if that changes nothing).
FAULTY = [
    (command(front=""), "command-no-frontmatter", "Look up {{input}}.", None),
    (command(front="description: Find a member\n"), "command-no-frontmatter", "description: Find a member", command()),
    (command(front=FRONT[4:]), "command-no-frontmatter", "description: Find a member", command()),
    (command(front=FRONT[:-4]), "command-unclosed-frontmatter", "---", command()),
    (
        command(front=FRONT[:-4] + "\n") + "\n---\nNotes\n",
        "command-unclosed-frontmatter",
        "---",
        command(front=FRONT + "\n") + "\n---\nNotes\n",
    ),
    (front("title: Find"), "command-no-description", "---", None),
    (front(), "command-no-description", "---", None),
    (front("description:"), "command-no-description", "description", None),
    (front('description: ""'), "command-no-description", "description", None),
    (front("Description: Find a member"), "command-no-description", "Description", command()),
    (front("descripton: Find a member"), "command-no-description", "descripton", command()),
    *(
        (command(opening=f"Look up {stray}."), "command-unknown-placeholder", stray, command())
        for stray in ["$ARGUMENTS", "${ARGUMENTS}", "$ARGUMENTS[0]", "{{args}}", "{input}", "${input}", "$INPUT", "$@"]
    ),
    (command(opening="Greet {{input}} as {{title}}."), "command-unknown-placeholder", "{{title}}", None),
    (step('path="/_commands/fnd.py", args=["<input>"]'), "command-missing-script", "/_commands/fnd.py", None),
    (step('path="/find.py", args=["<input>"]'), "command-missing-script", "/find.py", command()),
    (step('path="/_commands/Find.py", args=["<input>"]'), "command-missing-script", "/_commands/Find.py", command()),
    (step('path="../find.py", args=["<input>"]'), "command-missing-script", "../find.py", None),
    (step('path="", args=["<input>"]'), "command-missing-script", '"', None),
    (command(step="", relay="", repair=""), "command-no-step", "Look up {{input}}.", None),
    (step('code="print(1)"'), "command-no-step", 'tool_run_script(code="print(1)")', None),
    (command(step='Run tool_run_shell("ls").'), "command-no-step", 'tool_run_shell("ls")', None),
    (command(step=f"{STEP}\n\n{STEP}"), "command-several-steps", CALL, None),
    (
        command(step=f'{STEP} Then tool_run_script(path="/crm/other.py").'),
        "command-several-steps",
        'tool_run_script(path="/crm/other.py")',
        None,
    ),
    (command(step=f'{STEP} Also tool_run_shell("ls").'), "command-several-steps", 'tool_run_shell("ls")', None),
    (step('"/_commands/find.py", args=["<input>"]'), "command-malformed-step", '"/_commands/find.py"', command()),
    (step('file="/_commands/find.py", args=["<input>"]'), "command-malformed-step", '"/_commands/find.py"', command()),
    (step('path="/_commands/find.py", args="<input>"'), "command-malformed-step", '"<input>"', command()),
    (step('path="/_commands/find.py"'), "command-input-not-passed", "{{input}}", None),
    (step('path="/_commands/find.py", args=[]'), "command-input-not-passed", "{{input}}", None),
    (step('path="/_commands/find.py", args=["input"]'), "command-input-not-passed", "{{input}}", None),
    (step('path="/_commands/find.py", args=["a, b"]'), "command-input-not-passed", "{{input}}", None),
    (command(opening=""), "command-input-not-passed", '["<input>"]', command(opening="The user's input: {{input}}")),
    *(
        (command(front=opener + FRONT[3:]), "connector-frontmatter-fence", underlined, command())
        for opener, underlined in [("\ufeff---", "---"), ("\n---", "---"), ("--- ", "--- "), ("----", "----")]
    ),
    (command().replace("\n", "\r\n"), "connector-frontmatter-fence", "---", command()),
    ("\ufeff" + command().replace("\n", "\r\n"), "connector-frontmatter-fence", "---", command()),
    (command(front=FRONT[:-4] + "...\n"), "connector-frontmatter-fence", "...", command()),
    (front("description: >", "  Find a", "  member"), "connector-description", ">\n  Find a\n  member", command()),
    (front("description: Find a", "  member"), "connector-description", "Find a\n  member", command()),
    (front("description:", "  Find a member"), "connector-description", "\n  Find a member", command()),
    (front('"description": Find a member'), "connector-description", "description", command()),
    (
        front("description: \N{ROCKET} Go  # why"),
        "connector-description",
        "\N{ROCKET} Go  # why",
        front("# why", "description: \N{ROCKET} Go"),
    ),
    (front("description: 'It''s'"), "connector-description", "'It''s'", front("description: It's")),
    (front('description: Say "hi"'), "connector-description", 'Say "hi"', front("description: 'Say \"hi\" '")),
    (
        front("description: Ours", "argument:", "  description: Its"),
        "connector-description",
        "description: Its",
        front("argument:", "  description: Its", "description: Ours"),
    ),
    *(
        (command(opening=f"Look up {stray}."), "connector-placeholder", stray, command())
        for stray in ["{{ input }}", "{{Input}}", "{{INPUT}}", "$1", "${1}"]
    ),
    (
        command(front="---\ndescription: Find {{input}}\n---\n", opening=""),
        "connector-placeholder",
        "{{input}}",
        command(front="---\ndescription: Find {{input}}\n---\n", opening="The user's input: {{input}}"),
    ),
]


@pytest.mark.parametrize("text", CORRECT)
def test_correct_command(text):
    assert marked(text) == []


@pytest.mark.parametrize(("text", "code", "underlined", "after"), FAULTY)
def test_faulty_command(text, code, underlined, after):
    assert marked(text) == [(code, underlined)]
    assert fixed(text) == (after or text)


@pytest.mark.parametrize(("text", "code"), [case[:2] for case in FAULTY if case[1].startswith("command-")])
def test_first_fix_removes_the_finding_with_bom_and_crlf(text, code):
    text = "\ufeff" + text.replace("\n", "\r\n")
    (finding,) = rules.findings(text, PATH, FILES, only="command-")
    assert finding.code == code
    for fix in finding.fixes[:1]:
        after = apply_edits(text, fix.edits)
        assert code not in dict(marked(after))
        assert after.count("\n") == after.count("\r\n")


def test_second_positional_parameter_has_no_automatic_fix():
    text = command(opening="Compare $1 with $2.")
    assert marked(text) == [("connector-placeholder", "$1"), ("connector-placeholder", "$2")]
    assert fixed(text) == text


@pytest.mark.parametrize(
    "text",
    [
        command(opening="Look up {{input}}, and link [them](https://example.invalid/users/{input})."),
        command(opening="Look up {{input}} at https://example.invalid/?q=$ARGUMENTS too."),
        command(opening="Look up {{input}}. The API calls this {args}."),
        command(opening="Tip $1 to each driver.", step=NO_INPUT),
        command(opening="Dwell on {{input}} in your remarks.", step=NO_INPUT),
        command(opening="", step="Call `tool_run_script` with the script at /docs/find.py."),
        command(step=f"{STEP} For `tool_run_script`, see https://example.invalid/Find.py."),
        command(front="---\nnote: never refund anyone\n\n"),
        command(repair="Do not change the script."),
    ],
)
def test_fix_all_leaves_wording_and_links_alone(text):
    assert fixed(text) == text


def test_missing_script_can_be_created():
    (finding,) = rules.findings(command(), PATH, {})
    ((path, edits),) = finding.fixes[-1].elsewhere
    assert path == "_commands/find.py"
    assert rules.marked(apply_edits("", edits), path, {PATH: command()}) == []


@pytest.mark.parametrize(
    ("path", "effect"),
    [
        ("_commands/README.md", "lists this file"),
        ("_commands/daily_overview.md", "hides"),
        ("_commands/crm/find.md", "ignores subfolders"),
        ("_commands/find.MD", "lower case"),
    ],
)
def test_name_and_place(path, effect):
    text = "# About these commands\n" if "README" in path else command()
    (finding,) = rules.findings(text, path, FILES)
    assert finding.code == "connector-command-name"
    assert effect in finding.message


@pytest.mark.parametrize("path", ["crm/info.md", "README.md", "_commands/crm/README.md", "crm/_commands.md"])
def test_other_markdown_is_left_alone(path):
    assert marked("\ufeffUse $ARGUMENTS.\r\n", path) == []


def test_a_comment_silences_a_line():
    assert marked(command(opening="{{input}} {{title}} <!-- gcontext: ignore[command-unknown-placeholder] -->")) == []


@pytest.mark.parametrize("closer", ["--", "\N{EM DASH}", "-- "])
def test_a_mistyped_closer_is_replaced(closer):
    assert fixed(command(front=f"{FRONT[:-4]}{closer}\n")) == command()


@pytest.mark.parametrize(("name", "is_meant"), [("fnid", True), ("list", False)])
def test_only_a_script_of_a_like_name_is_suggested(name, is_meant):
    (finding,) = rules.findings(command().replace("find.py", f"{name}.py"), PATH, FILES)
    assert ("Did you mean" in finding.message) == is_meant
