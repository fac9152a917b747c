"""The rules' documentation as Markdown, from the rules themselves."""

import re
from collections.abc import Mapping
from itertools import groupby

from gcontext_ls.rules.engine import CONNECTOR_FAMILY, CONVENTIONS, all_rules
from gcontext_ls.rules.model import Rule

_LANGUAGES = {"py": "python", "md": "markdown", "yaml": "yaml", "yml": "yaml"}
_INTRODUCTION = """\
# Rules

<!-- Generated from the rules: gcontext-ls rule --all > docs/rules.md -->

`gcontext-ls rule NAME` prints one entry of this page. [Checking](checking.md) tells how to silence a rule.
"""


def _severity(rule: Rule) -> str:
    return f"hint; {rule.severity} with the connector" if rule.name in CONVENTIONS else rule.severity


def explain(rule: Rule) -> str:
    example = rule.example
    scope = "Applies in any folder." if rule.anywhere else "Applies in a workspace."
    if rule.name.startswith(CONNECTOR_FAMILY):
        scope = "Applies in a workspace that meets the connector, and in `push`."
    parts = [f"### {rule.name}", rule.explanation, f"Severity: {_severity(rule)}. {scope}"]
    parts += [_listing("Bad", example.path, example.bad), *_listings("With", example.files)]
    parts += [f"With {name} sealed to {', '.join(hosts)}." for name, hosts in example.sealed.items()]
    if example.good_files is not None:
        changed = {path: text for path, text in example.good_files.items() if example.files.get(path) != text}
        parts += _listings("Good", changed)
    if example.good != example.bad or example.good_path:
        parts.append(_listing("Good", example.good_path or example.path, example.good))
    elif example.good_stored:
        parts.append(f"Good: the same, with a value stored for {', '.join(example.good_stored)}.")
    return "\n\n".join(parts) + "\n"


def rules_page() -> str:
    rules = all_rules().values()
    table = ["| Rule | Severity | Reports |", "|---|---|---|"]
    table += [f"| [{rule.name}](#{rule.name}) | {_severity(rule)} | {rule.summary} |" for rule in rules]
    sections = [
        f"## {family.capitalize()}\n\n" + "\n".join(map(explain, members))
        for family, members in groupby(rules, lambda rule: rule.name.partition("-")[0])
    ]
    return "\n".join([_INTRODUCTION, "\n".join(table) + "\n", *sections])


def _listings(label: str, files: Mapping[str, str]) -> list[str]:
    return [_listing(label, path, text) for path, text in files.items() if text]


def _listing(label: str, path: str, text: str) -> str:
    if len(text) > 2000:
        text = text[:200] + "…"
    text = text.replace("\ufeff", "<BOM>").replace("\r", "<CR>").removesuffix("\n")
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{label}, `{path}`:\n\n{fence}{_LANGUAGES.get(path.rpartition('.')[2], '')}\n{text}\n{fence}"
