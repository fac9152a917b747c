import asyncio
import os
import shutil
import subprocess
import sys

import pytest
import uv

from gcontext_ls.db.sources import parse_python
from gcontext_ls.errors import UserError
from gcontext_ls.runner.run import prepare_interpreter
from gcontext_ls.workspace.environments import installed_imports
from tests.support.jobs import job_in, ran
from tests.support.runs import (
    fake_value,
    header,
    snapshot,
    survivors,
    write_project,
    write_store,
    write_wheel,
    written,
)

VERSIONS = "from importlib.metadata import distributions\nprint(*sorted(d.name + d.version for d in distributions()))\n"


def needs(*requirements):
    return "dependencies:\n" + "".join(f"  - {each}\n" for each in requirements)


async def refusal(job):
    with pytest.raises(UserError) as error:
        await ran(job)
    return str(error.value)


@pytest.mark.parametrize(
    ("files", "top", "modules", "installed"),
    [
        ({}, "", [], ""),
        ({}, header("alpha"), [], "alpha2.0"),
        ({"m/module.yaml": needs("alpha<2")}, header("alpha", "beta"), [], "alpha1.0 beta1.0"),
        ({"m/module.yaml": needs("beta"), "m/deep/module.yaml": needs("alpha")}, "", [], "alpha2.0 beta1.0"),
        ({"other/module.yaml": needs("alpha")}, "", [], ""),
        ({"other/module.yaml": needs("alpha")}, "", ["other"], "alpha2.0"),
        ({"other/info.md": ""}, "", ["/other/"], ""),
        ({"m/module.yaml": "\ufeffdependencies: [alpha]  # why\r\n"}, "", [], "alpha2.0"),
        ({}, header("alpha>=1,<2", 'beta; python_version < "3"'), [], "alpha1.0"),
        ({}, header("alpha", more='[tool.uv]\nconstraint-dependencies = ["alpha<2"]'), [], "alpha1.0"),
        ({}, header("alpha", more="[tool.ruff]\nline-length = 1"), [], "alpha2.0"),
        ({}, header("alpha").replace("\n", "\r\n"), [], "alpha2.0"),
        ({}, "\ufeff" + header("alpha"), [], "alpha2.0"),
        ({}, "# The # /// script block is below.\n\n" + header("alpha"), [], "alpha2.0"),
        # Faults that lose no requirement.
        ({}, header(more='authors = ["Ada"]\ndependency = []\n[project]\nname = "x"'), [], ""),
        ({}, header("alpha", more='dev-dependencies = ["beta"]\nrequires_python = ">=3.8"'), [], "alpha2.0"),
        ({}, '# /// script\n# [tool.pixi.dependencies]\n# beta = "*"\n# ///\n', [], ""),
        ({}, header("alpha") + "\n" + header("alpha") + "\n" + header(), [], "alpha2.0"),
        ({"m/module.yaml": "\ufeffdescription: Use: this\r\n" + needs("alpha") + "name: 'open\n"}, "", [], "alpha2.0"),
        ({"m/module.yaml": "To be written.\n"}, "", [], ""),
        ({"m/module.yaml": "dependencies:\ndependency: []\n" + needs("beta")}, "", [], "beta1.0"),
        ({"m/module.yaml": "dependencies: {}\n"}, "", [], ""),
        ({"pyproject.toml": '[project]\nname = "x"\nversion = "1"\ndependencies = ["beta"]\n'}, "", [], ""),
    ],
)
async def test_merging(tmp_path, files, top, modules, installed):
    job = job_in(tmp_path, files | {"m/deep/s.py": top + VERSIONS}, "m/deep/s.py", modules=modules)
    before = snapshot(tmp_path)
    assert await ran(job) == (0, f"{installed}\n", "")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("files", "top", "modules", "named"),
    [
        ({"m/module.yaml": needs("alpha==1.0")}, header("alpha>=2"), [], ["m/module.yaml", "m/s.py", "alpha>=2"]),
        ({"m/module.yaml": needs("absent")}, "", [], ["absent", "m/module.yaml"]),
        ({}, header(more='requires-python = ">=4"'), [], [">=4"]),
        ({"m/module.yaml": ""}, "", ["typo"], ["`typo`", "are: m."]),
        ({}, "", [".."], ["no module"]),
        ({"m/module.yaml": "dependencies: [alpha\n"}, "", [], ["m/module.yaml:"]),
        ({"m/module.yaml": "dependencies: {alpha: 1}\n"}, "", [], ["m/module.yaml:1"]),
        ({"m/module.yaml": "dependencis:\n  - alpha\n"}, "", [], ["m/module.yaml:1"]),
        ({"m/module.yaml": "dependencies: []".encode("utf-16")}, "", [], ["UTF-8"]),
        ({}, header("alpha", more='requires_python = ">=4"'), [], [">=4"]),
        ({}, header(more='packages = ["alpha"]'), [], ["m/s.py:3"]),
        ({}, header("alpha", more='[tools.uv]\nconstraint-dependencies = ["alpha<2"]'), [], ["m/s.py:3", "[tool.uv]"]),
        ({"m/module.yaml": needs("alpha") + needs("beta")}, "", [], ["m/module.yaml:1", "twice"]),
        ({"m/module.yaml": "- alpha\n"}, "", [], ["m/module.yaml:1"]),
        ({"m/module.yaml": "description: x\n  dependencies: [alpha]\n"}, "", [], ["m/module.yaml:2"]),
        ({}, header("alpha").replace("dependencies", "dependency"), [], ["m/s.py:2"]),
        ({}, header("alpha").replace("# dep", "# [project]\n# dep"), [], ["m/s.py:3"]),
        ({}, header("alpha").replace("]", ""), [], ["m/s.py:"]),
        ({}, header("alpha==="), [], ["m/s.py"]),
        ({}, '# /// script\n# dependencies = "alpha"\n# ///\n', [], ["m/s.py:2"]),
        ({}, header("alpha") + "\n" + header("beta"), [], ["m/s.py:5"]),
    ],
)
async def test_refusals_name_the_cause(tmp_path, files, top, modules, named):
    message = await refusal(job_in(tmp_path, files | {"m/s.py": top + VERSIONS}, modules=modules))
    assert [part for part in named if part not in message] == [], message


