"""The tools that run code."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from gcontext_ls.errors import UserError
from gcontext_ls.mcp.desk import Desk, scrubbed
from gcontext_ls.mcp.toolbox import DOES_ANYTHING, Tool
from gcontext_ls.runner.excerpt import Excerpt
from gcontext_ls.runner.job import Job
from gcontext_ls.runner.run import OnOutput, Outcome, run_script, run_shell
from gcontext_ls.workspace.report import Record, as_records

OUTPUT_BYTES = {"stdout": 60_000, "stderr": 20_000}
MAX_FINDINGS = 20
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


class RunTools:
    def __init__(self, desk: Desk, timeout: float) -> None:
        self._desk, self._timeout = desk, timeout

    def tools(self) -> list[Tool]:
        return [
            Tool(self.tool_run_script, "Run Python", DOES_ANYTHING),
            Tool(self.tool_run_shell, "Run a shell command", DOES_ANYTHING),
        ]

    async def tool_run_script(
        self, code: str = "", modules: list[str] | None = None, path: str = "", args: list[str] | None = None
    ) -> dict[str, Any]:
        """Run Python on the user's machine, with their secrets in os.environ. Give `path` for a stored script
        (such as "/_commands/find-member.py"), or `code` for a one-off. `args` become sys.argv[1:]. Dependencies come
        from the module.yaml of each of `modules` and of the script's folders, and from its PEP 723 header. Returns
        exit_code, stdout and stderr, with each secret value shown as «NAME». A failed run may add `findings`.
        """
        try:
            job = await self._desk.do(partial(self._job, code, modules or [], path, args or []))
        except UserError as error:
            return await _not_run(error)
        result = await self._captured(partial(run_script, job))
        with suppress(UserError):  # The run's own result matters more than a file that cannot be checked.
            if result["exit_code"] and (findings := await self._desk.do(partial(self._causes, job, result["stderr"]))):
                result["findings"] = await scrubbed(findings)
        return result

    async def tool_run_shell(self, command: str) -> dict[str, Any]:
        """Run a shell command in the workspace's root, with the user's secrets in its environment: for programs such
        as stripe or gcloud. Returns exit_code, stdout and stderr, with each secret value shown as «NAME».
        """
        return await self._captured(partial(run_shell, command, cwd=self._desk.workspace.root, timeout=self._timeout))

    def _job(self, code: str, modules: list[str], path: str, args: list[str]) -> Job:
        if not path and not code:
            raise UserError("There is nothing to run. Pass `code`, or the `path` of a stored script.")
        source, file = (None, self._desk.resolve(path)) if path else (code, None)
        return Job(source, file, self._desk.workspace, args, modules, self._timeout)

    async def _captured(self, start: Callable[[OnOutput], Awaitable[Outcome]]) -> dict[str, Any]:
        excerpts = {stream: Excerpt(limit) for stream, limit in OUTPUT_BYTES.items()}

        async def keep(stream: str, data: bytes) -> None:
            excerpts[stream].add(data)

        try:
            outcome = await start(keep)
        except UserError as error:
            return await _not_run(error)
        stdout, stderr = (excerpt.text() for excerpt in excerpts.values())
        if outcome.timed_out:
            stderr = f"{stderr.rstrip()}\ntimeout after {self._timeout:g}s".lstrip("\n")
        return {"exit_code": outcome.exit_code, "stdout": stdout, "stderr": stderr}

    def _causes(self, job: Job, stderr: str) -> list[Record]:
        desk, workspace = self._desk, self._desk.workspace
        script = workspace.relative(job.path) if job.path else None
        files = [workspace.root / path for path in workspace.project.manifests_of(script, job.modules)]
        records = desk.findings([*filter(None, [job.path]), *files])
        if job.source is not None:
            report = desk.checker.check(workspace.root / _INLINE_PATH, job.source, as_python=True)
            records += as_records(report, _INLINE_PATH)
        causes = tuple(rule for rule, sign in _CAUSES.items() if sign in stderr)
        return [each for each in records if each["code"].startswith(causes)][:MAX_FINDINGS]


async def _not_run(error: UserError) -> dict[str, Any]:
    """As with the connector, a run that cannot start is a failed run, and not a failed call."""
    return {"exit_code": 1, "stdout": "", "stderr": await scrubbed(str(error))}
