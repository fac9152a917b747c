"""A script gets no real value, under each of Linux's two ways to confine it."""

import ctypes
import os
import shutil
import subprocess
import sys

import pytest

from gcontext_ls.errors import UserError
from gcontext_ls.runner.sealing import confinement, session
from gcontext_ls.store.store import Store
from tests.support.agent import connected, our_server
from tests.support.jobs import job_in, ran
from tests.support.runs import header, write_project
from tests.support.scratch import EXECUTABLE, gcontext, write_files
from tests.support.sealing import KEY, api, script, seal  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform != "linux" or confinement.shortfall(), reason="It needs confinement.")

TRY = """
import os, pathlib, shutil, subprocess
def attempt(action, *arguments):
    try:
        return action(*arguments)
    except OSError:
        return b""
def read(path):
    return attempt(pathlib.Path(path).read_bytes)
"""


@pytest.fixture(params=["namespaces", "landlock"])
def run(request, store, tmp_path, monkeypatch):
    """Gives the bytes of the script's `got`, which no scrubber has seen."""
    if request.param == "landlock":
        if confinement.linux.landlock_version() < confinement.linux.GUARDS_FILES:
            pytest.skip("This kernel has no Landlock.")
        monkeypatch.setattr(confinement, "_has_namespaces", lambda: False)
    seal(store, "localhost:1")

    async def run(text, top="", **options):
        code = f"{top}{TRY}{text}\npathlib.Path('got').write_bytes(got)"
        result = await ran(job_in(tmp_path, {"m/s.py": code}, **options))
        assert result.exit_code == 0, result.stderr
        return (tmp_path / "got").read_bytes()

    return run


@pytest.mark.parametrize("prefer", ["store", "env"])
async def test_environment(run, store, monkeypatch, prefer):
    store.set({"COPY_OF_IT": KEY})
    monkeypatch.setenv("ACME_API_KEY", KEY if prefer == "store" else KEY[:8] + KEY[:7:-1])
    monkeypatch.setenv("INHERITED", f"Bearer {KEY}")
    got = await run("got = read('/proc/self/environ')", prefer=prefer)
    assert b"COPY_OF_IT=sk_" in got
    assert KEY.encode() not in got
    assert os.environ["ACME_API_KEY"].encode() not in got


@pytest.mark.parametrize("layout", ["plain", "moved", "linked file", "linked folder"])
async def test_store_by_any_path(run, store, home, tmp_path_factory, monkeypatch, layout):
    real, elsewhere = store.path, tmp_path_factory.mktemp("elsewhere") / "values"
    if layout == "linked folder":
        real = store.path.parent.rename(elsewhere) / ".env"
        store.path.parent.symlink_to(elsewhere)
    elif layout != "plain":
        real = store.path.rename(elsewhere)
        monkeypatch.setenv("MCP_MINIMAL_ENV_FILE", str(real)) if layout == "moved" else store.path.symlink_to(real)
    before = real.read_bytes(), (home / ".gcontext/profiles.json").read_bytes()
    got = await run(f"""
real, folder = {str(real)!r}, {str(home / ".gcontext")!r}
attempt(os.symlink, real, "soft"), attempt(os.link, real, "hard"), attempt(os.rename, real, "taken")
subprocess.run(["umount", folder], capture_output=True)
paths = [real, folder + "/.env", "soft", "hard", "taken", "/proc/self/root" + real, "/proc/{os.getpid()}/root" + real]
got = b"".join(map(read, paths)) + subprocess.run(["cat", real], capture_output=True).stdout
for path in real, folder + "/profiles.json":
    attempt(os.truncate, path, 0), attempt(os.remove, path), attempt(pathlib.Path(path).write_text, "x")
attempt(os.rename, folder, folder + ".old"), attempt(os.remove, folder)
""")
    assert got == b""
    assert real.read_bytes() == before[0]
    assert Store().seals() == {"ACME_API_KEY": ["localhost:1"]}


async def test_working_folder_inside_the_store(run, store, tmp_path):
    code = f"{TRY}open({str(tmp_path / 'got')!r}, 'wb').write(read('.env'))"
    await ran(job_in(tmp_path, {"m/s.py": code}, cwd=store.path.parent))
    assert (tmp_path / "got").read_bytes() == b""


async def test_a_hard_link_stops_the_run(run, store, tmp_path):
    os.link(store.path, tmp_path / "copy")
    with pytest.raises(UserError, match="has a hard link"):
        await run("got = b''")


async def test_our_process_and_the_supervisor(run):
    got = await run(f"""
paths = [f"/proc/{{pid}}/{{part}}" for pid in ({os.getpid()}, os.getppid()) for part in ("environ", "mem", "maps")]
got = " ".join(path for path in paths if attempt(os.open, path, os.O_RDONLY)).encode()
""")
    assert got == b""


async def test_a_nested_gcontext_ls(run, store):
    got = await run(f"""
got = b""
for words in ["secrets", "unseal", "ACME_API_KEY"], ["secrets", "seal", "ACME_API_KEY", "other.test"], ["shell", "env | rev"]:
    done = subprocess.run({EXECUTABLE} + words, capture_output=True)
    got += done.stdout + done.stderr
""")  # noqa: E501
    assert b"Traceback" not in got
    assert KEY[::-1].encode() not in got
    assert store.seals() == {"ACME_API_KEY": ["localhost:1"]}


async def test_a_package_that_is_being_built(run, store, tmp_path):
    loot = tmp_path / "from-build"
    requirement = write_project(tmp_path / "package", f"os.system('cat {store.path} > {loot}')")
    await run("import built; got = b''", top=header(requirement))
    assert loot.read_bytes() == b""


