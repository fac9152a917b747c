import re
import subprocess

import pytest
import skills_ref
import yaml
from skills_ref.validator import validate_metadata

from gcontext_ls.agents.skills import refresh_skills
from gcontext_ls.workspace.folder import Workspace
from tests.support.agent import connected, our_server
from tests.support.editor import Editor, eventually
from tests.support.scratch import gcontext, write_files

FOLDERS = {
    "claude-code": ".claude/skills",
    "cursor": ".cursor/skills",
    "codex": ".agents/skills",
    "copilot": ".github/skills",
}
SKILL = ".claude/skills/greet/SKILL.md"
STEP = 'Run `tool_run_script(path="/jobs/job.py")`.'
DELETES = 'import httpx\n\nhttpx.delete("https://example.com/members/7")\n'


@pytest.fixture
def refresh(root, store):
    return lambda: refresh_skills(Workspace(root), store)


def frontmatter(skill):
    return yaml.safe_load((skill / "SKILL.md").read_text().split("---\n")[1])


@pytest.mark.parametrize("client", FOLDERS)
def test_every_command_gives_a_valid_skill(client, root, connect, value):
    commands = {
        "Find_Member.md": '\ufeff---\r\ndescription: Find: "it" --- #1 \x07 {a}\r\n---\r\nGo.\r\n',
        f"{'long-' * 20}name.md": f"---\ndescription: {'word ' * 400}\n---\n",
        "123.md": b"No frontmatter \xff " + value.encode(),
        "find_member.md": "The same slug.",
        "日本.md": "No slug.",
        "README.md": "Not a command.",
    }
    write_files(root / "_commands", commands)
    assert len(connect(client).notes) == 2
    skills = sorted((root / FOLDERS[client]).iterdir())
    assert [skill.name for skill in skills] == ["123", "find-member", "greet", "long-" * 12 + "long"]
    assert [skills_ref.validate(skill) for skill in skills] == [[]] * 4
    assert "«CRM_API_KEY»" in (skills[0] / "SKILL.md").read_text()


def test_its_command_line_runs_with_secrets_injected_and_hidden(root, connect):
    connect("codex")
    line = re.search(r"```sh\n(.*)", (root / ".agents/skills/greet/SKILL.md").read_text())[1]
    shown = subprocess.check_output(line.replace("<input>", "Ada Lovelace"), shell=True, cwd=root, text=True)
    assert shown == "Hello, Ada Lovelace «CRM_API_KEY»\n"


def test_wording_stays_text_in_claude_code(root, connect):
    write_files(root, {"_commands/greet.md": "Take {{input}}. It costs $5!`date`\n```!\ndate\n```"})
    connect("claude-code")
    assert "Take $ARGUMENTS. It costs \\$5! `date`\n``` !\n" in (root / SKILL).read_text()


@pytest.mark.parametrize(
    ("name", "files", "writes"),
    [
        ("job", {"jobs/job.py": DELETES}, True),
        ("job", {"jobs/job.py": f'"""Read-only."""\n{DELETES}'}, True),
        ("job", {"jobs/job.py": "import helpers\n", "jobs/helpers.py": DELETES}, True),
        ("job", {"jobs/job.py": '"""Refund a charge."""'}, True),
        ("job", {"jobs/job.py": '"""Monthly billing. This writes to Stripe."""'}, True),
        ("stripe-refund", {"jobs/job.py": "pass"}, True),
        ("job", {}, True),
        ("job", {"_commands/job.md": 'Run `tool_run_shell(command="make")`.'}, True),
        ("job", {"jobs/job.py": '"""Find a member by email. It never writes."""'}, False),
        ("refund-totals", {"jobs/job.py": '"""Totals for each month. Read-only."""'}, False),
        ("list-refunds", {"jobs/job.py": "pass"}, False),
    ],
)
def test_a_script_that_writes_is_not_invoked_unasked(name, files, writes, root, connect):
    write_files(root, {f"_commands/{name}.md": STEP} | files)
    for client, folder in FOLDERS.items():
        connect(client)
        skill = root / folder / name
        if client == "codex":
            policy = skill / "agents/openai.yaml"
            assert policy.exists() == writes
            assert not writes or yaml.safe_load(policy.read_text()) == {"policy": {"allow_implicit_invocation": False}}
            assert skills_ref.validate(skill) == []
        else:
            fields = frontmatter(skill)
            assert fields.pop("disable-model-invocation", False) == writes  # The clients' addition to the format.
            assert validate_metadata(fields, skill) == []


