import os

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from gcontext_ls.store.store import Store
from tests.support.scratch import scratch_environment

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever of our modules happen to be imported, so the order of tests would
# change its examples. It has no setting for that.
providers.is_local_module_file = lambda path: False


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test, and each process that it starts, gets a home of its own."""
    folder = tmp_path_factory.mktemp("home")
    environment = scratch_environment(folder)
    for name in os.environ.keys() - environment.keys():
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.fixture
def store(home):
    return Store.default()
