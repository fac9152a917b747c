"""A second client's workspace, from its first run to values of its own, with no terminal."""

import json

import pytest
from playwright.sync_api import expect

from tests.editor.vscode.window import click
from tests.support.fakes import fill
from tests.support.scratch import gcontext, write_files

KEY_A, KEY_B = fill("<<an:30>>", seed=1), fill("<<an:20>>", seed=2)
FILES = {
    "_secret-names.yaml": "CRM_TOKEN: Read-only\nMODEL_TOKEN: Our own\nCLIENT: Its name\n",
    "report.py": (
        'import os\n\ntoken = os.environ["CRM_TOKEN"]\n'
        'print(os.environ["CLIENT"], len(token), len(os.environ["MODEL_TOKEN"]))\n'
    ),
}


@pytest.fixture
def editor(own_editor, tmp_path):
    editor, acme = own_editor(traced=True), write_files(tmp_path / "acme", FILES)
    for name in ("CRM_TOKEN", "MODEL_TOKEN"):
        gcontext("secrets", "set", name, cwd=acme, stdin=KEY_A, env={"HOME": str(editor.home)}).check_returncode()
    return editor


def profile_item(window):
    return window.page.locator(".statusbar-item[id$='.profile']")


def test_a_second_client_gets_a_profile_from_the_form_and_switches_back(editor, tmp_path):
    with editor.window(write_files(tmp_path / "globex", FILES)) as window:
        expect(profile_item(window)).to_have_text("default")
        window.command("gcontext: Set Secrets")
        window.set_secret("CRM_TOKEN", KEY_B)
        expect(window.form.locator("#message")).to_contain_text(f"CRM_TOKEN is also used by {tmp_path / 'acme'}")
        window.form.locator("#save-apart").click()
        expect(window.form.locator("#profile")).to_have_text("Profile: globex")
        expect(profile_item(window)).to_have_text("globex")

        window.form.get_by_role("button", name="Use the default's value MODEL_TOKEN").click()
        window.form.locator("#value-CLIENT").fill("Globex")
        window.form.locator(".secret", has_text="CLIENT").get_by_label("A setting").check()
        window.form.locator("#save").click()
        expect(window.form.locator("#tally")).to_have_text("All set")
        expect(window.form.locator(".secret", has_text="MODEL_TOKEN")).to_contain_text("Linked to default")

        window.open("report.py")
        window.click_lens("Run")
        expect(window.output).to_contain_text("Globex 20 30")
        expect(window.output).to_contain_text("Running report.py with the profile globex")
        window.put_cursor("report.py", "CRM_TOKEN")
        expect(window.hover("on this machine")).to_contain_text("in the profile globex")
        click(profile_item(window).locator("a"))
        expect(window.row("default")).to_be_visible()
        click(window.row("default"))
        expect(profile_item(window)).to_have_text("default")
    assert editor.store.read_text().count(KEY_A) == 2


def test_a_run_asks_whose_values_it_means_and_an_import_keeps_them_off_the_wire(editor, tmp_path):
    dotenv = f"CRM_TOKEN={KEY_B}\nMODEL_TOKEN={KEY_B}\nCLIENT=Globex\nLOOKBACK=1000\n"
    gcontext("secrets", "set", "CLIENT", stdin="Acme", env={"HOME": str(editor.home)}, cwd=tmp_path / "acme")
    with editor.window(write_files(tmp_path / "globex", FILES | {".env": dotenv})) as window:
        window.open("report.py")
        window.click_lens("Run")
        expect(window.notification("was stored for another workspace")).to_be_visible()
        window.dismiss("was stored for another workspace")

        window.command("gcontext: Import Secrets from .env")
        expect(window.input).to_have_value(str(window.folder / ".env"))
        click(window.prompt.get_by_role("button", name="OK"))
        expect(window.prompt.get_by_role("checkbox", name="CRM_TOKEN").last).to_be_checked()
        window.prompt.get_by_role("checkbox", name="LOOKBACK").last.check()
        window.answer("Import into the profile default")
        window.choose("The store has another value", "New Profile")
        expect(window.notification("Stored 3 secrets and 1 setting in the profile globex")).to_be_visible()
        window.click_lens("Run")
        expect(window.output).to_contain_text("Globex 20 20")
        window.until(lambda: "importEnv" in editor.log() and "globex ended with exit code 0" in editor.log())
    assert KEY_B not in editor.log()
    notes = json.loads((editor.home / ".gcontext/profiles.json").read_text())["profiles"]["globex"]
    assert [name for name, note in notes.items() if note["plain"]] == ["CLIENT"]
