"""What a command tells the agent to do around its execution step."""

from collections.abc import Iterator

from gcontext_ls.db.sources import CommandSource
from gcontext_ls.formats.command.parser import Command
from gcontext_ls.formats.command.rendering import RELAY_CLAUSE, REPAIR_CLAUSE
from gcontext_ls.formats.command.steps import Step
from gcontext_ls.rules.command import meaning
from gcontext_ls.rules.command.common import appended, example, steps_to_take, unless_readme
from gcontext_ls.rules.model import Fix, Problem, Severity, rule


@rule("command-reads-script", Severity.WARNING, CommandSource, example("Run `", "Read the script, then run `"))
@unless_readme
def reads_script(source: CommandSource) -> Iterator[Problem]:
    """A command tells the agent to read or copy its script.

    `tool_run_script(path=...)` fetches the script by itself. Reading it first costs a round trip and fills the
    agent's context on every use, and a copy may differ from the original. Reading it in order to repair it is fine.
    """
    for span in meaning.requests_to_read(source.command.wording):
        yield Problem(
            span,
            "This tells the agent to read or copy the script, so its text fills the agent's context on every use. "
            "Leave this out: `tool_run_script(path=...)` fetches the script by itself.",
        )


@rule("command-no-relay-clause", Severity.INFO, CommandSource, example(RELAY_CLAUSE + "\n\n", ""))
@unless_readme
def no_relay_clause(source: CommandSource) -> Iterator[Problem]:
    """A command does not tell the agent to relay the script's output.

    The script prints Markdown that is ready to show. An agent that is not told to pass it on verbatim, outside a
    code block, tends to summarise it and drop figures. Any English wording with that meaning will do.
    """
    wording = source.command.wording
    if not (steps := _steps_lacking(RELAY_CLAUSE, source.command)):
        return
    if not meaning.relays_output(wording):
        yield Problem(
            steps[0].span,
            "Nothing tells the agent to relay the output as it is, so it may reword it or drop figures. "
            "Ask for the output verbatim, outside a code block.",
            (Fix("Add the relay clause", appended(source.text, RELAY_CLAUSE), automatic=not meaning.rewords(wording)),),
        )
    elif span := meaning.asks_for_code_block(wording):
        yield Problem(
            span,
            "The output is Markdown, so in a code block its tables and links are not rendered. "
            "Ask for it outside a code block.",
        )


@rule("command-no-repair-clause", Severity.INFO, CommandSource, example("\n" + REPAIR_CLAUSE + "\n", ""))
@unless_readme
def no_repair_clause(source: CommandSource) -> Iterator[Problem]:
    """A command does not tell the agent to repair a failing script and save the repair.

    Services change. With this clause the first person to meet a failure gets an answer, and so does everyone after
    them. Any English wording with that meaning will do.
    """
    wording = source.command.wording
    if not (steps := _steps_lacking(REPAIR_CLAUSE, source.command)):
        return
    repair, saves = meaning.repair_request(wording)
    # Where the author has said what to do about a failure, whether to overrule that is for them to decide.
    fix = Fix(
        "Add the self-repair clause",
        appended(source.text, REPAIR_CLAUSE),
        automatic=not meaning.handles_failure(wording),
    )
    if not repair:
        yield Problem(
            steps[0].span,
            "Nothing tells the agent to repair the script if it fails, so it stays broken for the next user. "
            "Ask the agent to repair it and save the repair.",
            (fix,),
        )
    elif not saves:
        yield Problem(
            repair,
            "The agent is told to repair the script but not to save it, so the next run fails again. "
            "Ask it to save the repair to the workspace.",
            (fix,),
        )


def _steps_lacking(clause: str, command: Command) -> list[Step]:
    """No steps where the usual wording is there, or where it cannot be judged: too long, or in another language."""
    wording = command.wording
    is_judged = clause not in wording and len(wording) <= meaning.MAX_WORDING and meaning.is_english(wording)
    return steps_to_take(command) if is_judged else []
