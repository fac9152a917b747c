"""A process tree on Windows, held by a job object. The system ends the job when its last handle closes."""

# ruff: noqa: E402 - the assertion tells type checkers on other systems to skip the rest
import sys

assert sys.platform == "win32"

import ctypes
import msvcrt
import os
import subprocess
import time
from collections.abc import Sequence

import pywintypes
import win32job

from gcontext_ls.errors import UserError
from gcontext_ls.runner.process.model import Launch
from gcontext_ls.runner.process.supervisor import FEED_VARIABLE, INTERRUPT_GRACE

_CREATE_SUSPENDED = 0x4
_STATUS_CONTROL_C_EXIT = 0xC000013A
_KILLED = 137


def prepare() -> None:
    """A job object needs no head start."""


def output_pipe() -> tuple[int, int]:
    return os.pipe()


def _start_suspended(launch: Launch, descriptors: Sequence[int], attached: bool) -> subprocess.Popen[bytes]:
    """Suspended, so that it can start no child before it is in the job."""
    stdin, stdout, stderr, feed = descriptors
    feed_handle = msvcrt.get_osfhandle(feed)
    os.set_handle_inheritable(feed_handle, True)
    program, *arguments = launch.command
    return subprocess.Popen(
        # cmd.exe has quoting rules of its own, so its text goes as it is.
        f'"{program}" {" ".join(arguments)}' if program.lower().endswith("cmd.exe") else launch.command,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        cwd=launch.cwd,
        env={**launch.variables, FEED_VARIABLE: str(feed_handle)},
        startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": [feed_handle]}),
        creationflags=_CREATE_SUSPENDED | (0 if attached else subprocess.CREATE_NO_WINDOW),
    )


class Tree:
    def __init__(self, launch: Launch, descriptors: Sequence[int], *, attached: bool) -> None:
        """`descriptors` are the child's standard input, output and error, and its feed."""
        self._kill_at = float("inf")
        self._job = win32job.CreateJobObject(None, "")
        limits = win32job.QueryInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation)
        limits["BasicLimitInformation"]["LimitFlags"] |= win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        win32job.SetInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation, limits)
        self._leader = _start_suspended(launch, descriptors, attached)
        process = int(self._leader._handle)  # type: ignore[attr-defined]
        try:
            win32job.AssignProcessToJobObject(self._job, process)
        except pywintypes.error as error:
            self._leader.kill()
            raise UserError(f"Cannot start {launch.command[0]}: {error.strerror}") from None
        # Popen closes the handle of the first thread, so the process is resumed as a whole.
        ctypes.WinDLL("ntdll").NtResumeProcess(ctypes.c_void_p(process))

    def wait(self, seconds: float | None) -> int | None:
        """The exit code, as a shell gives it, once the whole tree is gone."""
        if time.monotonic() >= self._kill_at:
            win32job.TerminateJobObject(self._job, _KILLED)
        try:
            status = self._leader.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        win32job.TerminateJobObject(self._job, _KILLED)
        return 130 if status == _STATUS_CONTROL_C_EXIT else status

    def end(self, *, interrupt: bool = False) -> None:
        """Begin to end the tree; `interrupt` first lets it handle the Ctrl-C that the console gave it."""
        self._kill_at = time.monotonic() + (INTERRUPT_GRACE if interrupt else 0)

    def read(self, descriptor: int) -> bytes:
        return os.read(descriptor, 1 << 16)

    def close(self) -> None:
        self._job.Close()
