"""Promoting scripts of each kind, running their commands, and keeping a copy in step."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.promotable import FILES, SAMPLES
from tests.support.scratch import gcontext, write_files


@pytest.mark.parametrize("name", SAMPLES)
def test_a_promoted_command_runs_from_its_lens(window, name):
    write_files(window.folder, FILES)
    window.open(f"tools/{name}.py")
    window.click_lens("Promote to command")
    window.answer("1/2")
    window.answer("2/2")
    expect(window.tab).to_contain_text(f"{name}.md")
    expect(window.lens("Promote to command")).to_be_hidden()
    window.click_lens("Run")
    if typed := SAMPLES[name].typed:
        expect(window.prompt).to_contain_text(f"Usage: /{name} ")
        window.answer(f"Run /{name}", typed)
    expect(window.output).to_contain_text(SAMPLES[name].output)


def test_promoting_again_remembers_and_asks(window):
    write_files(window.folder, {"tools/again.py": "print(1)\n"})
    gcontext("promote", "tools/again.py", "--name", "mine", "--description", "My words", cwd=window.folder)
    copy = window.folder / "_commands/mine.py"
    copy.write_text("print('repaired')\n")
    window.open("_commands/mine.md")
    expect(window.squiggles()).to_have_count(1)  # The server has seen the new files.
    window.open("tools/again.py")
    window.command("gcontext: Promote to Command…")
    expect(window.input).to_have_value("mine")
    window.input.fill("Not A Slug")
    expect(window.prompt).to_contain_text("not a plain slug")
    window.input.fill("mine")
    expect(window.prompt).to_contain_text("keeps its wording")
    window.answer("1/2")
    expect(window.input).to_have_value("My words")
    window.answer("2/2")
    window.dialog.get_by_role("button", name="Update").click()
    expect(window.dialog).to_contain_text("agent's repair")
    assert "repaired" in copy.read_text()
    window.dialog.get_by_role("button", name="Discard").click()
    expect(window.tab).to_contain_text("mine.md")
    assert "print(1)" in copy.read_text()


def test_a_repair_is_compared_and_kept(window):
    original = write_files(window.folder, {"tools/drifts.py": "print('broken')\n"}) / "tools/drifts.py"
    gcontext("promote", "tools/drifts.py", cwd=window.folder)
    copy = window.folder / "_commands/drifts.py"
    copy.write_text(copy.read_text().replace("broken", "repaired"))
    window.put_cursor("_commands/drifts.md", "/tools/drifts.py")
    window.quick_fix("Compare the original with the copy")
    expect(window.tab).to_contain_text("copy ↔ original")
    expect(window.page.locator(".monaco-diff-editor")).to_contain_text(re.compile("repaired.*broken"))
    window.put_cursor("_commands/drifts.md", "/tools/drifts.py")
    window.quick_fix("Update the original from the copy")
    expect(window.notification("Updated tools/drifts.py")).to_be_visible()
    assert original.read_text() == "print('repaired')\n"
    expect(window.squiggles()).to_have_count(0)
