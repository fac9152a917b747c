import pytest

from tests.support.formats import fenced
from tests.support.rules import marked


@pytest.mark.parametrize(
    ("toml", "underlined"),
    [
        ("[tool.gcontext]\ntimeout = 0.5", []),
        ("tool.gcontext.timeout = inf", []),
        ("[tool.pytest]\ntimeout = 'never'", []),
        ("[tool.gcontext]\ntimeout = '600'", ["'600'"]),
        ("[tool]\ngcontext = { timeout = 0 }", ["{ timeout = 0 }"]),
        ("[tool.gcontext]\ntime_out = 600", ["time_out"]),
        ("[tool.gcontext-ls]\ntimeout = 600", ["timeout"]),
    ],
)
def test_a_time_limit_that_would_not_apply_is_reported(toml, underlined):
    assert [text for rule, text in marked(fenced(toml)) if rule == "header-gcontext-setting"] == underlined
