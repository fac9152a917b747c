"""Unchanged scripts, with real client libraries in one shared environment, against servers on loopback."""

import json
import tempfile
from pathlib import Path

import pytest

from gcontext_ls.runner.sealing import confinement
from tests.interop.secret_service import secret_service
from tests.support.jobs import job_in, ran
from tests.support.runs import header
from tests.support.sealing import KEY, api, script, seal, serving  # noqa: F401

# ruff: noqa: F811
HEADER = header(
    *"aiohttp anthropic httplib2 httpx keyring openai PyGithub requests slack_sdk stripe urllib3 websockets".split()  # noqa: SIM905
)
CLIENTS = {
    "requests": "import requests; requests.get(URL, auth=('me', 'x'), params={'key': KEY}).json()",
    "requests without its environment": """
        import requests
        session = requests.Session()
        session.trust_env = False
        session.get(URL + "/?encoding=gzip", headers=BEARER).json()""",
    "httpx": "import httpx; httpx.post(URL, headers=BEARER, json={}).json()",
    "httpx, async": "import asyncio, httpx; asyncio.run(httpx.AsyncClient().get(URL, headers=BEARER)).json()",
    "aiohttp": """
        import aiohttp, asyncio
        async def main():
            async with aiohttp.ClientSession() as session, session.get(URL, headers=BEARER) as reply:
                await reply.json()
        asyncio.run(main())""",
    "urllib3": "import urllib3; urllib3.PoolManager().request('GET', URL, headers=BEARER).json()",
    "httplib2": "import httplib2; httplib2.Http().request(URL, headers=BEARER)",
    "stripe": "import stripe; stripe.api_key, stripe.api_base = KEY, URL; stripe.Balance.retrieve()",
    "openai": """
        import openai
        create = openai.OpenAI(api_key=KEY, base_url=URL, max_retries=0).chat.completions.create
        assert [each.choices[0].delta.content for each in create(model="m", messages=[], stream=True)] == [KEY]
        openai.OpenAI(api_key=KEY, base_url=URL, max_retries=0).models.retrieve("m")""",
    "anthropic": """
        import anthropic
        create = anthropic.Anthropic(api_key=KEY, base_url=URL, max_retries=0).messages.create
        assert [each.delta.text for each in create(model="m", messages=[], max_tokens=1, stream=True)] == [KEY]""",
    "slack_sdk": "import slack_sdk; slack_sdk.WebClient(KEY, base_url=URL + '/').auth_test()",
    "slack_sdk, async": """
        import asyncio
        from slack_sdk.web.async_client import AsyncWebClient
        asyncio.run(AsyncWebClient(KEY, base_url=URL + '/').auth_test())""",
    "PyGithub": "import github; github.Github(base_url=URL, auth=github.Auth.Token(KEY)).get_user().login",
    "a child": "subprocess.run(['curl', '-fsS', '--compressed', '-H', 'X-Key: ' + KEY, URL], check=True)",
}


def _events(kind, **data):
    return "text/event-stream", [bytes([byte]) for byte in f"{kind}data: {json.dumps(data)}\n\n".encode()]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
async def built(home, cache, tmp_path, monkeypatch):
    """Before a test changes which authorities are trusted, as uv needs the usual ones."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    assert (await ran(job_in(tmp_path, {"m/s.py": HEADER}))).exit_code == 0


@pytest.mark.parametrize("client", CLIENTS)
async def test_client(api, tmp_path, client):
    delta = {"type": "text_delta", "text": KEY}
    api.replies = {
        "/chat/completions": _events("", choices=[{"index": 0, "delta": {"content": KEY}}]),
        "/v1/messages": _events("event: content_block_delta\n", type="content_block_delta", index=0, delta=delta),
        "/auth.test": ("application/json", [b'{"ok": true}']),
    }
    result = await ran(job_in(tmp_path, {"m/s.py": HEADER + script(api, CLIENTS[client])}))
    assert (result.exit_code, result.stderr) == (0, "")
    assert api.received
    assert all(KEY in request for request in api.received)


@pytest.mark.parametrize("client", ["requests", "httpx", "httpx, async", "aiohttp", "urllib3"])
@pytest.mark.parametrize("is_bound", [True, False])
async def test_plain_http_to_loopback_and_tls_to_another_host(api, store, tmp_path, client, is_bound):
    with serving("127.0.0.1", None) if is_bound else serving() as other:
        seal(store, other.host if is_bound else api.host)
        result = await ran(job_in(tmp_path, {"m/s.py": HEADER + script(other, CLIENTS[client])}))
    assert result.exit_code == 0, result.stderr
    assert [KEY in request for request in other.received] == [is_bound]
    assert (f"{other.host} got a stand-in" in result.stderr) != is_bound


async def test_a_websocket_is_refused_clearly(api, tmp_path):
    text = "from websockets.sync.client import connect; connect('wss' + URL[5:], additional_headers=BEARER).__enter__()"
    result = await ran(job_in(tmp_path, {"m/s.py": HEADER + script(api, text)}))
    assert f"A WebSocket to {api.host} was refused" in result.stderr
    assert api.received == []


@pytest.mark.parametrize("has_namespaces", [True, False])
async def test_the_keychain_is_out_of_reach(store, tmp_path, monkeypatch, has_namespaces):
    import keyring
    from keyring.backends import SecretService

    monkeypatch.setenv("GCONTEXT_SECRET_BACKEND", "keychain")
    monkeypatch.setattr(keyring, "get_keyring", SecretService.Keyring)
    if not has_namespaces:
        monkeypatch.setattr(confinement, "_has_namespaces", lambda: False)
    text = "import keyring; open('got', 'w').write(keyring.get_password('gcontext', 'ACME_API_KEY'))"
    with tempfile.TemporaryDirectory() as folder, secret_service(Path(folder), monkeypatch):
        if confinement.shortfall():
            pytest.skip("This system cannot guard the session bus.")
        store.set({"ACME_API_KEY": KEY})
        await ran(job_in(tmp_path, {"m/s.py": HEADER + text}))
        assert (tmp_path / "got").read_text() == KEY
        seal(store, "localhost:1")
        await ran(job_in(tmp_path, {}))
        assert (tmp_path / "got").read_text() == ""
