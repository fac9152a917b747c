import gc
import weakref
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcontext_ls.db.project import MemoryProject
from gcontext_ls.db.query import Input, incremental_query, query
from gcontext_ls.db.sources import PythonSource, source_of
from gcontext_ls.rules.engine import check_source


class Sheet:
    def __init__(self, *numbers):
        self.cells = [Input(number) for number in numbers]
        self.memos = {}
        self.runs = []

    @query
    def is_even(self, index):
        self.runs.append("is_even")
        return self.cells[index].get() % 2 == 0

    @query
    def chosen(self):
        self.runs.append("chosen")
        return self.cells[1].get() if self.is_even(0) else self.inverse()

    @query
    def inverse(self):
        return 1 / self.cells[2].get()

    @query
    def guarded(self):
        try:
            return self.chosen()
        except ZeroDivisionError:
            return None

    @incremental_query
    def history(self, previous):
        return [*(previous or []), self.cells[0].get()]


def test_a_query_runs_again_only_for_what_it_read():
    sheet = Sheet(0, 5, 1)
    assert sheet.chosen() == 5
    sheet.cells[2].set(4)
    assert sheet.chosen() == 5
    assert sheet.runs == ["chosen", "is_even"]
    sheet.cells[0].set(1)
    assert sheet.chosen() == 0.25


def test_an_equal_result_stops_a_change_from_spreading():
    sheet = Sheet(0, 5, 1)
    sheet.chosen()
    sheet.cells[0].set(2)
    assert sheet.chosen() == 5
    assert sheet.runs == ["chosen", "is_even", "is_even"]


def test_a_failure_is_not_kept():
    sheet = Sheet(1, 5, 0)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            sheet.chosen()
    sheet.cells[2].set(2)
    assert sheet.chosen() == 0.5


def test_an_incremental_query_is_given_its_previous_result():
    sheet = Sheet(1)
    sheet.history()
    sheet.cells[0].set(2)
    assert sheet.history() == [1, 2]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), st.booleans())))
def test_a_result_after_any_changes_equals_a_fresh_one(changes):
    sheet = Sheet(0, 0, 0)
    for index, number, is_asked in changes:
        sheet.cells[index].set(number)
        if is_asked:
            assert sheet.guarded() == Sheet(*(cell.get() for cell in sheet.cells)).guarded()


def test_a_finding_follows_an_edit_to_another_file():
    project = MemoryProject({"m/s.py": 'import os\nos.environ["ACME_API_KEY"]\n', "m/module.yaml": ""})
    script = source_of(project.file("m/s.py"))

    def is_undeclared():
        return "secret-undeclared" in [finding.code for finding in check_source(script)]

    assert is_undeclared()
    project.file("m/module.yaml").set("secrets:\n  - ACME_API_KEY\n")
    assert not is_undeclared()


HEAD_LINES = [
    "#!/usr/bin/env python", "# coding: utf-8", "# /// script", "#/// script", "# ///", "# /// ", "#", "", '"""',
    '# dependencies = ["httpx"]', 'dependencies = ["httpx"]', "import yaml", "def main():", "    x = (", "y = 1",
]  # fmt: skip


@given(st.lists(st.lists(st.sampled_from(HEAD_LINES), max_size=12).map("\n".join), max_size=3))
def test_reading_only_the_head_of_a_text_changes_no_finding(texts):
    file = MemoryProject({"m/s.py": ""}).file("m/s.py")
    for text in texts:
        file.set(text)
        with patch.object(PythonSource, "head", PythonSource.text):
            from_whole_text = check_source(source_of(MemoryProject({"m/s.py": text}).file("m/s.py")))
        assert check_source(source_of(file)) == from_whole_text


def test_a_file_changes_its_kind_with_its_shebang():
    file = MemoryProject({"tool": "echo\n"}).file("tool")
    assert not isinstance(source_of(file), PythonSource)
    file.set("#!/usr/bin/env python3\n")
    assert isinstance(source_of(file), PythonSource)


def test_a_file_that_nothing_rests_on_is_freed():
    project = MemoryProject({"m/s.py": "import os\nprint(os.environ)\n"})
    file = weakref.ref(held := project.file("m/s.py"))
    check_source(source_of(held))
    del held
    gc.collect()
    assert file() is None
