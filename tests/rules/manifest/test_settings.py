"""A manifest's `env:`, and the manifest at the root."""

import pytest

from gcontext_ls.assist.completion import completions
from gcontext_ls.assist.hover import hover
from gcontext_ls.text import apply_edits
from tests.support.fakes import fill
from tests.support.rules import findings, marked, source_of

ROOT = "module.yaml"
SETTINGS = """\
env:
  CLIENT: Globex
  LOOKBACK: 1000
  RATE: 3.10
  AGENT: 007
  DRY_RUN: no
  EMPTY:
  JIRA_URL: https://globex.example.com/api
  DATABASE_URL: sqlite:///local.db
  SORT_KEY: name
  SHEET_ID: 1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms
  TOKEN_FILE: ~/.config/token.json
"""


def quiet(text, path=ROOT, files=None):
    return marked(text, path, files or {}, connector=False, often_run=False)


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_settings_are_text_as_written_and_get_no_finding(saved):
    settings = source_of(saved(SETTINGS), ROOT, {}).manifest.settings
    assert list(settings.values())[:6] == ["Globex", "1000", "3.10", "007", "no", ""]
    assert quiet(saved(SETTINGS)) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ACME_API_KEY", "<<hex:32>>"),
        ("DB_PASSWORD", "blue-Heron-42"),
        ("SMTP_PASSWORD", "correct horse battery staple"),
        ("BILLING", "sk_live_<<an:24>>"),
        ("WAREHOUSE", "postgres://app:<<an:14>>@db.example.com/app"),
    ],
)
def test_a_credential_is_one_error_and_is_never_quoted(name, value):
    value = fill(value)
    text = f"env:\n  {name}: {value}\n"
    [finding] = findings(text, ROOT, {}, connector=False)
    assert (finding.code, finding.severity, finding.span.of(text)) == ("manifest-secret-value", "error", value)
    script = source_of(f'import os\nos.environ["{name}"]\n', "a.py", {ROOT: text})
    assert value not in repr(finding) + hover(script, 24).markdown


@pytest.mark.parametrize(
    ("text", "underlined"),
    [
        ("env:\n  - CLIENT=Globex\n", "- CLIENT=Globex"),
        ("env:\n  CLIENT=Globex\n", "CLIENT=Globex"),
        ("env:\n  REGIONS: [eu, us]\n", "REGIONS"),
        ("env:\n  MY CLIENT: Globex\n", "MY CLIENT"),
        ("env:\n  OUT: ${HOME}/out\n", "${HOME}/out"),
    ],
)
def test_what_a_script_would_not_get_is_reported(text, underlined):
    assert quiet(text) == [("manifest-wrong-type", underlined)]


def test_the_connector_knows_no_settings():
    assert marked(SETTINGS, "crm/module.yaml", {}) == [("connector-manifest-ignored", "env")]


@pytest.mark.parametrize("path", ["a.py", "crm/deep/a.py"])
def test_a_setting_needs_no_other_declaration_and_may_be_printed(path):
    text = 'import os\n\nprint(os.environ["CLIENT"], os.environ["JIRA_URL"])\n'
    assert quiet(text, path, {ROOT: SETTINGS}) == []
    assert [code for code, _ in quiet(text, path)] == ["secret-undeclared"] * 2


def test_hover_and_completion_know_the_nearest_setting():
    files = {ROOT: SETTINGS, "crm/module.yaml": "env:\n  CLIENT: Initech\n"}
    source = source_of('import os\nos.environ["CLIENT"]\n', "crm/a.py", files)
    assert "`Initech`" in hover(source, 24).markdown
    assert {"CLIENT", "LOOKBACK"} <= {each.label for each in completions(source, 24)}


@pytest.mark.parametrize("path", ["a.py", "tools/a.py"])
def test_the_roots_manifest_provides_packages_and_takes_new_ones(path):
    manifest = "dependencies:\n  - httpx\n"
    [finding] = findings("import httpx, yaml\n", path, {ROOT: manifest}, connector=False)
    [change] = finding.fixes[-1].elsewhere
    assert (change.path, apply_edits(manifest, change.edits)) == (ROOT, manifest + "  - pyyaml\n")
