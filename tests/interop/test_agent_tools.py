"""One set of calls, made to our server and to the real connector on its real backend."""

import os
import sys
from pathlib import Path

import pytest

from tests.interop.backend import real_backend
from tests.support.agent import connected, connector_server, our_server
from tests.support.runs import fake_value, header, offline_variables, write_store
from tests.support.scratch import scratch_environment, write_files

FILES = {
    "_commands/show.md": '---\ndescription: Show\n---\nCall tool_run_script(path="/_commands/show.py") on {{input}}.\n',
    "_commands/show.py": header("alpha") + "import alpha, sys\nprint(alpha.VERSION, sys.argv[1:])\n",
    "crm/module.yaml": "dependencies:\n  - beta\n",
    "crm/key.py": "import beta, os\nprint(beta.VERSION, os.environ['CRM_API_KEY'])\n",
}
# The results of these are equal, but for keys that only we add.
SAME_RESULT = [
    ("run_script", {"path": "/_commands/show.py", "args": ["a b"]}),
    ("run_script", {"path": "/crm/key.py"}),
    ("run_script", {"code": "import beta, sys; print(sys.argv)", "modules": ["crm"], "args": ["1"]}),
    ("run_script", {"code": "print('out'); raise SystemExit(3)"}),
    ("run_shell", {"command": "echo $CRM_API_KEY; echo err >&2; exit 4"}),
    ("secrets", {"action": "register", "name": "CRM_API_KEY", "description": "Read-only key"}),
    ("secrets", {"action": "register", "name": "MAIL_API_KEY", "description": "Sends mail"}),
    ("setup_secrets", {"form": False}),
    ("secrets", {"action": "unregister", "name": "MAIL_API_KEY"}),
    ("secrets", {}),
    ("write_file", {"path": "/crm/note.md", "content": "a\nb\n"}),
    ("read_file", {"path": "/crm/note.md"}),
    ("list_dir", {"path": "/crm"}),
    ("glob", {"pattern": "**/*.py"}),
    ("glob", {"pattern": "n*", "path_prefix": "/crm"}),
    ("grep", {"query": "BETA", "path_prefix": "/crm", "context": 1, "max_results": 2}),
    ("grep", {"query": "^import", "regex": True, "glob": "*.py", "offset": 1}),
    ("delete", {"path": "/crm/note.md"}),
]
SAME_SHAPE = [("run_script", {}), ("run_script", {"path": "/absent.py"}), ("setup_secrets", {})]
ONLY_OURS = ("findings", "message")


def environment_in(folder):
    write_store(folder, CRM_API_KEY=fake_value())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return scratch_environment(folder) | offline_variables(folder) | {"PATH": path, "BROWSER": "true"}


async def transcript(server):
    async with connected(server) as agent:
        await agent.call("run_script", code=header("alpha"))  # The connector passes on what uv says as it installs.
        await agent.call("run_script", code=header("beta"))
        results = [await agent.call(tool, **arguments) for tool, arguments in SAME_RESULT + SAME_SHAPE]
        listed = (await agent.prompts())["show"]
        prompt = listed.description, [(each.name, each.required) for each in listed.arguments]
        tools = {tool.name: tool.input_schema for tool in (await agent.client.list_tools()).tools}
        return results, (prompt, await agent.prompt("show", input=" x ")), tools


def shared_part(result):
    return {key: value for key, value in result.items() if key not in ONLY_OURS} if isinstance(result, dict) else result


def shape(result):
    return {key: type(value) for key, value in shared_part(result).items()}, result.get("exit_code")


def parameters(schema):
    return {name: each.get("default", "required") for name, each in schema["properties"].items()}


@pytest.mark.timeout(600)
async def test_we_answer_as_the_connector_does(tmp_path):
    ours = our_server(write_files(tmp_path / "workspace", FILES), env=environment_in(tmp_path / "ours"))
    our_results, our_prompt, our_tools = await transcript(ours)
    with real_backend() as backend:
        for path, text in FILES.items():
            backend.call("write_file", path=f"/{path}", content=text)
        theirs = connector_server(*backend, environment_in(tmp_path / "theirs"))
        their_results, their_prompt, their_tools = await transcript(theirs)

    count = len(SAME_RESULT)
    assert list(map(shared_part, our_results[:count])) == their_results[:count]
    assert list(map(shape, our_results[count:])) == list(map(shape, their_results[count:]))
    assert our_prompt == their_prompt
    for name in {f"tool_{tool}" for tool, _ in SAME_RESULT}:
        assert parameters(our_tools[name]) == parameters(their_tools[name]), name
