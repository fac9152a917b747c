"""The server as real clients treat it: they split a prompt's input, give up on a call, and limit a result's size."""

import asyncio
import json

from mcp import types

from tests.support.agent import connected, our_server
from tests.support.fakes import fill
from tests.support.runs import STUBBORN_FAMILY, WAIT, survivors, written
from tests.support.scratch import write_files

CLAUDE_CODE = types.Implementation(name="claude-code", version="2")
# Prints each argument but the last, and waits for a file of that one's name in between.
IN_STEPS = """import os, sys, time
first, second, signal = sys.argv[1:]
print(first, end="", flush=True)
while not os.path.exists(signal):
    time.sleep(0.02)
print(second)
"""


async def as_claude_code_sends(agent, name, typed):
    declared = [argument.name for argument in (await agent.prompts())[name].arguments]
    return await agent.prompt(name, **dict(zip(declared, typed.split(), strict=False)))


async def output_of(agent, result, until):
    """All output from this result on, and the last result."""
    stdout = result["stdout"]
    while not until(stdout, result):
        result = await agent.call("wait_run", run_id=result["run_id"])
        stdout += result["stdout"]
    return stdout, result


async def test_claude_code_passes_on_every_word(workspace):
    write_files(workspace, {"_commands/find.md": "Find <{{input}}>."})
    for mode in ("legacy", "auto"):
        async with connected(our_server(workspace), mode, client_info=CLAUDE_CODE) as agent:
            assert await as_claude_code_sends(agent, "find", 'Ada "of Lovelace"') == 'Find <Ada "of Lovelace">.'
            assert await as_claude_code_sends(agent, "find", "") == "Find <>."
            assert "may have been cut" in await as_claude_code_sends(agent, "find", "word " * 50)


async def test_a_long_run_is_collected_in_parts_with_no_key_cut_in_half(workspace, tmp_path):
    key, signal = fill("sk_live_<<an:24>>"), tmp_path / "go"
    async with connected(our_server(workspace, "--wait", "0.2")) as agent:
        result = await agent.call("run_script", code=IN_STEPS, args=[f"one\n{key[:12]}", key[12:], str(signal)])
        stdout, result = await output_of(agent, result, until=lambda stdout, _: stdout)
        assert (stdout, result["exit_code"]) == ("one\n", None)
        run_id = result["run_id"]

        abandoned = asyncio.create_task(agent.call("wait_run", run_id=run_id))
        await asyncio.sleep(0)
        abandoned.cancel()
        await agent.call("wait_run", run_id=run_id)
        signal.touch()
        stdout, result = await output_of(agent, result | {"stdout": ""}, until=lambda _, last: "run_id" not in last)
        assert (stdout, result["exit_code"]) == ("«hidden: a Stripe key»\n", 0)
        assert "no run" in await agent.refusal("wait_run", run_id=run_id)


async def test_a_private_key_is_hidden_across_two_parts(workspace, tmp_path):
    lines, signal = fill("<<pem>>").splitlines(keepends=True), tmp_path / "go"
    async with connected(our_server(workspace, "--wait", "0.2")) as agent:
        arguments = ["".join(lines[:2]), "".join(lines[2:-1]), str(signal)]
        result = await agent.call("run_script", code=IN_STEPS, args=arguments)
        first, result = await output_of(agent, result, until=lambda stdout, _: stdout)
        signal.touch()
        second, _ = await output_of(agent, result | {"stdout": ""}, until=lambda _, last: "run_id" not in last)
    assert not any(line.strip() in first + second for line in lines[1:-1])


async def test_a_long_run_can_be_stopped(workspace, tmp_path):
    async with connected(our_server(workspace, "--wait", "0.2")) as agent:
        result = await agent.call("run_script", code=STUBBORN_FAMILY + WAIT, args=[str(tmp_path / "pids")])
        pids = await asyncio.to_thread(written, tmp_path / "pids")
        assert (await agent.call("stop_run", run_id=result["run_id"]))["exit_code"] == 143
        assert survivors(pids) == []


async def test_a_slow_call_reports_progress(workspace, tmp_path):
    async def finish(progress, total, message):
        (tmp_path / "go").write_text(message)

    async with connected(our_server(workspace)) as agent:
        arguments = {"code": IN_STEPS, "args": ["a", "b", str(tmp_path / "go")]}
        result = await agent.client.call_tool("tool_run_script", arguments, progress_callback=finish)
    assert result.structured_content["stdout"] == "ab\n"
    assert "Still working" in (tmp_path / "go").read_text()


async def test_no_result_is_too_large_for_claude_code(workspace):
    files = {f"many/{'n' * 100}{number}.txt": '"a"\n' * 10 for number in range(1100)}
    write_files(workspace, files | {"lines.txt": '"\n' * 100_000, "line.txt": "\x01" * 100_000})
    write_files(workspace, {"crm/bad.py": "import os\n" + 'print(os.environ["CRM_API_KEY"])\n' * 400})
    flood = "import sys\nfor stream in sys.stdout, sys.stderr: print('\\x01\\n\"' * 99_999, file=stream)\nimport absent"
    calls = [
        ("run_script", {"code": flood}, "were cut"),
        ("run_script", {"path": "x" * 100_000}, "exit_code"),
        ("read_file", {"path": "lines.txt", "line_numbers": True}, "[lines 1 to"),
        ("read_file", {"path": "line.txt"}, "was cut"),
        ("list_dir", {"path": "many"}, "only the first"),
        ("glob", {"pattern": "*"}, "only the first"),
        ("grep", {"query": "a", "path_prefix": "many", "context": 3, "max_results": 900}, '"truncated":true'),
        ("check", {}, "omitted"),
    ]
    async with connected(our_server(workspace)) as agent:
        for tool, arguments, said in calls:
            result = await agent.client.call_tool(f"tool_{tool}", arguments)
            text = "".join(block.text for block in result.content)
            assert said in text
            assert max(len(text), len(json.dumps(result.structured_content, ensure_ascii=False))) < 50_000, tool
