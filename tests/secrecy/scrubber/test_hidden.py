import base64
import json
import pprint
import subprocess

import pytest

from gcontext_ls.formats.dotenv.edits import quoted
from tests.support.fakes import fill
from tests.support.scrubbing import (
    ACCOUNT,
    AWKWARD,
    CYRILLIC,
    DISGUISES,
    KEY,
    PEM,
    PHRASE,
    PREFIXED,
    SECRETS,
    STORE,
    URL,
    URL_PASSWORD,
    as_bytes,
    scrubber_of,
    streamed,
)

SCRUBBER = scrubber_of(STORE)


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_value_is_replaced_whole(disguise):
    for name, value in SECRETS.items():
        output = b"before (" + as_bytes(DISGUISES[disguise](value)) + b") after\n"
        assert streamed(SCRUBBER, output).decode() == f"before («{name}») after\n"


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.b32encode, base64.encodebytes])
@pytest.mark.parametrize("value", [KEY, AWKWARD, "hunter2"])
def test_a_value_inside_a_larger_payload_is_hidden_at_every_alignment(encode, value):
    for before in range(1, 11):
        payload = encode(b"\xfb" * before + value.encode() + b":and the rest").decode()
        head, tail = scrubber_of({"A_PASSWORD": value}).scrub(payload).split("«A_PASSWORD»")
        assert len(head) <= len(encode(bytes(before))) + 1
        assert 0 < len(tail) <= len(encode(b":and the rest")) + 8


@pytest.mark.parametrize("value", [KEY, AWKWARD, CYRILLIC, PHRASE])
def test_any_twelve_characters_are_hidden(value):
    scrubber = scrubber_of({"A_PASSWORD": value})
    for start in range(len(value) - 11):
        run = value[start : start + 12]
        shown = scrubber.scrub(f"[{run}]")
        assert "«A_PASSWORD»" in shown
        # Only a short word at an edge of the run may stay.
        assert len(shown.replace("«A_PASSWORD»", "").replace(" ", "")) <= 2 + 6 * (" " in run)


def test_each_line_of_a_key_is_hidden():
    key = f"{PEM.splitlines()[0]}\n{fill('<<b64:64>>')}\nQx7w9A==\n{PEM.splitlines()[-1]}"
    for value in (PEM, key, key.replace("\n", "\r\n"), key.replace("\n", "\\n")):
        for line in value.replace("\\n", "\n").splitlines()[1:-1]:
            assert scrubber_of({"A_KEY": value}).scrub(f"line: {line}.") == "line: «A_KEY»."


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (f"password {URL_PASSWORD}.", "password «DATABASE_URL»."),
        (
            URL.replace("db.internal", "replica"),
            "postgresql://reporting:«DATABASE_URL»@replica.example.com:5432/analytics_2024",
        ),
        (f"id={ACCOUNT['private_key_id']}", "id=«GOOGLE_CREDENTIALS»"),
        (f"[{ACCOUNT['private_key'].splitlines()[3]}]", "[«GOOGLE_CREDENTIALS»]"),
        (json.dumps(ACCOUNT), "«GOOGLE_CREDENTIALS»"),
        (f"{PREFIXED[:20]}...", "sk-an«ANTHROPIC_API_KEY»..."),
        (f"{KEY}{KEY} {KEY}", "«SERVICE_API_KEY»«SERVICE_API_KEY» «SERVICE_API_KEY»"),
        (f"x{KEY}x", "x«SERVICE_API_KEY»x"),
        ("admin, (admin) pin=4821", "«ROUTER_PASSWORD», («ROUTER_PASSWORD») pin=«DOOR_PIN»"),
        (
            "user%3Aadmin%40 'a\\nadmin' A=admin\0B",
            "user%3A«ROUTER_PASSWORD»%40 'a\\n«ROUTER_PASSWORD»' A=«ROUTER_PASSWORD»\0B",
        ),
        ("\x1b[1madmin\x1b[0m YWRtaW4=", "\x1b[1m«ROUTER_PASSWORD»\x1b[0m «ROUTER_PASSWORD»"),
        ("chang\n  eme", "«LEGACY_PASSWORD»"),
        # The colour that was set last still applies to what follows.
        (f"\x1b[31m{KEY[:5]}\x1b[1m{KEY[5:9]}\x1b[0m{KEY[9:]}!", "\x1b[31m«SERVICE_API_KEY»\x1b[0m!"),
        # Up to three characters before a wrap are gone by the time that the rest arrives.
        (f"{KEY[:3]}\n{KEY[3:]}", f"{KEY[:3]}\n«SERVICE_API_KEY»"),
        (f"{KEY[:4]}\n{KEY[4:]}", "«SERVICE_API_KEY»"),
        (f"{KEY[:-1]}\n{KEY[-1:]}", "«SERVICE_API_KEY»"),
        (" ".join(KEY), f"{' '.join(KEY[:3])} «SERVICE_API_KEY»"),
        # A neighbouring word that happens to continue a piece of the value stays.
        (f"x{KEY[4]} {KEY[5:20]} {KEY[20]}~", f"x{KEY[4]} «SERVICE_API_KEY» {KEY[20]}~"),
    ],
    ids=lambda _: "",
)
def test_parts_words_and_wraps(output, expected):
    assert SCRUBBER.scrub(output) == expected


