"""`rule`: lists the rules, or explains one."""

import argparse

from gcontext_ls.errors import UserError
from gcontext_ls.rules.engine import CONVENTIONS, all_rules, unknown_rule
from gcontext_ls.rules.model import Severity
from gcontext_ls.rules.reference import explain, rules_page


def declare_rule(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("name", nargs="?", metavar="NAME", help="the rule to explain")
    choice.add_argument("--all", action="store_true", help="explain every rule, as one Markdown page")


def rule(options: argparse.Namespace) -> int:
    rules = all_rules()
    if options.all:
        print(rules_page(), end="")
    elif options.name is None:
        width = max(map(len, rules))
        for each in rules.values():
            severity = Severity.HINT if each.name in CONVENTIONS else each.severity
            print(f"{each.name:{width}}  {severity:7}  {each.summary}")
    elif options.name.lower() in rules:
        print(explain(rules[options.name.lower()]).removeprefix("### "), end="")
    else:
        raise UserError(unknown_rule(options.name))
    return 0
