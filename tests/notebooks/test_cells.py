"""Cells as one program, saved outputs, and the fixes in both."""

import json
import random

import pytest

from gcontext_ls.db.sources import place_in_notebook
from gcontext_ls.mcp.redaction import AgentRedaction
from gcontext_ls.rules.engine import all_rules, check_source
from gcontext_ls.rules.redaction import secrets_in
from gcontext_ls.secrecy.redactor import Redactor, with_masks
from gcontext_ls.text import apply_edits
from gcontext_ls.workspace.leak_check import secrets_by_line
from tests.support.fakes import fill
from tests.support.notebooks import code, error, markdown, notebook, result, stream
from tests.support.rules import findings, fixed, marked, source_of
from tests.support.scratch import write_files
from tests.support.soundness import assert_sound

PATH = "m/a.ipynb"
READ = 'import os\nkey = os.environ["ACME_API_KEY"]'
TOKEN, VALUE = fill("ghp_<<crc>>"), fill("<<an:32>>")


def underlined(text, **options):
    source = source_of(text, PATH, {}, **options)
    places = [place_in_notebook(source, finding.span) for finding in check_source(source)]
    return [span.of(section.text) for section, span in places]


def after_fix(text, title, **options):
    fixes = (fix for finding in findings(text, PATH, {}, **options) for fix in finding.fixes)
    return apply_edits(text, next(fix for fix in fixes if title in fix.title).edits)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("key", "key"),
        ("x = 'é🙂'\nx, key  # both\n\n", "x, key"),
        ("  x = 1\n  key", "key"),
        ("display(key);", "display(key)"),
        ("from IPython.display import Markdown\nMarkdown(f'`{key}`')", "Markdown(f'`{key}`')"),
        ("!echo $key", "!echo $key"),
        ("if True:\n    !echo \\\n  {key}\nx = 1", "!echo \\\n  {key}"),
        ("!echo ${ACME_API_KEY}", "!echo ${ACME_API_KEY}"),
        ("!echo $$ACME_API_KEY", "!echo $$ACME_API_KEY"),
        ("lines = !printenv ACME_API_KEY\nlines", "lines"),
        ("%env", "%env"),
        ("%env ACME_API_KEY", "%env ACME_API_KEY"),
        ("%env OTHER=$key\nx = 1", "%env OTHER=$key"),
        ("%set_env OTHER {key}", "%set_env OTHER {key}"),
        ("%time print(key)", "print(key)"),
        ("from databricks.sdk import WorkspaceClient as W\nx = W().dbutils.secrets.get('a', 'b')\nx", "x"),
        ("key?", "key?"),
        ("??key", "??key"),
        ("%%bash\necho $ACME_API_KEY\n", "%%bash\necho $ACME_API_KEY"),
        ("%%time\r\nawait other()\r\nkey\r\n", "key"),
    ],
)
def test_what_a_cell_shows(cell, expected):
    assert underlined(notebook(READ, markdown("# Next"), cell)) == [expected]


@pytest.mark.parametrize(
    "cell",
    [
        "key;",
        "key\nx = 1",
        "if key:\n    key",
        "x = (1\n  % key\n  != 2)",
        "x = '''\n!echo $key\n'''",
        "x = %env ACME_API_KEY",
        "%%capture\n%env OTHER=$key\n!echo $key\nkey",
        "%%writefile a.py\nprint(key)",
        "!curl -H 'X-Key: {key}' https://acme.test",
        "!echo {len(key)}",
        "!echo '$key'",
        "# /// script\n# dependencies = 3\nimport undeclared\nos.environ['UNDECLARED_TOKEN'];",
    ],
)
def test_what_a_cell_does_not_show(cell):
    assert underlined(notebook(READ, cell)) == []


@pytest.mark.parametrize("broken", ["x = '''open", "f(1,", "def f(:", "pip install x", "@"])
def test_a_broken_cell_leaves_the_others_alone(broken):
    assert underlined(notebook(READ, broken, "x = '''a'''", "print(key)")) == ["print(key)"]


