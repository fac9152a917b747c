import pytest

from tests.support.keychain import keychain  # noqa: F401


@pytest.fixture
def store_file(store):
    store.path.parent.mkdir()
    return store.path
