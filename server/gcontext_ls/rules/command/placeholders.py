"""Text in a command that looks as if it were substituted, and the way from the input to the script."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gcontext_ls.db.sources import CommandSource
from gcontext_ls.formats.command.parser import INPUT, Command
from gcontext_ls.formats.command.rendering import INPUT_ARGS, INPUT_LINE
from gcontext_ls.formats.command.steps import Step
from gcontext_ls.rules.command.common import example, steps_to_take, unless_readme
from gcontext_ls.rules.model import Fix, Problem, Severity, rule
from gcontext_ls.text import Edit, Span, line_at, newline_of

MAX_PLACEHOLDERS = 200

_INPUT_NAMES = r"(?i:arguments?|args?|input|user_input)"
_PLACEHOLDER = (
    r"(?<!\$)\{\{[ \t]*+[$.]?[\w.-]++(?: \w++)?[ \t]*+\}\}"
    rf"|\$\{{\{{ +{_INPUT_NAMES} +\}}\}}|\$\{{(?:{_INPUT_NAMES}(?::\w+)?|[1-9@])\}}|(?<!\{{)\{{{_INPUT_NAMES}\}}(?!\}})"
    rf"|(?<![\w\\$])\$(?:{_INPUT_NAMES}\b(?:\[\d\])?|@|[1-9](?![\w%+]|[.,/-]\w))"
)
_CODE = r"(?s)```.*?(?:```|\Z)|`[^`\n]++`"
_MONEY_BEFORE = (
    r"(?i)(?:\b(?:over|under|above|below|than|least|most|costs?|costing|price[sd]?|pa(?:y|ys|id)|charge[sd]?|fees?|worth"
    r"|exceed\w*|up to|only|just|nearest|between|spen[dt]\w*|total\w*|amounts?|limit|budget|refunds?|minimum|maximum)"
    r"(?: (?:is|of|are|at|a))?|[<>~=]) *$"
)
_MONEY_AFTER = (
    r"(?i) +(?:per|each|an? (?:day|week|month|year|seat)|usd|dollars?|million|billion|or (?:more|less)|off|fees?"
    r"|(?:\w+ )?(?:charges?|plans?|tiers?|trials?|holds?|payments?|credits?|authori[sz]ations?))\b"
)
_FILLED_IN = r"<[^<>]+>|\{[^{}]+\}|\$\w|\.\.\.|\u2026|^(?:[^A-Za-z\"'\u201c]|\"[^\"]*+\"|'[^']*+')*+[A-Za-z]"
_PASSED_IN_PROSE = r"(?i)\b(?:as|in|into|for) (?:\w+ ){0,3}`?arg(?:s|uments?)\b"


class Stray(NamedTuple):
    span: Span
    text: str
    in_step: bool

    @property
    def is_misspelt_input(self) -> bool:
        """What other tools would substitute, and so passes for `{{input}}`."""
        return bool(re.fullmatch(r"(?i)\{\{\s*input\s*\}\}|\$\{?\d\}?", self.text))


def stray_placeholders(command: Command) -> list[Stray]:
    wording = command.wording
    candidates = (each for each in re.finditer(_PLACEHOLDER, wording) if each[0] != INPUT)
    matches = list(islice(candidates, MAX_PLACEHOLDERS))
    code = [Span(*each.span()) for each in islice(re.finditer(_CODE, wording), 2000)] if matches else []
    found: list[Stray] = []
    for match in matches:
        span = Span(*match.span())
        in_step = any(_holds(step.span, span) and step.path for step in command.steps)
        around = next((each.of(wording) for each in code if _holds(each, span)), "")
        stray = Stray(span, match[0], in_step)
        if in_step or not (_is_other_syntax(stray, around) or _is_price(wording, stray, found)):
            found.append(stray)
    return found


def use_input(stray: Stray, strays: list[Stray], command: Command) -> tuple[Fix, ...]:
    """Sure only where this is the one thing that the command takes."""
    names_input = bool(re.fullmatch(rf"\W*(?:{_INPUT_NAMES}|@)\W*", stray.text))
    is_alone = len({each.text for each in strays}) == 1 and not command.takes_input
    is_sure = names_input or (is_alone and (stray.in_step or stray.is_misspelt_input or stray.text.endswith("[0]")))
    return (Fix(f"Write `{INPUT}`", (Edit(stray.span, INPUT),), automatic=is_sure),)


def declare_input(command: Command) -> tuple[Edit, ...]:
    """The edit that opens the body with the user's input."""
    start, newline = command.body.start, newline_of(command.text)
    before = newline * (line_at(command.text, start).start != start)
    after = newline * (1 if command.text.startswith(newline, start) else 2)
    return (Edit.insert(start, before + INPUT_LINE + after),)


