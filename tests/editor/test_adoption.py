"""A folder of loose scripts becomes a workspace, with no terminal."""

from playwright.sync_api import expect

from tests.editor.vscode.window import click
from tests.support.loose_folder import billing_service, write_loose_folder
from tests.support.runs import snapshot

OFFER = "has scripts that use keys"


def test_from_nothing_to_checked_running_and_promoted(own_editor, tmp_path):
    folder = tmp_path / "globex"
    with billing_service() as (address, seen), (editor := own_editor()).window(write_folder(folder, address)) as window:
        before = snapshot(folder)
        window.choose(OFFER, "Show the Plan")
        expect(window.dialog).to_contain_text("with 13 scripts")
        expect(window.dialog).to_contain_text("python-dotenv==1.0.1")
        assert snapshot(folder) == before
        click(window.dialog.get_by_role("button", name="Adopt"))
        expect(window.notification("no findings")).to_be_visible()

        window.command("gcontext: Focus on Workspace View")
        expect(window.tree_item("module.yaml")).to_contain_text("serves every script")
        window.open("open_invoices.py")
        window.click_lens("Run")
        expect(window.output).to_contain_text("Globex,1000,in-1,250")
        assert seen == [f"Bearer {key_in(folder)}"]

        window.click_lens("Promote to command")
        window.answer("1/2")
        window.answer("2/2")
        expect(window.tab).to_contain_text("open-invoices.md")
        assert before.items() <= snapshot(folder).items()
        assert key_in(folder) not in editor.log()


def test_the_offer_is_made_once(editor, tmp_path):
    folder = write_folder(tmp_path / "declined")
    with editor.window(folder) as window:
        window.choose(OFFER, "No, Thanks")
        window.restart_server()
        # The plan comes after any second offer would have, and it is the same again after Cancel.
        window.command("gcontext: Start a Workspace")
        expect(window.dialog).to_contain_text("with 13 scripts")
        expect(window.notification(OFFER)).to_be_hidden()
        click(window.dialog.get_by_role("button", name="Cancel"))
        window.command("gcontext: Start a Workspace")
        expect(window.dialog).to_contain_text("Dependencies for every script")


def write_folder(folder, *address):
    write_loose_folder(folder, *address)
    return folder


def key_in(folder):
    return (folder / ".env").read_text().split()[0].removeprefix("BILLING_API_KEY=")
