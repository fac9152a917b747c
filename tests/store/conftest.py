import pytest

from tests.support.keychain import keychain  # noqa: F401


@pytest.fixture
def store_file(home):
    (home / ".gcontext").mkdir()
    return home / ".gcontext" / ".env"
