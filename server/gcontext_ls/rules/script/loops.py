"""External calls that are made once for each item."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.python.block import Block
from gcontext_ls.rules.model import Example, Fix, Problem, Severity, rule
from gcontext_ls.rules.script.services import Services, judge_requests, named_calls
from gcontext_ls.semantic.regions import InOrder, gives_up
from gcontext_ls.text import LINE_END, Edit, Span, line_at, newline_of

_Function = ast.Lambda | ast.FunctionDef

_RETRY = re.compile(r"(?i)_|.*(?:attempt|retry|retries|tries|delay|backoff).*")
_PAGE = re.compile(r"(?i)p|.*(?:page|offset|start|skip|cursor).*")
_LOOP = "import httpx\n\nfor account in ['eu', 'us']:\n"
_CALL = 'print(httpx.get(f"https://example.com/{account}").text)\n'
_HANDLER = (
    '    except httpx.HTTPError as error:\n        print(f"Warning: skipped {account} ({type(error).__name__})")\n'
)

_UNGUARDED = "Nothing in the loop catches a failure of this call, so one bad item ends the whole run."
_STOPS = "The `except` around this call ends the loop, so one bad item loses all that follow."
_SILENT = "The `except` around this call says nothing, so a failed item is missing from the output unnoticed."


class _Loop(NamedTuple):
    node: ast.stmt | ast.expr
    targets: list[ast.expr]
    source: ast.expr
    body: list[ast.stmt] | list[ast.expr]


class _Fault(NamedTuple):
    span: Span
    cause: str
    edit: Edit | None


@rule(
    "script-unguarded-loop",
    Severity.INFO,
    PythonSource,
    Example("accounts/list.py", f"{_LOOP}    {_CALL}", f"{_LOOP}    try:\n        {_CALL}{_HANDLER}"),
)
def unguarded_loop(source: PythonSource) -> Iterator[Problem]:
    """A loop makes an external call for each item, with no `try` that warns and goes on.

    One bad account or page then ends the run, and the agent spends a round of repairs on it. Calls are followed into
    the script's own functions. Loops that retry or turn pages are left alone, and so are all `while` loops.
    """
    for start, faults in judge_requests(source, _faults):
        for span, cause, edit in faults:
            edits = (Edit(edit.span.shifted(start), edit.text),) if edit else ()
            yield Problem(
                span.shifted(start),
                f"{cause} Catch the error inside the loop, print a warning, and go on.",
                (Fix("Warn and go on when an item fails", edits, automatic=False),) if edits else (),
            )


def _faults(block: Block, services: Services) -> list[_Fault]:
    loops = list(_loops(block)) if "for" in block.text else []
    if not loops:
        return []
    external = [call for call, callee in named_calls(block).items() if services.leaves_machine(callee)]
    if not external:
        return []
    calls = InOrder(external)
    functions: InOrder[_Function] = InOrder([*block.nodes(ast.Lambda), *block.nodes(ast.FunctionDef)])
    names, attempts = InOrder(block.nodes(ast.Name)), InOrder(block.nodes(ast.Try))
    causes: dict[ast.Call, str] = {}
    innermost: dict[ast.Call, _Loop] = {}
    for loop in loops:
        for attempt in attempts.within(loop.body):
            for call in calls.within(attempt.body) if attempt.handlers else ():
                causes[call] = causes.get(call, _UNGUARDED) and _handling(attempt)
        innermost.update(dict.fromkeys(_per_item(loop, calls, names, functions), loop))
    faults: dict[ast.AST, _Fault] = {}
    for call in calls.nodes:
        cause = causes.get(call, _UNGUARDED)
        if cause and call in innermost and (loop := innermost[call]).node not in faults:
            faults[loop.node] = _Fault(
                block.span(call.func), cause, _guarded(block, loop) if cause is _UNGUARDED else None
            )
    return list(faults.values())


def _per_item(
    loop: _Loop, calls: InOrder[ast.Call], names: InOrder[ast.Name], functions: InOrder[_Function]
) -> list[ast.Call]:
    """The calls that a loop makes itself, with something that differs from one item to the next."""
    targets = {name.id for target in loop.targets for name in names.within([target])}
    inside = names.within(loop.body)
    if all(map(_RETRY.fullmatch, targets)) or _turns_pages(loop, targets, inside):
        return []
    varying = targets | {name.id for name in inside if isinstance(name.ctx, ast.Store)}
    deferred = {call for function in functions.within(loop.body) for call in calls.within([function])}
    made = (call for call in calls.within(loop.body) if call not in deferred)
    return [call for call in made if any(name.id in varying for name in names.within([call]))]


def _turns_pages(loop: _Loop, targets: set[str], inside: list[ast.Name]) -> bool:
    """Skipping a page would give a wrong total, so such a loop does well to fail."""
    match loop.source:
        case ast.Call(ast.Name("count") | ast.Attribute(attr="count")):
            return True
        case ast.Call(ast.Name("range")):
            return any(map(_PAGE.fullmatch, targets)) or targets.isdisjoint(name.id for name in inside)
    return False


def _loops(block: Block) -> Iterator[_Loop]:
    """Outer ones first."""
    statements: list[ast.For | ast.AsyncFor] = [*block.nodes(ast.For), *block.nodes(ast.AsyncFor)]
    for loop in statements:
        yield _Loop(loop, [loop.target], loop.iter, loop.body)
    expressions: list[ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp] = [
        *block.nodes(ast.ListComp),
        *block.nodes(ast.SetComp),
        *block.nodes(ast.GeneratorExp),
        *block.nodes(ast.DictComp),
    ]
    # These hand each failure back by itself.
    if not expressions or "return_exceptions" in block.text or "as_completed" in block.text:
        return
    for each in expressions:
        result = each.value if isinstance(each, ast.DictComp) else each.elt
        yield _Loop(each, [generator.target for generator in each.generators], each.generators[-1].iter, [result])


def _handling(attempt: ast.Try) -> str:
    """What is wrong with it; nothing if a handler warns and goes on."""
    going_on = [
        handler.body
        for handler in attempt.handlers
        if not gives_up(handler.body) and not isinstance(handler.body[-1], ast.Break | ast.Return)
    ]
    if not going_on:
        return _STOPS
    says_something = any(not isinstance(statement, ast.Pass | ast.Continue) for body in going_on for statement in body)
    return "" if says_something else _SILENT


def _guarded(block: Block, loop: _Loop) -> Edit | None:
    """The loop's body inside a `try`. The error's text is left out of the warning, as it may quote a key in a URL."""
    if not isinstance(loop.node, ast.stmt):
        return None
    text = block.text
    first = block.span(loop.body[0]).start
    body = Span(line_at(text, first).start, line_at(text, block.span(loop.body[-1]).end).end)
    margin = text[body.start : first]
    if margin.strip() or any(mark in body.of(text) for mark in ('"""', "'''", "\\\n", "\\\r")):
        return None  # Indenting would change a string.
    step = "\t" if "\t" in margin else "    "
    target = (
        loop.targets[0].elts[0] if isinstance(loop.targets[0], ast.Tuple) and loop.targets[0].elts else loop.targets[0]
    )
    item = f"{{{target.id}}}" if isinstance(target, ast.Name) else "an item"
    lines = [
        f"{margin}try:",
        *(
            line.replace(margin, margin + step, 1) if line.startswith(margin) else line
            for line in LINE_END.split(body.of(text))
        ),
        f"{margin}except Exception as error:",
        f'{margin}{step}print(f"Warning: skipped {item} ({{type(error).__name__}})")',
    ]
    return Edit(body, newline_of(text).join(lines))