@pytest.mark.parametrize(
    ("template", "public"),
    [
        ("redis://:{}@cache.example.com:6379/0", "cache.example.com:6379"),
        ("mysql://root:{}#?@x@db.example.com/shop", "db.example.com/shop"),
        ("https://{}@o1.ingest.example.com/42", "o1.ingest.example.com"),
        ("https://{}:x@git.example.com/team/repo", "x git.example.com/team/repo"),
        ("https://hooks.example.com/services/incoming/{}", "https://hooks.example.com/services/incoming"),
        ("https://api.example.com:8443/v1/reports?api_key={}&mail=a@b.example", "https://api.example.com:8443/v1/"),
        ("jdbc:sqlserver://db.example.com;user=app;password={}", "sqlserver://db.example.com"),
        ("Server=sql.example.com,1433;Database=warehouse_main;User Id=reporting_user;Pwd={};", "sql.example.com"),
        ("host=db.example.com dbname=warehouse_main password='{}'", "db.example.com warehouse_main"),
        ('{{"installed": {{"client_id": "reports.apps.example", "client_secret": "{}"}}}}', "reports.apps.example"),
        ('[{{"username": "reporting_user", "anything": "{}"}}]', "reporting_user"),
    ],
)
def test_a_structured_value_hides_its_secret_and_not_its_public_part(template, public):
    secret = fill("<<an:10>>7<<an:9>>")
    value = template.format(secret)
    scrubbed = scrubber_of({"A_CREDENTIAL": value}).scrub(f"({value}) ({secret}) ({public})")
    assert scrubbed == f"(«A_CREDENTIAL») («A_CREDENTIAL») ({public})"


def test_a_parsed_json_credential_shows_only_its_public_fields():
    shown = SCRUBBER.scrub(pprint.pformat(ACCOUNT))
    assert all(line[:12] not in shown for line in ACCOUNT["private_key"].splitlines()[1:-1])
    assert all(value in shown for name, value in ACCOUNT.items() if not name.startswith("private"))


@pytest.mark.parametrize(
    ("values", "output", "expected"),
    [
        ({"A_KEY": KEY[5:25], "B_KEY": KEY}, f"{KEY} {KEY[5:25]}", "«B_KEY» «A_KEY»"),
        ({"A_KEY": KEY, "B_KEY": KEY[:20]}, f"{KEY}, {KEY[:20]},", "«A_KEY», «B_KEY»,"),
        ({"A_KEY": KEY[:25], "B_KEY": KEY[15:]}, KEY, "«A_KEY»«B_KEY»"),
        ({"A_URL": URL, "B_PASSWORD": URL_PASSWORD}, f"{URL} {URL_PASSWORD}", "«A_URL» «B_PASSWORD»"),
        ({"A_KEY": "abc" * 5}, f"({'abc' * 50})", "(«A_KEY»)"),
    ],
    ids=["inside", "prefix", "overlap", "password of a URL", "periodic"],
)
def test_overlapping_secrets(values, output, expected):
    assert scrubber_of(values).scrub(output) == expected


@pytest.mark.parametrize("value", ["x", "hunter2", f"{KEY}\udcff", f"{KEY[:9]}\x1b[1m{KEY[9:]}", "{" * 5000, "a://"])
def test_odd_values(value):
    output = f"({value})".encode(errors="surrogateescape")
    assert streamed(scrubber_of({"A_PASSWORD": value}), output).replace(b"\x1b[1m", b"").decode() == "(«A_PASSWORD»)"


def test_find_counts_code_points():
    text = f"é😀 {KEY} \udcff {CYRILLIC}"
    found = [(span.of(text), name) for span, name in SCRUBBER.find(text)]
    assert found == [(KEY, "SERVICE_API_KEY"), (CYRILLIC, "RUSSIAN_PASSWORD")]


@pytest.mark.parametrize("repeats", range(7, 14))
@pytest.mark.parametrize("before", range(6))
def test_every_run_across_a_repeated_character_is_hidden(before, repeats):
    value = f"{KEY[:before]}{'#' * repeats}{KEY[20:32]}"
    scrubber = scrubber_of({"A_KEY": value})
    for start in range(len(value) - 11):
        assert streamed(scrubber, value[start : start + 12].encode(), range(12)).decode() == "«A_KEY»"


@pytest.mark.parametrize("value", ["a'b\"c\\ #x${HOME}", "p${w}d${1}", "l1\r\nl2'${X}\\", AWKWARD, CYRILLIC])
def test_a_value_is_hidden_as_the_store_and_bash_write_it(value):
    scrubber, variables = scrubber_of({"A_PASSWORD": value}), {"LC_ALL": "C", "V": value}
    by_bash = subprocess.check_output(["/bin/bash", "-c", 'printf %q "$V"'], env=variables, text=True)
    for written in (quoted(value), by_bash):
        assert scrubber.scrub(written).strip("$'\"") == "«A_PASSWORD»"
