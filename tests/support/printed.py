"""The labelled cases of `printed-secret`. They are model-written and model-labelled.

A case starts at `### name`. Each line that ends in `# leak` gets a finding, and no other line does.
"""

from gcontext_ls.text import LineIndex
from tests.support.rules import findings
from tests.support.scratch import REPOSITORY

# Every case may use these without importing them.
PRELUDE = "import base64, json, logging, os, re, subprocess, sys\nimport requests\n"


def _read_cases():
    for path in sorted((REPOSITORY / "tests/rules/printed/cases").glob("*.txt")):
        for case in ("\n" + path.read_text(encoding="utf-8")).split("\n### ")[1:]:
            name, _, text = case.partition("\n")
            yield f"{path.stem}/{name}", PRELUDE + text.rstrip() + "\n"


CASES = dict(_read_cases())


def leaks(text, **options):
    return findings(text, only="printed-secret", **options)


def labelled_lines(text):
    return [number for number, line in enumerate(text.splitlines()) if line.endswith("# leak")]


def reported_lines(text, **options):
    index = LineIndex(text)
    return sorted({index.position(finding.span.start)[0] for finding in leaks(text, **options)})
