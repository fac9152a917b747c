"""Two clients on one machine, through the command line."""

import json
import os
import pty
import shutil
import subprocess

import pytest

from gcontext_ls.errors import UserError
from gcontext_ls.store.backend import change_backend
from gcontext_ls.store.store import Backend, Store
from gcontext_ls.workspace.checker import Checker
from gcontext_ls.workspace.known_values import redactor_for
from tests.support.agent import connected, our_server
from tests.support.fakes import fill
from tests.support.scratch import EXECUTABLE, gcontext, write_files

KEY_A, KEY_B = fill("<<an:30>>", seed=1), fill("<<an:20>>", seed=2)
FILES = {
    "_secret-names.yaml": "CRM_TOKEN: Read-only\n",
    "length.py": 'import os\n\nprint(len(os.environ.get("CRM_TOKEN", "")))\n',
    "other.py": 'print("unrelated")\n',
}
LENGTH = "echo ${#CRM_TOKEN}"


@pytest.fixture
def acme(tmp_path):
    folder = write_files(tmp_path / "acme", FILES)
    Store().at(folder).set({"CRM_TOKEN": KEY_A})
    return folder


@pytest.fixture
def globex(tmp_path):
    return write_files(tmp_path / "Globex Ltd", FILES)


def done(folder, *arguments, **options):
    result = gcontext(*arguments, cwd=folder, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def refusal(folder, *arguments, **options):
    result = gcontext(*arguments, cwd=folder, **options)
    assert result.returncode == 2, result.stdout
    return result.stderr


def test_a_second_client_neither_runs_with_nor_destroys_the_first_ones_key(acme, globex):
    assert f"was stored for another workspace, {acme}" in refusal(globex, "run", "length.py")
    assert "secrets use globex-ltd" in refusal(globex, "shell", LENGTH)
    assert done(globex, "run", "-c", "import os; print('CRM_' 'TOKEN'.lower() in str(os.environ).lower())") == "False\n"
    assert f"also used by {acme}" in refusal(globex, "secrets", "set", "CRM_TOKEN", stdin=KEY_B)
    assert f"also used by {acme}" in refusal(globex, "secrets", "unset", "CRM_TOKEN")
    assert gcontext("secrets", "list", "--check", cwd=globex).returncode == 1

    assert "no value for CRM_TOKEN" in done(globex, "secrets", "use", "Globex")
    assert done(globex, "run", "length.py") == "0\n"
    done(globex, "secrets", "set", "CRM_TOKEN", stdin=KEY_B)
    assert [done(folder, "run", "length.py") for folder in (acme, globex)] == ["30\n", "20\n"]
    assert done(acme, "shell", "--profile", "globex", LENGTH) == "20\n"
    assert done(acme, "shell", f"echo {KEY_A} {KEY_B}") == "«CRM_TOKEN» «CRM_TOKEN»\n"
    assert json.loads(done(globex, "runs", "--format", "json"))[0]["profile"] == "globex"
    done(globex, "secrets", "list", "--check")
    assert sorted(path.name for path in globex.iterdir()) == sorted(FILES)


def test_sharing_is_one_choice_and_a_value_stored_from_no_workspace_needs_none(acme, globex, store):
    store.set({"MY_TOKEN": KEY_B})
    assert done(globex, "run", "-c", "import os; print(len(os.environ['MY_TOKEN']))") == "20\n"
    done(globex, "secrets", "use", "default")
    assert done(globex, "shell", LENGTH) == "30\n"
    assert "also used by" in refusal(acme, "secrets", "set", "CRM_TOKEN", stdin=KEY_B)
    done(acme, "secrets", "set", "CRM_TOKEN", stdin=KEY_A)  # The same value replaces nothing.


def test_after_a_forced_replacement_the_first_client_is_stopped(acme, globex):
    done(globex, "secrets", "set", "CRM_TOKEN", "--yes", stdin=KEY_B)
    assert "another workspace" in refusal(acme, "shell", LENGTH)


def test_a_folder_whose_own_env_file_differs_is_asked_even_if_it_is_no_workspace(acme, tmp_path):
    loose = write_files(tmp_path / "loose", {"length.py": FILES["length.py"], ".env": f"CRM_TOKEN={KEY_B}\n"})
    assert "differ on CRM_TOKEN" in refusal(loose, "run", "length.py")
    assert done(loose, "run", "--profile", "default", "length.py") == "30\n"


def test_a_binding_covers_subfolders_but_no_copy_and_a_move_is_noticed(globex, store, tmp_path):
    store.set({"CRM_TOKEN": KEY_A})
    store.at(globex).bind("globex")
    assert store.at(write_files(globex / "sub", FILES)).profile == "globex"
    assert store.at(shutil.copytree(globex, tmp_path / "clone")).profile == "default"
    assert "which has the profile globex" in refusal(globex.rename(tmp_path / "renamed"), "shell", LENGTH)


def test_a_terminal_offers_a_profile_in_place_of_replacing(acme, globex, store):
    keyboard, terminal = pty.openpty()
    command = [*EXECUTABLE, "secrets", "set", "CRM_TOKEN"]
    with subprocess.Popen(command, cwd=globex, stdin=terminal, stdout=terminal, stderr=terminal) as child:
        for prompt, answer in [(b"(hidden): ", KEY_B), (b"it? ", "p"), (b"[globex-ltd]: ", "")]:
            screen = b""
            while prompt not in screen:
                screen += os.read(keyboard, 999)
            os.write(keyboard, f"{answer}\n".encode())
        assert child.wait() == 0
    os.close(keyboard)
    os.close(terminal)
    assert (store.values(), store.at(globex).values()) == ({"CRM_TOKEN": KEY_A}, {"CRM_TOKEN": KEY_B})


@pytest.mark.parametrize("command", ["run --profile x length.py", "shell --profile x true", "mcp --profile x"])
def test_an_unknown_profile_is_an_error(acme, command):
    assert "There is no profile x" in refusal(acme, *command.split())
    assert "There is no profile x" in refusal(acme, "secrets", "--profile", "x", "list")


def test_a_link_follows_the_default_and_counts_as_a_use(acme, globex, store):
    linked = store.at(globex).bind("globex")
    assert "needs both" in refusal(globex, "secrets", "set", "NO_TOKEN", "--link")
    done(globex, "secrets", "set", "CRM_TOKEN", "--link")
    assert f"also used by {globex}" in refusal(acme, "secrets", "set", "CRM_TOKEN", stdin=KEY_B)
    store.set({"CRM_TOKEN": KEY_B})
    assert linked.values() == linked.peek() == {"CRM_TOKEN": KEY_B}
    linked.set({}, ["CRM_TOKEN"])
    assert (linked.values(), store.values()) == ({}, {"CRM_TOKEN": KEY_B})


def test_all_profiles_move_to_the_keychain_and_back(acme, globex, store, keychain):
    other = store.at(globex).bind("globex")
    other.set({"CRM_TOKEN": KEY_B})
    assert "Moved 2 values" in change_backend(store, Backend.KEYCHAIN)
    assert keychain.services == {"gcontext": {"CRM_TOKEN": KEY_A}, "gcontext/globex": {"CRM_TOKEN": KEY_B}}
    assert other.path.read_text() == "CRM_TOKEN=''\n"
    assert redactor_for(store, acme).redact(KEY_B) == "«CRM_TOKEN»"
    keychain.opened = 0
    assert (Checker(store).check(globex / "_secret-names.yaml").findings, keychain.opened) == ([], 0)
    change_backend(other, Backend.ENV)
    assert (store.values(), other.values()) == ({"CRM_TOKEN": KEY_A}, {"CRM_TOKEN": KEY_B})
    assert not any(keychain.services.values())


def test_another_clients_key_is_reported_and_not_rewired_to_this_ones(acme, globex):
    Store().at(globex).bind("globex", new=True).set({"CRM_TOKEN": KEY_B})
    files = {"call.sh": f"call {KEY_A}\n", "call.py": f'call("{KEY_A}")\n'}
    result = gcontext("check", "--fix", *files, cwd=write_files(globex, files))
    assert result.stdout.count("the stored value of CRM_TOKEN in the profile default") == 2
    assert KEY_A not in result.stdout
    assert {name: (globex / name).read_text() for name in files} == files


def test_a_setting_is_neither_hidden_nor_reported(acme, store):
    script = 'import os\n\nprint(os.environ["CLIENT"], "Globex-2024-Holdings-Limited")\n'
    write_files(acme, {"report.py": script, "_secret-names.yaml": "CLIENT: Its name\n"})
    done(acme, "secrets", "set", "CLIENT", "--plain", stdin="Globex-2024-Holdings-Limited")
    assert done(acme, "run", "report.py") == "Globex-2024-Holdings-Limited Globex-2024-Holdings-Limited\n"
    assert Checker(store).check(acme / "report.py").findings == []
    assert "[setting]" in done(acme, "secrets", "list")
    done(acme, "secrets", "set", "CLIENT", stdin="Globex-2024-Holdings-Limited")
    assert done(acme, "run", "report.py") == "«CLIENT» «CLIENT»\n"


def test_a_mark_never_covers_a_credential(store):
    key = fill("sk_live_<<an:24>>")
    with pytest.raises(UserError, match="cannot be a setting"):
        store.set({"CLIENT": key}, notes={"CLIENT": {"plain": True}})
    store.set({"CLIENT": "Globex"}, notes={"CLIENT": {"plain": True}})
    store.path.write_text(f"CLIENT={key}\n")
    assert redactor_for(store).redact(key) == "«CLIENT»"


def test_a_command_gives_the_value_when_it_is_needed_and_it_is_written_nowhere(globex, home, tmp_path):
    vault = write_files(tmp_path / "vault", {"key": f"{KEY_A}\n"})
    done(globex, "secrets", "set", "CRM_TOKEN", "--from-command", f"touch {vault}/asked; cat {vault}/key")
    assert (done(globex, "run", "other.py"), (vault / "asked").exists()) == ("unrelated\n", False)
    assert done(globex, "run", "length.py") == "30\n"
    assert done(globex, "shell", "cat; echo $CRM_TOKEN", stdin="piped ") == "piped «CRM_TOKEN»\n"
    done(globex, "secrets", "list", "--check")
    assert not [path for path in home.rglob("*") if path.is_file() and KEY_A.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("command", "cause"),
    [("echo locked >&2; exit 3", "exit code 3"), ("echo", "printed nothing"), ("sleep 600", "no answer in")],
)
def test_a_command_that_gives_no_value_stops_the_run(globex, store, command, cause):
    store.set({}, notes={"CRM_TOKEN": {"command": command}})
    limit = "0.2" if "sleep" in command else "60"
    said = refusal(globex, "run", "--timeout", limit, "length.py")
    assert cause in said and ("\nlocked" in said) == ("locked" in command)


def test_only_declared_secrets_are_injected_on_request(acme, store):
    store.set({"MODULE_TOKEN": KEY_B, "OTHER_TOKEN": KEY_B[::-1], "CLIENT": "Acme"}, notes={"CLIENT": {"plain": True}})
    stored = tuple(store.values().values())
    script = f'import os\n\nos.environ["CRM_TOKEN"]\nprint(sorted(n for n, v in os.environ.items() if v in {stored}))\n'
    write_files(acme, {"m/module.yaml": "secrets:\n  - MODULE_TOKEN\n", "m/a.py": script})
    assert "OTHER_TOKEN" in done(acme, "run", "m/a.py")
    write_files(acme, {"gcontext-ls.toml": 'inject = "declared"\n'})
    assert done(acme, "run", "m/a.py") == "['CLIENT', 'CRM_TOKEN', 'MODULE_TOKEN']\n"
    write_files(acme, {"gcontext-ls.toml": 'inject = "some"\n'})
    assert '"all" or "declared"' in refusal(acme, "run", "m/a.py")


async def test_an_agent_follows_the_binding_and_cannot_change_it(acme, globex, store, tmp_path):
    vault = write_files(tmp_path / "vault", {"key": KEY_B})
    program = " ".join(EXECUTABLE)
    async with connected(our_server(globex)) as agent:
        assert "A person has to choose" in (await agent.call("run_shell", command=LENGTH))["stderr"]
        store.at(globex).bind("globex").set({}, notes={"CRM_TOKEN": {"command": f"cat {vault}/key"}})
        assert (await agent.call("run_shell", command=f"{LENGTH}; echo $CRM_TOKEN > out.txt"))["stdout"] == "20\n"
        assert KEY_B not in str(await agent.call("read_file", path="/out.txt"))
        for attempt in ("secrets use default", "secrets set A_TOKEN --from-command id", "shell --profile default id"):
            assert "Only a person" in (await agent.call("run_shell", command=f"{program} {attempt}"))["stderr"]
    assert store.at(globex).profile == "globex"


def test_a_home_of_the_first_release_opens_whole(globex, home, store):
    files = {
        ".env": "CRM_TOKEN=\"it's a ${:-$}{value}\"\nCLIENT='Globex'\n",
        ".env.lock": "",
        "store-settings.json": '{\n "version": 1,\n "backend": "env",\n "asked": false,\n "searched": []\n}\n',
    }
    write_files(home / ".gcontext", files)
    assert (done(globex, "secrets", "use"), done(globex, "run", "length.py")) == ("default\n", "15\n")
    assert "also used by" in refusal(home, "secrets", "set", "CRM_TOKEN", stdin=KEY_B)
    done(globex, "secrets", "use", "globex")
    done(globex, "secrets", "set", "CRM_TOKEN", stdin=KEY_B)
    assert {name: (home / ".gcontext" / name).read_text() for name in files} == files
    assert store.at(globex).path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"version": 2}', "Upgrade"), ('{"version": 1, "profiles": {"../a": {}}}', "damaged"), ("{", "damaged")],
)
def test_bindings_that_cannot_be_read_stop_a_run_and_not_a_check(acme, home, text, cause):
    write_files(home, {".gcontext/profiles.json": text})
    assert cause in refusal(acme, "shell", LENGTH)
    done(acme, "check")
