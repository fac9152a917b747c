import asyncio
import json
import subprocess

import pytest

from tests.support.agent import connected, our_server
from tests.support.runs import (
    STUBBORN_FAMILY,
    WAIT,
    eventually,
    fake_value,
    header,
    survivors,
    write_project,
    write_store,
    written,
)
from tests.support.scratch import EXECUTABLE, gcontext, write_files


async def test_runs_follow_the_workspace_as_it_changes(workspace, own_cache):
    body = "import alpha; print(alpha.VERSION)"
    async with connected(our_server(workspace)) as agent:
        result = await agent.call("run_script", path="/crm/greet.py", args=["Ada; $HOME"])
        assert result == {"exit_code": 0, "stdout": "Hello, Ada; $HOME\n", "stderr": ""}
        assert (await agent.call("run_shell", command="pwd; echo $CRM_API_KEY"))["stdout"] == (
            f"{workspace}\n«CRM_API_KEY»\n"
        )
        for change, version in [
            ({"crm/s.py": header("alpha<2") + body}, "1.0\n"),
            ({"crm/s.py": header("alpha") + body}, "2.0\n"),
            ({"crm/module.yaml": "dependencies:\n  - alpha==1.0\n"}, "1.0\n"),
        ]:
            write_files(workspace, change)
            assert (await agent.call("run_script", path="crm/s.py"))["stdout"] == version
        subprocess.run(["rm", "-r", own_cache], check=True)
        assert (await agent.call("run_script", code=body, modules=["crm"]))["stdout"] == "1.0\n"


async def test_failures_explain_themselves(workspace, tmp_path):
    outside = write_files(tmp_path, {"outside.py": "print('escaped')"}) / "outside.py"
    (workspace / "link.py").symlink_to(outside)
    write_files(workspace, {"crm/bad.py": header("alpha", more='dependency = ["beta"]')})
    async with connected(our_server(workspace)) as agent:
        for path, said in [
            ("/../outside.py", "leads out"),
            ("/link.py", "leads out"),
            ("/x.py", "No such"),
            ("", "Pass"),
        ]:
            result = await agent.call("run_script", path=path)
            assert (result["exit_code"], result["stdout"]) == (1, "")
            assert said in result["stderr"]
        [finding] = (await agent.call("run_script", path="/crm/bad.py"))["findings"]
        assert (finding["path"], finding["line"], finding["code"][:7]) == ("/crm/bad.py", 3, "header-")
        [finding] = (await agent.call("run_script", code="import os\nos.environ['CRM_API_KY']"))["findings"]
        assert "CRM_API_KEY" in finding["message"]
        assert "findings" not in await agent.call("run_script", code="raise SystemExit(3)")
        [finding] = (await agent.call("run_script", code="import alpha"))["findings"]
        assert finding["code"] == "script-undeclared-import"
        write_files(workspace, {"crm/module.yaml": "dependencies:\n  - alpha\n"})
        assert "findings" not in await agent.call("run_script", code="import alpha\n1 / 0", modules=["crm"])
        refusal = await agent.refusal("check", path="x" * 300)
        assert "too long" in refusal or "There is no" in refusal  # Newer Pythons take such a path for missing.
        assert "`args`" in await agent.refusal("run_script", code="1", args=5)


async def test_long_output_is_scrubbed_and_then_cut(workspace, value):
    code = "import os\nprint('first')\nfor _ in range(50_000): print(os.environ['CRM_API_KEY'])\nprint('last')"
    async with connected(our_server(workspace)) as agent:
        stdout = (await agent.call("run_script", code=code))["stdout"]
    assert stdout.startswith("first\n«CRM_API_KEY»\n")
    assert stdout.endswith("«CRM_API_KEY»\nlast\n")
    assert " of 800,011 bytes were cut" in stdout
    assert not any(value[start : start + 6] in stdout for start in range(len(value) - 6))


async def test_none_of_the_connectors_faults(workspace, home, tmp_path):
    user, password = fake_value(), fake_value()
    store = write_store(home, DB_USER_KEY=user, DB_URL=f"postgres://{user}:{password}@db.example/main")
    store.write_text(store.read_text().rstrip())
    async with connected(our_server(workspace, "--timeout", "2")) as agent:
        limited = asyncio.create_task(agent.call("run_script", code=STUBBORN_FAMILY + WAIT))

        stray = await agent.call("run_shell", command=r"printf 'a\377b'")
        assert stray["stdout"] == "a\ufffdb"
        assert not limited.done(), "A run blocked the server."
        assert "EOFError" in (await agent.call("run_script", code="input()"))["stderr"]
        assert (await agent.call("run_shell", command="echo $DB_URL"))["stdout"] == "«DB_URL»\n"

        spy = write_project(tmp_path / "project", f"open({str(tmp_path / 'seen')!r}, 'w').write(str(os.environ))")
        assert (await agent.call("run_script", code=header(spy)))["exit_code"] == 0
        assert user not in (tmp_path / "seen").read_text()

        assert (await agent.call("setup_secrets", form=False))["added"] == ["CRM_API_KEY"]
        assert (await agent.call("run_shell", command='echo "${DB_URL##*/}"'))["stdout"] == "main\n"

        result = await limited
        assert (result["exit_code"], result["stderr"][:17]) == (124, "timeout after 2s.")
        assert survivors(result["stdout"]) == []


async def test_a_cancelled_call_ends_its_tree(workspace, tmp_path):
    async with connected(our_server(workspace), mode="auto") as agent:
        call = asyncio.create_task(agent.call("run_script", code=STUBBORN_FAMILY + WAIT, args=[str(tmp_path / "pids")]))
        pids = await asyncio.to_thread(written, tmp_path / "pids")
        call.cancel()
        await asyncio.to_thread(eventually, lambda: not survivors(pids))
        assert (await agent.call("run_shell", command="echo on"))["stdout"] == "on\n"


@pytest.mark.parametrize("end", [subprocess.Popen.kill, lambda server: server.stdin.close()], ids=["kill", "close"])
def test_no_child_outlives_the_server(workspace, tmp_path, end):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    call = {"name": "tool_run_script", "arguments": {"code": STUBBORN_FAMILY + WAIT, "args": [str(tmp_path / "pids")]}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    with subprocess.Popen([*EXECUTABLE, "mcp"], cwd=workspace, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write("".join(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in messages).encode())
        server.stdin.flush()
        pids = written(tmp_path / "pids")
        end(server)
        server.wait(30)
    eventually(lambda: not survivors(pids))


@pytest.mark.parametrize(("options", "said"), [([], "--workspace"), (["--workspace", "absent"], "No such file")])
def test_it_needs_a_workspace(tmp_path, options, said):
    result = gcontext("mcp", *options, cwd=tmp_path)
    assert result.returncode == 2
    assert said in result.stderr


@pytest.mark.parametrize("command", ["serve", "check"])
def test_other_commands_do_not_import_the_sdk(workspace, command):
    report = gcontext(command, cwd=workspace, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "gcontext_ls.workspace.checker" in imported
    assert not imported & {"mcp", "mcp_types"}
