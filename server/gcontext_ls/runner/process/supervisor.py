"""A small program that starts one command at a time for its owner, and ends all that the command leaves behind.

It is a process of its own because nothing inside the owner survives `kill -9`. Its standard input is a socket to the
owner, so the owner's death and its request to stop are the same event: the end of that input.

It runs under `python -I -S`, and so imports only the standard library.
"""

import contextlib
import functools
import marshal
import os
import select
import signal
import socket
import subprocess
import sys
import time
from typing import Any

# Seconds for the tree to end by itself after the command exits, after Ctrl-C, and after SIGTERM.
EXIT_GRACE = 0.25
INTERRUPT_GRACE = 2.0
TERMINATE_GRACE = 1.0
# A process that is stuck in the kernel, or that became another user's, cannot be killed.
KILL_PATIENCE = 5.0

INTERRUPT = b"!"
MARK_VARIABLE = "GCONTEXT_RUN"
FEED_VARIABLE = "GCONTEXT_FEED"  # Tells the child the descriptor, or on Windows the handle, that its feed arrives on.
_PR_SET_CHILD_SUBREAPER = 36
_LENGTH_BYTES = 4


def send(channel: socket.socket, message: Any, descriptors: tuple[int, ...] = ()) -> None:
    body = marshal.dumps(message)
    length = len(body).to_bytes(_LENGTH_BYTES)
    if descriptors:
        socket.send_fds(channel, [length], descriptors)
        length = b""
    channel.sendall(length + body)


def receive(channel: socket.socket) -> tuple[Any, list[int]]:
    length, descriptors, _, _ = socket.recv_fds(channel, _LENGTH_BYTES, 4)
    if len(length) < _LENGTH_BYTES:
        raise EOFError
    return marshal.loads(channel.recv(int.from_bytes(length), socket.MSG_WAITALL)), descriptors


def adopted_descendants() -> list[int]:
    """On Linux, where orphans become our children, so that parentage alone finds every process."""
    parents = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208 - pathlib is slow to import
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as file:  # noqa: PTH123
            parents[int(pid)] = int(file.read().rpartition(b")")[2].split()[1])
    return _with_descendants([os.getpid()], parents)[1:]


def marked_descendants(leader: int, mark: str) -> list[int]:
    """Elsewhere orphans are lost to init, so they are known by their process group or by a variable they inherit."""
    show_variables = "-E" if sys.platform == "darwin" else "e"
    # One -o each: for POSIX, all that follows `=` is the heading.
    columns = [word for name in ("pid", "ppid", "pgid", "state", "command") for word in ("-o", f"{name}=")]
    command = ["/bin/ps", show_variables, "-A", "-ww", *columns]
    parents, found = {}, []
    for row in subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout.splitlines():
        with contextlib.suppress(ValueError):
            pid, parent, group, state, text = row.split(None, 4)
            if not state.startswith(b"Z"):
                parents[int(pid)] = int(parent)
                if leader in (int(pid), int(group)) or f"{MARK_VARIABLE}={mark}".encode() in text:
                    found.append(int(pid))
    return _with_descendants(found, parents)


def _with_descendants(roots: list[int], parents: dict[int, int]) -> list[int]:
    children: dict[int, list[int]] = {}
    for pid, parent in parents.items():
        children.setdefault(parent, []).append(pid)
    family = list(roots)
    for pid in family:
        family += children.pop(pid, ())
    return list(dict.fromkeys(family))


@functools.cache
def _confiner(path: str) -> Any:
    names: dict[str, Any] = {"__name__": "confiner"}
    with open(path, "rb") as file:  # noqa: PTH123
        exec(compile(file.read(), path, "exec"), names)
    return names["confine"]


class Family:
    """A command, and every process that descends from it."""

    def __init__(self, request: dict[str, Any], descriptors: list[int], adopts: bool) -> None:
        stdin, stdout, stderr, feed = descriptors
        self._adopts = adopts
        self._mark = os.urandom(8).hex()
        self.shares_terminal = request["group"] is not None
        variables = request["variables"] | {MARK_VARIABLE: self._mark}
        if request["has_feed"]:
            variables[FEED_VARIABLE] = str(feed)
        before_exec = request["before_exec"]
        self.leader = subprocess.Popen(
            request["command"],
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            pass_fds=[feed] if request["has_feed"] else [],
            cwd=request["cwd"],
            env=variables,
            process_group=request["group"],
            start_new_session=not self.shares_terminal,
            preexec_fn=functools.partial(_confiner(before_exec[0]), *before_exec[1]) if before_exec else None,
        )

    def reap(self) -> bool:
        """Collect the dead. Returns whether any child of ours is left."""
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.leader.pid:
                    self.leader.returncode = os.waitstatus_to_exitcode(ended[1])
            return True
        return False

    def end(self, grace: float) -> None:
        if self._ends_within(grace) or self._ends_within(TERMINATE_GRACE, signal.SIGTERM):
            return
        deadline = time.monotonic() + KILL_PATIENCE
        while not self._ends_within(0.02, signal.SIGKILL) and time.monotonic() < deadline:
            pass  # Again and again, as a process may fork just before it dies.

    def _ends_within(self, seconds: float, signal_number: int = 0) -> bool:
        for pid in self._members() if signal_number else ():
            with contextlib.suppress(OSError):
                os.kill(pid, signal_number)
        deadline = time.monotonic() + seconds
        while self.reap() or (not self._adopts and self._members()):
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.005)
        return True

    def _members(self) -> list[int]:
        return adopted_descendants() if self._adopts else marked_descendants(self.leader.pid, self._mark)


def _watch(family: Family, owner: socket.socket, wakeups: int) -> float:
    """Wait until the command exits or the owner wants it ended. Returns the grace that the family then has."""
    while family.reap() and family.leader.returncode is None:
        if owner.fileno() in select.select([owner.fileno(), wakeups], [], [])[0]:
            if owner.recv(1) != INTERRUPT:
                return 0
            if not family.shares_terminal:  # A terminal sends the signal itself.
                with contextlib.suppress(OSError):
                    os.killpg(family.leader.pid, signal.SIGINT)
            return INTERRUPT_GRACE
        os.read(wakeups, 4096)
    return EXIT_GRACE


def _serve_one(owner: socket.socket, wakeups: int, adopts: bool) -> None:
    request, descriptors = receive(owner)
    try:
        family = Family(request, descriptors, adopts)
    except OSError as error:
        send(owner, f"{error.strerror} ({error.filename})" if error.filename else error.strerror)
        return
    except subprocess.SubprocessError:
        send(owner, "the system refused to confine it, which a profile with sealed keys requires")
        return
    finally:
        for descriptor in descriptors:
            os.close(descriptor)
    grace = 0.0
    try:
        send(owner, family.leader.pid)
        grace = _watch(family, owner, wakeups)
    finally:
        family.end(grace)
    send(owner, -signal.SIGKILL.value if family.leader.returncode is None else family.leader.returncode)


def main() -> None:
    wakeups, notifier = os.pipe()
    os.set_blocking(notifier, False)
    signal.set_wakeup_fd(notifier, warn_on_full_buffer=False)
    # SIGCHLD wakes `_watch`. The others must not end us before the family; SIG_IGN would be inherited.
    for number in (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Under nohup, it should be.
            signal.signal(number, lambda *_: None)
    owner, adopts = socket.socket(fileno=0), False
    if sys.platform == "linux":
        import ctypes

        adopts = ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            _serve_one(owner, wakeups, adopts)


if __name__ == "__main__":
    main()
