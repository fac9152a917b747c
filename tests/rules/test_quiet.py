"""Away from the connector, a warning is for what will fail or leak, and a correct script gets nothing."""

import pytest

from gcontext_ls.rules.engine import CONVENTIONS, all_rules
from gcontext_ls.workspace.checker import Checker
from tests.support import rules
from tests.support.scratch import write_files

REGISTRY = "_secret-names.yaml"
USES_FILE = 'print(open(__file__ + ".txt").read())\n'
LOADS = "from dotenv import load_dotenv\n\nload_dotenv({})\n"
DOTENV = {"module.yaml": "dependencies:\n  - python-dotenv\n"}


def found(text, files, path="job.py", **options):
    return [(each.code, each.severity) for each in rules.findings(text, path, files, connector=False, **options)]


def test_each_convention_is_a_rule():
    assert all_rules().keys() >= CONVENTIONS


@pytest.mark.parametrize("rule", all_rules().values(), ids=all_rules())
def test_without_the_connector(rule):
    example = rule.example
    reported = dict(found(example.bad, example.files, example.path, stored=example.stored, sealed=example.sealed))
    if rule.name.startswith("connector-"):
        assert rule.name not in reported
    else:
        assert reported[rule.name] == "hint" if rule.name in CONVENTIONS else rule.name in reported


@pytest.mark.parametrize(
    ("files", "is_reported"),
    [
        ({}, False),
        ({"_types.md": ""}, True),
        ({".gcontext-sync/record.json": "{}"}, True),
        ({"gcontext-ls.toml": "connector = true"}, True),
        ({"gcontext-ls.toml": "connector = false", "_types.md": ""}, False),
        ({"gcontext-ls.toml": 'ignore = ["script-unpinned-dependency"]', "_types.md": ""}, True),
    ],
)
def test_when_a_workspace_meets_the_connector(tmp_path, store, files, is_reported):
    script = write_files(tmp_path, {REGISTRY: "", "job.py": USES_FILE}) / "job.py"
    checker = Checker(store)
    assert checker.check(script).findings == []
    write_files(tmp_path, files)
    checker.refresh()
    assert [each.code for each in checker.check(script).findings] == (["connector-script-file"] if is_reported else [])


def test_connector_must_be_a_boolean(tmp_path, store):
    write_files(tmp_path, {REGISTRY: "", "job.py": "", "gcontext-ls.toml": 'connector = "no"'})
    with pytest.raises(Exception, match="must be `true` or `false`"):
        Checker(store).check(tmp_path / "job.py")


@pytest.mark.parametrize(
    ("arguments", "files", "is_hinted_at"),
    [
        ("", {".env": ""}, False),
        ("override=False", {".env": ""}, False),
        ("override=True", {".env": ""}, True),
        ("", {}, True),
    ],
)
def test_load_dotenv_is_left_alone_while_it_serves_plain_python(arguments, files, is_hinted_at):
    assert found(LOADS.format(arguments), DOTENV | files) == ([("script-load-dotenv", "hint")] if is_hinted_at else [])


def test_dotenv_must_still_be_installed():
    assert found(LOADS.format(""), {".env": ""}) == [("script-undeclared-import", "warning")]


def test_a_vague_name_is_hinted_at_once_where_it_is_declared():
    files, stored = {REGISTRY: "API_KEY: ''\n"}, {"API_KEY": None}
    assert found('import os\n\nkey = os.environ["API_KEY"]\n', files, stored=stored) == []
    assert found(files[REGISTRY], {}, REGISTRY, stored=stored) == [("secret-vague-name", "hint")]


@pytest.mark.parametrize(("read", "count"), [('environ["ACME_TOKEN"]', 1), ('getenv("ACME_TOKEN")', 0)])
def test_a_missing_value_is_noted_only_in_a_script_that_needs_it(read, count):
    assert (
        found(f"import os\n\nkey = os.{read}\n", {REGISTRY: "ACME_TOKEN: ''\n"})
        == [("secret-no-value", "info")] * count
    )


def test_a_name_in_the_wrong_case_will_fail_and_stays_a_warning():
    text = 'import os\n\nkey = os.environ["stripe_api_key"]\n'
    assert found(text, {REGISTRY: "STRIPE_API_KEY: ''\n"}) == [("secret-name-case", "warning")]


@pytest.mark.parametrize(
    "code",
    [
        "with conn.transaction():\n    for row in rows:\n        save(conn, httpx.get(row))",
        "with conn:\n    for row in rows:\n        save(httpx.get(row))",
        "with engine.begin() as c:\n    items = [httpx.get(row) for row in rows]",
        "for row in rows:\n    cur.execute('insert into t values (%s)', [httpx.get(row).text])",
        "def load():\n    for row in rows:\n        session.add(httpx.get(row))\n    session.commit()",
        "with psycopg.connect() as c:\n    for row in rows:\n        c.execute('delete from t where id = %s', [row])",
    ],
)
def test_no_advice_to_go_on_inside_a_transaction(code):
    assert rules.marked(f"import httpx, psycopg\n{code}\n", "job.py", {}, only="script-unguarded") == []


@pytest.mark.parametrize(
    "code",
    [
        "import httpx\nreplies = [httpx.get(url) for url in urls]",
        "from anthropic.lib.tools.mcp import mcp_tool\nfor tool in tools:\n    print(mcp_tool(tool))",
    ],
)
def test_no_advice_for_a_comprehension_or_a_librarys_own_helper(code):
    assert found(code + "\n", {}, only="script-unguarded") == []


def test_posting_a_report_is_disclosed_by_saying_so():
    text = '"""Post the weekly report."""\nimport httpx\n\nhttpx.post("https://example.com/mail/send", json={})\n'
    assert found(text, {}, "mail_report.py", only="script-undisclosed") == []
    assert found(text, {}, "report.py", only="script-undisclosed") == [("script-undisclosed-write", "hint")]


def test_a_loop_after_a_query_is_still_advised():
    code = "with psycopg.connect() as c:\n    rows = c.execute('select 1')\nfor row in rows:\n    httpx.get(row)"
    assert rules.marked(f"import httpx, psycopg\n{code}\n", "job.py", {}, only="script-unguarded")
