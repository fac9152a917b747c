"""Tests: their results where those are known, and the secrets that they show to be harmless in a branch."""

import ast
import re
from collections.abc import Sequence

from gcontext_ls.secrecy.names import is_credential_name, is_setting_name
from gcontext_ls.semantic.imports import dotted_name
from gcontext_ls.semantic.taint.frame import Frame
from gcontext_ls.semantic.taint.language.containers import without_item
from gcontext_ls.semantic.taint.language.slices import HINT_LENGTH
from gcontext_ls.semantic.taint.trail import WHOLE_ENVIRONMENT
from gcontext_ls.semantic.taint.values import (
    ENTRY_NAME,
    NONE,
    UNKNOWN,
    VERDICTS,
    Const,
    Either,
    Items,
    Table,
    Text,
    Value,
    Verdict,
    is_bare_secret,
    literal,
    options,
)

# Pieces of names that a filter looks for in order to drop secrets.
_SENSITIVE = re.compile("key|token|secret|pass|pwd|cred|auth|private|sensitive|dsn|mask|redact|hid", re.IGNORECASE)
# Families of variables that the system and its tools set, and that hold no credentials.
_SYSTEM_PREFIXES = (
    "LC_", "LANG", "XDG_", "PYTHON", "PATH", "TERM", "CONDA", "VIRTUAL_ENV", "LD_", "CUDA", "OMP_", "MKL_", "QT_",
    "GTK_", "WSL", "RUNNER_", "LOG_", "FEATURE_", "PUBLIC_", "NEXT_PUBLIC_",
)  # fmt: skip


def truth(value: Value) -> bool | None:
    if isinstance(value, Const):
        return bool(value.value)
    if not isinstance(value, Either):
        return None
    found = {truth(option) for option in value.options}
    return found.pop() if len(found) == 1 else None


def negated(value: Value) -> Value:
    if isinstance(value, Verdict):
        return VERDICTS[not value.harmless_when]
    known = truth(value)
    return UNKNOWN if known is None else Const(not known)


def any_of(tests: Sequence[Value], complete: bool = True) -> Value:
    """`complete` says that there are no tests besides these, and that each is really made."""
    if VERDICTS[False] in tests:
        return VERDICTS[False]
    open_tests = [test for test in tests if truth(test) is not False]
    if open_tests and all(test is VERDICTS[True] for test in open_tests):
        return VERDICTS[True]
    if complete and (not open_tests or any(map(truth, open_tests))):
        return Const(bool(open_tests))
    return UNKNOWN


def all_of(tests: Sequence[Value], complete: bool = True) -> Value:
    if VERDICTS[False] in tests and VERDICTS[True] not in tests:
        return VERDICTS[False]
    return negated(any_of([negated(test) for test in tests], complete))


def name_test(pieces: Value, at_start: bool = False) -> Value:
    """The test that ENTRY_NAME holds one of these pieces."""
    found = _literals(pieces)
    if not found:
        return UNKNOWN
    if any(_SENSITIVE.search(piece) for piece in found):
        return VERDICTS[False]
    if all(piece.upper().startswith(_SYSTEM_PREFIXES) or (not at_start and is_setting_name(piece)) for piece in found):
        return VERDICTS[True]
    return UNKNOWN


def _literals(value: Value) -> list[str]:
    members = [key for key, _ in value.entries] if isinstance(value, Table) else options(value)
    return [found for each in (value.items if isinstance(value, Items) else members) if (found := literal(each))]


def compared(frame: Frame, left: Value, operator: ast.cmpop, right: Value) -> Value:
    if isinstance(operator, ast.In | ast.NotIn):
        result = _contains(frame, right, left)
    elif isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        result = _equal(frame, left, right)
    else:
        return UNKNOWN
    return negated(result) if isinstance(operator, ast.NotIn | ast.NotEq | ast.IsNot) else result


