import os

import pytest

from gcontext_ls.store.account import Account, save_token
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.known_values import redactor_for
from tests.support.fakes import fill
from tests.support.scratch import write_files

KEY = fill("<<an:32>>", 1)
OTHER = fill("<<an:32>>", 2)


def test_every_cloud_token_is_hidden(monkeypatch):
    save_token(Account("https://other.example", KEY))
    monkeypatch.setenv("GCONTEXT_TOKEN", f"{OTHER}\n")
    assert redactor_for(Store()).redact(f"{KEY} {OTHER}") == "«GCONTEXT_TOKEN» «GCONTEXT_TOKEN»"


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("SENTRY_AUTH_TOKEN", KEY, KEY),
        ("PGPASSWORD", "quietotters", "quietotters"),
        ("ANYTHING", f"sk_live_{KEY}", KEY),
        ("HTTPS_PROXY", f"http://me:{KEY}@proxy.example.com:3128", KEY),
        ("DATABASE_URL", "postgresql://app:quietotters@db.example.com/shop", "quietotters"),
    ],
    ids=range(5),
)
def test_a_credential_in_the_environment_is_hidden(monkeypatch, name, value, secret):
    monkeypatch.setenv(name, value)
    assert redactor_for(Store()).redact(f"{value} {secret}") == f"«{name}» «{name}»"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GITHUB_SHA", fill("<<hex:40>>")),
        ("INVOCATION_ID", fill("<<hex:32>>")),
        ("SSH_AUTH_SOCK", fill("/tmp/ssh-<<an:24>>/agent.1")),
        ("CACHE_DIR", fill("/nix/store/<<low:32>>-cache")),
        ("DEPLOY_KEY", "~/.ssh/id_ed25519"),
        ("DATABASE_URL", "sqlite:///shop.db"),
        ("DATABASE_URL", "postgresql://postgres:postgres@localhost/shop"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("OPENAI_API_KEY", "your-api-key-here"),
        ("MODEL", "gpt-4o-mini-2024-07-18"),
        ("GREETING", "hello there"),
        ("USE_AUTH", "true"),
        ("MAX_TOKENS", "100000"),
        ("TOKENIZERS_PARALLELISM", "false"),
    ],
    ids=lambda each: each[:12] if each.isupper() else "",
)
def test_settings_and_placeholders_stay(monkeypatch, tmp_path, name, value):
    monkeypatch.setenv(name, value)
    root = write_files(tmp_path / "project", {".env": f"{name}={value}\n"})
    assert redactor_for(Store(), root).redact(value) == value


@pytest.mark.parametrize("path", [".env", ".env.local", "api/prod.env", "ignored/.envrc", "../.env"])
@pytest.mark.parametrize(
    "saved",
    [
        f"A_KEY={KEY}",
        f'\ufeffexport A_KEY = "{KEY}" # ours\r\n',
        f"A_KEY={KEY}\nA_KEY={OTHER}\n",
        f"# A_KEY={KEY}\n",
        f"A_KEY='{KEY}\n",
        f"A_KEY={KEY}\r\n".encode("utf-16"),
    ],
    ids=["plain", "BOM", "replaced", "commented out", "unclosed", "UTF-16"],
)
def test_a_value_in_an_env_file_is_hidden(tmp_path, path, saved):
    root = write_files(tmp_path / "project", {".gitignore": "ignored\n.env*\n", path: saved})
    Store().set({"A_KEY": OTHER})
    assert redactor_for(Store(), root).redact(f"{KEY} {OTHER}") == "«A_KEY» «A_KEY»"


def test_an_example_file_and_a_named_pipe_are_not_read(tmp_path):
    root = write_files(tmp_path / "project", {".env.example": f"A_KEY={KEY}"})
    os.mkfifo(root / ".env")
    assert redactor_for(Store(), root).redact(KEY) == KEY
