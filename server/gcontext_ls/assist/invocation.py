"""The call that an agent would make for a command and its input."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from gcontext_ls.errors import UserError
from gcontext_ls.formats.command.parser import Command, Step
from gcontext_ls.formats.command.wording import Wording

_SLOT = re.compile(r"<[^<>]+>|\{\{input\}\}")


class ScriptCall(NamedTuple):
    path: str
    args: Sequence[str]
    modules: tuple[str, ...]


def invocation(command: Command, given: str) -> ScriptCall:
    for step in Wording(command).steps:
        if step.path:
            # With no input, an argument that is only a slot is left out, so that the script prints its usage.
            kept = [each for each in _written_arguments(step) if given or not _SLOT.fullmatch(each)]
            return ScriptCall(step.path.value, [_SLOT.sub(lambda _: given, each) for each in kept], tuple(step.modules))
    raise UserError("This command names no script, so there is nothing to run. Add an execution step.")


def _written_arguments(step: Step) -> list[str]:
    if "args" not in step.arguments:
        return []
    try:
        written = ast.literal_eval(step.arguments["args"].value)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        written = None  # Words for the agent, such as `[the email]`.
    return [str(each) for each in written] if isinstance(written, list | tuple) else ["<input>"]
