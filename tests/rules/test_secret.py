import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcontext_ls.rules.model import Action, Severity
from gcontext_ls.text import apply_edits
from tests.support.fakes import fill
from tests.support.fix_audit import audit_fixes
from tests.support.rules import findings, fixed, marked
from tests.support.runs import packages, shared_packages  # noqa: F401 - fixtures

REGISTRY = "_secret-names.yaml"
FILES = {
    REGISTRY: "STRIPE_API_KEY: Read-only\nJIRA_URL: The site\nSHOP1_TOKEN: First shop\n",
    "stripe/module.yaml": "description: Stripe\n",
}
STORED = {"STRIPE_API_KEY": None, "JIRA_URL": "https://jira.example"}


def in_script(code, stored=STORED, files=FILES):
    text = f"import os\n{code}\n"
    return text, findings(text, "stripe/a.py", files, stored, only="secret-")


def in_registry(text, **options):
    return [each for each in marked(text, REGISTRY, {}, only="secret-", **options) if each[0] != "secret-no-value"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('os.environ["STRIPE_API_KEY"]', None),
        ('os.environ["SLACK_BOT_TOKEN"]', "undeclared"),
        ('os.getenv("SLACK_BOT_TOKEN")\nos.environ["SLACK_BOT_TOKEN"]', "undeclared"),
        ('os.environ["DATABASE_URL"]', "undeclared"),
        ('os.environ["SENDGRID"]', "undeclared"),
        ('os.environ["JIRRA_URL"]', "undeclared"),
        ('os.getenv("GITHUB_ACTIONS")', None),
        ('os.getenv("https_proxy")', None),
        ('os.environ["API_KEY"]', "vague-name"),
        ('os.getenv("TOKEN")', "vague-name"),
        ('os.environ["slack_token"]', "name-case"),
        ('os.environ["jira_url"]', "name-case"),
        ('os.getenv("STRIPE_API_KEY") or os.getenv("stripe_api_key")', None),
        ('os.environ["SHOP1_TOKEN"]', "no-value"),
        (fill('os.environ["sk_live_<<an:24>>"]'), None),
    ],
    ids=range(15),
)
def test_reads(code, expected):
    assert [each.code for each in in_script(code)[1]] == [f"secret-{expected}"] * bool(expected)


SETTINGS = """HOME PORT PATH USER LANG TERM SHELL EDITOR PWD TZ CI DEBUG LOG_LEVEL AWS_REGION AWS_PROFILE VIRTUAL_ENV
    XDG_CONFIG_HOME USERPROFILE APPDATA HOSTNAME SSH_AUTH_SOCK GITHUB_OUTPUT GITHUB_SHA GITHUB_REPOSITORY MAX_TOKENS"""


@pytest.mark.parametrize("name", SETTINGS.split())
def test_settings_need_no_declaration(name):
    assert in_script(f'os.environ["{name}"]')[1] == []


def test_an_ordinary_project_gets_no_advice():
    assert in_script('os.environ["API_KEY"], os.environ["SLACK_TOKEN"]', files=None)[1] == []


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        *[(slip, "STRIPE_API_KEY") for slip in ("STRIP_API_KEY", "STRIPE_APIKEY", "STRIPE_API_KYE", "STRIPE_AP_KEY")],
        *[(slip, "STRIPE_API_KEY") for slip in ("STRIPE_KEY", "STRIPE_API_KEYS", "STRIPE_API_KET")],
        *[(other, None) for other in ("SKYPE_API_KEY", "STRIPE_TEST_API_KEY", "SHOP2_TOKEN")],
    ],
)
def test_a_near_miss_is_corrected_everywhere_but_only_on_request(name, meant):
    text, [found] = in_script(f'os.environ["{name}"], os.getenv("{name}")')
    assert apply_edits(text, found.fixes[0].edits) == text.replace(name, meant or name)
    assert not any(fix.automatic for fix in found.fixes)


def test_a_name_can_be_declared_in_the_manifest_or_the_registry():
    code = 'os.environ["SLACK_BOT_TOKEN"]'
    changes = [fix.elsewhere[0] for fix in in_script(code)[1][0].fixes]
    assert [change.path for change in changes] == ["stripe/module.yaml", REGISTRY]
    for path, edits in changes:
        [found] = in_script(code, files=FILES | {path: apply_edits(FILES[path], edits)})[1]
        assert found.code == "secret-no-value"


def test_a_name_in_the_wrong_case_may_work_so_only_a_person_changes_it():
    text, [found] = in_script('os.environ["stripe_api_key"]')
    assert apply_edits(text, found.fixes[0].edits) == text.replace("stripe_api_key", "STRIPE_API_KEY")
    assert fixed(text, "a.py", FILES, only="secret-") == text


def test_a_field_of_settings_is_reported_and_never_renamed():
    code = "from pydantic_settings import BaseSettings\nclass S(BaseSettings):\n    STRIPE_API_KYE: str\nS()"
    text, [found] = in_script(code)
    assert (found.code, found.span.of(text)) == ("secret-undeclared", "STRIPE_API_KYE")
    assert not any(fix.edits for fix in found.fixes)


def test_no_fix_removes_a_value_that_was_pasted_into_the_registry():
    text = fill("JIRA_TOKEN: Read-only\nJIRA_TOKEN: <<an:40>>\n")
    assert [each.fixes for each in findings(text, REGISTRY, {}, only="secret-duplicate")] == [()]