@rule("command-unknown-placeholder", Severity.WARNING, CommandSource, example(INPUT, "$ARGUMENTS"))
@unless_readme
def unknown_placeholder(source: CommandSource) -> Iterator[Problem]:
    """A command uses `$ARGUMENTS`, or another placeholder that nothing fills in.

    `{{input}}` is the only substitution, and its presence is what gives the command an argument. Prices, and the
    syntax of other languages in code blocks, are left alone.
    """
    strays = stray_placeholders(source.command)
    for stray in strays:
        if not stray.is_misspelt_input:
            message = (
                f"Nothing fills in this placeholder, so the agent gets it as it stands. Write `{INPUT}`, the only one."
            )
            yield Problem(stray.span, message, use_input(stray, strays, source.command))


@rule("command-input-not-passed", Severity.WARNING, CommandSource, example(f", args={INPUT_ARGS}", ""))
@unless_readme
def input_not_passed(source: CommandSource) -> Iterator[Problem]:
    """What the user types after a command never reaches its script.

    It takes both halves: `{{input}}` in the body, which declares the argument, and `args=["<input>"]` in the
    execution step, which the agent fills in.
    """
    command = source.command
    steps = [step for step in steps_to_take(command) if step.path]
    if not steps:
        return
    if command.takes_input and not any(_passes_input(step, command) for step in steps):
        start = source.text.index(INPUT, command.body.start)
        yield Problem(
            Span(start, start + len(INPUT)),
            f"The execution step does not pass this input on, so the script never gets it. Add `args={INPUT_ARGS}`.",
            _pass_input(steps[0]) if steps[0].span.of(source.text).count('"') % 2 == 0 else (),
        )
    args = steps[0].arguments.get("args")
    is_undeclared = INPUT not in source.text and not stray_placeholders(command)
    if args and "<input>" in args.value and is_undeclared:
        yield Problem(
            args.span,
            f"The body has no `{INPUT}`, so the command takes no argument and the agent has nothing to put in place of "
            f"`<input>`. Add a line with `{INPUT}`.",
            (Fix(f"Add `{INPUT}`", declare_input(command)),),
        )


def _holds(outer: Span, inner: Span) -> bool:
    return outer.start <= inner.start < outer.end


def _is_other_syntax(stray: Stray, code_around: str) -> bool:
    """As `$1` is in an awk program, or `{{ name }}` in a template."""
    names_input = re.fullmatch(r"\W*(?:ARGUMENTS\W*\d?\W*|(?i:input)\s*\}\})", stray.text)
    return bool(code_around) and code_around.strip("`\"' \r\n") != stray.text and not names_input


def _is_price(wording: str, stray: Stray, earlier: list[Stray]) -> bool:
    if not re.fullmatch(r"\$\d", stray.text):
        return False
    before, after = (
        wording[max(0, stray.span.start - 30) : stray.span.start],
        wording[stray.span.end : stray.span.end + 40],
    )
    if re.search(_MONEY_BEFORE, before) or re.match(_MONEY_AFTER, after):
        return True
    # Positional parameters are used from the first one on.
    number = int(stray.text[1])
    return number > 1 and all(each.text != f"${number - 1}" for each in earlier)


def _passes_input(step: Step, command: Command) -> bool:
    if step.path and INPUT in step.path.value:
        return True
    args = step.arguments.get("args")
    if not args:
        return bool(re.search(_PASSED_IN_PROSE, command.wording)) or (
            not step.is_call and _is_beside_input(step, command)
        )
    # A word in capitals that the prose explains is a blank too, as in: put the address in place of EMAIL.
    blanks = re.findall(r"\b[A-Z][A-Z_]+\b", args.value)[:10]
    return bool(re.search(_FILLED_IN, args.value)) or any(
        word == "INPUT" or command.wording.count(word) > 1 for word in blanks
    )


def _is_beside_input(step: Step, command: Command) -> bool:
    """As in: run the script with `tool_run_script`, passing it the input."""
    rest_of_line = command.wording[step.span.end : line_at(command.wording, step.span.end).end]
    return "input" in rest_of_line


def _pass_input(step: Step) -> tuple[Fix, ...]:
    args = step.arguments.get("args")
    if not step.is_call or step.arguments.keys() - {"path", "args", "modules"}:
        return ()
    if not args:
        edit = Edit.insert(max(each.span.end for each in step.arguments.values()), f", args={INPUT_ARGS}")
    elif args.value.strip("[] "):
        edit = Edit.insert(args.span.start + 1, INPUT_ARGS[1:-1] + ", ")
    else:
        edit = Edit(args.span, INPUT_ARGS)
    if args and not args.value.startswith("["):
        return ()
    # Beside fixed arguments, only the author knows where the input belongs.
    return (Fix("Pass the input to the script", (edit,), automatic=not (args and args.value.strip("[] "))),)
