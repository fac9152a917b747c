import httpx
import pytest

from gcontext_ls.store.form.page import Answer, FormState, SecretStatus
from gcontext_ls.store.form.server import FormServer

STATE = FormState([SecretStatus("A_TOKEN", "Read-only", (), False)])


@pytest.fixture
def saved():
    return []


@pytest.fixture
def form(saved):
    def save(payload):
        if payload == "bad":
            return Answer(False, "Refused.")
        saved.append(payload)
        return Answer(True, "Saved.")

    server = FormServer(lambda: STATE, save)
    yield server
    server.close()


def send(form, method="POST", url=None, content="payload", **headers):
    headers = {"Origin": form.url.partition("/?")[0]} | headers
    sent = {name: value for name, value in headers.items() if value}
    return httpx.request(method, url or form.url, content=content, headers=sent, trust_env=False)


def test_the_page_is_served_on_loopback_and_never_cached(form):
    page = send(form, "GET", content=None, Origin=None)
    assert form.server_address[0] == "127.0.0.1"
    assert "A_TOKEN" in page.text
    assert page.headers["Cache-Control"] == "no-store"
    assert page.headers["Content-Security-Policy"] == "frame-ancestors 'none'"


@pytest.mark.parametrize("method", ["GET", "POST", "DELETE"])
def test_a_wrong_token_host_or_origin_is_refused(form, saved, method):
    refused = [
        send(form, method, form.url.partition("?")[0]),
        send(form, method, form.url[:-1]),
        send(form, method, form.url + "é"),
        send(form, method, Host="other.test", Origin="http://other.test"),
        send(form, method, Origin="http://other.test"),
        send(form, method, Origin="null"),
        *([] if method == "GET" else [send(form, method, Origin=None)]),
    ]
    assert {(each.status_code, "A_TOKEN" in each.text) for each in refused} == {(403, False)}
    assert send(form).json()["ok"]
    assert saved == ["payload"]


def test_a_refused_save_can_be_tried_again_and_a_good_one_ends_it(form, saved):
    assert send(form, content="bad").json().items() >= {"ok": False, "message": "Refused."}.items()
    assert send(form, content=iter([])).json()["message"].startswith("The form is too large")
    assert send(form).json()["ok"]
    assert form.wait()
    assert (form.socket.fileno(), saved) == (-1, ["payload"])


def test_it_ends_when_it_is_closed_or_its_time_is_up(form, saved):
    send(form, "DELETE", content=None)
    timed = FormServer(lambda: STATE, saved.append, timeout=0)
    assert (form.wait(), timed.wait(), timed.socket.fileno()) == (None, None, -1)
