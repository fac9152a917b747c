"""What the rules for commands share: their examples, and which steps of a command count."""

from collections.abc import Callable, Iterable
from functools import wraps

from gcontext_ls.db.sources import CommandSource
from gcontext_ls.formats.command.parser import Command
from gcontext_ls.formats.command.rendering import render_command, stem_of
from gcontext_ls.formats.command.steps import Step
from gcontext_ls.rules.command.meaning import is_aside
from gcontext_ls.rules.model import Example, Problem
from gcontext_ls.text import Edit, newline_of

Check = Callable[[CommandSource], Iterable[Problem]]

EXAMPLE_PATH = "_commands/find-member.md"
EXAMPLE_SCRIPT = "_commands/find-member.py"
GOOD_COMMAND = render_command(EXAMPLE_SCRIPT, "Find a member by email", takes_input=True)


def example(good_part: str, bad_part: str) -> Example:
    """A correct command, and the same with one part of it spoilt."""
    return Example(EXAMPLE_PATH, GOOD_COMMAND.replace(good_part, bad_part, 1), GOOD_COMMAND, {EXAMPLE_SCRIPT: ""})


def is_readme(path: str) -> bool:
    return stem_of(path).lower() == "readme"


def unless_readme(check: Check) -> Check:
    """A README was never meant as a command, so it gets one finding that says so, and no other."""

    @wraps(check)
    def checked(source: CommandSource) -> Iterable[Problem]:
        return () if is_readme(source.path) else check(source)

    return checked


def appended(text: str, paragraph: str) -> tuple[Edit, ...]:
    """The edit that adds a last paragraph."""
    newline = newline_of(text)
    ending = newline * (1 if text.endswith(("\n", "\r")) else 2)
    return (Edit.insert(len(text), ending + paragraph + newline),)


def steps_to_take(command: Command) -> list[Step]:
    """Less those that the body forbids, or names again for after a repair."""
    taken: list[Step] = []
    for step in command.steps:
        repeats = any(_script_of(step) == _script_of(earlier) for earlier in taken)
        if (step.is_call or not repeats) and not is_aside(command.wording, step.span, repeats=repeats):
            taken.append(step)
    return taken


def _script_of(step: Step) -> str:
    return step.path.value.lstrip("/") if step.path else ""
