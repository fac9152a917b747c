"""Secrets that cross files. The projects are model-written and model-labelled: `# leak` marks each finding's line."""

import random
import re
from pathlib import Path

import pytest

from gcontext_ls.db.project import MemoryProject
from gcontext_ls.db.sources import source_of
from gcontext_ls.rules.engine import check_source
from gcontext_ls.semantic.environ import needed_variables
from gcontext_ls.semantic.taint import analysis
from gcontext_ls.text import line_at
from gcontext_ls.workspace.disk_project import DiskProject
from tests.support.printed import edited
from tests.support.rules import findings, marked
from tests.support.scratch import write_files


def sections(text, mark):
    pieces = re.split(rf"(?m)^{mark} (.*)\n", text)
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))


PROJECTS = {
    name: sections(text, "---")
    for path in sorted((Path(__file__).parent / "projects").glob("*.txt"))
    for name, text in sections(path.read_text(), "===").items()
}


def printed(project, path):
    return [each for each in check_source(source_of(project.file(path))) if each.code == "printed-secret"]


def results(project, path):
    """All that a check says of a file, in a form that two projects can share."""
    source = source_of(project.file(path))
    found = [
        each._replace(related=[(span, message, file and file.path) for span, message, file in each.related])
        for each in check_source(source)
    ]
    return found, {name: each.required for name, each in needed_variables(source).items()}


@pytest.mark.parametrize("name", PROJECTS)
def test_project(name):
    files = PROJECTS[name]
    project = MemoryProject(files)
    for path, text in files.items():
        lines = [line_at(text, each.span.start).of(text) for each in printed(project, path)]
        assert lines == [line for line in text.splitlines() if line.endswith("# leak")], path


@pytest.mark.parametrize("seed", range(4))
def test_a_check_after_edits_in_any_order_equals_a_fresh_one_with_no_prefilter(seed, monkeypatch):
    rng = random.Random(seed)
    for original in rng.sample(list(PROJECTS.values()), 25):
        files = dict(original)
        project = MemoryProject(original)
        kept = {path: project.file(path) for path in files}
        for _ in range(6):
            path = rng.choice(list(files))
            text = files[path] or "x = 1\n"
            files[path] = rng.choice([edited(text, rng), edited(text, rng), f"# Moved.\n{text}", original[path]])
            kept[path].set(files[path])
            for checked in rng.sample(list(files), rng.randint(1, len(files))):
                found = results(project, checked)
                with monkeypatch.context() as patch:
                    patch.setattr(analysis, "may_import_a_secret", lambda source: True)
                    assert found == results(MemoryProject(files), checked), files


CONFIG = (
    'import os\n\nKEY = os.environ["ACME_API_KEY"]\n\n\ndef unused():\n    return 1\n\n\ndef name():\n    return 2\n'
)


@pytest.mark.parametrize(
    ("old", "new", "is_rechecked"),
    [
        ("return 1", "return os.environ['OTHER_TOKEN']", False),
        ("return 2", "return 2  # A comment.", False),
        ('KEY"]', 'KEY"]  # A comment.', False),
        ("import os", "import os\nimport sys\n\nOTHER = 1", False),
        ("return 2", "return KEY", True),
        ("ACME_API_KEY", "OTHER_API_KEY", True),
    ],
)
def test_only_a_change_to_what_a_file_uses_rechecks_it(old, new, is_rechecked, monkeypatch):
    project = MemoryProject({"config.py": CONFIG, "main.py": "from config import KEY, name\nprint(len(KEY), name())\n"})
    main, config = project.file("main.py"), project.file("config.py")
    assert not printed(project, main.path)
    before = analysis._analyse(source_of(main))
    config.set(CONFIG.replace(old, new))
    assert (analysis._analyse(source_of(main)) is not before) == is_rechecked


def test_a_large_module_is_followed_only_if_it_reads_a_secret_by_name():
    padding = "# A long comment.\n" * 3000
    files = {"config.py": CONFIG + padding, "ui.py": f"def show(value):\n    print(value)\n{padding}"}
    text = "import ui\nfrom config import KEY\nui.show(KEY)\nprint(KEY)\n"
    assert marked(text, "main.py", files, only="printed") == [("printed-secret", "print(KEY)")]


def test_a_package_that_pip_put_beside_the_script_is_not_followed(tmp_path):
    text = "import config, vendor\nprint(vendor.KEY)\nprint(config.KEY)\n"
    record = {"vendor-1.dist-info/RECORD": "vendor/__init__.py,,\n"}
    write_files(tmp_path, {"main.py": text, "config.py": CONFIG, "vendor/__init__.py": CONFIG, **record})
    found = printed(DiskProject(tmp_path, is_workspace=False), "main.py")
    assert [each.span.of(text) for each in found] == ["print(config.KEY)"]


def test_a_sink_in_another_file_is_reported_at_the_call_with_a_fix_there():
    ui = "def show(label, value):\n    print(label, value)\n"
    config = 'import os\nKEY = os.environ["ACME_API_KEY"]\n'
    text = 'import ui\nfrom config import KEY\nui.show("key", KEY)\n'
    [found] = findings(text, "main.py", {"ui.py": ui, "config.py": config}, only="printed")
    assert found.message.startswith("`ACME_API_KEY` is printed in ui.py, by way of `KEY` and `show()`.")
    assert [(each.file.path, each.span.of(each.file.text)) for each in found.related] == [
        ("config.py", 'os.environ["ACME_API_KEY"]'),
        ("ui.py", "print(label, value)"),
    ]
    assert [edit.text for edit in found.fixes[0].edits] == ['"set" if KEY else "not set"']
