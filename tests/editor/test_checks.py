"""Findings and fixes, as a person meets them."""

import re

import pytest
from playwright.sync_api import expect

from tests.editor.vscode.sample import GREET, GREET_COMMAND, KEY
from tests.support.fakes import fill
from tests.support.scratch import write_files

MISSPELT_HEADER = '# /// script\n# dependency = ["six>=1.16"]\n# ///\nimport six\n\nprint(six)\n'


@pytest.fixture(scope="module", autouse=True)
def problems_panel(module_window):
    module_window.command("Problems: Focus on Problems View")


@pytest.fixture(autouse=True)
def own_files_removed(window):
    """So that each test sees only its own findings in the panel."""
    before = set(window.folder.rglob("*"))
    yield
    window.tidy()
    for path in set(window.folder.rglob("*")) - before:
        if path.is_file():
            path.unlink()
            expect(window.problem(path.name)).to_have_count(0)


@pytest.mark.parametrize(
    ("path", "text", "fault", "rule", "mended"),
    [
        ("billing/header.py", MISSPELT_HEADER, "dependency", "header-", '# dependencies = ["six>=1.16"]'),
        ("crm/module.yaml", "secret:\n  - CRM_ACCESS_TOKEN\n", "secret", "manifest-", "secrets:"),
        ("_commands/hello.md", GREET_COMMAND + "\nBe kind to $ARGUMENTS.\n", "$ARG", "command-", "kind to {{input}}"),
    ],
    ids=["header", "manifest", "command"],
)
def test_each_kind_of_file_gets_a_finding_and_a_fix(window, path, text, fault, rule, mended):
    write_files(window.folder, {path: text})
    window.put_cursor(path, fault)
    expect(window.squiggles().first).to_be_attached()
    expect(window.problem(rule)).to_be_visible()
    window.quick_fix("")
    expect(window.code).to_contain_text(mended)
    expect(window.squiggles()).to_have_count(0)


def test_both_secret_rules_answer_unsaved_typing(window):
    window.open("billing/typed.py", 'import os\n\nkey = os.environ["BILLING_API_KEY"]\n')
    window.keyboard.press("Control+End")
    window.keyboard.type("print(key)\n")
    expect(window.problem("printed-secret")).to_contain_text("BILLING_API_KEY")
    window.paste(f'other = "{KEY}"\n')
    expect(window.problem("hardcoded-secret")).to_contain_text("BILLING_API_KEY")
    expect(window.page.locator(".markers-panel")).not_to_contain_text(KEY)


def test_a_fix_lands_rightly_after_a_bom_crlf_emoji_and_a_form_feed(window):
    before = '\ufeffimport os\r\n\x0c\r\nface = "😀😀"; key = os.environ["BILLING_API_KYE"]\r\n'
    window.open("billing/awkward.py", before)
    window.go_to(3, 38)
    window.quick_fix("BILLING_API_KEY")
    expect(window.code).to_contain_text('"BILLING_API_KEY"')
    window.save()
    assert (window.folder / "billing/awkward.py").read_bytes() == before.replace("KYE", "KEY").encode()


@pytest.mark.parametrize(
    ("path", "saved", "clean", "fix"),
    [
        ("_commands/crlf.md", GREET_COMMAND.replace("\n", "\r\n"), GREET_COMMAND, "LF"),
        ("_commands/all-crlf.md", GREET_COMMAND.replace("\n", "\r\n"), GREET_COMMAND, None),
        ("_commands/bom.py", f"\ufeff{GREET}", GREET, "byte order mark"),
    ],
    ids=["crlf", "crlf by fix all", "bom"],
)
def test_what_the_editor_hides_can_be_fixed_and_stays_fixed(window, path, saved, clean, fix):
    window.open(path, saved)
    expect(window.squiggles().first).to_be_attached()
    if saved.startswith("\ufeff"):
        # The fix is made on disk. To type before the editor has read the file again would be a conflict.
        with window.until_logged("Finished gcontext.server.applyFix"):
            window.quick_fix(fix)
    elif fix:
        window.quick_fix(fix)
    else:
        window.command("Fix All")
    expect(window.squiggles()).to_have_count(0)
    expect(window.page.locator(".statusbar")).not_to_contain_text(re.compile("CRLF|with BOM"))
    window.keyboard.press("Control+End")
    window.paste("# more\n")
    window.save()
    assert (window.folder / path).read_bytes() == f"{clean}# more\n".encode()


