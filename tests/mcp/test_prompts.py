import ast
import asyncio
import re
import shlex
import shutil

import pytest
from mcp import types
from mcp.shared.exceptions import MCPError

from tests.support.agent import connected, our_server
from tests.support.promotable import FILES, SAMPLES
from tests.support.scratch import REPOSITORY, write_files


def described_call(prompt, given):
    """The arguments of the call that a prompt tells the agent to make."""
    call = ast.parse(re.search(r"tool_run_script\(.*?\)", prompt)[0].replace("<input>", given)).body[0].value
    return {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}


async def test_the_example_command(tmp_path):
    root = next((REPOSITORY / "examples").rglob("_commands")).parent
    async with connected(our_server(shutil.copytree(root, tmp_path / "example"))) as agent:
        listed = (await agent.prompts())["find-member"]
        assert listed.description
        assert [argument.name for argument in listed.arguments] == ["input"]
        result = await agent.call("run_script", **described_call(await agent.prompt("find-member", input="ada"), "ada"))
    assert (result["exit_code"], result["stderr"]) == (0, "")
    assert result["stdout"].startswith("#")
    assert "Ada" in result["stdout"]


async def test_an_agent_promotes_and_runs_each_kind_of_script(workspace):
    write_files(workspace, FILES)
    async with connected(our_server(workspace)) as agent:
        for name, sample in SAMPLES.items():
            await agent.call("promote", path=f"/tools/{name}.py")
            prompt = await agent.prompt(name, **({"input": sample.typed} if sample.typed else {}))
            call = described_call(prompt, sample.typed)
            if "as the usage says" in prompt:
                assert f"Usage: `/{name} " in prompt
                call["args"] = shlex.split(sample.typed)
            assert sample.output in (await agent.call("run_script", **call))["stdout"]

        await agent.call("promote", path="/tools/flags.py", update=True)
        assert "exists" in await agent.refusal("promote", path="/tools/no-argument.py", name="flags", update=True)
        write_files(workspace, {"_commands/flags.py": "print('repaired')\n"})
        assert "repair" in await agent.refusal("promote", path="/tools/flags.py", update=True)


async def test_changes_are_announced_after_a_handshake(workspace):
    heard = asyncio.Queue()
    async with connected(our_server(workspace), message_handler=heard.put) as agent:
        assert agent.client.server_capabilities.prompts.list_changed
        assert await agent.prompts() == {}
        made = await agent.call("promote", path="/crm/greet.py")
        assert (made["command"], made["findings"]) == ("/_commands/greet.md", [])
        assert isinstance(await heard.get(), types.PromptListChangedNotification)
        assert (await agent.prompts())["greet"].description == "Greet someone."
        result = await agent.call("run_script", **described_call(await agent.prompt("greet", input="Ada"), "Ada"))
        assert result["stdout"] == "Hello, Ada\n"
        assert "exists" in await agent.refusal("promote", path="/crm/greet.py")

        (workspace / "_commands/greet.md").unlink()
        assert isinstance(await heard.get(), types.PromptListChangedNotification)
        assert await agent.prompts() == {}


async def test_changes_are_announced_on_a_subscription(workspace):
    async with connected(our_server(workspace), mode="auto") as agent:
        async with agent.client.listen(prompts_list_changed=True) as events:
            write_files(workspace, {"_commands/new.md": "Do it."})
            await anext(aiter(events))
        assert list(await agent.prompts()) == ["new"]


async def test_prompts_are_live_and_input_stays_text(workspace, home, value):
    files = {
        "a.md": "\ufeff---\r\ndescription: Use: this\r\n---\r\n{{input}} $ARGUMENTS {{ input }}\r\n{{input}}\r\n",
        "plain.md": b"No input \xff " + value.encode(),
        "utf16.md": "Broken".encode("utf-16"),
        "README.md": "About these commands.",
        "sub/deep.md": "Not a command.",
    }
    write_files(workspace / "_commands", files)
    (workspace / "_commands/store.md").symlink_to(home / ".gcontext/.env")
    async with connected(our_server(workspace)) as agent:
        prompts = await agent.prompts()
        assert {name: len(prompt.arguments) for name, prompt in prompts.items()} == {"a": 1, "plain": 0}
        assert prompts["a"].description == "Use: this"
        given = r'\1 "{{input}}"'
        assert await agent.prompt("a", input=given) == f"{given} $ARGUMENTS {{{{ input }}}}\n{given}"
        assert re.fullmatch("No input . «CRM_API_KEY»", await agent.prompt("plain"))
        write_files(workspace, {"_commands/a.md": "Now {{input}}."})
        assert await agent.prompt("a") == "Now ."
        with pytest.raises(MCPError, match="no command"):
            await agent.prompt("store")
