"""Debugging with secrets masked, typed input, and the list of past runs."""

from playwright.sync_api import expect

from tests.editor.test_run import WAITS, grandchildren
from tests.editor.vscode.sample import KEY
from tests.editor.vscode.window import click
from tests.support.fakes import fill
from tests.support.runs import survivors, write_store
from tests.support.scratch import gcontext

PASSWORD = fill("<<an:14>>", 7)
FETCHES = """\
import getpass
import os

import six

key = os.environ["BILLING_API_KEY"]
headers = {"Authorization": f"Bearer {key}"}
name = input("Name: ")
word = getpass.getpass("Word: ")
print("Hello,", name, len(word), six.__name__)
raise PermissionError(f"refused {headers}")
"""


def set_breakpoint(window, line):
    window.go_to(line)
    window.keyboard.press("F9")
    expect(window.page.locator(".editor-instance .codicon-debug-breakpoint")).to_be_visible()


def variable(window, name):
    return window.page.locator(".debug-variables .monaco-list-row").filter(has_text=f"{name} =").first


def toolbar(window, button):
    return window.page.locator(f".debug-toolbar .codicon-debug-{button}")


def type_line(window, prompt, text):
    expect(window.output).to_contain_text(prompt)
    window.page.locator(".terminal-wrapper.active").click()
    window.keyboard.type(f"{text}\n")


def test_a_breakpoint_shows_masks_and_no_log_holds_a_value(own_editor, folder):
    editor = own_editor(traced=True)
    write_store(editor.home, BILLING_API_KEY=KEY)
    with editor.window(folder) as window:
        window.wait_for_server()
        window.open("billing/fetches.py", FETCHES)
        set_breakpoint(window, 8)
        window.click_lens("Debug")
        expect(variable(window, "key")).to_contain_text("'«BILLING_API_KEY»'")
        expect(variable(window, "headers")).to_contain_text("'Bearer «BILLING_API_KEY»'")

        window.command("Debug Console: Focus on Debug Console View")
        expect(window.page.locator(".repl .monaco-editor.focused")).to_be_visible()
        window.keyboard.insert_text("'got ' + key")
        window.keyboard.press("Enter")
        expect(window.page.locator(".repl .monaco-list")).to_contain_text("'got «BILLING_API_KEY»'")

        click(toolbar(window, "continue"))
        window.command("Terminal: Focus on Terminal View")
        type_line(window, "Name:", "Ada")
        type_line(window, "Word:", PASSWORD)
        expect(window.output).to_contain_text("Hello, Ada 14 six")
        expect(window.page.locator(".exception-widget")).to_contain_text("Bearer «BILLING_API_KEY»")
        expect(variable(window, "word")).to_contain_text("«hidden: a typed password»")
        click(toolbar(window, "continue"))
        expect(window.output).to_contain_text("exit code 1")
        expect(toolbar(window, "stop")).to_be_hidden()
        window.until(lambda: '"event": "terminated"' in editor.log())
        assert not [value for value in (KEY, PASSWORD) if value in window.page.content()]
    assert "got «BILLING_API_KEY»" in editor.log()
    written = [path for path in editor.folder.rglob("*") if path.is_file() and path != editor.store]
    logs = [path for path in written if not path.is_relative_to(editor.environments) and ".cache" not in path.parts]
    assert [path for path in logs if any(value.encode() in path.read_bytes() for value in (KEY, PASSWORD))] == []


def test_f5_needs_no_configuration_and_restart_and_stop_end_the_tree(window):
    window.open("billing/waits.py", WAITS)
    window.keyboard.press("F5")
    expect(window.output).to_contain_text("waiting now")
    [first] = grandchildren(window.editor)
    click(toolbar(window, "restart"))
    [second] = window.until(lambda: set(grandchildren(window.editor)) - {first})
    click(toolbar(window, "stop"))
    window.until(lambda: not survivors(f"{first} {second}"))
    expect(toolbar(window, "stop")).to_be_hidden()
    expect(window.stop_button).to_be_hidden()
    assert not (window.folder / ".vscode").exists()


def test_debugging_repeats_the_arguments_of_the_latest_run(window):
    window.open("billing/echoes.py", "import sys\n\nprint(sys.argv[1:], 'debugpy' in sys.modules)\n")
    window.click_lens("Run with arguments…")
    window.answer("Run echoes.py", "ada")
    expect(window.output).to_contain_text("['ada'] False")
    expect(window.stop_button).to_be_hidden()
    window.click_lens("Debug")
    expect(window.output).to_contain_text("['ada'] True")
    expect(toolbar(window, "stop")).to_be_hidden()
    window.command("Debug: Start Without Debugging")
    expect(window.output).to_contain_text("[] False")


def test_a_script_that_cannot_be_debugged_says_why_and_leaves_no_session(window):
    window.open("billing/broken.py", "# /// script\n# [tool.gcontext]\n# timeout = 0\n# ///\n")
    window.click_lens("Debug")
    expect(window.notification("must be a number")).to_be_visible()
    expect(toolbar(window, "stop")).to_be_hidden()
    expect(window.dialog).to_be_hidden()


def test_the_side_view_lists_runs_from_a_terminal(window):
    window.command("gcontext: Focus on Runs View")
    gcontext("run", "billing/invoices.py", KEY, cwd=window.folder, env={"HOME": str(window.editor.home)})
    row = window.tree_item("billing/invoices.py «BILLING_API_KEY»")
    expect(row).to_contain_text("terminal")
    click(row)
    expect(window.tab).to_contain_text("invoices.py")
