"""The plain data that a child process is started from and ends in."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

TIME_LIMIT = 300.0
TIMED_OUT = 124
MORE_TIME = "Allow more with `timeout = SECONDS` under `[tool.gcontext]` in the script's header"

# Takes "stdout" or "stderr" and scrubbed bytes, on a thread of that stream. The child waits while it blocks.
Sink = Callable[[str, bytes], None]


class Launch(NamedTuple):
    command: Sequence[str]
    variables: Mapping[str, str]
    cwd: Path
    feed: bytes = b""  # Sent through a pipe, for what must stay off the command line and the disk.
    feeds_stdin: bool = False  # The feed arrives on standard input, and not on a descriptor of its own.
    # On Linux, a file and the arguments of its function `confine`, which is called between fork and exec.
    before_exec: tuple[str, tuple[object, ...]] | None = None

    def __repr__(self) -> str:
        return f"Launch({self.command[0]!r})"  # The rest holds values.


class ExitStatus(NamedTuple):
    exit_code: int
    limit: float = 0  # The time limit, if the run reached it.

    @property
    def timed_out(self) -> bool:
        return self.limit > 0


class Console(NamedTuple):
    """A run's link to whoever started it."""

    sink: Sink
    stops: list[int]  # The signals that asked for a stop. A list, as signal handlers and threads both add to it.
    attached: bool = False  # The child shares our standard input and terminal.
    merged: bool = False  # Both streams arrive as "stdout", in the order they were written.
    announces: bool = False  # A person is watching, and is told why they wait.
    stdin: int | None = None  # A descriptor for the child to read, where it is not attached.

    @property
    def stop_signal(self) -> int:
        return self.stops[0] if self.stops else 0

    def stop(self, signal_number: int) -> None:
        """End the run as that signal would."""
        self.stops.append(signal_number)


class Stopped(Exception):
    """The run was stopped before its script started."""
