"""Turns a leak into a problem: which secret, how it got there, and what to do."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from gcontext_ls.rules.model import Fix, Problem, Related
from gcontext_ls.rules.printed.fix import presence_edit
from gcontext_ls.secrecy.vendors import find_credentials
from gcontext_ls.semantic.taint.trail import (
    KEYRING,
    WHOLE_ENVIRONMENT,
    Code,
    Exposure,
    Form,
    Leak,
    Move,
    Secret,
    Site,
    Step,
)
from gcontext_ls.text import Edit, Span

_PLAIN_NAME = re.compile(r"[\w…./@-]{1,80}")
_MAX_NAMED = 3
# Each move as a stop on the route in the message, and as the note at its own place.
_WORDING = {
    Move.READ: ("", "read here"),
    Move.STORED: ("`{}`", "stored in {}"),
    Move.PASSED: ("`{}()`", "passed to {}"),
    Move.RETURNED: ("`{}()`", "returned by {}"),
    Move.SENT: ("the request that sends it", "sent in a request"),
    Move.RAISED: ("the error that quotes it", "quoted by any error from this call"),
}

MayQuote = Callable[[str], bool]


class Report:
    """Worded once, and moved to wherever its blocks are after each edit."""

    def __init__(self, leak: Leak, holds_stored_value: Callable[[str], bool]) -> None:
        def may_quote(name: str) -> bool:
            return bool(_PLAIN_NAME.fullmatch(name)) and not holds_stored_value(name) and not find_credentials(name)

        self.leak = leak
        names = list(dict.fromkeys(_describe(secret, may_quote) for secret in leak.secrets))
        steps = [step for step in leak.secrets[0].trail if _can_be_told(step, may_quote)]
        self._message = _message(leak, names, steps)
        notes = _notes(steps, names[0], leak.sink)
        edits = [(carrier.site, presence_edit(carrier)) for carrier in leak.carriers]
        self.codes = list(dict.fromkeys([leak.sink.code, *(site.code for site, _ in (*notes, *edits))]))
        self._span = leak.sink.span
        self._notes = [(self.codes.index(site.code), site.span, note) for site, note in notes]
        self._edits = [(self.codes.index(site.code), *edit) for site, edit in edits if edit]
        self._has_fix = 0 < len(self._edits) == len(edits)
        only_errors = all(carrier.form is Form.ERROR for carrier in leak.carriers)
        self._title = "Print only the kind of error" if only_errors else "Print whether it is set"
        self._offsets: list[int] = []
        self._problem: Problem | None = None

    def problem(self, offsets: list[int]) -> Problem:
        """`offsets` tells where the block of each of `codes` starts."""
        if not self._problem or self._offsets != offsets:
            related = [Related(Span(a + offsets[at], b + offsets[at]), note) for at, (a, b), note in self._notes]
            edits = [Edit(Span(a + offsets[at], b + offsets[at]), text) for at, (a, b), text in self._edits]
            # Printing the value may be what the script is for, so only a person applies this.
            fixes = (Fix(self._title, tuple(edits), automatic=False),) if self._has_fix else ()
            span = Span(self._span.start + offsets[0], self._span.end + offsets[0])
            self._offsets, self._problem = offsets, Problem(span, self._message, fixes, tuple(related))
        return self._problem


def _describe(secret: Secret, may_quote: MayQuote) -> str:
    if secret.name == WHOLE_ENVIRONMENT:
        return "every secret in the environment"
    name = secret.name.removeprefix(KEYRING)
    if secret.name.startswith(KEYRING):
        return f"the keyring's password for `{name}`" if may_quote(name) else "a password from the keyring"
    return f"`{name}`" if may_quote(name) else "a secret from the environment"


def _can_be_told(step: Step, may_quote: MayQuote) -> bool:
    return step.move in (Move.READ, Move.SENT, Move.RAISED) or may_quote(step.subject)


def _listed(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def _sentence(words: str) -> str:
    return words[0].upper() + words[1:]


def _notes(steps: Sequence[Step], name: str, sink: Site) -> list[tuple[Site, str]]:
    """One for each line on the route, but for that of the finding itself."""
    notes = []
    for line, group in groupby(steps, lambda step: _line_of(step.site)):
        here = list(group)
        if line != _line_of(sink):
            moves = _listed([_moves(move, same) for move, same in groupby(here, lambda step: step.move)])
            notes.append((here[0].site, _sentence(f"{name if here[0].move is Move.READ else 'it'} is {moves}.")))
    return notes


def _moves(move: Move, steps: Iterable[Step]) -> str:
    return _WORDING[move][1].format(_listed(list(dict.fromkeys(f"`{step.subject}`" for step in steps))))


def _line_of(site: Site) -> tuple[Code, int]:
    return site.code, site.node.lineno


def _message(leak: Leak, names: list[str], steps: Sequence[Step]) -> str:
    stops = [_WORDING[step.move][0].format(step.subject) for step in steps if step.move is not Move.READ]
    route = f", by way of {_listed(list(dict.fromkeys(stops)))}" if stops else ""
    others = names[1:_MAX_NAMED] + ["others"] * (len(names) > _MAX_NAMED)
    also = f" So {'is' if len(names) == 2 else 'are'} {_listed(others)}." if others else ""
    place = "the log" if leak.exposure is Exposure.LOGGED else "the output"
    if others or leak.secrets[0].name == WHOLE_ENVIRONMENT:
        advice = "them. Show only their names, or whether each is set."
    elif any(step.move is Move.SENT for step in steps):
        advice = "it. Show the status code, or other parts that do not hold it."
    else:
        advice = "it. Show only whether it is set."
    return _sentence(f"{names[0]} {leak.exposure.value}{route}.{also} Anyone who reads {place} can use {advice}")
