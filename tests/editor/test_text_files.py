"""Files of other kinds than Python, YAML and Markdown."""

from playwright.sync_api import expect

from tests.support.fakes import fill
from tests.support.scratch import write_files


def test_a_shell_script_is_checked_and_an_ignored_env_file_is_neither_flagged_nor_traced(own_editor, folder):
    key = fill("sk_live_<<an:24>>")
    write_files(folder, {".gitignore": ".env\n", ".env": f"STRIPE_API_KEY={key}\n"})
    editor = own_editor(traced=True)
    with editor.window(folder) as window:
        window.open("deploy.sh", f"export STRIPE_API_KEY={key}\n")
        expect(window.squiggles().first).to_be_attached()
        window.go_to(1, 30)
        window.quick_fix("Ignore hardcoded-secret here")
        expect(window.squiggles()).to_have_count(0)
        window.open(".env")
        window.until(lambda: '/.env",' in editor.log())
        expect(window.squiggles()).to_have_count(0)
    assert '"text": "…"' in editor.log()
    assert key not in editor.log()
