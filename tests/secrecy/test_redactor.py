import json

import pytest

from gcontext_ls.secrecy.redactor import Audience, Redactor
from tests.support.fakes import fill

KEY = fill("sk_live_<<an:24>>", 1)
OTHER = fill("sk_live_<<an:24>>", 2)
PEM = fill("<<pem>>", 3)
PERSON = Redactor([("A_KEY", KEY), ("DB_PASSWORD", "secret")])
AGENT = PERSON.for_agent()


def test_a_person_sees_an_unknown_key_and_an_agent_does_not():
    assert PERSON.redact(f"{KEY} {OTHER}") == f"«A_KEY» {OTHER}"
    assert AGENT.redact(f"{KEY} {OTHER}") == "«A_KEY» «hidden: a Stripe key»"
    assert [each.description for each in AGENT.find(f"{KEY} {OTHER}")] == ["the value of A_KEY", "a Stripe key"]


def test_one_name_may_have_two_values():
    assert Redactor([("A_KEY", KEY), ("A_KEY", OTHER)]).redact(f"{KEY} {OTHER}") == "«A_KEY» «A_KEY»"


@pytest.mark.parametrize(
    "shown",
    [PEM, json.dumps(PEM), PEM[:200], PEM[-200:], "".join(f"k.pem:7:{line}\n" for line in PEM.splitlines())],
    ids=["whole", "JSON", "head", "tail", "grep"],
)
def test_any_view_of_a_private_key_is_hidden_from_an_agent(shown):
    redacted = AGENT.redact(shown)
    assert not [line for line in PEM.splitlines()[1:-1] if line[:8] in redacted or line[-8:] in redacted]


def test_a_new_token_that_starts_like_a_known_one_is_hidden_whole():
    start, rest = fill("xoxb-<<d:11>>-"), fill("<<an:24>>", 4)
    redactor = Redactor([("SLACK_TOKEN", start + fill("<<an:24>>", 5))], Audience.AGENT)
    assert rest[-8:] not in redactor.redact(start + rest)
    assert rest[-8:] not in AGENT.redact(redactor.stream().close((start + rest).encode()).decode())


def test_a_message_hides_any_credential_and_keeps_its_own_words():
    name = KEY.lower().replace("_", "-")
    message = f"Move the secret. `{name}` and `a @ https://me:pw@example.com/a?t=1` fail, as {OTHER} does."
    assert PERSON.redact_message(message) == (
        "Move the secret. `«A_KEY»` and `a @ https://«hidden: part of a URL»@example.com/a?t=«hidden: part of a URL»` "
        "fail, as «hidden: a Stripe key» does."
    )
    assert PERSON.redact_message(PERSON.redact_message(message)) == PERSON.redact_message(message)
    assert PERSON.quotes_value(message)
    assert not PERSON.quotes_value(f"Move the secret {OTHER}")


def test_a_message_keeps_the_address_of_the_secrets_form():
    message = fill("The secrets form is at http://127.0.0.1:49871/?token=<<url:43>>")
    assert Redactor([("IN_KEYCHAIN", "")]).redact_message(message) == message


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_an_agent_sees_no_key_in_utf16_output(encoding):
    key = fill("sk_live_<<an:24>>")
    output = f"using {key} today".encode(encoding).decode()
    shown = Redactor(audience=Audience.AGENT).redact(output).replace("\0", "")
    assert shown.startswith("using «hidden: a Stripe")
    assert shown.endswith("» today")
