"""A process tree on Linux and macOS, held by a supervisor."""

import atexit
import contextlib
import fcntl
import os
import selectors
import signal
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Sequence

from gcontext_ls.errors import UserError
from gcontext_ls.runner.process import supervisor
from gcontext_ls.runner.process.model import Launch

PIPE_BYTES = 1 << 20


class _Supervisor:
    def __init__(self) -> None:
        self.channel, far_end = socket.socketpair()
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-I", "-S", supervisor.__file__],
                stdin=far_end.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={name: value for name, value in os.environ.items() if name.endswith("LD_LIBRARY_PATH")},
                process_group=0,  # Out of reach of a signal that is sent to our group.
            )

    def close(self) -> None:
        self.channel.close()
        self.process.kill()  # It has no family by now, and this is quicker than Python's own exit.
        self.process.wait()


# Starting a supervisor costs more than a warm run does, so one is kept between runs.
_idle: deque[_Supervisor] = deque()


def prepare() -> None:
    """Start ahead of time what the next run will need."""
    if not _idle:
        _idle.append(_Supervisor())


def _idle_or_new_supervisor() -> _Supervisor:
    with contextlib.suppress(IndexError):
        while (kept := _idle.pop()).process.poll() is not None:
            kept.close()
        return kept
    return _Supervisor()


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def _has_terminal() -> bool:
    try:
        os.close(os.open(os.ctermid(), os.O_RDONLY))
    except OSError:
        return False
    return True


def _is_readable(descriptor: int, seconds: float | None) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(descriptor, selectors.EVENT_READ)
        return bool(selector.select(seconds))


def output_pipe() -> tuple[int, int]:
    read_end, write_end = os.pipe()
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # Over the user's quota; the default size is only slower.
            fcntl.fcntl(write_end, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return read_end, write_end


class Tree:
    def __init__(self, launch: Launch, descriptors: Sequence[int], *, attached: bool) -> None:
        """`descriptors` are the child's standard input, output and error, and its feed."""
        request = {
            "command": list(launch.command),
            "variables": dict(launch.variables),
            "cwd": str(launch.cwd.absolute()),
            "before_exec": launch.before_exec,
            "has_feed": bool(launch.feed) and not launch.feeds_stdin,
            # Only the terminal's own process group may read it, and gets its Ctrl-C and Ctrl-Z.
            "group": os.getpgrp() if attached and _has_terminal() else None,
        }
        self._supervisor = _idle_or_new_supervisor()
        self._reusable = False
        self._ended = self._asked_to_end = False
        try:
            supervisor.send(self._supervisor.channel, request, tuple(descriptors))
            answer, _ = supervisor.receive(self._supervisor.channel)
        except (EOFError, OSError):
            answer = "its supervisor failed"
        if isinstance(answer, str):
            self._supervisor.close()
            raise UserError(f"Cannot start {launch.command[0]}: {answer}.")
        self._leader: int = answer

    def wait(self, seconds: float | None) -> int | None:
        """The exit code, as a shell gives it, once the whole tree is gone."""
        if not _is_readable(self._supervisor.channel.fileno(), seconds):
            return None
        try:
            status: int = supervisor.receive(self._supervisor.channel)[0]
            self._reusable = not self._asked_to_end
        except (EOFError, OSError):  # Someone killed the supervisor.
            status = -signal.SIGKILL
            for kill in (os.killpg, os.kill):
                with contextlib.suppress(OSError):
                    kill(self._leader, signal.SIGKILL)
        self._ended = True
        return status if status >= 0 else 128 - status

    def end(self, *, interrupt: bool = False) -> None:
        """Begin to end the tree; `interrupt` first lets it handle Ctrl-C."""
        self._asked_to_end = True
        with contextlib.suppress(OSError):
            if interrupt:
                self._supervisor.channel.send(supervisor.INTERRUPT)
            self._supervisor.channel.shutdown(socket.SHUT_WR)

    def read(self, descriptor: int) -> bytes:
        """Nothing once the tree is gone and the pipe is drained, even if a stranger was handed its other end."""
        while True:
            ended = self._ended
            if _is_readable(descriptor, 0.1):
                return os.read(descriptor, PIPE_BYTES)
            if ended:
                return b""

    def close(self) -> None:
        if not self._ended:
            self.end()
            self.wait(None)
        if self._reusable and not _idle:
            _idle.append(self._supervisor)
        else:
            self._supervisor.close()
