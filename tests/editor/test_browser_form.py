"""The secrets form in real Chromium: served by `secrets setup`, and as the webview gets it."""

import json
import subprocess
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from gcontext_ls.store import store
from gcontext_ls.store.form.page import render_page
from gcontext_ls.store.status import SecretStatus
from tests.support.fakes import fill
from tests.support.scratch import EXECUTABLE, write_files

MARKUP = "</script><img src=x onerror=alert(1)> <b>bold</b> $nonce"
WORKSPACE = {
    "_secret-names.yaml": f"GITHUB_TOKEN: Read-only\nJIRA_TOKEN: '{MARKUP}'\nSTRIPE_API_KEY: Restricted key\n",
    "stripe/module.yaml": "secrets:\n  - STRIPE_API_KEY\n",
}
STORED = {"GITHUB_TOKEN": "stored-github-value", "JIRA_TOKEN": "stored-jira-value"}
EDITOR_API = """
    window.posted = [];
    window.acquireVsCodeApi = () => ({
      postMessage: (message) => posted.push(message),
      setState: (state) => posted.push({ type: "state", state }),
    });
"""


@pytest.fixture
def page(chromium):
    """Any script error or breach of the page's policy fails the test."""
    context = chromium.new_context(viewport={"width": 900, "height": 720})
    context.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda route: route.abort())
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.faults = faults
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def setup(page, tmp_path):
    store.set_values(STORED)
    command = [*EXECUTABLE, "secrets", "setup", "--no-browser"]
    with subprocess.Popen(command, cwd=write_files(tmp_path, WORKSPACE), stdout=subprocess.PIPE, text=True) as process:
        try:
            page.goto(process.stdout.readline().strip())
            yield process
        finally:
            process.kill()


@pytest.fixture
def webview(page):
    statuses = [SecretStatus("A_TOKEN", "", (), True), SecretStatus("B_TOKEN", "", (), False)]
    page.evaluate(f"() => {{ {EDITOR_API} }}")
    page.set_content(render_page(statuses, focus="UNDECLARED_TOKEN", webview=True))
    return page


def test_it_lists_missing_names_first_and_holds_no_value(page, setup):
    expect(page.locator(".name")).to_have_text(["STRIPE_API_KEY", "GITHUB_TOKEN", "JIRA_TOKEN"])
    expect(page.locator(".state")).to_have_text(["Missing", "Set", "Set"])
    expect(page.locator(".modules").first).to_have_text("stripe")
    expect(page.locator(".description").last).to_have_text(MARKUP)
    assert "stored-" not in page.content()


def test_a_key_of_many_lines_is_masked_and_saved_by_keyboard(page, setup):
    key, entry = fill("<<pem>>\n"), page.get_by_label("STRIPE_API_KEY", exact=True)
    expect(entry).to_be_focused()
    page.keyboard.insert_text(key)
    expect(entry).to_have_css("-webkit-text-security", "disc")
    expect(page.locator(".secret .note").first).to_have_text("16 lines.")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(entry).to_have_css("-webkit-text-security", "none")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading")).to_have_text("Saved")
    assert setup.wait() == 0
    assert store.read_values() == STORED | {"STRIPE_API_KEY": key}
    assert page.evaluate("[localStorage.length, sessionStorage.length, document.cookie]") == [0, 0, ""]


def test_removal_is_explicit_and_can_be_undone(page, setup):
    for action in ("Remove GITHUB_TOKEN", "Remove JIRA_TOKEN", "Keep JIRA_TOKEN", "Save"):
        page.get_by_role("button", name=action).click()
    assert setup.wait() == 0
    assert store.read_values() == {"JIRA_TOKEN": STORED["JIRA_TOKEN"]}


def test_a_name_is_added_after_its_faults_are_shown(page, setup, tmp_path):
    page.get_by_role("button", name="Add a secret").click()
    row = page.locator(".secret").last
    row.get_by_label("New secret", exact=True).fill("typed-value")
    for name, description, fault in [
        ("slack token", "", "capitals"),
        ("JIRA_TOKEN", "", "already in the list"),
        ("SLACK_TOKEN", "typed-value", "holds its value"),
    ]:
        row.get_by_label("Name").fill(name)
        row.get_by_label("Description").fill(description)
        page.click("#save")
        expect(page.get_by_role("alert")).to_contain_text(fault)
    row.get_by_label("Description").fill("Can post")
    page.click("#save")
    assert setup.wait() == 0
    assert store.read_values()["SLACK_TOKEN"] == "typed-value"
    assert (tmp_path / "_secret-names.yaml").read_text().endswith("SLACK_TOKEN: Can post\n")


def test_closing_saves_nothing(page, setup):
    page.keyboard.type("typed-value")
    page.click("#close")
    assert setup.wait() == 0
    assert store.read_values() == STORED


def test_a_form_whose_server_is_gone_says_so(page, setup):
    setup.kill()
    setup.wait()
    page.keyboard.type("typed-value")
    page.click("#save")
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved")


def test_it_follows_the_system_and_the_editor_theme(page, setup):
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 248, 250)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(23, 25, 29)")
    page.evaluate("document.documentElement.style.setProperty('--vscode-editor-background', '#010203')")
    expect(page.locator("body")).to_have_css("background-color", "rgb(1, 2, 3)")


def test_a_webview_posts_what_was_typed_and_keeps_no_state(webview):
    webview.keyboard.type("typed-value")
    webview.click("#save")
    [message] = webview.evaluate("posted")
    assert (message["type"], json.loads(message["payload"])["values"]) == ("save", {"UNDECLARED_TOKEN": "typed-value"})
    webview.evaluate("postMessage({type: 'result', ok: false, message: 'Locked.'}, '*')")
    expect(webview.get_by_role("alert")).to_have_text("Locked.")
    expect(webview.locator("#value-UNDECLARED_TOKEN")).to_have_value("typed-value")
    webview.click("#save")
    webview.evaluate("postMessage({type: 'result', ok: true, message: ''}, '*')")
    expect(webview.locator("#value-UNDECLARED_TOKEN")).to_have_value("")
    webview.click("#close")
    assert [each["type"] for each in webview.evaluate("posted")] == ["save", "save", "close"]


def test_the_policy_runs_no_other_script(webview):
    webview.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
    assert webview.evaluate("window.ran") is None
    assert webview.faults.pop()
