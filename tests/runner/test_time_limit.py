"""A header sets its script's time limit."""

import pytest

from tests.runner.test_dependencies import refusal
from tests.support.jobs import job_in, ran
from tests.support.runs import header
from tests.support.scratch import gcontext, write_files


def script(timeout, seconds):
    return header(more=f"[tool.gcontext]\ntimeout = {timeout}") + f"import time; time.sleep({seconds})"


@pytest.mark.parametrize(("timeout", "seconds", "exit_code"), [(0.1, 600, 124), (600, 0.3, 0), ("inf", 0.3, 0)])
async def test_the_header_replaces_the_default(tmp_path, timeout, seconds, exit_code):
    job = job_in(tmp_path, {"m/s.py": script(timeout, seconds)}, timeout=900 if exit_code else 0.01)
    assert (await ran(job)).exit_code == exit_code


def test_the_message_says_what_to_change_and_the_option_wins(tmp_path):
    write_files(tmp_path, {"short.py": script(0.1, 600), "long.py": script(900, 600)})
    assert gcontext("run", "short.py", cwd=tmp_path).stderr == (
        "gcontext-ls: stopped after 0.1 seconds. Allow more with `timeout = SECONDS` under `[tool.gcontext]` in the "
        "script's header, or with --timeout.\n"
    )
    result = gcontext("run", "--timeout", "0.2", "long.py", cwd=tmp_path)
    assert result.stderr == "gcontext-ls: stopped after 0.2 seconds. Allow more with --timeout.\n"


@pytest.mark.parametrize("timeout", ['"10m"', '"600"', "0", "-1", "true", "nan", "[1]", "00:10:00"])
async def test_a_limit_that_is_no_number_of_seconds_is_refused(tmp_path, timeout):
    assert "m/s.py:4: `timeout` must be a number" in await refusal(job_in(tmp_path, {"m/s.py": script(timeout, 0)}))
