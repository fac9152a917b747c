"""Real scripts against real servers. A script saves what it has, as its output would be masked."""

import base64
import json
from threading import Event

import pytest

from gcontext_ls.errors import UserError
from gcontext_ls.runner.sealing.authority import Authority
from gcontext_ls.workspace.history import past_runs
from tests.support.fakes import fill
from tests.support.jobs import job_in, ran
from tests.support.sealing import KEY, api, script, seal, serving  # noqa: F401


@pytest.fixture
def run(api, tmp_path):  # noqa: F811
    async def run(text):
        result = await ran(job_in(tmp_path, {"m/s.py": script(api, text)}))
        assert result.exit_code == 0, result.stderr
        return result

    run.api = api
    return run


async def test_the_host_gets_the_value_and_the_script_a_new_stand_in(run, tmp_path):
    for _ in range(2):
        result = await run("fetch(); print(KEY, base64.b64encode(KEY.encode())); print(KEY, file=open('got', 'a'))")
    assert result[1:] == ("«ACME_API_KEY» b'«ACME_API_KEY»'\n", "")
    assert run.api.received[0].headers["authorization"] == f"Bearer {KEY}"
    first, second = (tmp_path / "got").read_text().split()
    assert len({first, second, KEY}) == 3
    assert (first[:8], len(first)) == (KEY[:8], len(KEY))
    assert past_runs(tmp_path)[0].sent == {"ACME_API_KEY": [run.api.host]}


async def test_url_and_basic_login_with_punctuation(run, store):
    value = fill("<<an:9>>+<<an:9>>/ <<an:9>>==")
    seal(store, run.api.host, value=value)
    await run("""
        login = base64.b64encode(f"me:{KEY}".encode()).decode()
        url = f"{URL}/bot{urllib.parse.quote(KEY)}/x?" + urllib.parse.urlencode({"key": KEY})
        echo = json.loads(fetch(url, {"Authorization": "Basic " + login})[1])
        assert (URL + echo["target"], echo["headers"]["authorization"]) == (url, "Basic " + login)
    """)
    [request] = run.api.received
    assert request.target.startswith("/bot" + value.replace("+", "%2B").replace(" ", "%20").replace("=", "%3D"))
    assert request.target.endswith(value[-11:-2] + "%3D%3D")
    assert base64.b64decode(request.headers["authorization"][6:]).decode() == f"me:{value}"


async def test_a_webhook_address_can_be_sealed(run, store):
    path = fill("/services/<<up:10>>/<<an:24>>")
    seal(store, run.api.host, value=run.api.url + path)
    result = await run("assert KEY == URL + json.loads(fetch(KEY, {}, 'hello')[1])['target']; print(KEY)")
    assert (run.api.received[0].target, result.stdout) == (path, "«ACME_API_KEY»\n")


FORM, JSON = "application/x-www-form-urlencoded", "application/json"


@pytest.mark.parametrize(
    ("path", "kind", "body", "count"),
    [
        ("/oauth/token", FORM, "grant_type=client_credentials&client_secret=KEY&scope=KEY", 1),
        ("/v1/token", JSON, '{"grant_type": "x", "client_secret": "KEY", "note": "KEY"}', 1),
        ("/api/oauth.v2.access", FORM, "code=1&client_secret=KEY", 1),
        ("/issues", FORM, "grant_type=client_credentials&client_secret=KEY", 0),
        ("/token", JSON, '{"client_secret": "KEY"}', 0),
        ("/token", "text/plain", "grant_type=x&client_secret=KEY", 0),
    ],
)
async def test_only_a_token_request_has_the_value_in_its_body(run, path, kind, body, count):
    result = await run(f"fetch(URL + {path!r}, {{'Content-Type': {kind!r}}}, {body!r}.replace('KEY', KEY))")
    assert run.api.received[0].body.count(KEY) == count
    assert ("got a stand-in for ACME_API_KEY" in result.stderr) == (body.count("KEY") > count)


@pytest.mark.parametrize("query", ["", "bytewise=1", "encoding=gzip", "encoding=deflate"])
async def test_an_echo_gives_back_the_stand_in(run, query):
    await run(f"""
        reply = urllib.request.urlopen(urllib.request.Request(URL + "/?{query}", headers=BEARER))
        assert json.load(reply)["headers"]["authorization"] == "Bearer " + KEY
        assert reply.headers["X-Echo"] in (None, "Bearer " + KEY)
    """)
    assert KEY in run.api.received[0]


