"""`check` on notebooks."""

import json

import pytest

from gcontext_ls import disk
from gcontext_ls.cli.main import main
from tests.support.fakes import fill
from tests.support.notebooks import code, markdown, notebook, result
from tests.support.scratch import write_files

TOKEN, PASSWORD = fill("ghp_<<crc>>"), fill("<<pw>>")
LEAKY = notebook(
    markdown("# Title"),
    'import os\nkey = os.environ["ACME_API_KEY"]',
    code(f'x = 1\nprint(key); login(password="{PASSWORD}")', f"\x1b[1mgot\x1b[0m {TOKEN}"),
)


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    def run(text, *options):
        monkeypatch.chdir(write_files(tmp_path, {"a.ipynb": text}))
        return main(["check", *options]), *capsys.readouterr()

    return run


def test_text_names_the_cell_and_masks_its_excerpt(check):
    exit_code, output, _ = check(LEAKY)
    places = [line.partition(": ")[0] for line in output.splitlines() if line.startswith("a.ipynb")]
    assert (exit_code, places) == (1, ["a.ipynb:cell 3 output:1:5", "a.ipynb:cell 3:2:1", "a.ipynb:cell 3:2:29"])
    assert f'    2 | print(key); login(password="{"•" * len(PASSWORD)}")' in output
    assert f"    1 | got {'•' * len(TOKEN)}\n" in output
    assert "= cell 2, line 2: " in output


def test_json_and_sarif_give_the_place_in_the_file_and_the_cell(check):
    record = json.loads(check(LEAKY, "--format", "json")[1])[1]
    assert (record["cell"], record["cell_line"], record["section"]) == (3, 2, "cell 3")
    assert LEAKY.splitlines()[record["line"] - 1][record["column"] - 1 : record["end_column"] - 1] == "print(key)"
    found = json.loads(check(LEAKY, "--format", "sarif")[1])["runs"][0]["results"][0]
    assert found["message"]["text"].startswith("In cell 3 output: ")
    assert found["properties"] == {"cell": 3, "cell_line": 1}


def test_fix_clears_an_output_of_a_notebook_with_many_images(check, tmp_path, store):
    write_files(store.path.parent, {".env": f"GITHUB_TOKEN={TOKEN}\n"})
    picture = result({"image/png": fill("<<b64:1000>>") * 10_000})
    assert check(notebook(code("a", picture, TOKEN)), "--fix", "--skip-binary", "a.ipynb")[0] == 0
    assert (tmp_path / "a.ipynb").read_text() == notebook(code("a", picture))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"cells": [', "its JSON is broken at line 2"),
        ('{"cells": [\n<<<<<<< HEAD\n', "merge conflict"),
        ("[1]", "no list of `cells`"),
        ("[" * 100_000, "nested"),
    ],
    ids=["cut", "conflict", "other", "deep"],
)
def test_a_broken_notebook_gets_its_cause(check, text, cause):
    exit_code, _, errors = check(text)
    assert exit_code == 2
    assert cause in errors


@pytest.mark.parametrize("text", ["", '{"cells": [3, {"source": null, "outputs": [1, {"data": 2}]}], "metadata": 1}'])
def test_an_empty_or_odd_notebook_is_clean(check, text):
    assert check(text) == (0, "Checked 1 file: no findings.\n", "")


def test_a_huge_notebook_gets_the_limit(check, monkeypatch):
    monkeypatch.setattr(disk, "MAX_NOTEBOOK_BYTES", 1 << 20)
    exit_code, _, errors = check(notebook("#" * (1 << 20)))
    assert exit_code == 2
    assert "limit of 1 MiB" in errors
