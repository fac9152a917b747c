import json

import pytest

from gcontext_ls.cli.main import main
from gcontext_ls.store.store import Store
from tests.support.fakes import fill
from tests.support.scratch import REPOSITORY, gcontext, write_files

MISSPELT = '# /// script\n# requires_python = ">=3.11"  # why\n# ///\n'


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run_in_folder(files, *arguments):
        monkeypatch.chdir(write_files(tmp_path, files))
        exit_code = main(arguments)
        return exit_code, *capsys.readouterr()

    return run_in_folder


def test_json_counts_from_one_and_not_the_bom(run):
    exit_code, output, _ = run({"a/s.py": "\ufeff# 🙂\r\n" + MISSPELT}, "check", "--format", "json")
    (record,) = json.loads(output)
    assert exit_code == 1
    assert list(record) == ["path", "line", "column", "end_line", "end_column", "code", "severity", "message"]
    assert list(record.values())[:5] == ["a/s.py", 3, 3, 3, 18]


def test_text_shows_an_excerpt(run):
    lines = run({"s.py": MISSPELT}, "check")[1].splitlines()
    assert lines[0].startswith("s.py:2:3: warning[header-")
    assert lines[1:3] == ['    2 | # requires_python = ">=3.11"  # why', "      |   ^^^^^^^^^^^^^^^"]
    assert lines[-1] == "Checked 1 file: 1 warning. `--fix` repairs 1."