def _equal(frame: Frame, left: Value, right: Value) -> Value:
    if isinstance(left, Const) and isinstance(right, Const):
        return Const(left == right)
    if isinstance(left, Verdict) and right is NONE:  # The result of a regular expression's search.
        return negated(left)
    name = literal(right) if left is ENTRY_NAME else literal(left) if right is ENTRY_NAME else None
    if not name or frame.session.is_secret(name):
        return UNKNOWN
    is_piece = name.endswith("_") or (_SENSITIVE.search(name) and not is_setting_name(name))  # Of a sliced name.
    return name_test(Const(name), at_start=True) if is_piece else VERDICTS[True]


def _contains(frame: Frame, container: Value, member: Value) -> Value:
    if container is ENTRY_NAME:
        return name_test(member)
    if member is ENTRY_NAME and (names := _literals(container)):
        return VERDICTS[not any(frame.session.is_secret(name) or is_credential_name(name) for name in names)]
    piece = literal(member)
    if piece is None:
        return UNKNOWN
    if (whole := literal(container)) is not None:
        return Const(piece in whole)
    if isinstance(container, Text) and any(isinstance(part, str) and piece in part for part in container.parts):
        return Const(True)
    if isinstance(container, Items) and container.exact:
        return any_of([_equal(frame, member, each) for each in container.items]) if container.items else UNKNOWN
    return UNKNOWN


def assume(frame: Frame, test: ast.expr, value: Value, outcome: bool) -> None:
    """Notes what follows in the current branch from a test, already evaluated to `value`, coming out as `outcome`."""
    branch = frame.variables.top
    if truth(value) is (not outcome) and is_about_this_call(frame, test):
        branch.reachable = False
        frame.ruled_out += 1
    elif value is VERDICTS[outcome]:
        branch.harmless |= {WHOLE_ENVIRONMENT}
    elif frame.carried:
        branch.harmless |= _empty_secrets(frame, test, outcome)
        _drop_absent_key(frame, test, outcome)


def _drop_absent_key(frame: Frame, test: ast.expr, outcome: bool) -> None:
    """As in `if "token" in shown: shown["token"] = "***"`, which leaves no token on either path."""
    match test:
        case ast.Compare(ast.Constant() | ast.Name() as key, [ast.In() | ast.NotIn() as operator], [place]):
            mapping = frame.evaluate(place) if dotted_name(place) else None
            if isinstance(mapping, Table) and mapping.secrets and isinstance(operator, ast.NotIn) == outcome:
                name = frame.evaluate(key)
                frame.update(place if literal(name) else None, without_item(mapping, name))


def is_about_this_call(frame: Frame, test: ast.expr) -> bool:
    """A test of constants at the top of the file, such as `LEVEL == "debug"`, is one edit away from coming true."""
    return bool(frame.loops) or any(map(frame.variables.local, frame.code.names_within(test)))


def _empty_secrets(frame: Frame, test: ast.expr, outcome: bool) -> set[str]:
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, outcome = test.operand, not outcome
    match test:
        case ast.BoolOp(operator, operands):
            found = [_empty_secrets(frame, operand, outcome) for operand in operands]
            return set.union(*found) if isinstance(operator, ast.And) == outcome else set.intersection(*found)
        case ast.Compare(ast.Call(ast.Name("len"), [subject]), [operator], [ast.Constant(int(length))]):
            short = isinstance(operator, (ast.Lt, ast.LtE, ast.Eq) if outcome else (ast.Gt, ast.GtE, ast.NotEq))
            # Masking helpers return a value whole when it is too short to have two ends.
            return _bare_secrets(frame, subject) if short and length <= HINT_LENGTH else set()
        case ast.Compare(subject, [operator], [ast.Constant() | ast.Tuple() | ast.List() | ast.Set()]):
            equal = isinstance(operator, ast.Eq | ast.Is | ast.In)
            return _bare_secrets(frame, subject) if equal == outcome else set()
        case ast.Call(ast.Name("bool" | "len"), [subject]):
            test = subject
    return set() if outcome else _bare_secrets(frame, test)


def _bare_secrets(frame: Frame, node: ast.expr) -> set[str]:
    found = options(frame.carried.get(node, UNKNOWN))
    return {option.secrets[0].name for option in found if is_bare_secret(option)}