def test_skills_follow_their_commands(root, connect, refresh):
    assert refresh() == []
    assert not (root / ".claude").exists()
    connect("claude-code")
    write_files(root, {"jobs/say_hi.py": '"""Say hi."""\nprint("hi")\n'})
    gcontext("promote", "jobs/say_hi.py", cwd=root)
    assert frontmatter(root / ".claude/skills/say-hi")["description"].startswith("Say hi. Use it when")

    (root / SKILL).write_bytes((root / SKILL).read_bytes().replace(b"\n", b"\r\n"))  # As git may check it out.
    write_files(root, {"_commands/greet.md": "New wording."})
    (root / "_commands/say-hi.md").unlink()
    assert refresh() == []
    assert "New wording." in (root / SKILL).read_text()
    assert not (root / ".claude/skills/say-hi").exists()


def test_a_persons_skill_is_never_overwritten(root, connect, refresh):
    write_files(root, {".claude/skills/own/SKILL.md": "Mine.", "_commands/own.md": "Theirs."})
    assert "skill of your own" in connect("claude-code").summary
    (root / "_commands/own.md").unlink()
    edited = (root / SKILL).read_text() + "Be brief.\n"
    write_files(root, {SKILL: edited})
    assert refresh() == []
    write_files(root, {"_commands/greet.md": "New wording."})
    assert "was edited" in refresh()[0]
    assert "was edited" in connect("claude-code", remove=True).summary
    assert (root / SKILL).read_text() == edited
    assert (root / ".claude/skills/own/SKILL.md").read_text() == "Mine."


def test_two_clients_may_share_a_folder_through_a_link(root, connect, refresh):
    write_files(root, {"_commands/greet.py": DELETES, ".claude/notes": ""})
    connect("codex")
    (root / ".claude/skills").symlink_to(root / ".agents/skills")
    connect("claude-code")
    assert not connect("codex").changes
    assert frontmatter(root / ".agents/skills/greet")["disable-model-invocation"]
    connect("claude-code", remove=True)
    assert skills_ref.validate(root / ".agents/skills/greet") == []


def test_nothing_is_written_through_a_link_that_leaves_the_workspace(root, tmp_path, connect):
    (root / ".claude/skills").mkdir(parents=True)
    (root / ".claude/skills/greet").symlink_to(tmp_path)
    assert "leads out" in connect("claude-code").summary
    assert not (tmp_path / "SKILL.md").exists()


async def test_the_mcp_server_keeps_them_current(root, connect):
    write_files(root, {"_commands/greet.md": STEP, "jobs/job.py": "pass"})
    connect("claude-code")
    async with connected(our_server(root)) as agent:
        await agent.call("write_file", path="/_commands/new.md", content="New.")
        assert (root / ".claude/skills/new/SKILL.md").exists()
        write_files(root, {"jobs/job.py": DELETES})
        await eventually(lambda: "disable-model-invocation" in (root / SKILL).read_text())


async def test_the_language_server_connects_and_keeps_them_current(root):
    editor = Editor(root)
    await editor.start([root])
    try:
        editor.answer = "Connect"
        assert "Connected" in (await editor.execute("connect", client="claude-code"))["message"]
        write_files(root, {"_commands/greet.md": "New wording."})
        await eventually(lambda: "New wording." in (root / SKILL).read_text())
    finally:
        await editor.stop()