@pytest.mark.parametrize(
    "top",
    [
        '#/// script\n# dependencies = ["alpha"]\n#///\n',
        '# /// Script\n# dependencies = ["alpha"]\n# ///\n',
        '# /// scirpt\n# dependencies = ["alpha"]\n# ///\n',
        '  # /// script\n  # dependencies = ["alpha"]\n  # ///\n',
        '# /// script\n# dependencies = ["alpha"]\n',
        '# /// script\n\n# dependencies = ["alpha"]\n# ///\n',
        '# /// script\n# dependencies = ["alpha"]\n# /// \n',
    ],
)
async def test_a_faulty_fence_is_never_silently_ignored(tmp_path, top):
    try:
        assert (await ran(job_in(tmp_path, {"m/s.py": top + VERSIONS}))).stdout == "alpha2.0\n"
    except UserError as error:
        assert "m/s.py:" in str(error)


@pytest.mark.parametrize(
    "settings",
    [
        '[tool.uv]\nfind-links = ["../vendor"]',
        '[tool.uv.sources]\ngamma = { path = "../vendor/gamma-VERSION-py3-none-any.whl" }',
    ],
)
async def test_relative_paths_start_at_the_script(tmp_path, settings):
    for version in ("1.0", "2.0"):
        write_wheel(tmp_path / version / "vendor", "gamma", version)
        script = header("gamma", more=settings.replace("VERSION", version)) + VERSIONS
        assert (await ran(job_in(tmp_path / version, {"m/s.py": script}))).stdout == f"gamma{version}\n"


