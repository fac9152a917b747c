"""A stored password reaches its index, and never a package that is being built."""

import base64
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest

from gcontext_ls.store.seals import seal_note
from tests.runner.test_dependencies import VERSIONS, refusal
from tests.runner.test_environments import lock
from tests.support.jobs import job_in, ran
from tests.support.runs import fake_value, header, snapshot, write_project, write_store, write_wheel


class Index(SimpleHTTPRequestHandler):
    def send_head(self):
        if (
            self.headers["Authorization"]
            == f"Basic {base64.b64encode(f'ada:{self.server.password}'.encode()).decode()}"
        ):
            return super().send_head()
        return self.send_error(401)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def index(tmp_path_factory, own_cache, monkeypatch):
    folder = tmp_path_factory.mktemp("index")
    write_wheel(folder / "simple/gamma", "gamma")
    monkeypatch.delenv("UV_CONFIG_FILE")
    monkeypatch.setenv("UV_CACHE_DIR", str(own_cache / "uv"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Index, directory=folder)) as server:
        server.password = f'{fake_value()} @:/%41"é'
        server.folder = folder
        server.url = f"http://127.0.0.1:{server.server_port}/simple"
        server.settings = f'name = "my-corp"\nurl = "{server.url}"\ndefault = true\n'
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def login(index):
    return {"UV_INDEX_MY_CORP_USERNAME": "ada", "UV_INDEX_MY_CORP_PASSWORD": index.password}


@pytest.mark.parametrize(
    ("named_in", "exported", "stored"),
    [
        ("header", "USERNAME PASSWORD", ""),
        ("header", "USERNAME PASSWORD", "PASSWORD"),
        ("header", "", "USERNAME PASSWORD"),
        ("uv.toml", "USERNAME PASSWORD", "USERNAME PASSWORD"),
        ("variable", "USERNAME", "PASSWORD"),
    ],
)
async def test_a_login_works_from_the_store_or_the_shell(
    tmp_path, home, index, monkeypatch, named_in, exported, stored
):
    write_store(home, **{name: value for name, value in login(index).items() if name[-8:] in stored})
    for name, value in login(index).items():
        if name[-8:] in exported:
            monkeypatch.setenv(name, value)
    if named_in == "variable":
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"my-corp={index.url}")
    files = {"uv.toml": f"[[index]]\n{index.settings}" if named_in == "uv.toml" else ""}
    files["m/s.py"] = header("gamma", more=f"[[tool.uv.index]]\n{index.settings}" if named_in == "header" else "")
    files["m/s.py"] += VERSIONS
    assert await ran(job_in(tmp_path, files)) == (0, "gamma1.0\n", "")


@pytest.mark.parametrize("locked", [False, True])
async def test_no_build_and_no_file_sees_the_password(tmp_path, home, index, own_cache, monkeypatch, locked):
    write_store(home, **login(index))
    for name, value in (login(index) | {"TMPDIR": str(own_cache)}).items():
        monkeypatch.setenv(name, value)
    look = "os.environ, sys.stdin.read(), [open(each).read() for each in glob.glob(os.environ['TMPDIR'] + '/gc*/*.py')]"
    built = write_project(
        tmp_path / "project", f"import glob; print({look}, file=open({str(tmp_path / 'seen')!r}, 'w'))"
    )
    job = job_in(tmp_path, {"m/s.py": header("gamma", built, more=f"[[tool.uv.index]]\n{index.settings}") + VERSIONS})
    if locked:
        lock(job)
    assert await ran(job) == (0, "built1.0 gamma1.0\n", "")
    assert "TMPDIR" in (tmp_path / "seen").read_text()
    files = snapshot(tmp_path) | snapshot(own_cache)
    assert [path for path, data in files.items() if data and index.password[:20].encode() in data] == []


@pytest.mark.parametrize("stores_whole_url", [False, True])
async def test_an_index_with_a_stored_password_in_its_url_is_still_used(
    tmp_path, home, index, monkeypatch, stores_whole_url
):
    url = index.url.replace("//", f"//ada:{quote(index.password, safe='')}@")
    write_store(home, **({"UV_DEFAULT_INDEX": url} if stores_whole_url else {"CORP_PASSWORD": index.password}))
    monkeypatch.setenv("UV_DEFAULT_INDEX", url)
    job = job_in(tmp_path, {"m/s.py": header("gamma") + VERSIONS, "uv.toml": f'index-url = "{index.url}/other"'})
    assert await ran(job) == (0, "gamma1.0\n", "")


async def test_an_index_is_never_dropped_silently(tmp_path, home, index, monkeypatch):
    token = fake_value()
    write_store(home, CORP_TOKEN=token)
    monkeypatch.setenv("UV_INDEX", f"{index.url}/{token}/")
    job = job_in(tmp_path, {"m/s.py": header("gamma"), "uv.toml": "offline = true"})
    assert "UV_INDEX holds a stored secret" in await refusal(job)


async def test_a_failure_names_what_uv_was_not_given(tmp_path, home, index, monkeypatch):
    write_store(home, UV_INDEX_OTHER_PASSWORD=index.password)
    message = await refusal(job_in(tmp_path, {"m/s.py": header("gamma"), "uv.toml": f"[[index]]\n{index.settings}"}))
    assert "not given UV_INDEX_OTHER_PASSWORD" in message


async def test_a_sealed_password_does_not_go_where_a_header_says(tmp_path, home, store, index):
    index.password, name = f"{fake_value()}/@", "UV_INDEX_MY_CORP_PASSWORD"
    store.set(login(index), notes={name: seal_note(name, ["packages.example.com"])})
    job = job_in(tmp_path, {"m/s.py": header("gamma", more=f"[[tool.uv.index]]\n{index.settings}")})
    assert f"holds {name}, which is sealed" in await refusal(job)


async def test_a_wrong_password_is_not_quoted(tmp_path, home, index):
    wrong = fake_value()
    write_store(home, **(login(index) | {"UV_INDEX_MY_CORP_PASSWORD": wrong}))
    message = await refusal(job_in(tmp_path, {"m/s.py": header("gamma"), "uv.toml": f"[[index]]\n{index.settings}"}))
    assert "401" in message
    assert wrong not in message


async def test_an_explicit_index_gets_its_own_login_and_not_its_neighbours(tmp_path, home, index):
    write_store(home, **login(index), UV_INDEX_OTHER_USERNAME="bob", UV_INDEX_OTHER_PASSWORD=fake_value())
    settings = f"""\
[tool.uv.sources]
gamma = {{ index = "my-corp" }}
[[tool.uv.index]]
name = "my-corp"
url = "{index.url}"
explicit = true
authenticate = "always"
[[tool.uv.index]]
name = "other"
url = "{index.url}-other"
default = true
"""
    assert await ran(job_in(tmp_path, {"m/s.py": header("gamma", more=settings) + VERSIONS})) == (0, "gamma1.0\n", "")
