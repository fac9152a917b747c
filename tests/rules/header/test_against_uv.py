"""The header rules against real uv, offline, with local wheels."""

import itertools
import re
import subprocess

import pytest
import uv

from gcontext_ls.formats.header.edits import render_header
from gcontext_ls.formats.header.faults import UV_KEYS
from tests.rules.header.test_header_rules import BODY, KEYS, PYTHONS, REQUIREMENTS, TOML
from tests.support.formats import fenced, generated, valid_script
from tests.support.rules import findings, fixed
from tests.support.runs import packages, shared_packages  # noqa: F401 - fixtures

STARTS = ["", "\ufeff", "\ufeff# tool\n", "#!/usr/bin/env python\n", '"""A # /// script."""\n', "import os\n\f\n"]
OPENERS = ["# /// script", "#/// script", "# /// script ", " # /// script", "# /// Script", "# ///\u00a0script"]
LINES = ["# {}", "#  {}", "#{}", "#\t{}", "# {}\n#", "# {}\n", "# {}  # why \U0001f600"]
CLOSERS = ["# ///", "# /// ", "#///", "", "# ///\n# ///", "# ///\n# after", "# ///\n\n# ///"]


@pytest.fixture
def sync(tmp_path):
    def run(text):
        (tmp_path / "s.py").write_bytes(text.encode())
        command = [uv.find_uv_bin(), "sync", "--script", tmp_path / "s.py", "--dry-run", "--offline"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stderr

    return run


def installed(report):
    return re.findall(r"(?m)^ \+ (\S+)", report)


def alarms(text):
    return [finding.code for finding in findings(text, only="header-") if finding.severity in ("error", "warning")]


def fence_spelling(rng):
    start, opener, line, closer = (
        rng.choice(each) if rng.random() < 0.4 else each[0] for each in (STARTS, OPENERS, LINES, CLOSERS)
    )
    listed = line.format('dependencies = ["alpha==1.0"]')
    return f"{start}{opener}\n{listed}\n{closer}\n{BODY}".replace("\n", rng.choice(["\n", "\n", "\r\n"]))


def test_we_report_exactly_the_fences_that_uv_misses_and_the_fix_satisfies_it(sync):
    for text in set(generated(fence_spelling, 100)):
        works = installed(sync(text)) == ["alpha==1.0"]
        assert works == (not alarms(text)), text
        assert works or installed(sync(fixed(text, only="header-"))) == ["alpha==1.0"], text


def test_we_report_exactly_the_pins_that_uv_cannot_meet(sync):
    pins = ["alpha==1.0", "alpha>=2", "alpha<2", "Alpha<=2.0,>=1", "alpha==2.0; python_version < '3'", "beta"]
    for pair in itertools.combinations(pins, 2):
        text = render_header(pair)
        assert bool(installed(sync(text))) == (not alarms(text)), pair


def test_uv_reads_the_valid_spellings_that_we_pass(sync):
    requirements = ["alpha>=1,<2", "alpha; os_name != 'x'", "alpha[fast]", "beta (==1.0)"]
    for text in generated(valid_script, 30, requirements=requirements):
        assert alarms(text) == []
        assert "error" not in sync(text), text


def test_uv_refuses_what_we_call_invalid_and_parses_each_fix(sync):
    for text, _, _, mended in TOML + REQUIREMENTS + PYTHONS:
        if "==3.11" not in text and ">=3.12,<3.10" not in text:
            assert "TOML parse error" in sync(text), text
        assert not mended or "TOML parse error" not in sync(mended), mended


def test_a_key_is_an_error_exactly_when_uv_refuses_it(sync):
    for text, *_ in KEYS:
        [finding] = findings(text, only="header-")
        assert ("refuses the script" in finding.message) == ("TOML parse error" in sync(text)), text


def test_uv_knows_each_setting_that_we_let_pass(sync):
    unknown = [key for key in [*UV_KEYS, "package"] if "unknown field" in sync(fenced(f"[tool.uv]\n{key} = 1.5"))]
    assert unknown == ["package"]