async def test_a_uv_toml_above_the_script_is_followed_as_it_changes(tmp_path, monkeypatch):
    monkeypatch.delenv("UV_CONFIG_FILE")
    for version in ("1.0", "2.0"):
        write_wheel(tmp_path / version, "gamma", version)
        files = {"uv.toml": f'no-index = true\nfind-links = ["{version}"]', "m/s.py": header("gamma") + VERSIONS}
        assert (await ran(job_in(tmp_path, files))).stdout == f"gamma{version}\n"


async def test_a_lock_file_is_followed_and_left_alone(tmp_path):
    write_wheel(tmp_path / "vendor", "gamma", "1.0")
    script = header("gamma", more=f"[tool.uv]\nfind-links = [{str(tmp_path / 'vendor')!r}]") + VERSIONS
    job = job_in(tmp_path, {"m/s.py": script})
    subprocess.run([uv.find_uv_bin(), "lock", "--quiet", "--script", job.path], check=True)
    write_wheel(tmp_path / "vendor", "gamma", "2.0")
    before = snapshot(tmp_path)
    assert (await ran(job)).stdout == "gamma1.0\n"
    assert snapshot(tmp_path) == before


async def test_refresh_upgrades_and_a_failed_one_loses_nothing(tmp_path):
    write_wheel(tmp_path / "vendor", "gamma", "1.0")
    job = job_in(tmp_path, {"m/s.py": header("gamma", more='[tool.uv]\nfind-links = ["../vendor"]') + VERSIONS})
    await ran(job)
    write_wheel(tmp_path / "vendor", "gamma", "2.0")
    assert (await ran(job)).stdout == "gamma1.0\n"
    assert (await ran(job._replace(refresh=True))).stdout == "gamma2.0\n"
    shutil.rmtree(tmp_path / "vendor")
    await refusal(job._replace(refresh=True))
    assert (await ran(job)).stdout == "gamma2.0\n"


@pytest.mark.parametrize("lost", ["", "bin/python", "../contents.json", "pyvenv.cfg", "lib/*/site-packages/alpha*"])
async def test_a_damaged_environment_is_rebuilt(tmp_path, own_cache, lost, store):
    job = job_in(tmp_path, {"m/s.py": header("alpha") + "import alpha; print(alpha.VERSION)"})
    folder = (await prepare_interpreter(job, store=store)).parents[1].resolve()
    for path in list(folder.glob(lost)) if lost else [folder]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert await ran(job) == (0, "2.0\n", "")


async def test_a_build_prunes_what_has_long_been_unused(tmp_path, own_cache, store):
    jobs = [job_in(tmp_path / name, {"m/s.py": header(name)}) for name in ("alpha", "beta")]
    used, unused = [(await prepare_interpreter(job, store=store)).parents[2] for job in jobs]
    for folder in (used, unused):
        os.utime(folder, (0, 0))
    await ran(jobs[0])
    await ran(job_in(tmp_path, {"m/s.py": ""}))
    assert (used.exists(), unused.exists()) == (True, False)


async def test_a_python_that_is_not_installed_is_named(tmp_path, monkeypatch):
    monkeypatch.delenv("UV_PYTHON")
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.setenv("COLUMNS", "40")
    assert "No Python `>=4`" in await refusal(job_in(tmp_path, {"m/s.py": header(more='requires-python = ">=4"')}))


async def test_an_unwritable_cache_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "m/s.py"))
    assert "XDG_CACHE_HOME" in await refusal(job_in(tmp_path, {"m/s.py": ""}))


