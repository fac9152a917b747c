"""The OS keychain, laid out as the connector does: a service for each profile, and a secret's name as the account."""

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gcontext_ls.errors import UserError

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend


class NoKeychain(UserError):
    """The system has no keychain at all, as opposed to one that refuses."""


def read(service: str, names: Iterable[str]) -> dict[str, str]:
    with _opened("read") as keychain:
        return {name: value for name in names if (value := keychain.get_password(service, name))}


def write(service: str, values: Mapping[str, str]) -> None:
    """Returns only if every value reads back."""
    with _opened("written") as keychain:
        for name, value in values.items():
            keychain.set_password(service, name, value)
            if keychain.get_password(service, name) != value:
                raise UserError(f"The keychain did not keep the value of {name}. Check it with `keyring diagnose`.")


def delete(service: str, names: Collection[str]) -> None:
    if not names:
        return  # There may be no keychain to open.
    with _opened("changed") as keychain:
        for name in names:
            if keychain.get_password(service, name) is not None:
                keychain.delete_password(service, name)


@contextmanager
def _opened(verb: str) -> Iterator["KeyringBackend"]:
    import keyring
    from keyring.backends import fail, null
    from keyring.errors import KeyringLocked, NoKeyringError

    try:
        keychain = keyring.get_keyring()
        if isinstance(keychain, fail.Keyring | null.Keyring):
            raise NoKeyringError
        yield keychain
    except UserError:
        raise
    except NoKeyringError:
        raise NoKeychain(
            f"No keychain is available, so it cannot be {verb}. Start one (on Linux, a Secret Service such as "
            "GNOME Keyring), or keep values in the file with GCONTEXT_SECRET_BACKEND=env."
        ) from None
    except KeyringLocked:
        raise UserError(f"The keychain is locked, so it cannot be {verb}. Unlock it and try again.") from None
    except Exception as error:  # Each backend has errors of its own, and their text may quote a value.
        raise UserError(
            f"The keychain cannot be {verb} ({type(error).__name__}). Check that it is running and unlocked"
            + (", and that no value is over 1,280 characters." if sys.platform == "win32" else ".")
        ) from None
