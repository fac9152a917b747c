import logging
import socket
import ssl
import subprocess
import threading

import pytest

from gcontext_ls.cloud.client import Cloud
from gcontext_ls.errors import UserError
from gcontext_ls.store.account import Account, current_account
from tests.support.cloud import Reply, recording_cloud


def names(account=None, **options):
    with Cloud(account or current_account(), **options) as client:
        return client.secret_names()


@pytest.mark.parametrize(
    ("reply", "message", "attempts"),
    [
        (Reply(200, b'{"error": "not \\u001b[2J today"}'), r"refused: not \\x1b\[2J today", 1),
        (Reply(401), "does not accept the token.*GCONTEXT_TOKEN", 1),
        (Reply(429), "too many requests.*later", 3),
        (Reply(429, headers=[("Retry-After", "600")]), "in 600 seconds", 1),
        (Reply(400, b'{"error": "not allowed"}'), "status 400: not allowed", 1),
        (Reply(500, b"<html>"), "status 500", 1),
        (Reply(503), "not available", 3),
        (Reply(None), "broke off", 3),
        (Reply(200, b"<html>"), "is not JSON", 1),
        (Reply(200, b"\xff"), "is not JSON", 1),
        (Reply(200, b"[]"), "holds no result", 1),
        (Reply(200, b'{"result": [1]}'), "expected shape", 1),
    ],
)
def test_each_fault_has_its_message(cloud, reply, message, attempts):
    cloud.fail("secret_names", reply)
    with pytest.raises(UserError, match=message):
        names()
    assert len(cloud.requests) == attempts


def test_a_read_outlasts_a_passing_fault(cloud):
    cloud.names["A_KEY"] = None
    cloud.names["not a name\n"] = ""
    cloud.fail("secret_names", Reply(502), times=2)
    assert names() == {"A_KEY": ""}


def test_a_timeout(cloud):
    released = threading.Event()
    cloud.intercept = lambda request: released.wait() and None
    with pytest.raises(UserError, match=r"timed out after 0\.05 seconds"):
        names(timeout=0.05)
    released.set()


def test_nothing_listening():
    with socket.socket() as unused, pytest.raises(UserError, match="Cannot connect"):
        unused.bind(("127.0.0.1", 0))
        names(Account(f"http://127.0.0.1:{unused.getsockname()[1]}", "token"))


def test_the_token_follows_no_redirect_and_no_proxy(cloud, monkeypatch):
    with recording_cloud() as other:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, other.origin)
        monkeypatch.setenv("no_proxy", "")
        cloud.fail("secret_names", Reply(307, headers=[("Location", f"{other.origin}/rpc")]))
        with pytest.raises(UserError, match="redirects"):
            names()
        assert not other.requests


def test_the_token_is_in_no_message_or_log(cloud, caplog):
    caplog.set_level(logging.DEBUG)
    cloud.fail("secret_names", Reply(200, b'{"error": "bad %s"}' % cloud.token.encode()))
    for token in (cloud.token, f"{cloud.token}\n", f"{cloud.token}é"):
        with pytest.raises(UserError) as raised:
            names(Account(cloud.origin, token))
        assert cloud.token not in f"{raised.value}{raised.value.__cause__}{caplog.text}{current_account()}"


def test_https_checks_the_certificate(tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 1"
    output = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *output], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    monkeypatch.setenv("no_proxy", "*")
    with recording_cloud(tls) as server:
        with pytest.raises(UserError, match=r"certificate .* is not trusted"):
            names(Account(server.origin, server.token))
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert names(Account(server.origin, server.token)) == {}
        assert len(server.requests) == 1
