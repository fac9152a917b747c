import pytest

from gcontext_ls.secrecy.classifier import is_secret
from gcontext_ls.secrecy.names import is_credential_name, is_setting_name, is_vague, is_well_spelt, respelt, words
from tests.support.fakes import fill


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("STRIPE_API_KEY", "stripe api key"),
        ("stripeAPIKey", "stripe api key"),
        ("X-Auth-Token", "x auth token"),
        ("s3Bucket", "s3 bucket"),
        ("myOAuth2URLs", "my oauth2 urls"),
        ("", ""),
    ],
)
def test_words(name, expected):
    assert words(name) == tuple(expected.split())


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (
            (True, False),
            "STRIPE_KEY GITHUB_TOKEN PGPASSWORD DB_PASS API_KEY_PROD apikey DATABASE_URL SLACK_WEBHOOK_URL",
        ),
        ((False, True), "AWS_REGION JIRA_URL PORT DEBUG MAX_TOKENS TOKEN_URL SSH_KEY_PATH SSH_AUTH_SOCK PWD HOME"),
        ((False, True), "STRIPE_PUBLISHABLE_KEY JIRA_PROJECT_KEY USE_AUTH GITHUB_SHA APPDATA"),
        ((False, True), "GOOGLE_APPLICATION_CREDENTIALS OLDPWD"),
        ((False, False), "FOO SESSION_ID MONKEY BYPASS"),
    ],
)
def test_credentials_settings_and_neither(kind, names):
    assert {name: (is_credential_name(name), is_setting_name(name)) for name in names.split()} == dict.fromkeys(
        names.split(), kind
    )


@pytest.mark.parametrize(
    ("name", "spelt"),
    [("stripe-key", "STRIPE_KEY"), ("stripeApiKey", "STRIPE_API_KEY"), ("_s3 key", "S3_KEY"), ("2fa", "SECRET_2FA")],
)
def test_respelling(name, spelt):
    assert (is_well_spelt(name), respelt(name), is_well_spelt(spelt), respelt(spelt)) == (False, spelt, True, spelt)


def test_a_vague_name_names_no_service():
    names = ["API_KEY", "TOKEN", "MY_SECRET_2", "APIKEY", "STRIPE_API_KEY", "DB_PASSWORD"]
    assert [name for name in names if not is_vague(name)] == ["STRIPE_API_KEY", "DB_PASSWORD"]


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("STRIPE_API_KEY", None, True),
        ("ANYTHING", "true", True),
        ("JIRA_URL", None, False),
        ("PORT", "5432", False),
        ("JIRA_URL", "https://acme.atlassian.net/rest/api/3", False),
        ("OPENAI_MODEL", "claude-3-5-sonnet-20241022", False),
        ("AZURE_TENANT_ID", "<<uuid>>", False),
        ("CACHE_URL", "redis://:word@cache", True),
        ("RPC_URL", "https://rpc.acme.io/v2/<<an:32>>", True),
        ("API_URL", "https://api.acme.io/?api_key=<<an:16>>", True),
        ("ACCOUNT_ID", "sk_live_<<an:24>>", True),
    ],
)
def test_an_entry_is_a_secret_unless_it_is_plainly_a_setting(name, value, expected):
    assert is_secret(name, value and fill(value)) is expected
