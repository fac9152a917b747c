"""A keychain in memory."""

from collections import defaultdict

import keyring
import keyring.backend
import keyring.core
import pytest
from keyring.errors import KeyringLocked


class FakeKeychain(keyring.backend.KeyringBackend):
    viable = False  # Never picked by detection.
    priority = 1

    def __init__(self):
        super().__init__()
        self.services = defaultdict(dict)
        self.values = self.services["gcontext"]
        self.opened = 0
        self.locked = False
        self.forgetful = False

    def get_password(self, service, username):
        self._open(service)
        return self.services[service].get(username)

    def set_password(self, service, username, password):
        self._open(service)
        if not self.forgetful:
            self.services[service][username] = password

    def delete_password(self, service, username):
        self._open(service)
        del self.services[service][username]

    def _open(self, service):
        assert service.partition("/")[0] == "gcontext"
        self.opened += 1
        if self.locked:
            raise KeyringLocked


@pytest.fixture
def keychain(monkeypatch):
    fake = FakeKeychain()
    monkeypatch.setattr(keyring.core, "_keyring_backend", fake)
    return fake
