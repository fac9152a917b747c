"""Runs every rule that applies to a source."""

import importlib
import pkgutil
from collections.abc import Collection, Mapping
from functools import cache

from gcontext_ls import rules
from gcontext_ls.db.sources import PythonSource, Source
from gcontext_ls.formats.spelling import near_miss
from gcontext_ls.python.file import Reads
from gcontext_ls.rules.discretion import without_values
from gcontext_ls.rules.model import REGISTERED, Finding, Problem, Rule
from gcontext_ls.rules.silencing import without_silenced


@cache
def all_rules() -> Mapping[str, Rule]:
    for module in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}."):
        importlib.import_module(module.name)
    return dict(sorted(REGISTERED.items()))


def is_named(code: str, names: Collection[str]) -> bool:
    """Whether a rule is among some names, where `script-` stands for its whole family."""
    return code in names or code.partition("-")[0] + "-" in names


def unknown_rule(name: str) -> str:
    meant = near_miss(name, all_rules())
    return f"There is no rule `{name}`. " + (f"Did you mean `{meant}`?" if meant else "`gcontext-ls rule` lists them.")


@cache
def _rules_for(kind: type, in_workspace: bool, ignored: frozenset[str]) -> list[Rule]:
    return [
        rule
        for rule in all_rules().values()
        if issubclass(kind, rule.on) and (rule.anywhere or in_workspace) and not is_named(rule.name, ignored)
    ]


def check_source(source: Source, ignored: frozenset[str] = frozenset()) -> list[Finding]:
    kind: type = type(source)
    applicable = _rules_for(kind, source.context.workspace is not None, ignored)
    if isinstance(source, PythonSource):
        problems = _script_problems(source, applicable)
    else:
        problems = [(rule, problem) for rule in applicable for problem in rule.check(source)]
    findings = [
        Finding(rule.name, found.severity or rule.severity, found.span, found.message, found.fixes, found.related)
        for rule, found in problems
    ]
    findings.sort(key=lambda finding: finding.span)
    return without_values(source.context, without_silenced(source, findings))


def _script_problems(source: PythonSource, applicable: list[Rule]) -> list[tuple[Rule, Problem]]:
    """A rule that found nothing is not run again until an edit changes something that it read."""
    python = source.python
    surroundings = source.path, source.context, source.header, source.installed
    quiet: dict[str, Reads]
    earlier, quiet = python.carried.get(_script_problems, (None, {}))
    if earlier != surroundings:
        quiet = {}
    python.carried[_script_problems] = surroundings, quiet
    problems = []
    for rule in applicable:
        reads = quiet.get(rule.name)
        if reads is not None and (not reads or python.looks_the_same(reads)):
            continue
        reads = python.reads = {}
        found = [(rule, problem) for problem in rule.check(source)]
        if found:
            quiet.pop(rule.name, None)
        else:
            quiet[rule.name] = reads
        problems += found
    python.reads = {}
    return problems
