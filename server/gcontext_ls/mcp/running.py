"""The tools that run code. A run that takes longer than clients wait goes on, and later calls collect its output."""

import asyncio
import secrets
import signal
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from gcontext_ls.errors import UserError
from gcontext_ls.mcp.limits import MAX_ASIDE_CHARACTERS, MAX_CHARACTERS, fitting
from gcontext_ls.mcp.output import UnreadOutput
from gcontext_ls.mcp.served import ServedWorkspace
from gcontext_ls.mcp.tool import ALTERS, DOES_ANYTHING, WAITS, Tool
from gcontext_ls.runner.job import Job
from gcontext_ls.runner.process.model import MORE_TIME
from gcontext_ls.runner.run import ExitStatus, OnOutput, run_script, run_shell
from gcontext_ls.workspace.report import Record, as_records

OUTPUT_CHARACTERS = {"stdout": 32_000, "stderr": 8_000}
MAX_UNCOLLECTED_RUNS = 50
_STOPPED = 128 + signal.SIGTERM
_WINDOWS_SHELL = (
    "The shell is cmd.exe, not PowerShell or bash: write %NAME% for a variable, and quote with double quotes. "
    "Several lines run as a batch file."
)
_SHELL = _WINDOWS_SHELL if sys.platform == "win32" else "The shell is /bin/sh."
_INLINE_PATH = "<code>"
# The rules, or families of them, whose findings can make a run fail, and what the failure then says.
_CAUSES = {
    "header-": "",
    "manifest-": "",
    "secret-undeclared": "",
    "secret-no-value": "",
    "script-undeclared-import": "No module named",
    "script-load-dotenv": "dotenv",
    "script-no-usage": "IndexError",
}


Start = Callable[[OnOutput], Coroutine[Any, Any, ExitStatus]]


class _AgentRun:
    def __init__(self, start: Start, job: Job | None) -> None:
        self.id = secrets.token_hex(4)  # Not a count, which would name another run after the server restarts.
        self.job = job
        self.output = {stream: UnreadOutput(limit) for stream, limit in OUTPUT_CHARACTERS.items()}
        self.task = asyncio.create_task(start(self._keep))

    async def _keep(self, stream: str, data: bytes) -> None:
        self.output[stream].add(data)


