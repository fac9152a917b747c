"""Sign-in, pull and push, against a server on loopback."""

import json
import re
import socket

import pytest
from playwright.sync_api import expect

from tests.editor.vscode.sample import GREET, KEY, WORKSPACE
from tests.editor.vscode.window import click
from tests.support.cloud import recording_cloud
from tests.support.runs import write_store
from tests.support.scratch import write_files


@pytest.fixture
def cloud():
    with recording_cloud() as server:
        server.put({f"/{path}": text for path, text in WORKSPACE.items()})
        yield server


def test_sign_in_with_a_token_then_pull_push_merge_and_delete(own_editor, cloud, tmp_path):
    editor = own_editor(settings={"gcontext.apiUrl": cloud.origin}, traced=True)
    write_store(editor.home, BILLING_API_KEY=KEY)
    # A workspace cannot send the token elsewhere.
    redirect = json.dumps({"gcontext.apiUrl": f"{cloud.origin}/elsewhere"})
    folder = write_files(tmp_path / "empty", {".vscode/settings.json": redirect})
    with editor.window(folder) as window:
        window.command("gcontext: Pull from Cloud")
        expect(window.notification("Not signed in")).not_to_contain_text("`")
        window.choose("Not signed in", "Sign In")
        window.pick("Paste a token")
        expect(window.input).to_have_attribute("type", "password")
        window.answer("Sign in", cloud.token)
        window.dismiss("Signed in")

        window.command("gcontext: Pull from Cloud")
        expect(window.notification("Pulled")).to_be_visible()  # And no dialog.
        window.dismiss("Pulled")
        assert (folder / "_commands/greet.py").read_text() == GREET
        expect(window.status).to_contain_text("1 secret missing")

        window.open("_commands/greet.py")
        window.keyboard.press("Control+End")
        window.paste("# from the editor\n")
        window.command("gcontext: Push to Cloud")
        window.dialog.get_by_role("button", name="Save All").click()
        expect(window.dialog).to_contain_text("_commands/greet.py")
        assert not cloud.calls("write_file")
        window.dialog.get_by_role("button", name="Push").click()
        window.dismiss("ushed")
        assert cloud.files["/_commands/greet.py"] == GREET + "# from the editor\n"

        write_files(folder, {"billing/leak.py": f'key = "{KEY}"\n'})
        window.command("gcontext: Push to Cloud")
        window.dismiss("billing/leak.py")
        (folder / "billing/leak.py").unlink()

        cloud.put({"/billing/invoices.py": "print('theirs')\n"})
        write_files(folder, {"billing/invoices.py": "print('mine')\n"})
        window.command("gcontext: Show Cloud Status")
        window.dismiss("billing/invoices.py")
        window.command("gcontext: Pull from Cloud")
        window.choose("1 file has changed both here and in the cloud", "Merge")
        diff = window.page.locator(".monaco-diff-editor")
        expect(diff.locator(".editor.original")).to_contain_text("theirs")
        expect(diff.locator(".editor.modified")).to_contain_text("mine")
        click(window.page.locator(".editor-actions").get_by_role("button", name="Mark Resolved"))
        expect(diff).to_be_hidden()
        window.choose("is resolved", "Push to Cloud")
        window.dialog.get_by_role("button", name="Push", exact=True).click()
        window.dismiss("Pushed")
        assert cloud.files["/billing/invoices.py"] == "print('mine')\n"

        del cloud.files["/_commands/greet.md"]
        (folder / "billing/invoices.py").unlink()
        for remedy, outcome in (("with Deletions", "1 file has been deleted"), ("Restoring Deleted Files", "Pulled 1")):
            window.command("gcontext: Pull from Cloud")
            window.choose("deleted on one side", "Details")
            window.dialog.get_by_role("button", name=f"Pull from Cloud, {remedy}").click()
            window.dismiss(re.compile(f"(?=.*Pulled).*{outcome}"))
        assert not (folder / "_commands/greet.md").exists()
        (folder / "billing/invoices.py").unlink()
        window.command("gcontext: Push to Cloud, with Deletions")
        window.dialog.get_by_role("button", name="Push", exact=True).click()
        window.dismiss("Pushed")
        assert "/billing/invoices.py" not in cloud.files

    assert "gcontext.server.pull" in editor.log()
    assert cloud.token not in editor.log()
    assert not [request for request in cloud.requests if KEY in request.everything or "elsewhere" in request.everything]


def begin_sign_in(window):
    """Gives the browser's new tab, and the address that the editor was asked to open there."""
    asked = re.compile(r"http://[\d.:]+/\?cli_port=\d+&state=[\w-]+")
    earlier = set(asked.findall(window.editor.log()))
    window.command("gcontext: Sign In")
    with window.page.context.expect_page() as opened:
        window.pick("Sign in with a browser")
    window.page.bring_to_front()
    return opened.value, window.until(lambda: set(asked.findall(window.editor.log())) - earlier).pop()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_sign_in_with_a_browser_unregister_and_sign_out(own_editor, cloud, folder):
    cloud.names |= {"ONLY_IN_THE_CLOUD_KEY": "Registered elsewhere", "CRM_ACCESS_TOKEN": "", "MISTYPED_KEY": ""}
    editor = own_editor(settings={"gcontext.apiUrl": cloud.origin}, traced=True)
    with editor.window(folder) as window:
        expect(window.status).to_contain_text("2 secrets missing")
        _, address = begin_sign_in(window)
        window.choose("Waiting for you to sign in", "Cancel")
        window.until(lambda: not is_listening(int(re.search(r"cli_port=(\d+)", address)[1])))

        tab, address = begin_sign_in(window)
        tab.goto(address)  # code-server sends a loopback address through its proxy, and drops the query on the way.
        expect(tab.get_by_text("has your sign-in")).to_be_visible()
        assert cloud.token not in tab.url
        window.page.bring_to_front()
        expect(window.status).to_contain_text("4 secrets missing")

        window.command("gcontext: Set Secrets")
        window.form.get_by_role("button", name="Unregister CRM_ACCESS_TOKEN").click()
        window.form.locator("#save").click()
        expect(window.form.locator("#message")).to_contain_text("in this workspace and in the cloud")
        expect(window.form.locator("#value-CRM_ACCESS_TOKEN")).to_be_hidden()
        assert "CRM" not in (folder / "_secret-names.yaml").read_text()

        window.command("gcontext: Focus on Workspace View")
        expect(window.tree_item("MISTYPED_KEY")).to_be_visible()
        expect(window.tree_item("CRM_ACCESS_TOKEN")).to_be_hidden()
        window.click_until_taken("MISTYPED_KEY", "Unregister", window.dialog)
        window.dialog.get_by_role("button", name="Unregister").click()
        expect(window.form.locator("#value-MISTYPED_KEY")).to_be_hidden()  # The form follows what is done elsewhere.
        assert list(cloud.names) == ["ONLY_IN_THE_CLOUD_KEY"]

        window.command("gcontext: Sign Out")
        expect(window.status).to_contain_text("1 secret missing")
