"""Connecting an agent."""

import json
import subprocess

from playwright.sync_api import expect


def test_connect_an_agent_and_disconnect_it(editor, folder):
    skill = folder / ".claude/skills/greet/SKILL.md"
    with editor.window(folder) as window:
        window.wait_for_server()
        window.command("gcontext: Connect an Agent…")
        window.pick("Claude Code")
        expect(window.dialog).to_contain_text("Create .claude/skills/greet/SKILL.md")
        assert not skill.exists()
        window.dialog.get_by_role("button", name="Connect").click()
        window.dismiss("Connected Claude Code")
        launcher = json.loads((folder / ".mcp.json").read_text())["mcpServers"]["gcontext"]["command"]
        assert subprocess.check_output([launcher, "--version"], text=True).startswith("gcontext-ls")

        window.open("_commands/greet.md")
        window.keyboard.press("Control+End")
        window.paste("Be brief.\n")
        window.save()
        window.until(lambda: "Be brief." in skill.read_text())

        window.command("gcontext: Disconnect an Agent…")
        expect(window.page.locator(".quick-input-widget .label-description").first).to_have_text("connected")
        window.pick("Claude Code")
        window.dialog.get_by_role("button", name="Disconnect").click()
        window.dismiss("Disconnected")
    assert not (folder / ".claude").exists()
    assert not (folder / ".mcp.json").exists()
