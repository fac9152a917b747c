"""Sync against the real backend, and the real connector on what was pushed."""

import json
import os

import pytest

from tests.interop.backend import Backend, real_backend
from tests.support.agent import connected, connector_server
from tests.support.cloud import recording_cloud
from tests.support.fakes import fill
from tests.support.scratch import REPOSITORY, gcontext, write_files

SCRIPT = '''"""Greet a member."""

import os
import sys

print(f"Hello {sys.argv[1]}, with a key of {len(os.environ['ACME_API_KEY'])} characters")
'''


@pytest.fixture
def backend(monkeypatch):
    with real_backend() as running:
        monkeypatch.setenv("GCONTEXT_API_URL", running.origin)
        assert gcontext("login", stdin=running.token).returncode == 0
        yield running


def succeed(*arguments, cwd=None):
    done = gcontext(*arguments, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


async def test_the_connector_lists_and_runs_a_command_that_was_promoted_here(backend, tmp_path, store):
    backend.call("write_file", path="/acme/greet.py", content=SCRIPT)
    store.set({"ACME_API_KEY": fill("<<an:32>>")})
    succeed("pull", tmp_path)
    write_files(tmp_path, {"acme/greet.py": SCRIPT.replace("Hello", "Welcome")})
    succeed("promote", "acme/greet.py", cwd=tmp_path)
    succeed("push", "--yes", cwd=tmp_path)
    assert "up to date" in succeed("status", tmp_path)

    with_uv = dict(os.environ, PATH=f"{REPOSITORY / '.venv/bin'}{os.pathsep}{os.environ['PATH']}")
    async with connected(connector_server(backend.origin, backend.token, with_uv)) as agent:
        assert (await agent.prompts())["greet"].description.startswith("Greet a member")
        assert 'path="/_commands/greet.py"' in await agent.prompt("greet", input="Ada")
        outcome = await agent.call("run_script", path="/_commands/greet.py", args=["Ada"])
    assert (outcome["exit_code"], outcome["stdout"]) == (0, "Welcome Ada, with a key of 32 characters\n")


def test_two_folders_meet_in_the_cloud(backend, tmp_path):
    one, other = tmp_path / "one", tmp_path / "other"
    succeed("pull", one)
    exact = "\ufeffé😀\r\n\tno final newline"
    write_files(one, {"my_app/a.md": "a", "my-app/a.md": exact, "empty.md": "", "both.md": "base"})
    succeed("push", "--yes", one)
    succeed("pull", other)
    assert (other / "my-app/a.md").read_bytes() == exact.encode()

    (one / "my_app/a.md").unlink()
    write_files(one, {"both.md": "one"})
    write_files(other, {"both.md": "other"})
    succeed("push", "--yes", "--delete", one)
    assert gcontext("pull", "--delete", other).returncode == 1
    assert not (other / "my_app").exists()
    assert backend.call("read_many", paths=["/my-app/a.md", "/both.md"]) == {"/my-app/a.md": exact, "/both.md": "one"}
    assert [(other / name).read_text() for name in ("both.md", "both.md.cloud-conflict")] == ["other", "one"]

    (one / "my_app").rmdir()
    write_files(one, {"my_app": "the emptied folder is still in the cloud"})
    refused = gcontext("push", "--yes", one)
    assert (refused.returncode, "path is a folder" in refused.stdout) == (1, True)


def test_2500_files_pull_whole(backend, tmp_path):
    files = {f"m{number % 20}/f{number}.md": f"file {number}\n" for number in range(2500)}
    for path, content in files.items():
        backend.call("write_file", path=path, content=content)
    backend.call("write_file", path="/../outside.md", content="")
    assert "../outside.md" in succeed("pull", tmp_path / "workspace").partition("Skipped:")[2]
    assert all((tmp_path / "workspace" / path).read_text() == content for path, content in files.items())
    assert not (tmp_path / "outside.md").exists()


def test_names_and_presence(backend, tmp_path, store):
    backend.call("register_secret", name="ELSEWHERE_API_KEY", description="theirs")
    store.set({"ELSEWHERE_API_KEY": fill("<<an:32>>")})
    succeed("pull", tmp_path)
    succeed("secrets", "register", "ELSEWHERE_API_KEY", cwd=tmp_path)
    succeed("secrets", "register", "ACME_API_KEY", "--description", "read-only", cwd=tmp_path)
    listed = json.loads(succeed("secrets", "list", "--format", "json", cwd=tmp_path))
    assert listed["secrets"][1] == {"name": "ELSEWHERE_API_KEY", "description": "theirs", "present": True}
    assert backend.call("secret_names") == [
        {"name": "ACME_API_KEY", "description": "read-only", "present_locally": False},
        {"name": "ELSEWHERE_API_KEY", "description": "theirs", "present_locally": True},
    ]
    succeed("secrets", "unregister", "ACME_API_KEY", cwd=tmp_path)
    assert len(backend.call("secret_names")) == 1


def test_the_recording_server_answers_as_the_real_one(backend):
    calls = [
        ("write_file", {"path": "/m/a.md", "content": "a"}),
        ("read_many", {"paths": ["/m/a.md", "/m", "/missing"]}),
        ("read_many", {"paths": ["/missing"] * 1000 + ["/m/a.md"]}),
        ("delete", {"path": "/m/a.md"}),
        ("delete", {"path": "/m/a.md"}),
        ("register_secret", {"name": "A_KEY", "description": "erased"}),
        ("register_secret", {"name": "A_KEY"}),
        ("report_presence", {"present": ["A_KEY"]}),
        ("secret_names", {}),
        ("unregister_secret", {"name": "A_KEY"}),
    ]

    def replies(server):
        sent = [(server.token, *call) for call in calls] + [("wrong", "overview", {})]
        return [(reply.status_code, reply.json()) for reply in (server.post(*each) for each in sent)]

    with recording_cloud() as recording:
        assert replies(Backend(recording.origin, recording.token)) == replies(backend)
