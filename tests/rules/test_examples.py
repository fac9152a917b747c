"""Each rule's documented example does what the documentation says."""

import re

import pytest

from gcontext_ls.rules.engine import all_rules
from tests.support.rules import findings

FAMILIES = r"(header|manifest|command|script|connector|env|secret)(-[a-z0-9]+)+|hardcoded-secret|printed-secret"

every_rule = pytest.mark.parametrize("rule", all_rules().values(), ids=all_rules())


@every_rule
def test_bad_example_is_reported(rule):
    example = rule.example
    assert rule.name in [
        found.code
        for found in findings(example.bad, example.path, example.files, example.stored, sealed=example.sealed)
    ]


@every_rule
def test_good_example_is_not(rule):
    example = rule.example
    files = example.files if example.good_files is None else example.good_files
    stored = example.stored if example.good_stored is None else example.good_stored
    assert rule.name not in [
        found.code
        for found in findings(example.good, example.good_path or example.path, files, stored, sealed=example.sealed)
    ]


@every_rule
def test_rule_is_named_and_explained(rule):
    summary, _, reasons = rule.explanation.partition("\n\n")
    assert re.fullmatch(FAMILIES, rule.name)
    assert summary.endswith(".")
    assert "\n" not in summary
    assert reasons
