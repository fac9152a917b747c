"""`promote` and `init`, and the example workspace that they wrote."""

import json
import shlex
import shutil

import pytest

from tests.support.promotable import FILES, SAMPLES
from tests.support.scratch import REPOSITORY, gcontext, write_files


def all_findings(folder):
    return json.loads(gcontext("check", "--format", "json", folder).stdout)


def test_a_new_workspace_checks_clean_and_runs(tmp_path):
    started = gcontext("init", "my space", cwd=tmp_path)
    assert started.stdout.endswith("Try: gcontext-ls run 'my space/hello/greet.py' Ada\n")
    assert all_findings(tmp_path / "my space") == []
    assert gcontext("run", "my space/_commands/greet.py", "Ada", cwd=tmp_path).stdout == "# Hello, Ada!\n"
    assert "nothing was changed" in gcontext("init", cwd=tmp_path / "my space").stdout


def test_promoted_script_checks_clean_and_runs(tmp_path):
    script = '"""Show the name."""\nimport six\nprint(six.__name__)\n'
    write_files(tmp_path, {"m/module.yaml": "dependencies:\n  - six>=1\n  - idna\n", "m/show_name.py": script})
    for _ in range(3):
        assert all_findings(tmp_path) == []
        assert gcontext("run", "m/show_name.py", cwd=tmp_path).stdout == "six\n"
    assert [each["code"] for each in all_findings(tmp_path)] == ["script-no-command"]
    assert "you have not opened it" in gcontext("promote", "show_name.py", cwd=tmp_path / "m").stderr
    done = gcontext("promote", "m/show_name.py", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "must reconnect" in done.stdout
    assert all_findings(tmp_path) == []
    assert gcontext("run", tmp_path / "_commands/show-name.py").stdout == "six\n"
    again = gcontext("promote", tmp_path / "m/show_name.py")
    assert again.returncode == 2
    assert "--update" in again.stderr


@pytest.mark.parametrize("name", SAMPLES)
def test_a_command_runs_by_its_name(tmp_path, name):
    write_files(tmp_path, {"_types.md": "", **FILES})
    assert gcontext("promote", f"tools/{name}.py", cwd=tmp_path).returncode == 0
    assert all_findings(tmp_path / "_commands") == []
    ran = gcontext("run", f"/{name}", *shlex.split(SAMPLES[name].typed), cwd=tmp_path / "tools")
    assert (ran.returncode, SAMPLES[name].output in ran.stdout) == (0, True)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["/two-argument"], "Did you mean /two-arguments?"),
        (["/two-arguments", "Ada", "Lovelace", "12"], "quotes"),
        (["/no-argument", "a"], "no input"),
    ],
)
def test_a_command_that_cannot_run_says_why(tmp_path, words, said):
    write_files(tmp_path, {"_types.md": "", **FILES})
    for name in ("two-arguments", "no-argument"):
        gcontext("promote", f"tools/{name}.py", cwd=tmp_path)
    ran = gcontext("run", *words, cwd=tmp_path)
    assert (ran.returncode, said in ran.stderr) == (2, True)


def test_a_repair_survives_an_update(tmp_path):
    write_files(tmp_path, {"_types.md": "", "a.py": "print(1)\n"})
    gcontext("promote", "a.py", "--name", "go", cwd=tmp_path)
    copy = tmp_path / "_commands/go.py"
    copy.write_text(copy.read_text().replace("1", "2"))
    assert "--keep-repair" in gcontext("promote", "a.py", "--update", cwd=tmp_path).stderr
    assert gcontext("promote", "a.py", "--keep-repair", cwd=tmp_path).returncode == 0
    assert ((tmp_path / "a.py").read_text(), all_findings(tmp_path)) == ("print(2)\n", [])


def test_promote_tells_of_faults_that_it_copied(tmp_path):
    write_files(tmp_path, {"_types.md": "", "a.py": "import mystery\n"})
    assert "script-undeclared-import" in gcontext("promote", tmp_path / "a.py").stderr


def test_promote_needs_a_workspace(tmp_path):
    done = gcontext("promote", write_files(tmp_path, {"a.py": "print(1)\n"}) / "a.py")
    assert done.returncode == 2
    assert "gcontext-ls init" in done.stderr


def test_the_example_has_no_finding_and_runs_offline():
    examples = REPOSITORY / "examples"
    assert all_findings(examples) == []
    script, offline = examples / "_commands/find-member.py", {"UV_OFFLINE": "1"}
    assert "| Chen Wei |" in gcontext("run", script, "CHEN", env=offline).stdout
    usage = gcontext("run", script, env=offline)
    assert (usage.returncode, usage.stdout) == (1, "Usage: find-member <name or email>\n")


def test_the_example_is_what_promote_writes(tmp_path):
    shutil.copytree(REPOSITORY / "examples", tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("_commands"))
    gcontext("promote", tmp_path / "members/find_member.py")
    for name in ("_commands/find-member.py", "_commands/find-member.md"):
        assert (tmp_path / name).read_text() == (REPOSITORY / "examples" / name).read_text()