def test_colour_can_be_forced(run, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[1;33mwarning" in run({"s.py": MISSPELT}, "check")[1]


def test_excerpts_mask_secrets_and_control_codes(run):
    stored, vendor, password, beside = (fill(slot, 1) for slot in ("<<an:20>>", "ghp_<<crc>>", "<<pw>>", "<<low:18>>"))
    Store.default().set({"ACME_API_KEY": stored})
    line = f'print(os.environ["A_TOKEN"], "{stored}", "\x1b[2J", password="{password}")  # {vendor}'
    files = {
        "m/s.py": f"import os\n{line}\n",
        "m/module.yaml": f"secrets:\n  - ZED_API_KEY={beside}\n",
        "gcontext-ls.toml": 'ignore = ["hardcoded-secret"]',
    }
    output = run(files, "check")[1]
    assert "printed-secret" in output
    assert "ZED_API_KEY=•" in output
    assert not [value for value in (stored, vendor[:12], password, beside, "\x1b") if value in output]


def test_fix_repeats_and_keeps_comments_and_line_ends(run, tmp_path):
    broken = MISSPELT.replace("# /// script", "#/// script").replace("\n", "\r\n")
    exit_code, output, _ = run({"s.py": broken}, "check", "--fix")
    assert (exit_code, output) == (0, "Fixed 1 file. Checked 1 file: no findings.\n")
    assert (tmp_path / "s.py").read_bytes() == MISSPELT.replace("_", "-").replace("\n", "\r\n").encode()


def test_advice_alone_exits_zero(run):
    exit_code, output, _ = run({"_secret-names.yaml": "ACME_API_KEY: Read-only\n"}, "check")
    assert exit_code == 0
    assert "info[secret-no-value]" in output


def test_an_ordinary_project_gets_no_gcontext_advice(run):
    files = {"m/module.yaml": "name: [", "README.md": "$ARGUMENTS", "s.py": "import requests, sys\nsys.argv[1]\n"}
    assert run(files, "check", "--format", "json")[:2] == (0, "[]\n")


def test_a_script_with_no_extension_is_checked(run):
    assert run({"tool": "#!/usr/bin/env -S uv run --script\n" + MISSPELT, "data": b"\0\1"}, "check")[0] == 1


def test_a_workspace_is_checked_with_its_store_but_shows_none_of_it(run):
    value = fill("<<an:20>>", 2)
    write_files(Store.default().path.parent, {".env": f"ACME_API_KEY='{value}\n"})
    exit_code, output, _ = run({"_types.md": ""}, "check")
    assert exit_code == 1
    assert "env-unclosed-quote" in output
    assert value not in output


def test_one_unreadable_file_does_not_hide_the_others(run):
    files = {"a.py": "x = 1".encode("utf-16"), "b.py": MISSPELT}
    exit_code, output, errors = run(files, "check", "--format", "json", ".", "gone.py")
    assert exit_code == 2
    assert [record["path"] for record in json.loads(output)] == ["b.py"]
    assert "Save it as UTF-8" in errors
    assert "gone.py" in errors


@pytest.mark.parametrize(
    ("settings", "exit_code", "cause"),
    [
        ('ignore = ["header-"]', 0, ""),
        ('\ufeffexclude = [".\\\\a\\\\s.py"]\r\n', 0, ""),
        ('exclude = ["a"]', 0, ""),
        ('ignore = ["printed-secrets"]', 2, "Did you mean `printed-secret`?"),
        ('ignore = "header-"', 2, "must be a list"),
        ("ignores = []", 2, "unknown key"),
        ("ignore = [", 2, "not valid TOML"),
    ],
)
def test_settings(run, settings, exit_code, cause):
    result = run({"gcontext-ls.toml": settings, "a/s.py": MISSPELT}, "check", "a/s.py")
    assert result[0] == exit_code
    assert cause in result[2]


def test_rule_lists_and_explains(run):
    assert "printed-secret " in run({}, "rule")[1]
    assert "Bad, `" in run({}, "rule", "printed-secret")[1]
    assert run({}, "rule", "nonsense")[0] == 2


def test_the_rules_page_is_current(run):
    page = (REPOSITORY / "docs/rules.md").read_text(encoding="utf-8")
    assert page == run({}, "rule", "--all")[1], "run: gcontext-ls rule --all > docs/rules.md"


def test_the_example_has_no_finding():
    assert gcontext("check", "--format", "json", REPOSITORY / "examples").stdout == "[]\n"


def test_options_may_stand_between_paths(run):
    assert "Fixed 2 files" in run({"a.py": MISSPELT, "b.py": MISSPELT}, "check", "a.py", "--fix", "b.py")[1]


def test_broken_settings_do_not_hide_another_folder(run):
    files = {"a/gcontext-ls.toml": "ignore = [", "b/s.py": MISSPELT}
    exit_code, output, _ = run(files, "check", "--format", "json", "a", "b")
    assert (exit_code, [record["path"] for record in json.loads(output)]) == (2, ["b/s.py"])


def test_an_excluded_file_need_not_be_readable(run):
    assert run({"gcontext-ls.toml": 'exclude = ["s.py"]', "s.py": b"\0"}, "check", "--fix", "s.py")[0] == 0


def test_fix_follows_a_link_only_when_it_is_named(run, tmp_path):
    write_files(tmp_path, {"outside.py": MISSPELT, "project/a.py": ""})
    (tmp_path / "project/link.py").symlink_to("../outside.py")
    assert run({}, "check", "--fix", "project")[0] == 1
    assert (tmp_path / "outside.py").read_text() == MISSPELT
    assert run({}, "check", "--fix", "project/link.py")[0] == 0


def test_a_named_file_is_checked_or_refused(run):
    exit_code, output, _ = run({"a.sh": "echo hello\n"}, "check", "a.sh")
    assert (exit_code, output.strip()) == (0, "Checked 1 file: no findings.")
    exit_code, _, errors = run({"a.png": b"\x89PNG\0"}, "check", "a.png")
    assert exit_code == 2
    assert "a.png" in errors


def test_sarif_doubles_braces(run):
    files = {"_types.md": "", "_commands/a.md": "---\ndescription: A\n---\nUse {{ input }}.\n"}
    (sarif_run,) = json.loads(run(files, "check", "--format", "sarif")[1])["runs"]
    plain = [record["message"] for record in json.loads(run(files, "check", "--format", "json")[1])]
    assert any("{{input}}" in message for message in plain)
    assert [result["message"]["text"].format() for result in sarif_run["results"]] == plain
