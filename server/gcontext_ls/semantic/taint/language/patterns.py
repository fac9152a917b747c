"""The `match` statement."""

import ast

from gcontext_ls.semantic.taint.accessors import taint_names, truth
from gcontext_ls.semantic.taint.frame import Frame
from gcontext_ls.semantic.taint.language.assignment import split_among
from gcontext_ls.semantic.taint.language.conditions import assume, compared
from gcontext_ls.semantic.taint.language.containers import item
from gcontext_ls.semantic.taint.language.objects import attribute
from gcontext_ls.semantic.taint.values import UNKNOWN, Value


def run_match(frame: Frame, node: ast.Match) -> None:
    variables, ends = frame.variables, []
    subject = frame.evaluate(node.subject)
    for case in node.cases:
        variables.fork()
        matches = _match_pattern(frame, case.pattern, subject, node.subject)
        variables.top.reachable = matches is not False
        if case.guard:
            assume(frame, case.guard, frame.evaluate(case.guard), True)
        frame.execute(case.body)
        ends.append(variables.close())
        if matches and not case.guard:
            break
    else:
        ends.append(variables.unchanged())
    variables.merge(ends)


def _match_pattern(frame: Frame, pattern: ast.pattern, subject: Value, node: ast.expr) -> bool | None:
    """Binds the pattern's names. The result is None where it is not known whether the pattern matches."""
    parts: list[tuple[ast.pattern, Value]] = []
    match pattern:
        case ast.MatchAs(None, name) | ast.MatchStar(name):
            frame.names.bind(name or "_", subject)
            return True
        case ast.MatchAs(inner, name) if inner:
            frame.names.bind(name or "_", subject)
            return _match_pattern(frame, inner, subject, node)
        case ast.MatchValue() | ast.MatchSingleton():
            frame.variables.top.sanitised |= taint_names(subject)
            constant = frame.evaluate(pattern.value) if isinstance(pattern, ast.MatchValue) else UNKNOWN
            return truth(compared(frame, subject, ast.Eq(), constant))
        case ast.MatchOr(patterns):
            parts = [(each, subject) for each in patterns]
        case ast.MatchSequence(patterns):
            parts = list(zip(patterns, split_among(frame, patterns, subject, node), strict=True))
        case ast.MatchMapping(keys, patterns, rest):
            frame.names.bind(rest or "_", subject)
            values = [item(frame, subject, frame.evaluate(key), node) for key in keys]
            parts = list(zip(patterns, values, strict=True))
        case ast.MatchClass(_, patterns, names, named):
            parts = [(each, subject) for each in patterns]
            parts += zip(named, [attribute(frame, subject, name, node) for name in names], strict=True)
    for each, value in parts:
        _match_pattern(frame, each, value, node)
    return None