class RunTools:
    def __init__(self, served: ServedWorkspace, timeout: float, patience: float) -> None:
        """`timeout` limits a run, and `patience` the time for which one call waits for it."""
        self._served, self._timeout, self._patience = served, timeout, patience
        self._runs: dict[str, _AgentRun] = {}

    def tools(self) -> list[Tool]:
        shell = Tool(self.tool_run_shell, "Run a shell command", DOES_ANYTHING, redacts_itself=True)
        shell.listing.description = f"{shell.listing.description} {_SHELL}"
        return [
            Tool(self.tool_run_script, "Run Python", DOES_ANYTHING, redacts_itself=True),
            shell,
            Tool(self.tool_wait_run, "Wait for a run", WAITS, redacts_itself=True),
            Tool(self.tool_stop_run, "Stop a run", ALTERS, redacts_itself=True),
        ]

    async def tool_run_script(
        self, code: str = "", modules: list[str] | None = None, path: str = "", args: list[str] | None = None
    ) -> dict[str, Any]:
        """Run Python on the user's machine, with their secrets in os.environ. Give `path` for a stored script
        (such as "/_commands/find-member.py"), or `code` for a one-off. `args` become sys.argv[1:]. Dependencies come
        from the module.yaml of each of `modules` and of the script's folders, and from its PEP 723 header. Returns
        exit_code, stdout and stderr, with each secret value shown as «NAME». A failed run may add `findings`.
        A long run returns its output so far and a `run_id` for tool_wait_run.
        """
        try:
            job = await self._served.run(partial(self._job, code, modules or [], path, args or []))
        except UserError as error:
            return await self._not_run(error)
        return await self._start(partial(run_script, job, store=self._served.store), job)

    async def tool_run_shell(self, command: str) -> dict[str, Any]:
        """Run a shell command in the workspace's root, with the user's secrets in its environment: for programs such
        as stripe or gcloud. Returns exit_code, stdout and stderr, with each secret value shown as «NAME».
        A long run returns its output so far and a `run_id` for tool_wait_run.
        """
        store, root = self._served.store, self._served.workspace.root
        return await self._start(partial(run_shell, command, store=store, cwd=root, timeout=self._timeout))

    async def tool_wait_run(self, run_id: str) -> dict[str, Any]:
        """Wait for a run that returned a `run_id`. Returns the output since the last call, with the exit_code if the
        run has ended, or else with the `run_id` again.
        """
        run = self._find(run_id)
        await asyncio.wait([run.task], timeout=self._patience)
        return await self._collect(run)

    async def tool_stop_run(self, run_id: str) -> dict[str, Any]:
        """End a run that returned a `run_id`, with all its processes. Returns the output since the last call."""
        run = self._find(run_id)
        run.task.cancel()
        await asyncio.wait([run.task])
        return await self._collect(run)

    def _job(self, code: str, modules: list[str], path: str, args: list[str]) -> Job:
        if not path and not code:
            raise UserError("There is nothing to run. Pass `code`, or the `path` of a stored script.")
        source, file = (None, self._served.resolve(path)) if path else (code, None)
        return Job(source, file, self._served.workspace, args, modules, self._timeout)

    def _find(self, run_id: str) -> _AgentRun:
        if run_id not in self._runs:
            raise UserError("There is no run with that `run_id`. Its end was reported, or the server has restarted.")
        return self._runs[run_id]

    async def _start(self, start: Start, job: Job | None = None) -> dict[str, Any]:
        ended = [run_id for run_id, run in self._runs.items() if run.task.done()]
        for run_id in ended[:-MAX_UNCOLLECTED_RUNS]:
            del self._runs[run_id]
        run = _AgentRun(start, job)
        self._runs[run.id] = run
        try:
            await asyncio.wait([run.task], timeout=self._patience)
            return await self._collect(run)
        except BaseException:  # The call was cancelled, or failed. Nobody has the id, so nobody could stop the run.
            run.task.cancel()
            raise

    async def _collect(self, run: _AgentRun) -> dict[str, Any]:
        redactor = await asyncio.to_thread(self._served.redaction.output_redactor)
        has_ended = run.task.done()
        output = {stream: unread.take(redactor, has_ended) for stream, unread in run.output.items()}
        if not has_ended:
            message = "It is still running. Pass `run_id` to tool_wait_run for the rest, or to tool_stop_run."
            return {"exit_code": None, **output, "run_id": run.id, "message": message}
        self._runs.pop(run.id, None)
        if run.task.cancelled():
            return {"exit_code": _STOPPED, **output}
        try:
            outcome = run.task.result()
            if outcome.timed_out:
                notice = f"timeout after {outcome.limit:g}s" + (f". {MORE_TIME}." if run.job else "")
                output["stderr"] = f"{output['stderr'].rstrip()}\n{notice}".lstrip("\n")
            result: dict[str, Any] = {"exit_code": outcome.exit_code, **output}
        except UserError as error:
            result = await self._not_run(error)
        if result["exit_code"] and run.job:
            with suppress(UserError):  # The run's own result matters more than a file that cannot be checked.
                if findings := await self._served.run(partial(self._causes, run.job, result["stderr"])):
                    result["findings"] = await self._served.redaction.reply(findings)
        return result

    def _causes(self, job: Job, stderr: str) -> list[Record]:
        served, workspace = self._served, self._served.workspace
        script = workspace.relative(job.path) if job.path else None
        files = [workspace.root / path for path in workspace.project.manifests_of(script, job.modules)]
        records = served.findings([job.path, *files] if job.path else files)
        if job.source is not None:
            report = served.checker.check(workspace.root / _INLINE_PATH, job.source, as_python=True)
            records += as_records(report, _INLINE_PATH)
        causes = tuple(rule for rule, sign in _CAUSES.items() if sign in stderr)
        return fitting([each for each in records if each["code"].startswith(causes)], MAX_ASIDE_CHARACTERS)

    async def _not_run(self, error: UserError) -> dict[str, Any]:
        """As with the connector, a run that cannot start is a failed run, and not a failed call."""
        reason = await self._served.redaction.reply(str(error))
        return {"exit_code": 1, "stdout": "", "stderr": reason[-MAX_CHARACTERS // 2 :]}
