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
from ctypes import wintypes

from gcontext_ls.errors import UserError
from gcontext_ls.runner.process.model import FEED_VARIABLE, Launch
from gcontext_ls.runner.process.supervisor import INTERRUPT_GRACE

_CREATE_SUSPENDED = 0x4
_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_STATUS_CONTROL_C_EXIT = 0xC000013A
_KILLED = 137

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = wintypes.HANDLE


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("PerProcessUserTimeLimit", wintypes.LARGE_INTEGER),
        ("PerJobUserTimeLimit", wintypes.LARGE_INTEGER),
        ("LimitFlags", wintypes.DWORD),
        ("MinimumWorkingSetSize", ctypes.c_size_t),
        ("MaximumWorkingSetSize", ctypes.c_size_t),
        ("ActiveProcessLimit", wintypes.DWORD),
        ("Affinity", ctypes.c_size_t),
        ("PriorityClass", wintypes.DWORD),
        ("SchedulingClass", wintypes.DWORD),
    )


class _ExtendedLimits(ctypes.Structure):
    _fields_ = (
        ("BasicLimitInformation", _BasicLimits),
        ("IoInfo", ctypes.c_ulonglong * 6),
        ("MemoryLimitsAndPeaks", ctypes.c_size_t * 4),
    )


def _check(succeeded: int | None) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())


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


class WindowsTree:
    def __init__(self, launch: Launch, descriptors: Sequence[int], *, attached: bool) -> None:
        """`descriptors` are the child's standard input, output and error, and its feed."""
        self._kill_at = float("inf")
        self._job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        limits = _ExtendedLimits(_BasicLimits(LimitFlags=_KILL_ON_JOB_CLOSE))
        try:
            size = ctypes.sizeof(limits)
            _check(_kernel.SetInformationJobObject(self._job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), size))
            self._leader = _start_suspended(launch, descriptors, attached)
            self._enrol_and_resume()
        except OSError as error:
            self.close()
            raise UserError(f"Cannot start {launch.command[0]}: {error.strerror}") from None

    def _enrol_and_resume(self) -> None:
        # Popen closes the handle of the first thread, so the process is resumed as a whole.
        process = wintypes.HANDLE(int(self._leader._handle))  # type: ignore[attr-defined]
        try:
            _check(_kernel.AssignProcessToJobObject(self._job, process))
        except OSError:
            self._leader.kill()
            raise
        ctypes.WinDLL("ntdll").NtResumeProcess(process)

    def wait(self, seconds: float | None) -> int | None:
        """The exit code, as a shell gives it, once the whole tree is gone."""
        if time.monotonic() >= self._kill_at:
            _kernel.TerminateJobObject(self._job, _KILLED)
        try:
            status = self._leader.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        _kernel.TerminateJobObject(self._job, _KILLED)
        return 130 if status == _STATUS_CONTROL_C_EXIT else status

    def end(self, *, interrupt: bool = False) -> None:
        """Begin to end the tree; `interrupt` first lets it handle the Ctrl-C that the console gave it."""
        self._kill_at = time.monotonic() + (INTERRUPT_GRACE if interrupt else 0)

    def read(self, descriptor: int) -> bytes:
        return os.read(descriptor, 1 << 16)

    def close(self) -> None:
        _kernel.CloseHandle(self._job)
