"""Clients that are odd, terse or mistaken, on a bare wire."""

import io

import pytest
from pygls.lsp.server import LanguageServer
from pygls.protocol import default_converter

from gcontext_ls.lsp.protocol import Protocol
from tests.support.fakes import fill
from tests.support.scratch import EXECUTABLE, gcontext, write_files
from tests.support.wire import Wire, position

MISSPELT = '# /// script\n# requires_python = ">=3.11"\n# ///\n'


@pytest.fixture
def server(root):
    with Wire([*EXECUTABLE, "serve"], root, None) as wire:
        yield wire


def reply_to(server, method, **message):
    server.send(id="asked", method=method, **message)
    return server.receive(lambda reply: reply.get("id") == "asked")


def actions(server, path):
    place = {"start": position(0, 0), "end": position(9, 0)}
    document = {"uri": path.as_uri()}
    return server.request("textDocument/codeAction", textDocument=document, range=place, context={"diagnostics": []})


def published(server, uri, is_wanted=lambda diagnostics: True):
    def matches(message):
        params = message.get("params") or {}
        return params.get("uri") == uri and is_wanted(params["diagnostics"])

    return [each["code"] for each in server.receive(matches)["params"]["diagnostics"]]


def test_every_request_is_answered(server):
    assert reply_to(server, "textDocument/hover")["error"]["code"] == -32602
    assert reply_to(server, "textDocument/hover", params={"position": 3})["error"]["code"] == -32602
    assert reply_to(server, "textDocument/formatting", params={})["error"]["code"] == -32601
    server.request("shutdown")
    assert reply_to(server, "gcontext/overview")["error"]["code"] == -32600


def test_start_needs_initialize_but_no_capability_that_we_know():
    bodies = [
        '{"id": 1, "method": "shutdown"}',
        "{bad}",
        '{"id": 2, "method": "initialize", "params": {"capabilities": {"window": [], "textDocument": 7}}}',
    ]
    output = gcontext("serve", stdin="".join(f"content-length:{len(body)}\r\n\r\n{body}" for body in bodies)).stdout
    assert output.index("-32002") < output.index("-32700") < output.index("hoverProvider")


def test_a_null_answer_to_an_edit_ends_the_command(server, root):
    server.open(root / "s.py", MISSPELT)
    assert server.execute("fixAll", uri=(root / "s.py").as_uri()) == {}


def test_no_action_is_offered_twice_and_fix_all_needs_no_apply_edit(server, root):
    write_files(root, {"acme/s.py": "\ufeff# /// script\n# dependencies = []\n# ///\nprint(1)\n"})
    server.open(root / "acme/s.py", (root / "acme/s.py").read_text(encoding="utf-8-sig"))
    titles = [action["title"] for action in actions(server, root / "acme/s.py")]
    assert titles.count("Remove the byte order mark") == titles.count("Promote to command") == 1
    assert "Fix all gcontext findings" not in titles
    server.open(root / "t.py", MISSPELT)
    assert [bool(each.get("edit")) for each in actions(server, root / "t.py") if "Fix all" in each["title"]] == [True]


def test_localhost_is_this_machine(server, root):
    uri = (root / "acme/s.py").as_uri().replace("file://", "file://localhost")
    item = {"uri": uri, "version": 1, "languageId": "python", "text": "import requests\n"}
    server.notify("textDocument/didOpen", textDocument=item)
    assert "script-undeclared-import" in published(server, uri)


def test_a_removed_folder_takes_its_findings_with_it(server, root):
    server.open(root / "s.py", "")
    server.notify("textDocument/didClose", textDocument={"uri": (root / "s.py").as_uri()})
    manifest = (root / "acme/module.yaml").as_uri()
    assert published(server, manifest) == ["secret-no-value"]
    event = {"added": [], "removed": [{"uri": root.as_uri(), "name": ""}]}
    server.notify("workspace/didChangeWorkspaceFolders", event=event)
    assert published(server, manifest) == []


def test_a_value_typed_in_the_wrong_place_is_in_no_message(root, store):
    store.set({"ACME_API_KEY": (value := "V" + fill("<<an:30>>", 1))})
    files = {
        "_secret-names.yaml": f"{value}: Pasted here\n",
        "_commands/c.md": f'tool_run_script(path="/{value}.py")\n',
        "s.py": f'import os\nos.environ["{value}"]\n',
    }
    with Wire([*EXECUTABLE, "serve"], write_files(root, files), None, {"extension": True}) as server:
        script, command = ({"uri": (root / path).as_uri()} for path in ("s.py", "_commands/c.md"))
        failed = {"command": "gcontext.server.run", "arguments": [command]}
        said = [
            reply_to(server, "workspace/executeCommand", params=failed),
            server.execute("run", args=value, **script),
        ]
        said += [server.request(f"gcontext/{name}", **script) for name in ("overview", "describe", "secretsForm")]
    assert "«ACME_API_KEY».py" in said[0]["error"]["message"]
    assert value not in str(said)


def change(path, version, text):
    document = {"uri": path.as_uri(), "version": version}
    return {
        "method": "textDocument/didChange",
        "params": {"textDocument": document, "contentChanges": [{"text": text}]},
    }


def test_of_edits_that_arrive_together_only_the_last_is_checked(server, root):
    path = root / "s.py"
    server.open(path, "")
    server.send_together([change(path, version, f"x = {version}\n") for version in range(2, 12)])
    versions = []
    server.receive(lambda message: versions.append(message.get("params", {}).get("version")) or 11 in versions)
    assert set(versions) <= {None, 1, 11}


def test_a_request_among_edits_is_answered_for_the_text_before_it(server, root):
    path = root / "s.py"
    server.open(path, "")
    document = {"textDocument": {"uri": path.as_uri()}}
    place = {"range": {"start": position(1, 3), "end": position(1, 3)}, "context": {"diagnostics": []}}
    server.send_together(
        [
            change(path, 2, 'import os\nos.environ["ACME_API_KEY"]\n'),
            {"id": "hover", "method": "textDocument/hover", "params": document | {"position": position(1, 14)}},
            change(path, 3, MISSPELT),
            {"id": "fixes", "method": "textDocument/codeAction", "params": document | place},
            {"id": "cancelled", "method": "textDocument/codeAction", "params": document | place},
            {"method": "$/cancelRequest", "params": {"id": "cancelled"}},
            change(path, 4, ""),
        ]
    )
    hover, fixes, cancelled = (server.receive(lambda message: "method" not in message) for _ in range(3))
    assert "Read-only key" in hover["result"]["contents"]["value"]
    assert "requires-python" in fixes["result"][0]["title"]
    assert cancelled["error"]["code"] == -32800
    assert server.receive(lambda message: message.get("params", {}).get("version") == 4)


def test_a_value_from_the_workspaces_env_file_is_in_no_message(root):
    value = "V" + fill("<<an:30>>", 2)
    files = {".env": f"OTHER_TOKEN={value}\n", "_commands/c.md": f'tool_run_script(path="/{value}.py")\n'}
    with Wire([*EXECUTABLE, "serve"], write_files(root, files), None) as server:
        run = {"command": "gcontext.server.run", "arguments": [(root / "_commands/c.md").as_uri()]}
        assert "«OTHER_TOKEN».py" in reply_to(server, "workspace/executeCommand", params=run)["error"]["message"]


def test_a_check_that_ends_after_shutdown_writes_nothing():
    protocol = Protocol(LanguageServer("test", "1"), default_converter())
    protocol.writer = output = io.BytesIO()
    protocol.is_shut_down = True
    protocol.publish("untitled:1", [])
    assert output.getvalue() == b""
