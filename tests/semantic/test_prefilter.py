"""The prefilter only saves time."""

import random

import pytest

from gcontext_ls.rules.printed.rule import printed_secret
from gcontext_ls.semantic.environ import env_reads
from gcontext_ls.semantic.taint import analysis
from gcontext_ls.semantic.taint.model import known_libraries
from gcontext_ls.semantic.taint.prefilter import source_mentions
from tests.support.printed import SCRIPTS, edited
from tests.support.rules import source_of

SOURCES = [name for name in known_libraries().sources if not name.startswith("<") and "__init__" not in name]
SPELLINGS = [
    "import {module}\nit = {module}.{name}",
    "import {module} as other\nit = other.{name}",
    "from {module} import (\n    thing,  # a comment\n    {name} as it,\n)",
    "from {module} import *\nit = {name}",
    "import {module}\nit = getattr({module}, '{name}')",
    "def pick(module):\n    return module . {name}\nit = pick(__import__('{module}'))",
]
USES = [
    "it", "it['A_TOKEN']", "it('A_TOKEN')", "it('HOME')", "it('HOME', 'A_TOKEN')", "it.get('A_' 'TOKEN')",
    "it()('A_TOKEN')", "it('x', envvar='A_TOKEN')", "it('echo $A_TOKEN')", "it('sudo env | sort')", "it(['set'])",
]  # fmt: skip


def results(text):
    source = source_of(text)
    return sorted(printed_secret(source)), env_reads(source)


def compare(texts, monkeypatch):
    filtered = list(map(results, texts))
    monkeypatch.setattr(analysis, "source_mentions", lambda source: {None})
    for text, found in zip(texts, filtered, strict=True):
        assert found == results(text), text
    assert any(flows or reads for flows, reads in filtered)


def test_a_part_of_a_dotted_name_is_not_enough():
    text = "# As on google.com\nprint(settings.get('colour'))\n"
    assert not source_mentions(source_of(text))
    assert source_mentions(source_of(f"from google.colab import userdata as settings\n{text}"))


def test_every_source_in_every_spelling(monkeypatch):
    rng, texts = random.Random(0), []
    for module, _, name in (source.rpartition(".") for source in SOURCES):
        for use in USES:
            texts.append(f"{rng.choice(SPELLINGS).format(module=module, name=name)}\nprint({use})\n")
            texts.append(f"import {module}\nprint({use.replace('it', f'{module}.{name}', 1)})\n")
    compare(texts, monkeypatch)


@pytest.mark.parametrize("seed", range(4))
def test_edited_scripts(seed, monkeypatch):
    rng = random.Random(seed)
    compare([edited(edited(text, rng), rng) for text in rng.sample(SCRIPTS, 150)], monkeypatch)
