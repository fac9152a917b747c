from contextlib import ExitStack
from pathlib import Path

from gcontext_ls.runner.cmd import cmd_command


def test_one_line_is_passed_as_it_is():
    assert cmd_command("echo %A%\n", ExitStack())[1:] == ["/d", "/s", "/c", '"echo %A%"']


def test_several_lines_become_a_batch_file_that_runs_them_all():
    with ExitStack() as until:
        batch = Path(cmd_command('set A=é\n"my tools/x.cmd" 1\r\necho %A%', until)[-1].strip('"'))
        lines = batch.read_bytes().decode().split("\r\n")
    assert lines == ["@echo off", "chcp 65001 >nul", "set A=é", 'call "my tools/x.cmd" 1', "echo %A%", ""]
    assert not batch.exists()
