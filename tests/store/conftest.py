import pytest

from gcontext_ls.store.store import Store
from tests.support.keychain import keychain  # noqa: F401


@pytest.fixture
def store(home):
    return Store.default()


@pytest.fixture
def store_file(store):
    store.path.parent.mkdir()
    return store.path
