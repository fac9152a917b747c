"""What an agent sees of keys that are not in the store, and what it may write."""

import subprocess

import pytest

from gcontext_ls.errors import UserError
from tests.support.agent import connected, our_server
from tests.support.fakes import fill
from tests.support.scratch import EXECUTABLE, write_files

KEY = fill("<<an:40>>", 11)
PASSWORD = fill("<<pw>>", 12)
PEM = fill("<<rsapem>>", 13)
TOKEN = fill("ghp_<<crc>>", 14)
FILES = {
    ".env": (f"DEBUG=true\nSMTP_PASSWORD=quietotters\nSALT={KEY}\n", ["quietotters", KEY], "DEBUG=true"),
    "api/.env.local": (f"SALT='{KEY[::-1]}x'\nPORT=8000\n", [KEY[::-1]], "PORT=8000"),
    "key.pem": (f"# ours\n{PEM}\n", PEM.splitlines()[1:-1], "# ours"),
    ".git/config": (f"[remote]\n\turl = https://x-access-token:{TOKEN}@git.example.com/a\n", [TOKEN], "example.com/a"),
    "local/a.py": (fill('ACME_TOKEN: str = "<<an:40>>"\n', 15), [fill("<<an:40>>", 15)], "ACME_TOKEN: str"),
    "mail.py": (f'server.login("ada", "{PASSWORD}")\n', [PASSWORD], 'server.login("ada", '),
}


async def test_keys_in_files_reach_an_agent_by_no_tool(workspace):
    write_files(workspace, {path: text for path, (text, _, _) in FILES.items()} | {".gitignore": "local/\n.env*\n"})
    async with connected(our_server(workspace)) as agent:
        for path, (_, secrets, public) in FILES.items():
            views = [await agent.call("read_file", path=path)]
            for command in ("cat", "grep -Hn ''", "head -n 5", "tail -n 5"):
                views.append((await agent.call("run_shell", command=f"{command} {path}"))["stdout"])
            assert public in views[0]
            assert public in views[1]
            assert not [secret for secret in secrets for view in views if secret[:10] in view], path


async def test_a_token_that_is_made_during_a_run_shows_to_a_person_alone(workspace):
    command = f"""printf '{{"access_token": "%s%s"}}' {KEY[:20]} {KEY[20:]}"""
    async with connected(our_server(workspace)) as agent:
        assert (await agent.call("run_shell", command=command))["stdout"] == (
            '{"access_token": "«hidden: a key or token»"}'
        )
    assert KEY in subprocess.check_output([*EXECUTABLE, "shell", command], cwd=workspace, text=True)


async def test_no_token_is_cut_in_half_where_long_output_is(workspace):
    tokens = [fill("sk_live_<<an:90>>", seed) for seed in range(3000)]
    write_files(workspace, {"all.txt": " ".join(tokens)})
    async with connected(our_server(workspace)) as agent:
        shown = (await agent.call("run_shell", command="cat all.txt"))["stdout"]
    assert "bytes were cut" in shown
    assert not [token for token in tokens if token[-6:] in shown or token[8:14] in shown]


@pytest.mark.parametrize("path", sorted(FILES.keys() - {".git/config"}))
async def test_no_mask_is_written_back_or_copied(files, workspace, path):
    text, _, public = FILES[path]
    write_files(workspace, {path: text})
    seen = await files.tool_read_file(path)
    for target in (path, "copy.txt"):
        with pytest.raises(UserError, match="is a mask"):
            await files.tool_write_file(target, seen)
    assert not (workspace / "copy.txt").exists()
    await files.tool_edit_file(path, public, f"\n{public}")
    assert (workspace / path).read_text() == text.replace(public, f"\n{public}")


async def test_guillemets_are_text(files, workspace):
    await files.tool_write_file("notes.md", "Tapez «OUI» ou «non».")
    assert await files.tool_read_file("notes.md") == "Tapez «OUI» ou «non»."


@pytest.mark.parametrize(
    "path",
    [
        ".git/hooks/pre-commit",
        ".GIT/config",
        "a/../.git/config",
        "sub/.git",
        ".git./x",
        "GIT~1/x",
        ".g\u200cit/x",
        "hooks/pre-commit",
        "settings",
        "bare/hooks/update",
    ],
)
async def test_nothing_is_written_into_git(files, workspace, path):
    write_files(workspace, {".git/hooks/a": "", ".git/config": "x", "bare/HEAD": "", "bare/objects/a": ""})
    (workspace / "hooks").symlink_to(".git/hooks")
    (workspace / "settings").symlink_to(".git/config")
    for attempt in (files.tool_write_file(path, "y"), files.tool_edit_file(path, "x", "y")):
        with pytest.raises(UserError, match="belongs to git"):
            await attempt
    await files.tool_write_file(".gitignore", "y")
    await files.tool_write_file(".github/ci.yml", "y")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# -*- coding: latin-1 -*-\nprint('café', 1)\n", "latin-1"),
        ("#!/usr/bin/env python\r\n# coding=koi8-r\r\nprint('чай', 1)\r\n", "koi8-r"),
        ("print('café €', 1)\n", "cp1252"),
        ("print('café', 1)\n", "utf-8"),
    ],
)
async def test_a_file_keeps_its_encoding(files, workspace, text, encoding):
    script = write_files(workspace, {"s.py": text.encode(encoding)}) / "s.py"
    assert await files.tool_read_file("s.py") == text
    await files.tool_write_file("s.py", text.replace("1)", "2)"))
    await files.tool_edit_file("s.py", text[text.index("print") :].replace("1)", "2)"), text[text.index("print") :])
    assert script.read_bytes() == text.encode(encoding)
    if "coding" in text:
        await files.tool_write_file("copy.py", text)
        assert (workspace / "copy.py").read_bytes() == script.read_bytes()
        with pytest.raises(UserError, match="is saved as"):
            await files.tool_write_file("s.py", f"{text}# 茶\n")


async def test_a_spreadsheet_keeps_its_bom(files, workspace):
    sheet = write_files(workspace, {"a.csv": "\ufeffa,é\n"}) / "a.csv"
    await files.tool_write_file("a.csv", await files.tool_read_file("a.csv") + "b,c\n")
    assert sheet.read_text() == "\ufeffa,é\nb,c\n"


async def test_stray_bytes_in_utf8_are_not_written_over(files, workspace):
    saved = "é = 1 # ".encode() + b"\xe9\n"
    script = write_files(workspace, {"s.py": saved}) / "s.py"
    with pytest.raises(UserError, match="not UTF-8"):
        await files.tool_write_file("s.py", await files.tool_read_file("s.py"))
    await files.tool_edit_file("s.py", "1", "2")
    assert script.read_bytes() == saved.replace(b"1", b"2")


async def test_a_named_folder_is_served_exactly(home):
    write_files(home, {"billing/module.yaml": "dependencies:\n", "billing/a.py": "", ".ssh/config": "Host a"})
    async with connected(our_server(home / "billing")) as agent:
        assert [entry["path"] for entry in await agent.call("list_dir")] == ["/a.py", "/module.yaml"]
        assert "leads out" in await agent.refusal("read_file", path="../.ssh/config")
    refused = subprocess.run([*EXECUTABLE, "mcp", "--workspace", home], capture_output=True, text=True, input="")
    assert (refused.returncode, "cannot be a workspace" in refused.stderr) == (2, True)
