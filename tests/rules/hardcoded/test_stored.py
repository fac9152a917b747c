import json
from pathlib import Path

import pytest

from tests.support.fakes import fill
from tests.support.rules import findings, fixed
from tests.support.runs import write_store
from tests.support.scratch import gcontext, write_files

KEY = fill("<<an:32>>")


def found(text, stored, path="script.py", files=None):
    return findings(text, path, files, stored, only="hardcoded-secret")


@pytest.mark.parametrize(
    "text",
    [
        'x = "KEY"',
        'x = b"KEY"',
        'x = "prefixKEYsuffix"',
        'x = f"{a}/KEY"',
        "x = f\"{g('KEY')}\"",
        "# KEY",
        '"""KEY"""',
        'def broken(:\n    x = "KEY',
        'api_key = "KEY"',
        f'x = ("{KEY[:11]}"\n  "{KEY[11:]}")',
        f'x = "{KEY[:11]}" + "{KEY[11:]}"',
        f'x = "\\x{ord(KEY[0]):x}{KEY[1:]}"',
    ],
)
def test_a_stored_value_is_one_error_that_gives_its_name(text):
    [finding] = found(text.replace("KEY", KEY), {"SHOP_KEY": KEY})
    assert finding.severity == "error"
    assert "SHOP_KEY" in finding.message


@pytest.mark.parametrize(
    ("name", "value", "text", "count"),
    [
        ("AWS_REGION", "eu-west-1", 'region = "eu-west-1"', 0),
        ("JIRA_URL", "https://acme.atlassian.net", 'url = "https://acme.atlassian.net"', 0),
        ("DB_PASSWORD", "postgres", 'connect(user="postgres")  # postgres', 0),
        ("DB_PASSWORD", "postgres", 'connect(password="postgres")', 1),
        ("DB_PASSWORD", "1234", 'code = "1234"; n = 1234', 0),
        ("DB_PASSWORD", "changeme", 'print("changeme")', 0),
        ("DB_PASSWORD", "tiger7", 'x = "tiger7"', 1),
        ("DB_PASSWORD", "tiger7", 'x = "the tiger7 project"', 0),
        ("DB_PASSWORD", "blue-Heron-42", 'x = "log in with blue-Heron-42."', 1),
        ("DB_PASSWORD", "blue-Heron-42", 'x = "blue-Heron-421"', 0),
        ("DB_PASSWORD", "a\"b\\c'd-91", 'x = "a\\"b\\\\c\'d-91"', 1),
        ("DB_PASSWORD", "żółć-gęś-2031", 'x = "żółć-gęś-2031"  # \udcff', 1),
        ("DB_PASSWORD", "пароль-от-базы", 'x = "пароль-от-базы"', 1),
        ("DB_PASSWORD", None, 'x = "None"', 0),
        ("DB_PASSWORD", " ", 'password = " "', 0),
    ],
)
def test_settings_and_everyday_words_are_left_alone(name, value, text, count):
    assert len(found(text, {name: value})) == count


def test_of_two_names_for_one_value_the_code_chooses():
    assert "B_TOKEN" in found(f'b_token = "{KEY}"', {"A_TOKEN": KEY, "B_TOKEN": KEY})[0].message


def test_a_stored_key_is_found_whatever_the_line_ends():
    key = fill("<<pem>>")
    text = f'import os\n\nx = """{key}"""\n'.replace("\n", "\r\n")
    assert (
        fixed(text, files={}, only="hardcoded-secret", stored={"APP_KEY": key})
        == 'import os\r\n\r\nx = os.environ["APP_KEY"]\r\n'
    )


@pytest.mark.parametrize("path", ["shop/info.md", "_commands/find.md", "shop/module.yaml", "_secret-names.yaml"])
def test_other_files_are_searched_in_a_workspace_and_outside(path):
    vendor = fill("sk_live_<<an:24>>")
    text = f"# {KEY} and {vendor}\n"
    marks = [(each.span.of(text), each.severity) for each in found(text, {"SHOP_KEY": KEY}, path, {})]
    assert marks == [(KEY, "error"), (vendor, "warning")]
    assert [(each.span.of(text), each.severity) for each in found(text, {"SHOP_KEY": KEY}, path)] == marks


def test_in_markdown_the_name_takes_the_place_of_the_value():
    assert fixed(f"Use `{KEY}`.\n", "notes.md", {}, {"SHOP_KEY": KEY}) == "Use `$SHOP_KEY`.\n"


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        ("shop/module.yaml", "secrets:\n  - SHOP_KEY: @\n", "manifest-secret-value"),
        ("shop/module.yaml", "description: Uses @\n", "hardcoded-secret"),
        ("_secret-names.yaml", "SHOP_KEY: @\n", "secret-value-in-registry"),
    ],
)
def test_one_value_gets_one_finding(path, text, code):
    key = fill("sk_live_<<an:24>>")
    text = text.replace("@", key)
    assert [each.code for each in findings(text, path, {}) if key in each.span.of(text)] == [code]


def test_a_text_file_that_is_named_to_check_is_searched(tmp_path):
    write_store(Path.home(), SHOP_KEY=KEY)
    write_files(tmp_path, {"deploy.sh": f"curl -d {KEY}\nexport ACME_TOKEN={fill('<<an:40>>', 1)}\n"})
    reported = json.loads(gcontext("check", "--fix", "--format", "json", "deploy.sh", cwd=tmp_path).stdout)
    assert [(each["line"], each["severity"]) for each in reported] == [(1, "error"), (2, "warning")]


@pytest.mark.parametrize(
    ("stored", "written", "after"),
    [
        ("@\n", '"@\\n"', 'os.environ["A_KEY"]'),
        ("@\n", '"@"', '"@"'),
        ("@\n", '"Bearer @"', '"Bearer @"'),
        ("@", '"@\\n"', """f"{os.environ['A_KEY']}\\n\""""),
    ],
)
def test_white_space_at_the_ends_of_a_value_is_neither_gained_nor_lost(stored, written, after):
    text, store = f"import os\nx = {written}\n".replace("@", KEY), {"A_KEY": stored.replace("@", KEY)}
    assert [each.severity for each in found(text, store)] == ["error"]
    assert fixed(text, files={}, stored=store, only="hardcoded-secret") == f"import os\nx = {after}\n".replace("@", KEY)
