import httpx

from tests.support.agent import connected, our_server
from tests.support.runs import fake_value


async def test_names_go_through_the_agent_and_values_do_not(workspace, store, value):
    known = {"name": "CRM_API_KEY", "description": "Read-only key", "present": True}
    new = {"name": "MAIL_API_KEY", "description": "Sends mail", "present": False}
    async with connected(our_server(workspace)) as agent:
        assert await agent.call("secrets") == {"all_set": True, "secrets": [known]}
        assert (await agent.call("secrets", action="register", name=new["name"], description="Sends mail"))["ok"]
        assert await agent.call("secrets") == {"all_set": False, "secrets": [new, known]}

        url = (await agent.call("setup_secrets"))["url"]
        assert url.startswith("http://127.0.0.1:")
        assert (await agent.call("setup_secrets"))["url"] == url
        page = httpx.get(url, trust_env=False).text
        assert "MAIL_API_KEY" in page
        assert value not in page
        assert await agent.call("setup_secrets", form=False) == {
            "added": ["MAIL_API_KEY"],
            "already_present": ["CRM_API_KEY"],
        }
        typed, origin = {"MAIL_API_KEY": fake_value()}, url.partition("/?")[0]
        httpx.post(url, json={"values": typed}, headers={"Origin": origin}, trust_env=False).raise_for_status()
        assert (await agent.call("secrets"))["all_set"]
        assert (await agent.call("run_shell", command="echo $MAIL_API_KEY"))["stdout"] == "«MAIL_API_KEY»\n"

        assert (await agent.call("secrets", action="unregister", name="CRM_API_KEY"))["removed"]
        assert not (await agent.call("secrets", action="unregister", name="CRM_API_KEY"))["removed"]
        assert store.values() == {"CRM_API_KEY": value} | typed

        pasted = fake_value()
        for arguments in [
            {"action": "register", "name": "MAIL_API_KEY", "value": pasted},
            {"action": "register", "name": pasted},
            {"action": pasted},
            {"action": "register"},
        ]:
            assert pasted not in await agent.refusal("secrets", **arguments)


async def test_tools_say_what_they_may_do(workspace):
    async with connected(our_server(workspace)) as agent:
        hints = {tool.name[5:]: tool.annotations for tool in (await agent.client.list_tools()).tools}
        assert "Never ask for a secret's value" in agent.client.instructions
    read_only = {name for name, hint in hints.items() if hint.read_only_hint}
    assert read_only == {"check", "glob", "grep", "list_dir", "read_file", "wait_run"}
    harmless = {name for name, hint in hints.items() if not hint.read_only_hint and not hint.destructive_hint}
    assert harmless == {"promote", "setup_secrets"}
