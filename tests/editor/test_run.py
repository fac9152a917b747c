"""Run, Stop, and the way from inline code to a command."""

import re

import pytest
from playwright.sync_api import expect

from tests.editor.vscode.sample import INVOICES, KEY
from tests.editor.vscode.window import click, exactly
from tests.support.runs import header, survivors, write_wheel
from tests.support.scratch import gcontext

WAITS = """\
import subprocess, sys, time

subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)", "a-grandchild"])
print("waiting now", flush=True)
time.sleep(600)
"""


def grandchildren(editor):
    return [pid for pid, line in editor.command_lines().items() if line.endswith("a-grandchild")]


def test_run_shows_the_buffer_with_dependencies_and_scrubbed_secrets(window):
    window.open("billing/leak.py", "import os\n\nimport six\n")
    window.keyboard.press("Control+End")
    window.paste('print("key:", os.environ["BILLING_API_KEY"], six.__name__)\n')
    window.click_lens("Run")
    expect(window.output).to_contain_text("key: «BILLING_API_KEY» six")
    expect(window.output).to_contain_text("exit code 0")
    expect(window.output).not_to_contain_text(KEY)


def test_a_failure_shows_its_traceback_and_a_second_run_replaces_it(window):
    window.open("billing/fails.py", "raise SystemError(6 * 7)\n")
    window.command("gcontext: Run")
    expect(window.output).to_contain_text(re.compile("SystemError: 42.*exit code 1"))
    window.keyboard.press("Control+a")
    window.paste("print(7 * 8)\n")
    window.command("gcontext: Run")
    expect(window.output).to_contain_text(re.compile("56.*exit code 0"))
    expect(window.output).not_to_contain_text("SystemError")
    expect(window.page.locator(".terminal-wrapper")).to_have_count(1)


def press_ctrl_c(window):
    window.page.locator(".terminal-wrapper.active").click()
    window.keyboard.press("Control+c")


STOPS = {
    "status bar": lambda window: click(window.stop_button),
    "lens": lambda window: window.click_lens("Stop"),
    "panel": lambda window: click(window.page.locator(".panel .title .codicon-debug-stop")),
    "ctrl-c": press_ctrl_c,
    "closing the view": lambda window: window.command("Terminal: Kill the Active Terminal Instance"),
}


@pytest.mark.parametrize("way", STOPS)
def test_stop_ends_the_process_tree(window, way):
    window.open("billing/waits.py", WAITS)
    window.click_lens("Run")
    expect(window.output).to_contain_text("waiting now")
    [grandchild] = grandchildren(window.editor)
    STOPS[way](window)
    expect(window.stop_button).to_be_hidden()
    expect(window.lens("Stop")).to_be_hidden()
    window.until(lambda: not survivors(str(grandchild)))


def test_runs_at_the_same_time_are_told_apart(window):
    window.open("billing/first.py", WAITS)
    window.double_click_lens("Run")
    expect(window.output).to_contain_text("waiting now")
    window.command("gcontext: Run")
    expect(window.page.locator(".tabs-list")).to_contain_text("billing/first.py (2)")
    window.open("billing/second.py", WAITS)
    window.command("gcontext: Run")
    expect(window.page.locator(".tabs-list")).to_contain_text("billing/second.py")
    expect(window.stop_button).to_contain_text("3 runs")  # The double click started one.

    click(window.page.locator(".editor-actions").get_by_role("button", name="Stop This File"))
    expect(window.stop_button).to_contain_text("2 runs")
    click(window.stop_button)
    window.pick("billing/first.py (2)")
    expect(window.stop_button).to_have_text(exactly("Stop billing/first.py"))
    window.restart_server()
    expect(window.stop_button).to_be_hidden()
    expect(window.notification("")).to_be_hidden()


def test_installing_is_shown_with_its_failure_and_a_refresh_upgrades(window):
    vendor = window.folder / "vendor"
    vendor.mkdir()
    settings = '[tool.uv]\nno-index = true\nfind-links = ["vendor"]'
    window.open("upgrades.py", header("gamma", more=settings) + 'import gamma\n\nprint("has", gamma.VERSION)\n')
    window.command("gcontext: Run")
    expect(window.output).to_contain_text(re.compile("gamma.*could not start"))
    window.dismiss("could not build")
    write_wheel(vendor, "gamma", "1.0")
    window.command("gcontext: Run")
    expect(window.output).to_contain_text(re.compile("Installing dependencies.*has 1.0.*exit code 0"))
    write_wheel(vendor, "gamma", "2.0")
    window.command("gcontext: Run with Refreshed Dependencies")
    expect(window.output).to_contain_text(re.compile("has 2.0.*exit code 0"))


