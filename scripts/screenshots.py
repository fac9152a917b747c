"""Takes the pictures in docs/images from real VS Code. Run it as `.venv/bin/python -m scripts.screenshots`."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.editor.vscode.editor import Editor, launch_browser, package_extension
from tests.support.fakes import fill
from tests.support.runs import write_store
from tests.support.scratch import REPOSITORY, gcontext, write_files

IMAGES = REPOSITORY / "docs/images"
APPEARANCE = {"viewport": {"width": 1180, "height": 720}, "device_scale_factor": 1.5}
SETTINGS = {
    "breadcrumbs.enabled": False,
    "editor.hover.above": False,
    "editor.lightbulb.enabled": "off",
    "editor.occurrencesHighlight": "off",
    "editor.scrollBeyondLastLine": False,
    "window.commandCenter": False,
    "workbench.colorTheme": "Dark Modern",
    "workbench.layoutControl.enabled": False,
}

SCRIPT = '''\
# /// script
# dependencies = ["httpx>=0.28"]
# ///
"""List overdue invoices. Read-only."""

import os

import httpx

url = httpx.URL("https://billing.example.com/invoices")
query = "key=" + os.environ["BILLING_API_KEY"]
print(f"Fetching {url}?{query}")
'''
PROMOTED = {
    "crm/find_member.py": '"""Find a member by name."""\n',
    "github/open_reviews.py": '"""List waiting reviews."""\n',
}
WORKSPACE = PROMOTED | {
    "_secret-names.yaml": (
        "BILLING_API_KEY: Read-only key for invoices and payments\n"
        "CRM_ACCESS_TOKEN: Reads and edits contacts\n"
        "GITHUB_TOKEN: Read-only, for the club's repositories\n"
    ),
    "billing/module.yaml": "description: Invoices\nsecrets:\n  - BILLING_API_KEY\n",
    "billing/overdue.py": SCRIPT,
    "crm/module.yaml": "description: Members\nsecrets:\n  - CRM_ACCESS_TOKEN\n",
    "github/module.yaml": "description: Repositories\nsecrets:\n  - GITHUB_TOKEN\n",
}


def shoot_editor(window):
    window.command("gcontext: Focus on Workspace View")
    window.expand("billing")
    window.open("billing/overdue.py")
    window.click_lens("Run")
    expect(window.output).to_contain_text("«BILLING_API_KEY»")
    expect(window.output).to_contain_text("exit code 0")
    window.put_cursor("billing/overdue.py", "print")
    window.hover("printed-secret")
    expect(window.lens("Stop")).to_be_hidden()
    window.page.screenshot(path=IMAGES / "editor.png")


def shoot_form(window):
    window.tidy()
    window.status.click()
    window.form.locator("#value-CRM_ACCESS_TOKEN").fill(fill("<<an:32>>"))
    window.page.mouse.move(0, 0)
    window.page.screenshot(path=IMAGES / "secrets-form.png", animations="disabled")


def main():
    with tempfile.TemporaryDirectory() as scratch, launch_browser() as browser:
        editor = Editor(Path(scratch, "editor"), browser, settings=SETTINGS)
        editor.install(package_extension())
        write_store(editor.home, BILLING_API_KEY=fill("<<an:32>>", 1), GITHUB_TOKEN=fill("<<an:32>>", 2))
        folder = write_files(Path(scratch, "club"), WORKSPACE)
        for script in PROMOTED:
            gcontext("promote", script, cwd=folder, env={"HOME": str(editor.home)}).check_returncode()
        with editor, editor.window(folder, **APPEARANCE) as window:
            window.wait_for_server()
            shoot_editor(window)
            shoot_form(window)


if __name__ == "__main__":
    main()