async def test_builds_see_no_secret_even_from_our_own_variables(tmp_path, home, monkeypatch):
    stored, exported, token = fake_value(), fake_value(), fake_value()
    write_store(home, API_TOKEN=stored, OTHER_KEY=fake_value())
    ours = {"OTHER_KEY": exported, "COPY": f"Bearer {stored}", "GCONTEXT_TOKEN": token, "ALSO": token, "PLAIN": "kept"}
    for name, value in ours.items():
        monkeypatch.setenv(name, value)
    requirement = write_project(tmp_path / "project", f"open({str(tmp_path / 'seen')!r}, 'w').write(str(os.environ))")
    script = header(requirement) + "import built, os; print(os.environ['API_TOKEN'])"
    assert await ran(job_in(tmp_path, {"m/s.py": script})) == (0, "«API_TOKEN»\n", "")
    seen = (tmp_path / "seen").read_text()
    assert "'PLAIN': 'kept'" in seen
    assert [value for value in (stored, exported, token) if value in seen] == []


async def test_what_uv_says_is_scrubbed(tmp_path, home):
    value = fake_value()
    write_store(home, API_TOKEN=value)
    requirement = write_project(tmp_path / "project", f"sys.exit('failed with {value}')")
    assert "failed with «API_TOKEN»" in await refusal(job_in(tmp_path, {"m/s.py": header(requirement)}))


async def test_a_password_in_a_requirement_is_not_quoted(tmp_path):
    value = fake_value()
    script = header(f"gamma @ https://me:{value}@127.0.0.1/gamma-1.0-py3-none-any.whl", more="[tool.uv]\noffline=true")
    message = await refusal(job_in(tmp_path, {"m/s.py": script}))
    assert "gamma" in message
    assert value not in message


async def test_an_interrupted_build_is_ended_and_done_again(tmp_path):
    mark = str(tmp_path / "pid")
    hang_once = (
        f"os.path.exists({mark!r}) or (print(os.getpid(), file=open({mark!r}, 'w'), flush=True), time.sleep(600))"
    )
    job = job_in(tmp_path, {"m/s.py": header(write_project(tmp_path / "project", hang_once)) + VERSIONS})
    first = asyncio.create_task(ran(job))
    pid = await asyncio.to_thread(written, tmp_path / "pid")
    waiting, abandoned = asyncio.create_task(ran(job)), asyncio.create_task(ran(job))
    await asyncio.sleep(0.1)
    for task in (abandoned, first):
        task.cancel()
        await asyncio.wait([task])
    assert survivors(pid) == []
    assert await waiting == (0, "built1.0\n", "")


async def test_twenty_first_runs_share_one_build(tmp_path, own_cache):
    job = job_in(tmp_path, {"m/s.py": header("alpha") + "import alpha, sys; print(sys.argv[1])"})
    results = await asyncio.gather(*(ran(job._replace(args=[str(n)])) for n in range(20)))
    assert results == [(0, f"{n}\n", "") for n in range(20)]
    assert len(list(own_cache.rglob("pyvenv.cfg"))) == 1


async def test_installed_imports_follow_the_build(tmp_path, own_cache, store):
    write_wheel(tmp_path / "vendor", "gamma", files={"gee/__init__.py": "", "_fast.abi3.so": "", "notes.txt": ""})
    text = header("gamma", more='[tool.uv]\nfind-links = ["../vendor"]')
    job = job_in(tmp_path, {"m/s.py": text, "m/module.yaml": needs("alpha")})

    def imports(text=text):
        return installed_imports(job.workspace, parse_python("m/s.py", text, job.workspace.project))

    assert imports() is None
    python = await prepare_interpreter(job, store=store)
    assert python.is_relative_to(own_cache)
    assert python != sys.executable
    assert imports() == {"alpha": "alpha", "gee": "gamma", "_fast": "gamma"}
    assert imports() is imports()
    assert imports(header("beta")) is None


async def test_an_unsaved_manifest_counts(tmp_path):
    job = job_in(tmp_path, {"m/s.py": VERSIONS, "m/module.yaml": needs("alpha")})
    job.workspace.project.set_buffer("m/module.yaml", needs("beta"))
    assert (await ran(job)).stdout == "beta1.0\n"
