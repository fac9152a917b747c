"""Loops and comprehensions. One over a few known items runs once for each, so a name stays paired with its value."""

import ast
from collections.abc import Iterator, Sequence

from gcontext_ls.semantic.taint.frame import Frame, Loop, Node
from gcontext_ls.semantic.taint.language.assignment import assign, note_sharing
from gcontext_ls.semantic.taint.language.conditions import assume, truth
from gcontext_ls.semantic.taint.language.containers import elements
from gcontext_ls.semantic.taint.values import ENTRY_NAME, MAX_ITEMS, UNKNOWN, Items, Value, join, sequence, table
from gcontext_ls.semantic.taint.variables import GLOBAL

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
_MAX_REPEATS = 4 * MAX_ITEMS
_MAX_REPEATED_LINES = 2000
_MAX_GENERATORS = 8
_MAX_STRAIN = 3000


def turns(frame: Frame, iterable: Value, node: Node) -> Items:
    """The values that the body is run with."""
    found = elements(frame, iterable, node)
    if found.items and _may_repeat(frame, len(found.items), node):
        return found
    return Items((join(found.items),), exact=False)


def _affordable(frame: Frame, items: Sequence[Value]) -> Iterator[Value]:
    """The items, until the frame has done too much work; then all the others as one."""
    for index, each in enumerate(items):
        if frame.strain > _MAX_STRAIN:
            yield join(items[index:])
            return
        yield each


def _may_repeat(frame: Frame, times: int, node: Node) -> bool:
    lines = (node.end_lineno or node.lineno) - node.lineno + 1 + (node.end_col_offset or 0) // 200
    return times == 1 or frame.repeats * times <= min(_MAX_REPEATS, _MAX_REPEATED_LINES // lines)


def run_loop(frame: Frame, node: ast.For | ast.AsyncFor | ast.While) -> None:
    variables = frame.variables
    is_while = isinstance(node, ast.While)
    found = Items((UNKNOWN,), False) if isinstance(node, ast.While) else turns(frame, frame.evaluate(node.iter), node)
    surely_runs = found.exact or all(each.secrets or each is ENTRY_NAME for each in found.items)
    may_run_again = (is_while or not found.exact) and _may_repeat(frame, 2 * len(found.items), node)
    variables.fork()
    loop = Loop(variables.depth - 1, [], [])
    frame.loops.append(loop)
    repeats, ruled_out, read_before, frame.read_clean = frame.repeats, frame.ruled_out, frame.read_clean, set()
    frame.repeats *= len(found.items) * (1 + may_run_again)
    for each in _affordable(frame, found.items):
        _run_turn(frame, node, each, surely_runs)
    # What one turn stores, the next may print, or take another branch for.
    if may_run_again and (frame.ruled_out > ruled_out or _carries_a_secret(frame)):
        for each in _affordable(frame, found.items):
            _run_turn(frame, node, each, surely_runs)
    read_before |= frame.read_clean
    frame.repeats, frame.read_clean = repeats, read_before
    frame.loops.pop()
    frame.execute(node.orelse)
    harmless = variables.top.harmless
    variables.merge([variables.close(), *loop.breaks])
    variables.top.harmless = harmless


def _carries_a_secret(frame: Frame) -> bool:
    changed = frame.variables.top.values
    return any(value.secrets and key.removeprefix(GLOBAL) in frame.read_clean for key, value in changed.items())


def _run_turn(frame: Frame, node: ast.For | ast.AsyncFor | ast.While, value: Value, surely_runs: bool) -> None:
    variables, continues = frame.variables, frame.loops[-1].continues
    if not variables.top.reachable:
        return
    harmless = variables.top.harmless
    variables.fork()
    if isinstance(node, ast.While):
        test = frame.evaluate(node.test)
        assume(frame, node.test, UNKNOWN if truth(test) is False else test, True)
    else:
        assign(frame, node.target, value)
        note_sharing(frame, node.target, node.iter, value, is_element=True)
    frame.execute(node.body)
    variables.merge([variables.close(), *continues, *[variables.unchanged()] * (not surely_runs)])
    variables.top.harmless = harmless
    continues.clear()


def jump(frame: Frame, node: ast.Break | ast.Continue) -> None:
    if frame.loops:
        loop = frame.loops[-1]
        if isinstance(node, ast.Break):
            loop.breaks.append(frame.variables.since(loop.depth))
        else:
            loop.continues.append(frame.variables.since(loop.depth + 1))
    frame.variables.top.reachable = False


def comprehend(frame: Frame, node: Comprehension) -> Value:
    results: list[tuple[Value, Value]] = []
    frame.comprehending += 1
    exact = len(node.generators) <= _MAX_GENERATORS and _generate(frame, node, node.generators, results)
    frame.comprehending -= 1
    return table(results) if isinstance(node, ast.DictComp) else sequence([value for _, value in results], exact)


def _generate(
    frame: Frame, node: Comprehension, generators: Sequence[ast.comprehension], results: list[tuple[Value, Value]]
) -> bool:
    """Adds to `results`, and tells whether those are exactly what the comprehension gives."""
    if not generators:
        if isinstance(node, ast.DictComp):
            results.append((frame.evaluate(node.key), frame.evaluate(node.value)))
        else:
            results.append((UNKNOWN, frame.evaluate(node.elt)))
        return True
    generator, variables = generators[0], frame.variables
    found = turns(frame, frame.evaluate(generator.iter), node)
    exact, repeats = found.exact, frame.repeats
    frame.repeats *= len(found.items)
    frame.nesting += 1
    for each in _affordable(frame, found.items):
        variables.fork()
        assign(frame, generator.target, each, local=True)
        targets = set(variables.top.values)
        for condition in generator.ifs:
            test = frame.evaluate(condition)
            exact &= truth(test) is not None
            assume(frame, condition, test, True)
        if variables.top.reachable:
            exact &= _generate(frame, node, generators[1:], results)
        turn = variables.close()
        turn.values = {key: value for key, value in turn.values.items() if key not in targets}
        variables.merge([turn, variables.unchanged()])
    frame.nesting -= 1
    frame.repeats = repeats
    return exact and frame.strain <= _MAX_STRAIN