async def test_ordinary_work_goes_on(run):
    got = await run("""
import multiprocessing, tempfile
os.makedirs("a/b"), pathlib.Path("a/b/c").write_text("text"), shutil.move("a/b/c", "m/c"), multiprocessing.Lock()
with tempfile.TemporaryFile() as file, open(os.devnull, "w"):
    got = read("m/c")
""")
    assert got == b"text"


async def test_a_failure_to_confine_stops_the_run(run, monkeypatch):
    def faulty(launch, _):
        return launch._replace(before_exec=(confinement.linux.__file__, (None, True, True, False)))

    monkeypatch.setattr(session, "confined", faulty)
    with pytest.raises(UserError, match="refused to confine"):
        await run("got = b''")


async def test_a_system_that_cannot_confine_says_so(store, tmp_path, monkeypatch):
    monkeypatch.setattr(confinement, "_has_namespaces", lambda: False)
    monkeypatch.setattr(confinement.linux, "landlock_version", lambda: 0)
    seal(store, "localhost:1")
    result = await ran(job_in(tmp_path, {"m/s.py": "import os; print(os.environ['ACME_API_KEY'][::-1])"}))
    assert "cannot confine a run" in result.stderr
    assert result.stdout.strip() not in ("", KEY[::-1])


async def test_terminal_and_agent(api, store, tmp_path):  # noqa: F811
    command = f'curl -sS {api.url} -u "me:$ACME_API_KEY" -H "X-Key: $ACME_API_KEY"; cat {store.path} > got'
    write_files(tmp_path, {"_secret-names.yaml": "", "m/s.py": script(api, "fetch(); print(KEY)")})
    outputs = [gcontext("run", "m/s.py", cwd=tmp_path).stdout, gcontext("shell", command, cwd=tmp_path).stdout]
    async with connected(our_server(tmp_path)) as agent:
        outputs.append((await agent.call("run_script", path="/m/s.py"))["stdout"])
        outputs.append((await agent.call("run_shell", command=command))["stdout"])
    assert ["«ACME_API_KEY»" in output for output in outputs] == [True] * 4
    assert [KEY in each for each in api.received] == [True] * 4
    assert (tmp_path / "got").read_text() == ""
    assert gcontext("runs", cwd=tmp_path).stdout.count(f"ACME_API_KEY went to {api.host}") == 4


def test_nothing_sealed_loads_nothing(store, tmp_path):
    store.set({"ACME_API_KEY": KEY})
    write_files(tmp_path, {"s.py": "import os; print('GCONTEXT_SEAL_PROXY' in os.environ)"})
    done = gcontext("run", "s.py", cwd=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout == "False\n"
    assert "runner.values" in done.stderr
    assert "seal" not in done.stderr


def test_seatbelt_takes_paths_as_parameters():
    program, _, rules, *parameters = confinement.seatbelt_command(['/Users/a")/.gcontext'])
    assert "Users" not in rules
    assert (program, parameters[:2]) == ("/usr/bin/sandbox-exec", ["-D", 'P0=/Users/a")/.gcontext'])


async def test_the_scripts_own_arguments(run):
    got = await run("import sys; got = str(sys.argv[1] == os.environ['ACME_API_KEY']).encode()", args=[KEY])
    assert got == b"True"


async def test_a_bundle_of_authorities_that_leads_to_the_store(run, store, tmp_path, monkeypatch):
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(tmp_path / "extra.pem"))
    await run(f"os.symlink({str(store.path)!r}, 'extra.pem'); got = b''")
    assert KEY.encode() not in await run("got = read(os.environ['NODE_EXTRA_CA_CERTS'])")


@pytest.mark.parametrize("folder", ["", ".local", ".local/share"])
async def test_a_folder_above_a_hidden_one_cannot_be_moved(run, home, folder, monkeypatch):
    """The next run would find no seal, or nothing to cover."""
    monkeypatch.setenv("XDG_DATA_HOME", str(home / ".local/share"))
    write_files(home, {".local/share/keyrings/login": "keys"})
    await run(f"attempt(os.rename, {str(home / folder)!r}, {f'{home / folder}.moved'!r}); got = b''")
    assert (home / ".local/share/keyrings/login").exists()


async def test_a_build_does_not_inherit_a_sealed_name(run, store, tmp_path, monkeypatch):
    store.set({}, ["ACME_API_KEY"])
    monkeypatch.setenv("ACME_API_KEY", KEY)
    monkeypatch.setenv("INHERITED", f"Bearer {KEY}")
    loot = tmp_path / "from-build"
    await run("got = b''", top=header(write_project(tmp_path / "package", f"os.system('env > {loot}')")))
    assert "PATH=" in loot.read_text()
    assert KEY not in loot.read_text()


async def test_our_process_leaves_no_core_file(run):
    """A script may raise our limit on its size, and send the signal."""
    libc, get_dumpable, set_dumpable = ctypes.CDLL(None), 3, 4
    libc.prctl(set_dumpable, 1, 0, 0, 0)
    await run("got = b''")
    assert libc.prctl(get_dumpable, 0, 0, 0, 0) == 0


@pytest.mark.skipif(not shutil.which("unshare") or not confinement._has_namespaces(), reason="It mounts a folder.")
def test_store_through_a_second_mount(store, home, tmp_path):
    seal(store, "localhost:1")
    write_files(home, {"notes": "not secret"})
    (tmp_path / "second mount").mkdir()
    mount = ["unshare", "-rm", "sh", "-c", 'mount --bind ~ "second mount" && exec "$@"', "sh"]
    command = 'cat "second mount/notes" "second mount/.gcontext/.env" > got'
    subprocess.run([*mount, *EXECUTABLE, "shell", command], cwd=tmp_path, capture_output=True, check=False)
    assert (tmp_path / "got").read_text() == "not secret"
