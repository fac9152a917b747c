"""Text in a command that looks as if it were substituted, and the way from the input to the script."""

import re
from itertools import islice
from typing import NamedTuple

from gcontext_ls.formats.command.parser import INPUT, Command
from gcontext_ls.formats.command.steps import Step
from gcontext_ls.text import Located, Span, line_at

MAX_PLACEHOLDERS = 200

_INPUT_NAME = r"(?i:arguments?|args?|input|user_input)"
_FORMS = [
    r"(?<!\$)\{\{[ \t]*+[$.]?[\w.-]++(?: \w++)?[ \t]*+\}\}",  # {{ name }}
    r"\$\{\{ +NAME +\}\}",  # ${{ input }}
    r"\$\{(?:NAME(?::\w+)?|[1-9@])\}",  # ${input}, ${1}
    r"(?<!\{)\{NAME\}(?!\})",  # {input}
    r"(?<![\w\\$])\$(?:NAME\b(?:\[\d\])?|@)",  # $ARGUMENTS[0], $@
    r"(?<![\w\\$])\$[1-9](?![\w%+]|[.,/-]\w)",  # $1, but not $1.50
]
_PLACEHOLDER = "|".join(_FORMS).replace("NAME", _INPUT_NAME)
_WELL_KNOWN = re.compile(r"\$\{?ARGUMENTS\W*0?\W*|\{\{\s*(?i:input)\s*\}\}")  # These can mean nothing else.
_CODE = r"(?s)```.*?(?:```|\Z)|`[^`\n]++`"
_LINK = r"\]\([^)\n]{0,2000}+|://\S++"
# `<email>`, `{email}`, `$1`, an ellipsis, or a letter outside quotes.
_BLANK = r"<[^<>]+>|\{[^{}]+\}|\$\w|\.\.\.|\u2026|^(?:[^A-Za-z\"'\u201c]|\"[^\"]*+\"|'[^']*+')*+[A-Za-z]"
# "... as its only argument"
_PASSED_IN_PROSE = r"(?i)\b(?:as|in|into|for) (?:\w+ ){0,3}`?arg(?:s|uments?)\b"


class Placeholder(NamedTuple):
    span: Span
    text: str
    is_surely_input: bool  # So writing `{{input}}` alters no wording and no link.

    @property
    def is_misspelt_input(self) -> bool:
        """What other tools would substitute, and so passes for `{{input}}`."""
        return bool(re.fullmatch(r"(?i)\{\{\s*input\s*\}\}|\$\{?\d\}?", self.text))


def unfilled_placeholders(command: Command, *, mentions_money: bool) -> list[Placeholder]:
    wording = command.wording
    matches = list(islice((each for each in re.finditer(_PLACEHOLDER, wording) if each[0] != INPUT), MAX_PLACEHOLDERS))
    if not matches:
        return []
    steps = [step.span for step in command.steps if step.path]
    code, links = _spans_of(_CODE, wording), _spans_of(_LINK, wording)
    lacks_input = not command.takes_input and any("<input>" in step.of(wording) for step in steps)
    texts = {match[0] for match in matches}
    has_parameters = "$1" in texts and (lacks_input or not (command.takes_input or mentions_money))
    kept = []
    for match in matches:
        text, span = match[0], Span(*match.span())
        around = _holder(code, span)
        # As `$1` is in an awk program, or `{{ name }}` in a template.
        is_other_syntax = around and around.of(wording).strip("`\"' \r\n") != text and not _WELL_KNOWN.fullmatch(text)
        # Parameters are used from the first one on.
        is_price = text[1:].isdigit() and not (has_parameters and (text == "$1" or f"${int(text[1]) - 1}" in texts))
        if _holder(steps, span) or not (is_other_syntax or is_price):
            kept.append(Located(text, span))
    is_only_input = len({each.value for each in kept}) == 1 and not command.takes_input
    found = []
    for text, span in kept:
        if _holder(steps, span):
            is_sure = is_only_input or re.search(_INPUT_NAME, text) is not None
        else:
            is_sure = bool((is_only_input and lacks_input) or _WELL_KNOWN.fullmatch(text)) and not _holder(links, span)
        found.append(Placeholder(span, text, is_sure))
    return found


def passes_input(step: Step, command: Command) -> bool:
    if INPUT in step.script:
        return True
    args = step.arguments.get("args")
    if not args:
        # As in: run the script with `tool_run_script`, passing it the input.
        rest_of_line = command.wording[step.span.end : line_at(command.wording, step.span.end).end]
        return bool(re.search(_PASSED_IN_PROSE, command.wording)) or (not step.is_call and "input" in rest_of_line)
    # A word in capitals that the prose explains is a blank too, as in: put the address in place of EMAIL.
    capitals = re.findall(r"\b[A-Z][A-Z_]+\b", args.value)[:10]
    is_explained = any(word == "INPUT" or command.wording.count(word) > 1 for word in capitals)
    return is_explained or re.search(_BLANK, args.value) is not None


def _spans_of(pattern: str, text: str) -> list[Span]:
    return [Span(*each.span()) for each in islice(re.finditer(pattern, text), 2000)]


def _holder(spans: list[Span], inner: Span) -> Span | None:
    return next((span for span in spans if span.start <= inner.start < span.end), None)
