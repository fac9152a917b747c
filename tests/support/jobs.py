"""Runs a job as the servers do, and gathers its output."""

from typing import NamedTuple

from gcontext_ls.runner.job import Job
from gcontext_ls.runner.run import run_script
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.folder import Workspace
from tests.support.scratch import write_files


class Ran(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str


def job_in(folder, files, script="m/s.py", source=None, **options):
    write_files(folder, {"_secret-names.yaml": ""} | files)
    return Job(source, script and folder / script, Workspace(folder), **options)


async def ran(job):
    output = {"stdout": b"", "stderr": b""}

    async def keep(stream, data):
        output[stream] += data

    outcome = await run_script(job, keep, store=Store.default())
    return Ran(outcome.exit_code, *(data.decode(errors="replace") for data in output.values()))