def test_a_value_is_followed_into_a_module_beside_the_notebook():
    text = notebook("from config import key", "key")
    assert marked(text, PATH, {"m/config.py": READ}) == [("printed-secret", "key")]


@pytest.mark.parametrize("cell", ["key", "print(key)", "%env OTHER=$key", "key?", "%%bash\nenv", f"%env A={TOKEN}"])
def test_the_offered_comment_silences_a_cell_and_no_other(cell):
    text = after_fix(notebook(READ, cell, "display(key)"), "Ignore")
    assert underlined(text) == ["display(key)"]


def test_the_comment_for_a_magic_goes_above_it():
    mended = after_fix(notebook(READ, "%env OTHER=$key"), "Ignore")
    assert mended == notebook(READ, "# gcontext: ignore[printed-secret]\n%env OTHER=$key")


def test_a_comment_alone_on_the_last_line_silences_the_outputs():
    comment = "# gcontext: ignore[hardcoded-secret]"
    assert underlined(notebook(code(f"show()\n{comment}", TOKEN), f"a = '{TOKEN}'")) == [TOKEN]
    assert underlined(notebook(code(f"show()  {comment}", TOKEN))) == [TOKEN]


def test_a_fix_stays_in_its_cell_and_keeps_the_layout_of_the_file():
    text = notebook("x = 1", f'%%time\nlogin("{VALUE}")\nx')
    mended = after_fix(text, "Read os.environ", stored={"ACME_API_KEY": VALUE})
    assert mended == notebook("x = 1", '%%time\nimport os\n\nlogin(os.environ["ACME_API_KEY"])\nx')


def test_the_last_expression_is_masked():
    assert after_fix(notebook(READ, "key"), "whether") == notebook(READ, '"set" if key else "not set"')


def test_fix_rewrites_prose_but_no_code_since_a_kernel_is_not_given_the_store():
    def with_value(value):
        return notebook(markdown(f"Use {value} here"), f'# was {value}\nlogin("{VALUE}")', f"%env A_KEY={VALUE}")

    assert fixed(with_value(VALUE), PATH, {}, {"ACME_API_KEY": VALUE}) == with_value("$ACME_API_KEY")


@pytest.mark.parametrize("kept", range(8))
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_fix_clears_just_the_outputs_that_hold_a_key(kept, line_end):
    leaks = [stream(f"a\n\x1b[1m{TOKEN}\x1b[0m"), result({"application/json": {"a": [TOKEN]}}), error("a", TOKEN)]
    outputs = [stream(f"fine {index}") if kept >> index & 1 else leak for index, leak in enumerate(leaks)]

    def saved(outputs):
        return "\ufeff" + notebook(code("é()", *outputs), code("b", "1")).replace("\n", line_end)

    others = [each for each in outputs if each not in leaks]
    assert fixed(saved(outputs), PATH, {}, {"GITHUB_TOKEN": TOKEN}) == saved(others)


@pytest.mark.parametrize("output", [f"api_key = {VALUE[::-1]}", TOKEN, f"{VALUE} and {TOKEN}"], ids=range(3))
def test_an_output_that_may_be_the_only_copy_of_a_key_is_cleared_when_asked(output):
    text = notebook(code("a", output))
    assert fixed(text, PATH, {}, {"ACME_API_KEY": VALUE}) == text
    assert after_fix(text, "Clear this output") == notebook("a")


def test_a_random_word_is_a_key_only_in_the_output_of_a_cell_that_shows_a_secret():
    text = notebook(READ, code("key", result(f"'{VALUE}'")), code("run_name", result(f"'{VALUE[::-1]}'")))
    assert underlined(text) == [VALUE, "key"]
    assert VALUE not in with_masks(text, secrets_in(source_of(text, PATH), Redactor(), all_rules().values()))
    assert secrets_by_line(PATH, text, Redactor())