def test_the_editors_terminal_has_the_command_line(window):
    window.command("Terminal: Create New Terminal")
    expect(window.output).to_contain_text(re.compile(r"[$#]"))
    # The tests' own gcontext-ls is on the PATH too, so only the extension's part of it is kept.
    window.keyboard.type('PATH="${PATH##*:}" gcontext-ls secrets list\n')
    expect(window.output).to_contain_text("CRM_ACCESS_TOKEN")


def test_closing_the_window_ends_the_process_tree(editor, folder, window):
    with editor.window(folder) as other:
        other.open("billing/waits.py", WAITS)
        other.click_lens("Run")
        expect(other.output).to_contain_text("waiting now")
        [grandchild] = grandchildren(editor)
    window.until(lambda: not survivors(str(grandchild)))


def test_a_script_that_prints_without_end_blocks_neither_checks_nor_stop(window):
    window.open("billing/floods.py", 'import os\n\nwhile True:\n    print("more " * 20)\n')
    window.click_lens("Run")
    expect(window.output).to_contain_text("more more")
    window.go_to(2)
    window.paste('print(os.environ["BILLING_API_KEY"])')
    expect(window.squiggles()).to_have_count(1)
    click(window.stop_button)
    expect(window.output).to_contain_text("was stopped")


def test_arguments_are_remembered_for_each_script(window):
    window.open("billing/invoices.py")
    window.click_lens("Run with arguments…")
    window.answer("Run invoices.py", "'Ada Lovelace' --all")
    expect(window.output).to_contain_text("['Ada Lovelace', '--all'] with a key of length 32")

    window.restart_server()
    window.command("gcontext: Run with Arguments…")
    expect(window.input).to_have_value("'Ada Lovelace' --all")
    window.answer("Run invoices.py", "'unclosed")
    expect(window.notification("quote")).to_be_visible()

    window.open("billing/other.py", INVOICES)
    window.command("gcontext: Run with Arguments…")
    expect(window.prompt).to_contain_text("Run other.py")
    expect(window.input).to_have_value("")


def test_a_lone_file_with_a_header_runs(window, tmp_path):
    window.open(tmp_path / "lone.py", header("six") + 'import six\n\nprint("alone with", six.__name__)\n')
    window.click_lens("Run")
    expect(window.output).to_contain_text("alone with six")
    expect(window.lens("Promote to command")).to_be_hidden()


def test_run_on_a_command_asks_for_its_input(window):
    window.open("_commands/greet.md")
    window.click_lens("Run")
    window.answer("Run /greet", "Grace O'Malley")
    expect(window.output).to_contain_text("Hello, Grace O'Malley")


def test_run_selection_with_a_module(window):
    window.open("notes.py", 'print("not", "this")\nimport six; print("has", six.__name__)\n')
    window.go_to(2)
    window.keyboard.press("Shift+End")
    window.command("gcontext: Run Selection")
    window.pick_modules("Run", "billing")
    expect(window.output).to_contain_text("has six")
    expect(window.output).not_to_contain_text("not this")


def test_from_an_untitled_buffer_to_a_script_to_a_command(window):
    window.command("File: New Untitled Text File")
    expect(window.tab).to_contain_text("Untitled")
    window.paste('"""Count the days. Read-only."""\n\nimport yaml\n\nprint("days:", yaml.safe_load("7"))\n')
    window.command("gcontext: Run")
    window.pick_modules("Run")
    expect(window.output).to_contain_text("exit code")

    window.click_lens("Save as script")
    window.pick_modules("Save as script", "billing")
    window.answer("Save as script", "billing/count_days.py")
    expect(window.tab).to_contain_text("count_days.py")
    assert "pyyaml" in (window.folder / "billing/count_days.py").read_text()

    window.click_lens("Promote to command")
    expect(window.input).to_have_value("count-days")
    window.answer("1/2")
    expect(window.input).to_have_value(re.compile("^Count the days"))
    window.answer("2/2")
    expect(window.notification("reconnect")).to_be_visible()
    expect(window.tab).to_contain_text("count-days.md")

    files = ["_commands/count-days.md", "_commands/count-days.py"]
    assert 'path="/_commands/count-days.py"' in (window.folder / files[0]).read_text()
    assert gcontext("check", *files, cwd=window.folder).returncode == 0
    assert gcontext("run", files[1], cwd=window.folder).stdout == "days: 7\n"
