"""To be removed once nothing imports it."""

from gcontext_ls.formats.command.parser import Command
from gcontext_ls.formats.command.steps import Step
from gcontext_ls.formats.command.wording import Wording


def steps_to_take(command: Command) -> list[Step]:
    return Wording(command).steps