def test_a_key_that_a_cell_has_from_a_helper_reaches_neither_an_agent_nor_the_cloud(tmp_path, store):
    text = notebook(code("import config\nconfig.key", result(f"'{VALUE}'")))
    root = write_files(tmp_path, {PATH: text, "m/config.py": READ})
    agent = AgentRedaction(root, store)
    assert VALUE not in with_masks(text, agent.find_in_file(root / PATH, text))
    assert VALUE not in agent.output_redactor().redact(text)
    assert secrets_by_line(PATH, text, Redactor(), root)


def test_in_a_minified_library_only_a_format_counts():
    script = "function(a){return a};" * 50 + f'n.DEFAULT_TOKEN="{VALUE}",n.b="{TOKEN}"'
    assert underlined(notebook(code("plot()", result({"text/html": f"<script>{script}</script>"})))) == [TOKEN]


def test_format_3_and_a_source_in_one_string():
    cells = [{"cell_type": "code", "input": f"{READ}\nkey", "outputs": [{"output_type": "pyout", "text": [TOKEN]}]}]
    assert underlined(json.dumps({"worksheets": [{"cells": cells}]})) == ["key", TOKEN]


@pytest.mark.parametrize("value", [TOKEN, VALUE])
def test_a_key_that_colour_codes_split_reaches_neither_an_agent_nor_the_cloud(value):
    text = notebook(code("a", f"{value[:9]}\x1b[1m{value[9:20]}\x1b[0m{value[20:]}"))
    redactor = Redactor([("ACME_API_KEY", VALUE)])
    seen = with_masks(text, secrets_in(source_of(text, PATH), redactor, all_rules().values()))
    assert not any(piece in seen for piece in (value[:9], value[9:20], value[20:]))
    assert secrets_by_line(PATH, text, redactor)


def test_a_key_in_a_broken_notebook_is_still_not_pushed():
    assert secrets_by_line(PATH, notebook(code("a", TOKEN))[:-5], Redactor())


def test_a_check_after_any_edits_is_sound_and_equals_a_fresh_one():
    lines = [
        *READ.split("\n"),
        "key",
        "key = 1",
        "!echo $key",
        "%env A={key}",
        "%%bash",
        "'''",
        "f(",
        ")",
        " x",
        "key?",
    ]
    lines += [
        f'a = "{TOKEN}"',
        "# gcontext: ignore[printed-secret]",
        "class A:",
        "%%time",
        "!a '''\"\"\" {",
        "🙂\\",
        "",
    ]
    rng, cells, source = random.Random(0), [READ], source_of("", PATH)
    for _ in range(300):
        cell, start = "\n".join(rng.choices(lines, k=rng.randint(0, 4))), rng.randint(0, len(cells))
        cells[start : start + rng.randint(0, 2)] = [
            rng.choice([cell, cell, READ, markdown(cell), code(cell, f"{cell} {VALUE}")])
        ]
        source.file.set(text := notebook(*cells))
        assert check_source(source) == findings(text, PATH)
        assert_sound(text, PATH)


def marimo(*cells):
    header = "import marimo\n\napp = marimo.App()\n"
    return header + "".join(f"\n\n@app.cell\ndef _({given}):\n    {body}\n" for given, body in cells)


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ("key", ["key"]),
        ("mo.md(f'{key}')", ["mo.md(f'{key}')"]),
        ("field = mo.ui.text(kind='password')\n    field.value", ["field.value"]),
        ("field = mo.ui.text(kind='password')\n    field", []),
        ("key;", []),
        ("mo.md(f'{len(key)}')", []),
    ],
)
def test_values_pass_between_marimo_cells_in_any_order(last, expected):
    cells = [
        ("key, mo", f"{last}\n    return"),
        ("os", 'key = os.environ["ACME_API_KEY"]\n    return (key,)'),
        ("", "import os\n    import marimo as mo\n    return mo, os"),
    ]
    for order in (cells, cells[::-1]):
        assert [text for _, text in marked(marimo(*order))] == expected
