"""What a script does when its argument is missing."""

import json
import posixpath
from collections.abc import Iterator

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.rules.model import Example, Fix, Problem, Severity, rule
from gcontext_ls.rules.script.arguments import Fault, Guard, Read, argument_uses, has_parser
from gcontext_ls.semantic.imports import aliases
from gcontext_ls.text import Edit, line_at, newline_of

_MAX_NAMED_ARGUMENTS = 20
_READ = 'email = sys.argv[1]\nprint(f"# {email}")\n'
_GUARD = 'if len(sys.argv) < 2:\n    print("Usage: find.py <email>")\n    sys.exit(1)\n'


@rule(
    "script-no-usage",
    Severity.INFO,
    PythonSource,
    Example("members/find.py", f"import sys\n\n{_READ}", f"import sys\n\n{_GUARD}{_READ}"),
)
def no_usage(source: PythonSource) -> Iterator[Problem]:
    """A script needs an argument, but does not print a usage line and exit 1 without it.

    An agent that gets a traceback sets out to repair a script that is not broken, and one that gets exit code 0
    reports success. argparse, click and typer do the right thing by themselves. An optional argument needs neither.
    """
    uses = [] if has_parser(source) else argument_uses(source)
    guards = [(start, guard) for start, use in uses for guard in use.guards]
    reads = [(start, read) for start, use in uses for read in use.reads]
    if any(guard.fault is Fault.NONE for _, guard in guards):
        if len(guards) == 1:
            yield from _past_the_guard(source, *guards[0], reads)
    elif guards:
        start, guard = guards[0]
        message = f"Without its argument this script {guard.fault.value}. Print a usage line, then call `sys.exit(1)`."
        yield Problem(guard.span.shifted(start), message)
    elif reads:
        start, read = reads[0]
        yield Problem(
            read.span.shifted(start),
            "Without this argument the script ends in a traceback, which an agent takes for a bug. "
            "Check for it first: print a usage line and exit 1.",
            _add_guard(source, reads),
        )


def _past_the_guard(source: PythonSource, block: int, guard: Guard, reads: list[tuple[int, Read]]) -> Iterator[Problem]:
    """The first read that needs more arguments than the guard asks for, on the path that every run takes."""
    for start, read in reads[:_MAX_NAMED_ARGUMENTS]:
        if guard.length is None or read.length <= guard.length or read.statement is None:
            continue
        indent = _margin(source.text, start + read.statement)
        if _margin(source.text, block + guard.span.start) == f"{indent}if " and (not indent or start == block):
            yield Problem(
                read.span.shifted(start),
                "The usage check lets a run through without this argument, and it then ends in a traceback. "
                "Make the check ask for it too.",
            )
            return


def _margin(text: str, offset: int) -> str:
    return text[line_at(text, offset).start : offset]


def _add_guard(source: PythonSource, reads: list[tuple[int, Read]]) -> tuple[Fix, ...]:
    text = source.text
    start, first = reads[0]
    if first.statement is None or aliases(source).get("sys") != "sys":
        return ()
    indent = _margin(text, start + first.statement)
    # Reads further in, or in another function, may be for one mode alone.
    peers = [
        read
        for block, read in reads[:_MAX_NAMED_ARGUMENTS]
        if read.statement is not None and _margin(text, block + read.statement) == indent
        if not indent
        or (block == start and _same_suite(text[start + first.statement : block + read.statement], indent))
    ]
    length = max(read.length for read in peers)
    if length > _MAX_NAMED_ARGUMENTS:
        return ()
    names = {read.length: read.variable.lower() for read in reversed(peers)}
    blanks = [f"<{names.get(position) or 'argument'}>" for position in range(2, length + 1)]
    usage = json.dumps(" ".join(["Usage:", posixpath.basename(source.path), *blanks]), ensure_ascii=False)
    deeper = "\t" if "\t" in indent else "    "
    lines = f"if len(sys.argv) < {length}:", f"{deeper}print({usage})", f"{deeper}sys.exit(1)", ""
    return (Fix("Add a usage line", (Edit.insert(start + first.statement, (newline_of(text) + indent).join(lines)),)),)


def _same_suite(between: str, indent: str) -> bool:
    return all(line.startswith(indent) or not line.strip() for line in between.split("\n")[1:])
