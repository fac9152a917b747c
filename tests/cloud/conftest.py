import pytest

from gcontext_ls.cloud import client, sync
from tests.support.cloud import recording_cloud


@pytest.fixture(autouse=True)
def cloud(home, monkeypatch):
    """Signed in through the environment. Every test here has it, so none can reach the default origin."""
    monkeypatch.setattr(client, "_PAUSES", (0, 0))
    with recording_cloud() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def root(cloud, tmp_path, store):
    """A workspace that is in sync with the cloud."""
    cloud.put({"/_types.md": "types\n", "/_docs/scripts.md": "docs\n", "/m/a.py": "a\n", "/m/b.py": "b\n"})
    folder = tmp_path / "my wörkspace"
    sync.pull(folder, store=store)
    cloud.requests.clear()
    return folder
