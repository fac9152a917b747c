"""The call that an agent would make for a command and its input."""

from collections.abc import Sequence
from typing import NamedTuple

from gcontext_ls.errors import UserError
from gcontext_ls.formats.command.arguments import SLOT, fill, takes_one_text, written_items
from gcontext_ls.formats.command.parser import Command
from gcontext_ls.formats.command.wording import Wording
from gcontext_ls.rules.command.placeholders import passes_input


class ScriptCall(NamedTuple):
    path: str
    args: Sequence[str]
    modules: tuple[str, ...]


def invocation(command: Command, given: str | Sequence[str]) -> ScriptCall:
    """`given` is a line as it was typed, or its words."""
    call = _unfilled_call(command)
    if not call:
        raise UserError("This command names no script, so there is nothing to run. Add an execution step.")
    if given and not any(map(SLOT.search, call.args)):
        raise UserError("This command passes no input to its script. Run it with no arguments.")
    return call._replace(args=fill(call.args, given))


def quotes_its_input(command: Command) -> bool:
    """Whether its input is several arguments, quoted as in a shell, and not one text."""
    call = _unfilled_call(command)
    return call is not None and not takes_one_text(call.args)


def _unfilled_call(command: Command) -> ScriptCall | None:
    for step in Wording(command).steps:
        if step.path:
            items = written_items(step)
            is_in_prose = "args" not in step.arguments and command.takes_input and passes_input(step, command)
            args = ["<input>"] if items is None or is_in_prose else items
            return ScriptCall(step.path.value, args, tuple(step.modules))
    return None
