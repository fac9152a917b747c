"""Text in a command that looks as if it were substituted, and the way from the input to the script."""

from collections.abc import Iterator

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import CommandSource
from gcontext_ls.formats.command.edits import declare_input, pass_input
from gcontext_ls.formats.command.parser import INPUT
from gcontext_ls.formats.command.placeholders import Placeholder, passes_input, unfilled_placeholders
from gcontext_ls.formats.command.rendering import INPUT_ARGS
from gcontext_ls.rules.command.family import command_rule, wording_of
from gcontext_ls.rules.model import Fix, Problem, Severity
from gcontext_ls.rules.offers import offer
from gcontext_ls.text import Edit, Span


@query
def placeholders_of(source: CommandSource) -> list[Placeholder]:
    return unfilled_placeholders(source.command, mentions_money=wording_of(source).mentions("money"))


def use_input(placeholder: Placeholder) -> tuple[Fix, ...]:
    return offer(f"Write `{INPUT}`", (Edit(placeholder.span, INPUT),), automatic=placeholder.is_surely_input)


@command_rule("command-unknown-placeholder", Severity.WARNING, INPUT, "$ARGUMENTS")
def unknown_placeholder(source: CommandSource) -> Iterator[Problem]:
    """A command uses `$ARGUMENTS`, or another placeholder that nothing fills in.

    `{{input}}` is the only substitution, and its presence is what gives the command an argument. Prices, and the
    syntax of other languages in code blocks, are left alone.
    """
    message = f"Nothing fills in this placeholder, so the agent gets it as it stands. Write `{INPUT}`, the only one."
    for placeholder in placeholders_of(source):
        if not placeholder.is_misspelt_input:
            yield Problem(placeholder.span, message, use_input(placeholder))


@command_rule("command-input-not-passed", Severity.WARNING, f", args={INPUT_ARGS}", "")
def input_not_passed(source: CommandSource) -> Iterator[Problem]:
    """What the user types after a command never reaches its script.

    It takes both halves: `{{input}}` in the body, which declares the argument, and `args=["<input>"]` in the
    execution step, which the agent fills in.
    """
    command = source.command
    steps = [step for step in wording_of(source).steps if step.path]
    if not steps:
        return
    if command.takes_input and not any(passes_input(step, command) for step in steps):
        start = source.text.index(INPUT, command.body.start)
        yield Problem(
            Span(start, start + len(INPUT)),
            f"The execution step does not pass this input on, so the script never gets it. Add `args={INPUT_ARGS}`.",
            # The script may work as it is, and refuse an argument.
            offer("Pass the input to the script", pass_input(source.text, steps[0]), automatic=False),
        )
    args = steps[0].arguments.get("args")
    is_undeclared = INPUT not in source.text and not placeholders_of(source)
    if args and "<input>" in args.value and is_undeclared:
        yield Problem(
            args.span,
            f"The body has no `{INPUT}`, so the command takes no argument and the agent has nothing to put in place of "
            f"`<input>`. Add a line with `{INPUT}`.",
            (Fix(f"Add `{INPUT}`", declare_input(command)),),
        )