@pytest.mark.parametrize(
    ("path", "text"),
    [(REGISTRY, "A_TOKEN: x\n"), ("m/module.yaml", "secrets:\n  - A_TOKEN\n"), ("a.py", 'os.getenv("A_TOKEN")\n')],
)
def test_a_missing_value_is_info_and_opens_the_form(path, text):
    files = {REGISTRY: "A_TOKEN: x\n"}
    [found] = findings(text, path, files, only="secret-no-value")
    assert (found.span.of(text), found.severity) == ("A_TOKEN", Severity.INFO)
    assert (found.fixes[0].action, found.fixes[0].secret) == (Action.SET_SECRET, "A_TOKEN")
    assert findings(text, path, files, {"A_TOKEN": None}, only="secret-no-value") == []


@pytest.mark.parametrize(
    ("text", "code", "underlined"),
    [
        ("stripe-key: x\n", "name-case", "stripe-key"),
        ("'Stripe Key': x\n", "name-case", "Stripe Key"),
        ("API_KEY: x\n", "vague-name", "API_KEY"),
        ("JIRA_TOKEN: x\nJIRA_TOKEN: y\n", "duplicate-name", "JIRA_TOKEN"),
        ("JIRA_TOKEN:\n  description: x\n", "invalid-registry", "JIRA_TOKEN"),
        ("- JIRA_TOKEN\n", "invalid-registry", "-"),
        ("JIRA_TOKEN: Scope: read\n", "invalid-registry", ": read"),
        ("STRIPE_KEY: x\nJIRA_TOKEN=plain\n", "value-in-registry", "plain"),
    ],
)
def test_registry_faults(text, code, underlined):
    assert in_registry(text) == [(f"secret-{code}", underlined)]


@pytest.mark.parametrize(
    "value",
    ["sk_live_<<an:24>>", "<<hex:32>>", "<<uuid>>", "<<pw>>", "Use <<an:40>> here", "postgres://app:<<an:12>>@db/app"],
)
def test_a_value_as_a_description_is_reported_and_never_quoted(value):
    value = fill(value)
    text = f"JIRA_TOKEN: {value}\n"
    assert in_registry(text) == [("secret-value-in-registry", value)]
    assert value not in repr(findings(text, REGISTRY, {}))


@pytest.mark.parametrize(("text", "cause"), [("A_TOKEN:\xa0x\n", "no-break"), ("```\nA_TOKEN: x\n```\n", "code fence")])
def test_what_a_paste_brings_along_is_named(text, cause):
    assert cause in findings(text, REGISTRY, {}, only="secret-invalid")[0].message


def test_the_stored_value_and_a_value_as_a_name_are_reported():
    assert in_registry("DB_PASSWORD: correct horse\n", stored={"DB_PASSWORD": "correct horse"})
    key = fill("sk_live_<<an:24>>")
    assert in_registry(f"{key}: Stripe\n") == [("secret-value-in-registry", key)]


@pytest.mark.parametrize(
    "description",
    [
        "Read-only",
        "OAuth2",
        "''",
        "Starts with sk_live_; rotated 2026-01-01",
        "From https://id.example.com/apps/<<hex:32>>/keys",
        "Secret of the app <<uuid>>",
        "Like postgres://user:password@host/db",
        "s3-read-only-production-bucket",
        "oauth2client",
    ],
)
def test_a_description_is_no_value(description):
    assert in_registry(fill(f"JIRA_TOKEN: {description}\n")) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("A_TOKEN: Scope: read\r\nB_TOKEN: @team\r\n", 'A_TOKEN: "Scope: read"\r\nB_TOKEN: "@team"\r\n'),
        ("A_TOKEN:read-only\n", "A_TOKEN: read-only\n"),
        ("A_TOKEN: x\nA_TOKEN: x\nA_TOKEN: y\n", "A_TOKEN: x\nA_TOKEN: y\n"),
    ],
)
def test_registry_fixes(before, after):
    assert fixed(before, REGISTRY, {}) == after


@given(st.lists(st.sampled_from([*":= \n\n-#'\"[{}|\r", "A_KEY", "A_KEY: x\n", "b", "&a ", "*a"])).map("".join))
def test_any_registry_gives_spans_inside_it(text):
    assert all(0 <= each.span.start <= each.span.end <= len(text) for each in findings(text, REGISTRY, {}))


def test_a_required_setting_of_an_account_is_only_info():
    text = 'import os\nuser = os.environ["JIRA_EMAIL"], os.getenv("JIRA_PROJECT_ID")\n'
    found = findings(text, "jira/a.py", {}, only="secret-")
    assert [(each.span.of(text), each.severity) for each in found] == [("JIRA_EMAIL", "info")]


@pytest.mark.usefixtures("packages")
def test_automatic_fixes_leave_a_working_script_as_it_is(tmp_path):
    script = 'import os\nprint(len(os.environ["acme_token"]), len(os.getenv("ACME_TOKN", "")))\n'
    files = {"m/s.py": script, REGISTRY: "ACME_TOKEN: Scope: read\nACME_TOKEN:\n"}
    audit = audit_fixes(tmp_path, files, env={"acme_token": "abc"}, stored={"ACME_TOKEN": "another"})
    assert set(audit.after.values()) == {(0, "3 0\n")}
    assert audit.files[REGISTRY] == 'ACME_TOKEN: "Scope: read"\n'
