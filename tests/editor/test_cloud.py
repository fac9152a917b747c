"""Sign-in, pull and push, against a server on loopback."""

import json
import re
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from tests.editor.vscode.sample import GREET, KEY, WORKSPACE
from tests.support.cloud import recording_cloud
from tests.support.runs import write_store
from tests.support.scratch import write_files


@pytest.fixture
def cloud():
    with recording_cloud() as server:
        server.put({f"/{path}": text for path, text in WORKSPACE.items()})
        yield server


def test_sign_in_with_a_token_then_pull_push_and_compare_a_conflict(own_editor, cloud, tmp_path):
    editor = own_editor(settings={"gcontext.apiUrl": cloud.origin}, traced=True)
    write_store(editor.home, BILLING_API_KEY=KEY)
    # A workspace cannot send the token elsewhere.
    redirect = json.dumps({"gcontext.apiUrl": f"{cloud.origin}/elsewhere"})
    folder = write_files(tmp_path / "empty", {".vscode/settings.json": redirect})
    with editor.window(folder) as window:
        window.command("gcontext: Sign In")
        window.pick("Paste a token")
        expect(window.input).to_have_attribute("type", "password")
        window.answer("Sign in", cloud.token)
        window.dismiss("Signed in")

        window.command("gcontext: Pull from Cloud")
        window.dismiss("ulled")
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
        window.page.get_by_role("button", name="Compare").click()
        diff = window.page.locator(".monaco-diff-editor")
        expect(diff.locator(".editor.original")).to_contain_text("theirs")
        expect(diff.locator(".editor.modified")).to_contain_text("mine")

    assert "gcontext.server.pull" in editor.log()
    assert cloud.token not in editor.log()
    assert not [request for request in cloud.requests if KEY in request.everything or "elsewhere" in request.everything]


def test_sign_in_with_a_browser_and_out_again(own_editor, cloud, folder):
    cloud.names["ONLY_IN_THE_CLOUD_KEY"] = "Registered elsewhere"
    editor = own_editor(settings={"gcontext.apiUrl": cloud.origin}, traced=True)
    with editor.window(folder) as window:
        expect(window.status).to_contain_text("2 secrets missing")
        window.command("gcontext: Sign In")
        with window.page.context.expect_page():
            window.pick("Sign in with a browser")
        # code-server sends a loopback address through its proxy, and drops the query on the way.
        port, state = window.until(lambda: re.search(r"cli_port=(\d+)&state=([\w-]+)", editor.log())).groups()
        urlopen(f"http://127.0.0.1:{port}/?state={state}&token={cloud.token}").close()
        window.page.bring_to_front()
        expect(window.status).to_contain_text("3 secrets missing")
        window.command("gcontext: Sign Out")
        expect(window.status).to_contain_text("2 secrets missing")
