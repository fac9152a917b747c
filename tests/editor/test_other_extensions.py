"""What we offer to the Python extension and to the editor's agent, and what Restricted Mode withholds."""

import json
import subprocess

from playwright.sync_api import expect

from tests.editor.vscode.sample import KEY
from tests.editor.vscode.window import SERVER_STARTED
from tests.support.runs import write_store
from tests.support.scratch import write_files

WITH_AGENT = {"chat.disableAIFeatures": False}
# The Python extension is published only in a gallery, so this stands in for the one call that we make.
PYTHON_EXTENSION = {
    "package.json": json.dumps(
        {"publisher": "ms-python", "name": "python", "version": "1.0.0", "engines": {"vscode": "^1.91.0"}}
        | {"main": "main.js", "activationEvents": []}
    ),
    "main.js": """exports.activate = () => ({ environments: {
        updateActiveEnvironmentPath: async (path, resource) =>
            require("fs").writeFileSync(resource.fsPath + ".interpreter", path),
    } });""",
}


def test_the_python_extension_is_offered_the_scripts_interpreter(own_editor, folder, tmp_path):
    write_files(tmp_path / "editor/extensions/ms-python.python-1.0.0", PYTHON_EXTENSION)
    chosen = folder / "billing/invoices.py.interpreter"
    with own_editor().window(folder) as window:
        window.open("billing/invoices.py")
        window.command("gcontext: Use This Script's Interpreter")
        window.choose("environment is ready", "Use Interpreter")
        interpreter = window.until(lambda: chosen.exists() and chosen.read_text())
    subprocess.run([interpreter, "-c", "import six"], check=True)


def test_without_the_python_extension_the_interpreter_is_named(window):
    window.open("billing/invoices.py")
    window.command("gcontext: Use This Script's Interpreter")
    expect(window.notification("interpreter is")).to_contain_text("bin/python")


def list_mcp_servers(window, expected="Add Server"):
    window.retry(lambda timeout: window.command("MCP: List Servers"), window.row(expected))


def test_restricted_mode_checks_but_runs_and_offers_nothing_until_trusted(own_editor, folder):
    trace = folder / "ran"
    script = f'import os\n\nopen({str(trace)!r}, "w")\nprint(os.getenv("BILLING_API_KEY"))\n'
    editor = own_editor(asks_for_trust=True, settings=WITH_AGENT)
    write_store(editor.home, BILLING_API_KEY=KEY)
    with editor.window(folder) as window:
        window.dialog.get_by_role("button", name="No, I don't trust").click()
        window.open("billing/untrusted.py", script)
        expect(window.squiggles()).to_have_count(1)
        window.command("gcontext: Pull from Cloud")
        expect(window.notification("Restricted Mode")).to_be_visible()
        window.command("Notifications: Clear All Notifications")
        list_mcp_servers(window)
        expect(window.row("gcontext")).to_be_hidden()
        window.keyboard.press("Escape")

        window.click_lens("Run")
        window.choose("Restricted Mode", "Manage Trust")
        assert not trace.exists()
        with window.until_logged(SERVER_STARTED):
            window.page.get_by_role("button", name="Trust", exact=True).click()
        window.keyboard.press("Escape")
        window.open("billing/untrusted.py")
        window.command("gcontext: Run")
        window.until(trace.exists)
        list_mcp_servers(window, "gcontext")


def test_the_editors_agent_can_start_the_mcp_server(own_editor, folder):
    editor = own_editor(settings=WITH_AGENT)
    with editor.window(folder) as window:
        expect(window.status).to_contain_text("missing")
        list_mcp_servers(window, "gcontext")
        window.pick("gcontext")
        window.pick("Start Server")
        expect(window.page.locator(".panel .view-lines")).to_contain_text("Discovered")
        assert any(line.endswith(f"mcp --workspace {folder}") for line in editor.command_lines().values())
