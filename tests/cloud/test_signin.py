import os
import pty
import socket
import subprocess
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest

from gcontext_ls.cloud import signin, sync
from gcontext_ls.errors import UserError
from gcontext_ls.store.account import cloud_names, current_account, current_origin
from tests.support.cloud import recording_cloud
from tests.support.scratch import EXECUTABLE, gcontext, write_files


@pytest.fixture(autouse=True)
def _signed_out(cloud, monkeypatch):
    monkeypatch.delenv("GCONTEXT_TOKEN")


def call_back(url, **query):
    asked = dict(parse_qsl(urlsplit(url).query))
    query = {"state": asked["state"]} | query
    return httpx.get(f"http://127.0.0.1:{asked['cli_port']}/", params=query, trust_env=False, verify=False)


@pytest.mark.parametrize(
    ("written", "origin"),
    [
        (None, "https://app.gcontext.ai"),
        (" HTTPS://Cloud.Example:443/\n", "https://cloud.example"),
        ("https://cloud.example:8443/gcontext/", "https://cloud.example:8443/gcontext"),
        ("http://localhost:8770", "http://localhost:8770"),
        ("http://[::1]:80", "http://[::1]"),
    ],
)
def test_an_origin_has_one_spelling(monkeypatch, written, origin):
    monkeypatch.delenv("GCONTEXT_API_URL") if written is None else monkeypatch.setenv("GCONTEXT_API_URL", written)
    assert current_origin() == origin


@pytest.mark.parametrize(
    ("written", "message"),
    [
        *((f"http://{host}", "Use https://") for host in ("a.example", "127.0.0.1.example", "localhost.example")),
        *((url, "not the address") for url in ("", "a.example", "ftp://a.example", "https://a.example:99999")),
        *((url, "not the address") for url in ("http://localhost@a.example", "https://[:]", "https://a.example/?b")),
    ],
)
def test_an_unsafe_origin_is_refused_before_any_request(monkeypatch, written, message):
    monkeypatch.setenv("GCONTEXT_API_URL", written)
    with pytest.raises(UserError, match=message):
        current_origin()


def test_login_from_a_pipe_and_logout(cloud, home):
    cloud.names["A_KEY"] = "read-only"
    done = gcontext("login", stdin=f"\ufeff {cloud.token}\r\n")
    assert done.stdout == f"Signed in to {cloud.origin}.\n"
    assert (current_account().token, cloud_names()) == (cloud.token, {"A_KEY": "read-only"})
    modes = [path.stat().st_mode & 0o777 for path in (home / ".gcontext", home / ".gcontext/sign-in.json")]
    assert modes == [0o700, 0o600]
    assert "Signed out" in gcontext("logout").stdout
    assert (current_account(), cloud_names()) == (None, {})
    assert not any(cloud.token in path.read_text() for path in (home / ".gcontext").iterdir())


def test_the_prompt_hides_the_token(cloud):
    keyboard, terminal = pty.openpty()
    with subprocess.Popen([*EXECUTABLE, "login", "--token"], stdin=terminal, stdout=terminal, stderr=terminal) as child:
        screen = b""
        while b"hidden" not in screen:
            screen += os.read(keyboard, 999)
        os.write(keyboard, f"{cloud.token}\n".encode())
        assert child.wait() == 0
    screen += os.read(keyboard, 9999)
    os.close(keyboard)
    os.close(terminal)
    assert b"Signed in" in screen and cloud.token.encode() not in screen


@pytest.mark.parametrize(
    ("arguments", "stdin"), [([], "wrong"), ([], "\n"), (["--token"], ""), (["--token", "wrong"], "")]
)
def test_a_failed_login_saves_and_repeats_nothing(arguments, stdin):
    done = gcontext("login", *arguments, stdin=stdin)
    assert (done.returncode, current_account()) == (2, None)
    assert "wrong" not in done.stderr and "Traceback" not in done.stderr


def test_the_browser_must_return_the_state(cloud):
    def browser(url):
        assert url.startswith(f"{cloud.origin}/?cli_port=")
        with socket.create_connection(("127.0.0.1", dict(parse_qsl(urlsplit(url).query))["cli_port"])):
            assert call_back(url, state="é", token="planted").status_code == 400
            assert call_back(url).status_code == 400
            assert cloud.token not in call_back(url, token=cloud.token).raise_for_status().text

    assert signin.login_in_browser(browser) == f"Signed in to {cloud.origin}."
    assert current_account().token == cloud.token


def test_the_browser_is_not_awaited_for_ever(monkeypatch):
    monkeypatch.setattr(signin, "WAIT_SECONDS", 0.01)
    with pytest.raises(UserError, match="did not finish"):
        signin.login_in_browser(lambda url: None)


def test_a_saved_token_goes_to_its_own_origin_alone(cloud, tmp_path, monkeypatch, store):
    cloud.names["A_KEY"] = ""
    signin.login_with_token(cloud.token)
    with recording_cloud() as other:
        write_files(tmp_path, {"_types.md": "", ".env": f"GCONTEXT_API_URL={other.origin}"})
        assert cloud.origin in gcontext("status", cwd=tmp_path).stdout
        monkeypatch.setenv("GCONTEXT_API_URL", other.origin)
        with pytest.raises(UserError, match=f"Not signed in.*set GCONTEXT_API_URL to {cloud.origin}"):
            sync.pull(tmp_path, store=store)
        assert (other.requests, cloud_names()) == ([], {})


def test_the_environment_wins_and_says_so(cloud, monkeypatch):
    monkeypatch.setenv("GCONTEXT_TOKEN", "other")
    assert "GCONTEXT_TOKEN is set" in signin.login_with_token(cloud.token)
    assert current_account().token == "other"
    assert "GCONTEXT_TOKEN is still set" in signin.logout()


def test_a_script_neither_gets_nor_shows_the_token(cloud, monkeypatch):
    signin.login_with_token(cloud.token)
    monkeypatch.setenv("GCONTEXT_TOKEN", cloud.token)
    done = gcontext("shell", 'echo "[$GCONTEXT_TOKEN]"; cat ~/.gcontext/sign-in.json')
    assert done.stdout.startswith("[]\n") and "«GCONTEXT_TOKEN»" in done.stdout and cloud.token not in done.stdout


@pytest.mark.parametrize(
    ("saved", "message"), [('{"version": 2}', "Upgrade"), ('{"version": 1, "tokens": []}', "damaged")]
)
def test_a_sign_in_that_cannot_be_read_is_refused_and_kept(cloud, home, saved, message):
    write_files(home, {".gcontext/sign-in.json": saved})
    with pytest.raises(UserError, match=message):
        signin.login_with_token(cloud.token)
    assert (home / ".gcontext/sign-in.json").read_text() == saved
    assert cloud_names() == {}
