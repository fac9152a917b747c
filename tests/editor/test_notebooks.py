"""VS Code's notebook editor."""

import json

from playwright.sync_api import expect

from tests.editor.vscode.window import exactly
from tests.support.fakes import fill
from tests.support.notebooks import code, markdown, notebook
from tests.support.scratch import write_files

READ = 'import os\nkey = os.environ["BILLING_API_KEY"]'


def open_notebook(window, name, text):
    file = write_files(window.folder, {name: text}) / name
    window._quick_open(str(file), exactly(name))
    return file


def cell(window, text):
    return window.page.locator(".notebookOverlay .code-cell-row").filter(has_text=text)


def squiggles(row):
    return row.locator(".squiggly-warning")


def enter(window, row):
    """Puts the cursor at the end of a cell."""
    window.retry(
        lambda timeout: row.locator(".view-lines").click(timeout=timeout), row.locator(".monaco-editor.focused")
    )
    window.keyboard.press("Control+End")


def test_squiggles_follow_cells_as_they_are_typed_moved_and_deleted(window):
    open_notebook(window, "typed.ipynb", notebook(markdown("# Billing"), READ, "display(key)"))
    shown, typed = cell(window, "display"), cell(window, "echo")
    expect(squiggles(shown)).to_have_count(1)
    enter(window, shown)
    window.command("Notebook: Insert Code Cell Below")
    expect(window.page.locator(".notebookOverlay .code-cell-row")).to_have_count(3)
    enter(window, window.page.locator(".notebookOverlay .code-cell-row.focused"))
    window.keyboard.type("!echo $key")
    expect(squiggles(typed)).to_have_count(1)
    enter(window, shown)
    window.command("Notebook: Move Cell Up")
    expect(squiggles(shown)).to_have_count(0)
    enter(window, cell(window, "environ"))
    window.command("Notebook: Delete Cell")
    expect(cell(window, "environ")).to_have_count(0)
    expect(squiggles(typed)).to_have_count(0)


def test_fixes_mask_a_result_and_clear_a_saved_output(window):
    token = fill("ghp_<<crc>>")
    file = open_notebook(window, "saved.ipynb", notebook(READ, "display(key)", code("whoami()", f"token {token}\n")))
    shown, leaky = cell(window, "display"), cell(window, "whoami")
    expect(squiggles(leaky)).to_have_count(1)
    enter(window, shown)
    window.quick_fix("Print whether it is set")
    expect(shown).to_contain_text("not set")
    enter(window, leaky)
    window.quick_fix("Clear this output")
    expect(squiggles(leaky)).to_have_count(0)
    _, masked, cleared = json.loads(file.read_text())["cells"]
    assert (masked["source"], cleared["outputs"]) == (['display("set" if key else "not set")'], [])
    expect(window.page.locator(".notebookOverlay .output-inner-container")).to_have_count(0)