async def test_a_reply_that_cannot_be_searched_is_withheld(run):
    result = await run("print(fetch(URL + '/?encoding=br')[0])")
    assert result.stdout == "502\n"
    assert "cannot be searched" in result.stderr


async def test_events_arrive_before_the_reply_ends(run):
    run.api.replies["/events"] = ("text/event-stream", [b"data: one\n\n", Event(), b"data: two\n\n"])
    await run("""
        reply = urllib.request.urlopen(URL + "/events")
        assert reply.readline() == b"data: one\\n"
        fetch(URL + "/go")
        assert reply.read() == b"\\ndata: two\\n\\n"
    """)


async def test_one_connection_carries_requests_of_every_kind(run):
    await run("""
        import http.client
        connection = http.client.HTTPSConnection(URL[8:])
        for method, body, more in [("HEAD", None, {}), ("PUT", iter([b"a", b"b"]), {}), ("POST", b"x" * 10**6, {"Expect": "100-continue"})]:
            connection.request(method, "/", body, BEARER | more)
            connection.getresponse().read()
        connection.request("GET", "/?megabytes=3")
        assert connection.getresponse().read() == bytes(range(256)) * 4096 * 3
    """)  # noqa: E501
    assert [(KEY in each, len(each.body)) for each in run.api.received[:3]] == [(True, 0), (True, 2), (True, 10**6)]


@pytest.mark.parametrize("options", [{}, {"authority": None}], ids=["tls", "plain"])
async def test_another_host_gets_the_stand_in_and_is_reported(run, tmp_path, options):
    with serving(**options) as other:
        result = await run(f"fetch({other.url!r}); fetch(URL + '/?to={other.url}/' + KEY)")
    assert len(other.received) == 2
    assert not any(KEY in each for each in other.received)
    assert f"{other.host} got a stand-in for ACME_API_KEY" in result.stderr
    assert past_runs(tmp_path)[0].strays == {"ACME_API_KEY": [other.host]}


async def test_each_key_goes_only_to_its_own_hosts(run, store):
    second = fill("<<hex:32>>")
    with serving("127.0.0.1", None) as plain:
        seal(store, plain.host, name="OTHER_TOKEN", value=second)
        await run(f"for url in URL, {plain.url!r}: fetch(url, BEARER | {{'X-Other': os.environ['OTHER_TOKEN']}})")
    assert [(KEY in each, second in each) for each in run.api.received + plain.received] == [(1, 0), (0, 1)]


@pytest.mark.parametrize(("header", "status"), [({"Host": "other.test"}, 421), ({"Upgrade": "websocket"}, 501)])
async def test_refused_requests_are_not_sent(run, header, status):
    result = await run(f"print(fetch(URL, BEARER | {header})[0])")
    assert (result.stdout, run.api.received) == (f"{status}\n", [])
    assert run.api.host in result.stderr


async def test_an_untrusted_certificate_gets_nothing(run, store):
    with serving(authority=Authority()) as impostor, serving("other.test") as misnamed:
        hosts = [impostor.host, f"localhost:{misnamed.server_port}"]
        seal(store, *hosts)
        result = await run(f"print([fetch('https://' + host)[0] for host in {hosts}])")
    assert (result.stdout, impostor.received, misnamed.received) == ("[502, 502]\n", [], [])
    assert "is not trusted" in result.stderr


async def test_the_persons_proxy_is_used_and_gets_no_value(run, store, monkeypatch):
    with serving("api.acme.test") as far, serving("127.0.0.1", None) as theirs:
        theirs.leads_to = far
        for name in ("https_proxy", "http_proxy"):
            monkeypatch.setenv(name, f"http://me:pw@{theirs.host}")
        monkeypatch.setenv("no_proxy", "localhost")
        seal(store, "api.acme.test", "api.acme.test:80", run.api.host)
        result = await run("""
            for url in "https://api.acme.test", "https://api.acme.test:444", "http://api.acme.test/", URL:
                assert fetch(url)[0] == 200
        """)
    assert [KEY in each for each in far.received + run.api.received] == [True, False, True]
    assert [each.target for each in theirs.received] == [
        "api.acme.test:443",
        "api.acme.test:444",
        "http://api.acme.test/",
    ]
    assert all("bWU6cHc=" in each and KEY not in each for each in theirs.received)
    assert "only over HTTPS" in result.stderr


