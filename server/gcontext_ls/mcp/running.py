"""The tools that run code."""

import asyncio
import string
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from gcontext_ls.errors import UserError
from gcontext_ls.mcp.served import ServedWorkspace
from gcontext_ls.mcp.tool import DOES_ANYTHING, Tool
from gcontext_ls.runner.excerpt import Excerpt
from gcontext_ls.runner.job import Job
from gcontext_ls.runner.run import ExitStatus, OnOutput, run_script, run_shell
from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.secrecy.unknown import LONGEST_CREDENTIAL
from gcontext_ls.workspace.report import Record, as_records

OUTPUT_BYTES = {"stdout": 60_000, "stderr": 20_000}
MAX_FINDINGS = 20
_TOKEN_BYTES = (string.ascii_letters + string.digits + "+/=._~-").encode()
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
    def __init__(self, served: ServedWorkspace, timeout: float) -> None:
        self._served, self._timeout = served, timeout

    def tools(self) -> list[Tool]:
        return [
            Tool(self.tool_run_script, "Run Python", DOES_ANYTHING, redacts_itself=True),
            Tool(self.tool_run_shell, "Run a shell command", DOES_ANYTHING, redacts_itself=True),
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
            job = await self._served.run(partial(self._job, code, modules or [], path, args or []))
        except UserError as error:
            return await self._not_run(error)
        result = await self._captured(partial(run_script, job, store=self._served.store))
        if result["exit_code"]:
            with suppress(UserError):  # The run's own result matters more than a file that cannot be checked.
                if findings := await self._served.run(partial(self._causes, job, result["stderr"])):
                    result["findings"] = await self._served.redaction.reply(findings)
        return result

    async def tool_run_shell(self, command: str) -> dict[str, Any]:
        """Run a shell command in the workspace's root, with the user's secrets in its environment: for programs such
        as stripe or gcloud. Returns exit_code, stdout and stderr, with each secret value shown as «NAME».
        """
        store, root = self._served.store, self._served.workspace.root
        return await self._captured(partial(run_shell, command, store=store, cwd=root, timeout=self._timeout))

    def _job(self, code: str, modules: list[str], path: str, args: list[str]) -> Job:
        if not path and not code:
            raise UserError("There is nothing to run. Pass `code`, or the `path` of a stored script.")
        source, file = (None, self._served.resolve(path)) if path else (code, None)
        return Job(source, file, self._served.workspace, args, modules, self._timeout)

    async def _captured(self, start: Callable[[OnOutput], Awaitable[ExitStatus]]) -> dict[str, Any]:
        excerpts = {stream: Excerpt(limit + 2 * LONGEST_CREDENTIAL) for stream, limit in OUTPUT_BYTES.items()}

        async def keep(stream: str, data: bytes) -> None:
            excerpts[stream].add(data)

        def redacted() -> list[str]:
            redactor = self._served.redaction.output_redactor()
            return [_redacted(excerpts[stream], limit, redactor) for stream, limit in OUTPUT_BYTES.items()]

        try:
            outcome = await start(keep)
        except UserError as error:
            return await self._not_run(error)
        stdout, stderr = await asyncio.to_thread(redacted)
        if outcome.timed_out:
            stderr = f"{stderr.rstrip()}\ntimeout after {self._timeout:g}s".lstrip("\n")
        return {"exit_code": outcome.exit_code, "stdout": stdout, "stderr": stderr}

    def _causes(self, job: Job, stderr: str) -> list[Record]:
        served, workspace = self._served, self._served.workspace
        script = workspace.relative(job.path) if job.path else None
        files = [workspace.root / path for path in workspace.project.manifests_of(script, job.modules)]
        records = served.findings([job.path, *files] if job.path else files)
        if job.source is not None:
            report = served.checker.check(workspace.root / _INLINE_PATH, job.source, as_python=True)
            records += as_records(report, _INLINE_PATH)
        causes = tuple(rule for rule, sign in _CAUSES.items() if sign in stderr)
        return [each for each in records if each["code"].startswith(causes)][:MAX_FINDINGS]

    async def _not_run(self, error: UserError) -> dict[str, Any]:
        """As with the connector, a run that cannot start is a failed run, and not a failed call."""
        return {"exit_code": 1, "stdout": "", "stderr": await self._served.redaction.reply(str(error))}


def _redacted(kept: Excerpt, limit: int, redactor: Redactor) -> str:
    """Searching all of a long output by its looks would be slow, so only its ends are, with a margin."""
    head, cut, tail = kept.pieces()
    shown = Excerpt(limit)
    if cut:
        # Half of a token is not recognised. It would show where masks have made the margin shorter.
        whole_head, whole_tail = head.rstrip(_TOKEN_BYTES) or head, tail.lstrip(_TOKEN_BYTES) or tail
        shown.add(redactor.redact(redactor.stream().close(whole_head).decode(errors="replace")).encode())
        shown.skip(cut + len(head) - len(whole_head) + len(tail) - len(whole_tail))
        shown.add(redactor.redact(redactor.stream().close(whole_tail).decode(errors="replace")).encode())
    else:
        shown.add(redactor.redact(redactor.stream().close(head + tail).decode(errors="replace")).encode())
    return shown.text()
