"""The labelled cases of `printed-secret`. They are model-written and model-labelled.

A case starts at `### name`. Each line that ends in `# leak` gets a finding, and no other line does.
"""

import re

from gcontext_ls.text import LineIndex
from tests.support.env_reads import READS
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
SCRIPTS = [*CASES.values(), *(f"{PRELUDE}{code}\n" for code, _ in READS * 4)]
TYPED = ["x", " ", "\n", "(", ")", '"', ":", "#", "    ", "key", "token", ".strip()", "[:4]", "self.", '"""']
LINES = ["x = 1", "print(token)", "return key", "print(globals())", "token = os.environ['LABEL']", "global key", "pass"]


def leaks(text, **options):
    return findings(text, only="printed-secret", **options)


def labelled_lines(text):
    return [number for number, line in enumerate(text.splitlines()) if line.endswith("# leak")]


def reported_lines(text, **options):
    index = LineIndex(text)
    return sorted({index.position(finding.span.start)[0] for finding in leaks(text, **options)})


def edited(text, rng):
    """After one random edit."""
    lines = text.splitlines(keepends=True) or ["\n"]
    place, line = rng.randrange(len(text) + 1), rng.randrange(len(lines))
    words = list(re.finditer(r"\w+", text))
    match rng.randrange(8):
        case 0:
            return text[:place] + rng.choice(TYPED) + text[place:]
        case 1:
            return text[:place] + text[place + rng.choice([1, 1, 5, 60]) :]
        case 2 | 3 if words:
            word = rng.choice(words)
            return text[: word.start()] + rng.choice(words)[0] + text[word.end() :]
        case 4:
            del lines[line]
        case 5:
            lines.insert(line, rng.choice(lines))
        case 6:
            lines.insert(line, re.match(" *", lines[line])[0] + rng.choice(LINES) + "\n")
        case _:
            lines.insert(line, rng.choice(SCRIPTS))
    return "".join(lines)
