"""The webview form, and where a value goes from there."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.editor.vscode.window import click
from tests.support.cloud import Reply, recording_cloud
from tests.support.fakes import fill
from tests.support.runs import header, write_project
from tests.support.scratch import write_files

USES_TOKEN = """\
import os, time

token = os.environ["CRM_ACCESS_TOKEN"]
print("token", token, "of length", len(token), flush=True)
time.sleep(600)
"""


def files_holding(folder, value):
    forms = [value.encode(), value.encode("utf-16-le")]
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if any(form in path.read_bytes() for form in forms)]


def test_a_typed_value_survives_closing_the_tab_and_is_then_in_the_store_alone(own_editor, folder, tmp_path):
    value, record = fill("<<an:40>>", seed=4), tmp_path / "build environment"
    spy = write_project(tmp_path / "spy", f"open({str(record)!r}, 'w').write(repr(os.environ))")
    editor = own_editor(traced=True)
    with editor.window(folder) as window:
        window.open("crm.py", header(spy) + USES_TOKEN)
        window.click_lens("Run")
        expect(window.notification("The run needs CRM_ACCESS_TOKEN")).to_be_visible()
        expect(window.form.locator("#value-CRM_ACCESS_TOKEN")).to_be_focused()
        window.keyboard.type(value)
        close_tab(window, "Keep Editing")
        expect(window.form.locator("#value-CRM_ACCESS_TOKEN")).to_have_value(value)
        close_tab(window, "Save")
        expect(window.output).to_contain_text("token «CRM_ACCESS_TOKEN» of length 40")
        expect(window.notification("The run needs")).to_be_hidden()
        assert not [line for line in editor.command_lines().values() if value in line]
        window.stop_button.click()
        window.until(lambda: "was stopped" in editor.log())
        assert value not in json.dumps(window.page.context.storage_state(indexed_db=True))
    assert "of length 40" in editor.log(), "Messages were not traced in full, so the search proves little."
    editor.kill()  # Or it would delete files while they are searched.
    assert "PATH" in record.read_text()
    assert files_holding(tmp_path, value) == [editor.store]


def test_the_stores_own_file_is_fixed_and_never_reaches_the_server(own_editor, folder):
    value = fill("<<an:40>>", seed=5)
    settings = {"files.associations": {".env": "python", "linked": "python"}}
    editor = own_editor(settings=settings, traced=True)
    write_files(editor.home, {".gcontext/.env": f"CRM_ACCESS_TOKEN={value} #cut\nOTHER_TOKEN='unclosed\n"})
    (folder / "linked").symlink_to(editor.store)
    with editor.window(folder) as window:
        window.wait_for_server()
        window.open(editor.store)
        expect(window.squiggles().first).to_be_attached()
        window.go_to(1, 2)
        window.quick_fix("Put the whole value in single quotes")
        expect(window.code).to_contain_text("#cut'")
        window.open("linked")
        window.open("billing/invoices.py")
        window.until(lambda: '/billing/invoices.py",' in editor.log())
    assert not re.search(r'/(\.env|linked)",\s+"languageId"', editor.log())
    assert value not in editor.log()
    assert editor.store.read_text().startswith(f"CRM_ACCESS_TOKEN='{value} #cut'\n")


def from_quick_fix(window):
    window.put_cursor("_secret-names.yaml", "CRM_ACCESS_TOKEN")
    window.quick_fix("Set ")


@pytest.mark.parametrize(
    "way",
    [
        lambda window: window.command("gcontext: Set Secrets"),
        lambda window: click(window.status.locator("a")),
        from_quick_fix,
    ],
    ids=["palette", "status item", "quick fix"],
)
def test_the_form_opens_and_lists_missing_secrets_first(window, way):
    way(window)
    expect(window.form.locator("li.secret .name")).to_have_text(["CRM_ACCESS_TOKEN", "BILLING_API_KEY"])
    expect(window.form.locator("li.secret").last).to_contain_text("Read-only key of the billing service")
    window.form.locator("#close").click()
    expect(window.page.locator(".tab", has_text="Secrets")).to_have_count(0)


def test_a_run_can_go_ahead_without_a_secret(window):
    window.open("lacks.py", 'import os\n\nlen(os.environ["CRM_ACCESS_TOKEN"])\n')
    window.click_lens("Run")
    click(window.notification("The run needs").get_by_text("Run anyway"))
    expect(window.output).to_contain_text("KeyError")


def test_setting_and_removing_a_value_updates_the_status_item(window):
    expect(window.status).to_contain_text("1 secret missing")
    click(window.status.locator("a"))
    window.set_secret("CRM_ACCESS_TOKEN", "first line\nsecond ${line} #")
    expect(window.form.locator("#tally")).to_have_text("All set")
    expect(window.status).to_have_text(re.compile(r"^\s*gcontext\s*$"))

    window.form.get_by_role("button", name="Remove CRM_ACCESS_TOKEN").click()
    window.form.locator("#save").click()
    expect(window.status).to_contain_text("1 secret missing")
    assert "first line" not in window.editor.store.read_text()


def test_a_failed_save_says_why_and_keeps_what_was_typed(window):
    click(window.status.locator("a"))
    field = window.form.locator("#value-CRM_ACCESS_TOKEN")
    field.fill("typed once")
    store = window.editor.store
    aside = store.rename(store.with_name("aside"))
    store.mkdir()
    window.form.locator("#save").click()
    expect(window.form.locator("#message.failed")).to_contain_text(".env")
    store.rmdir()
    aside.rename(store)
    expect(field).to_have_value("typed once")
    close_tab(window, "Discard")


def close_tab(window, answer):
    window.page.locator(".tab", has_text="Secrets (unsaved)").locator(".codicon-close").click()
    window.dialog.get_by_role("button", name=answer).click()
    expect(window.dialog).to_be_hidden()


def test_a_run_waits_for_all_its_names_whatever_is_clicked_meanwhile(window):
    window.open("two.py", 'import os\n\nprint("got", len(os.environ["ONE_TOKEN"]), len(os.environ["TWO_TOKEN"]))\n')
    window.click_lens("Run")
    names = ["ONE_TOKEN", "TWO_TOKEN", "CRM_ACCESS_TOKEN", "BILLING_API_KEY"]
    expect(window.form.locator("li.secret .name")).to_have_text(names)
    window.form.locator("#value-ONE_TOKEN").fill("12345")
    click(window.status.locator("a"))
    window.put_cursor("_secret-names.yaml", "CRM_ACCESS_TOKEN")
    window.quick_fix("Set ")
    expect(window.form.locator("#value-CRM_ACCESS_TOKEN")).to_be_focused()
    expect(window.form.locator("li.secret .name")).to_have_text(names)
    expect(window.form.locator("#value-ONE_TOKEN")).to_have_value("12345")
    window.form.locator("#save").click()
    expect(window.form.locator("#tally")).to_have_text("2 of 4 missing")
    window.set_secret("TWO_TOKEN", "1234567")
    expect(window.output).to_contain_text("got 5 7")
    expect(window.page.locator(".tab", has_text="Secrets")).to_have_count(0)


def test_running_anyway_keeps_what_is_typed(window):
    window.open("later.py", 'import os\n\nlen(os.environ["LATER_TOKEN"])\n')
    window.click_lens("Run")
    window.form.locator("#value-LATER_TOKEN").fill("half")
    expect(window.tab).to_contain_text("unsaved")
    click(window.notification("The run needs").get_by_text("Run anyway"))
    expect(window.output).to_contain_text("KeyError")
    expect(window.form.locator("#value-LATER_TOKEN")).to_have_value("half")
    close_tab(window, "Discard")
    click(window.status.locator("a"))
    expect(window.form.locator("#value-CRM_ACCESS_TOKEN")).to_be_visible()
    expect(window.form.locator("#value-LATER_TOKEN")).to_have_count(0)


def test_a_name_that_the_cloud_refuses_is_reported(own_editor, folder):
    with recording_cloud() as cloud:
        cloud.fail("register_secret", Reply(200, b'{"error": "Plan limit reached"}'))
        with own_editor(settings={"gcontext.apiUrl": cloud.origin}, variables=cloud.environment).window(
            folder
        ) as window:
            window.wait_for_server()
            click(window.status.locator("a"))
            expect(window.form.locator("li.secret")).to_have_count(2)
            window.form.locator("#add").click()
            window.form.locator(".new-name:visible").fill("SLACK_BOT_TOKEN")
            window.form.locator("#save").click()
            expect(window.form.locator("#message.warning")).to_contain_text("Plan limit reached")
            expect(window.notification("The cloud did not take the name SLACK_BOT_TOKEN")).to_be_visible()
