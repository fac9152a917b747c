"""A cached environment is used only while it works, and is never changed under a script."""

import asyncio
import os
import shutil
import subprocess
import sys

import pytest
import uv

from gcontext_ls.runner.run import prepare_interpreter
from tests.runner.test_dependencies import VERSIONS, refusal
from tests.support.jobs import job_in, ran
from tests.support.runs import header, snapshot, write_project, write_wheel, written

FROM_VENDOR = '[tool.uv]\nfind-links = ["../vendor"]'


def lock(job):
    subprocess.run([uv.find_uv_bin(), "lock", "--quiet", "--script", job.path], check=True)


async def test_another_python_behind_the_same_path_gets_a_new_environment(tmp_path, own_cache, monkeypatch):
    python = tmp_path / "python/bin/python3"
    python.parent.mkdir(parents=True)
    (tmp_path / "python/lib").symlink_to(f"{sys.base_prefix}/lib")
    shutil.copy(os.path.realpath(sys.executable), python)
    monkeypatch.setenv("UV_PYTHON", str(python))
    job = job_in(tmp_path, {"m/s.py": header("alpha") + "import alpha, sys; print(sys.prefix)"})
    before = await ran(job)
    assert await ran(job) == before
    with python.open("ab") as program:
        program.write(b"another release")
    after = await ran(job)
    assert (after.exit_code, after.stdout != before.stdout) == (0, True)


@pytest.mark.parametrize("cleaned", [[], ["beta"]])
async def test_links_into_a_cleaned_uv_cache_are_rebuilt(tmp_path, own_cache, monkeypatch, cleaned):
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setenv("UV_LINK_MODE", "symlink")
    job = job_in(tmp_path, {"m/s.py": header("alpha", "beta") + "import alpha, beta; print(beta.VERSION)"})
    await ran(job)
    subprocess.run([uv.find_uv_bin(), "cache", "clean", "--quiet", *cleaned], check=True)
    assert await ran(job) == (0, "1.0\n", "")


async def test_a_refresh_leaves_a_running_script_its_packages(tmp_path, own_cache, store):
    write_wheel(tmp_path / "vendor", "gamma", "1.0")
    source = """\
import os, sys, time
if sys.argv[1:]:
    print("yes", file=open("started", "w"), flush=True)
    while not os.path.exists("go"): time.sleep(0.02)
import gamma
print(gamma.VERSION)
"""
    job = job_in(tmp_path, {"m/s.py": header("gamma", more=FROM_VENDOR) + source})
    editors_python = await prepare_interpreter(job, store=store)
    running = asyncio.create_task(ran(job._replace(args=["wait"])))
    await asyncio.to_thread(written, tmp_path / "started")
    write_wheel(tmp_path / "vendor", "gamma", "2.0")
    assert (await ran(job._replace(refresh=True))).stdout == "2.0\n"
    (tmp_path / "go").touch()
    assert await running == (0, "1.0\n", "")
    await ran(job._replace(refresh=True))
    assert len(list(own_cache.rglob("pyvenv.cfg"))) == 1
    assert subprocess.check_output([editors_python, job.path]) == b"2.0\n"


@pytest.mark.parametrize("refresh", [False, True])
async def test_relative_paths_in_a_lock_file_start_at_the_script(tmp_path, refresh):
    write_wheel(tmp_path / "vendor", "gamma", "1.0")
    wheel = write_wheel(tmp_path / "single", "delta")
    write_project(tmp_path / "project", "pass")
    sources = f'\n[tool.uv.sources]\ndelta.path = "../single/{wheel.name}"\nbuilt.path = "../project"'
    job = job_in(tmp_path, {"m/s.py": header("gamma", "delta", "built", more=FROM_VENDOR + sources) + VERSIONS})
    lock(job)
    write_wheel(tmp_path / "vendor", "gamma", "2.0")
    before = snapshot(tmp_path / "m")
    assert await ran(job._replace(refresh=refresh)) == (0, "built1.0 delta1.0 gamma1.0\n", "")
    assert snapshot(tmp_path / "m") == before


async def test_a_broken_lock_file_is_named(tmp_path):
    assert "s.py.lock is not valid TOML" in await refusal(job_in(tmp_path, {"m/s.py": "", "m/s.py.lock": "<<<<<<<"}))


async def test_a_relative_path_in_a_variable_starts_at_our_own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_FIND_LINKS", "vendor")
    job = job_in(tmp_path, {"m/s.py": header("gamma") + VERSIONS})
    for version in ("1.0", "2.0"):
        write_wheel(tmp_path / version / "vendor", "gamma", version)
        monkeypatch.chdir(tmp_path / version)
        assert (await ran(job)).stdout == f"gamma{version}\n"