async def test_a_socks_proxy_stops_the_run(run, monkeypatch):
    monkeypatch.setenv("https_proxy", "socks5://127.0.0.1:1")
    with pytest.raises(UserError, match="only through an HTTP proxy"):
        await run("fetch()")


async def test_the_proxy_serves_only_its_own_run(run, tmp_path):
    await run("""
        import http.client
        connection = http.client.HTTPConnection(os.environ["HTTPS_PROXY"].partition("@")[2])
        connection.request("CONNECT", URL[8:])
        assert connection.getresponse().status == 407
        json.dump(KEY, open("old", "w"))
    """)
    await run("fetch(URL, {'X-Key': json.load(open('old'))})")
    assert [each.headers["x-key"] for each in run.api.received] == [json.loads((tmp_path / "old").read_text())]


async def test_a_closed_port_is_still_a_failed_connection(run):
    result = await run("""
        import socket
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            try:
                fetch("http://127.0.0.1:%d" % unused.getsockname()[1])
            except OSError:
                print("failed")
    """)
    assert result[1:] == ("failed\n", "")


async def test_a_jwt_keeps_its_claims_and_prints_as_one_mask(run, store):
    value = fill("<<jwt>>")
    seal(store, run.api.host, value=value)
    result = await run(f"assert KEY.startswith({value.rpartition('.')[0]!r}); fetch(); print(KEY)")
    assert (result.stdout, value in run.api.received[0]) == ("«ACME_API_KEY»\n", True)


async def test_a_plain_connection_is_not_reused_for_a_sealed_request(run, store, monkeypatch):
    with serving("api.acme.test") as far, serving("127.0.0.1", None) as theirs:
        theirs.leads_to = far
        for name in ("https_proxy", "http_proxy"):
            monkeypatch.setenv(name, theirs.url)
        seal(store, "api.acme.test")
        await run("""
            import http.client
            login, _, address = os.environ["HTTPS_PROXY"][7:].partition("@")
            login = {"Proxy-Authorization": "Basic " + base64.b64encode(login.encode()).decode()}
            plain = http.client.HTTPConnection(address)
            plain.request("GET", "http://api.acme.test:443/", headers=login)
            plain.getresponse().read()
            secure = http.client.HTTPSConnection(address)
            secure._create_connection = lambda *_: plain.sock
            secure.set_tunnel("api.acme.test", 443, login)
            secure.request("GET", "/", headers=BEARER)
            secure.getresponse().read()
        """)
    assert not any(KEY in each for each in theirs.received)
    assert KEY in far.received[0]


async def test_a_request_has_one_length(run):
    await run("""
        import http.client
        connection = http.client.HTTPSConnection(URL[8:])
        connection.request("POST", "/", b"1\\r\\na\\r\\n0\\r\\n\\r\\n", {"Content-Length": "3", "Transfer-Encoding": "chunked"})
        connection.getresponse().read()
    """)  # noqa: E501
    assert (run.api.received[0].body, "content-length" in run.api.received[0].headers) == ("a", False)


@pytest.mark.parametrize("dash", ["\\-", "+", "&xx;", "%252D"])
async def test_a_stand_in_with_odd_escapes_stays_a_stand_in(run, store, dash):
    """An echo would escape them again, and the value would not be recognised in it."""
    value = fill("<<an:16>>-<<an:16>>")
    seal(store, run.api.host, value=value)
    result = await run(f"fetch(URL, {{'X-Key': KEY.replace('-', {dash!r})}})")
    assert value[:16] not in run.api.received[0]
    assert "got a stand-in" in result.stderr


@pytest.mark.parametrize("before", ["%", "%4"])
async def test_a_value_does_not_complete_an_escape_in_the_url(run, store, before):
    """The host would decode its start, and the rest would not be recognised in an echo."""
    value = fill("<<hex:32>>")
    seal(store, run.api.host, value=value)
    await run(f"fetch(URL + '/?q={before}' + KEY, {{}}); fetch(URL + '/?q=%20' + KEY, {{}})")
    assert [value in each for each in run.api.received] == [False, True]


async def test_a_stored_bundle_of_authorities_holds(run, store, tmp_path):
    authority = Authority()
    (tmp_path / "private.pem").write_bytes(authority.pem)
    store.set({"SSL_CERT_FILE": "private.pem"})
    with serving(authority=authority) as other:
        await run(f"assert fetch({other.url!r}, {{}})[0] == fetch()[0] == 200")