def test_findings_follow_other_files(window):
    window.open("_commands/later.md", GREET_COMMAND.replace("greet.py", "later.py"))
    expect(window.problem("command-missing-script")).to_be_visible()
    write_files(window.folder, {"_commands/later.py": GREET})
    expect(window.problem("command-missing-script")).to_have_count(0)
    (window.folder / "_commands/later.py").unlink()
    expect(window.problem("command-missing-script")).to_be_visible()
    (window.folder / "_commands/later.md").unlink()  # While it is open.
    expect(window.problem("command-missing-script")).to_have_count(0)


def test_findings_follow_an_unsaved_manifest(window):
    window.open("billing/needs.py", "import yaml\n\nprint(yaml)\n")
    expect(window.problem("script-undeclared-import")).to_be_visible()
    window.open("billing/module.yaml")
    window.go_to(3)
    window.paste("  - pyyaml>=6\n")
    expect(window.problem("script-undeclared-import")).to_have_count(0)


@pytest.mark.parametrize("is_open", [False, True])
def test_a_fix_to_another_file_is_saved(window, is_open):
    write_files(window.folder, {"mail/module.yaml": "secrets:\n  - BILLING_API_KEY\n"})
    if is_open:
        window.open("mail/module.yaml")
    write_files(window.folder, {"mail/inbox.py": 'import os\n\nkey = os.environ["MAILBOX_PASSWORD"]\n'})
    window.put_cursor("mail/inbox.py", "MAILBOX_PASSWORD")
    window.quick_fix("module.yaml")
    window.until(lambda: "- MAILBOX_PASSWORD" in (window.folder / "mail/module.yaml").read_text())
    expect(window.problem("secret-undeclared")).to_have_count(0)


def test_files_that_are_not_open_are_checked(window):
    write_files(window.folder, {"billing/closed.py": fill('token = "ghp_<<crc>>"\n')})
    expect(window.problem("closed.py")).to_be_visible()
    expect(window.problem("hardcoded-secret")).to_be_visible()
    (window.folder / "billing/closed.py").unlink()
    expect(window.problem("closed.py")).to_have_count(0)


def test_fix_all(window):
    window.open("_commands/all.md", GREET_COMMAND + "\nFirst $ARGUMENTS, then {{ input }}.\n")
    expect(window.squiggles()).to_have_count(2)
    window.command("Fix All")
    expect(window.code).to_contain_text("First {{input}}, then {{input}}.")


def test_a_quick_fix_silences_a_line(window):
    write_files(window.folder, {"billing/loud.py": 'import os\n\nprint(os.environ["BILLING_API_KEY"])\n'})
    window.put_cursor("billing/loud.py", "os.environ")
    window.quick_fix("Ignore printed-secret")
    expect(window.code).to_contain_text("# gcontext: ignore[printed-secret]")
    expect(window.problem("printed-secret")).to_have_count(0)


def test_move_to_secret_store(window):
    value = fill("ghp_<<crc>>", seed=1)
    write_files(window.folder, {"billing/pasted.py": f'token = "{value}"\n'})
    window.put_cursor("billing/pasted.py", value)
    window.quick_fix("secret store")
    expect(window.code).to_contain_text('token = os.environ["GITHUB_')
    expect(window.notification("rotate")).to_be_visible()
    assert value in window.editor.store.read_text()
    window.until(lambda: "os.environ" in (window.folder / "billing/pasted.py").read_text())
