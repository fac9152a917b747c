import json

import keyring.core
import pytest
from keyring.backends import fail, null

from gcontext_ls.errors import UserError
from gcontext_ls.store import backend
from gcontext_ls.store.store import Backend
from tests.support.values import AWKWARD_VALUES

pytestmark = pytest.mark.usefixtures("keychain")


@pytest.fixture
def choose(monkeypatch):
    return lambda name: monkeypatch.setenv("GCONTEXT_SECRET_BACKEND", name)


def test_the_file_keeps_only_an_index_and_the_keychain_wins(store, keychain, store_file, choose):
    choose(" Keychain ")
    store_file.write_text("A=plain\nB=plain\nC=shadowed\n")
    keychain.values["C"] = "wins"
    store.set({"A": "hidden"})
    assert store_file.read_text() == "A=''\nB=plain\nC=shadowed\n"
    assert store.values() == {"A": "hidden", "B": "plain", "C": "wins"}
    store.set({}, remove=["A", "B"])
    assert (store_file.read_text(), keychain.values) == ("C=shadowed\n", {"C": "wins"})


def test_checking_and_starting_never_open_the_keychain(store, keychain, store_file, choose):
    choose("keychain")
    store_file.write_text("IN_KEYCHAIN=''\nTO_BE_TYPED=\nPLAIN=1\n")
    assert store.peek() == {"IN_KEYCHAIN": None, "PLAIN": "1"}
    assert backend.settle_at_start(store) is None
    assert keychain.opened == 0


@pytest.mark.parametrize("fault", ["locked", "forgetful", fail.Keyring, null.Keyring])
def test_a_keychain_that_fails_is_an_error_and_no_fall_back(store, keychain, store_file, choose, monkeypatch, fault):
    store_file.write_text("A=1\n")
    if isinstance(fault, str):
        setattr(keychain, fault, True)
    else:
        monkeypatch.setattr(keyring.core, "_keyring_backend", fault())
    with pytest.raises(UserError, match="keychain"):
        backend.change_backend(store, Backend.KEYCHAIN)
    assert not store.uses_keychain()
    choose("keychain")
    with pytest.raises(UserError, match="keychain"):
        store.set({"B": "2"})
    assert store_file.read_text() == "A=1\n"


def test_a_backend_error_is_not_quoted(store, keychain, choose):
    def refuse(service, name, value):
        raise ValueError(value)

    choose("keychain")
    keychain.set_password = refuse
    with pytest.raises(UserError, match=r"\(ValueError\)") as refusal:
        store.set({"A": "typed-value"})
    assert "typed-value" not in str(refusal.value)


def test_values_move_there_and_back(store, keychain, store_file):
    store_file.write_text("# mine\nTO_BE_TYPED=\n")
    store.set(AWKWARD_VALUES)
    before = store_file.read_text()
    backend.change_backend(store, Backend.KEYCHAIN)
    assert store.values() == keychain.values == AWKWARD_VALUES
    assert store_file.read_text() == "# mine\nTO_BE_TYPED=\n" + "".join(f"{name}=''\n" for name in AWKWARD_VALUES)
    assert json.loads(store.settings_path.read_text()).items() >= {"version": 1, "backend": "keychain"}.items()
    backend.change_backend(store, Backend.ENV)
    assert (store_file.read_text(), keychain.values) == (before, {})


def test_a_move_keeps_both_of_two_values_that_disagree(store, keychain, store_file):
    store_file.write_text("A=in-use\n")
    keychain.values["A"] = "other"
    assert "A_REPLACED" in backend.change_backend(store, Backend.KEYCHAIN)
    assert store.values() == {"A": "in-use", "A_REPLACED": "other"}


def test_nothing_leaves_the_keychain_unless_the_file_took_it(store, keychain, store_file):
    store_file.write_text("B='open\nA=\n")
    keychain.values["A"] = "1"
    with pytest.raises(UserError, match="unclosed quote"):
        backend.change_backend(store, Backend.ENV)
    assert keychain.values == {"A": "1"}


def test_a_value_too_long_for_the_file_stays_in_the_keychain(store, keychain, store_file):
    store_file.write_text("A=''\n")
    keychain.values["A"] = "x" * 200_000
    with pytest.raises(UserError, match="too long"):
        backend.change_backend(store, Backend.ENV)
    assert "A" in keychain.values


def test_leftovers_move_at_first_start_when_env_was_chosen(store, keychain, store_file, choose):
    choose("env")
    store_file.write_text("A=\nB=\n")
    keychain.values["A"] = "1"
    assert backend.settle_at_start(store) is None
    assert (store.values(), keychain.values) == ({"A": "1"}, {})
    keychain.opened = 0
    backend.settle_at_start(store)
    assert keychain.opened == 0


def test_a_locked_keychain_is_tried_again_at_the_next_start(store, keychain, store_file, choose):
    choose("env")
    store_file.write_text("A=''\n")
    keychain.values["A"], keychain.locked = "1", True
    assert backend.settle_at_start(store) is None
    keychain.locked = False
    backend.settle_at_start(store)
    assert store.values() == {"A": "1"}


@pytest.mark.parametrize("move", [True, False])
@pytest.mark.parametrize("line", ["A=''\n", "A=\n"])
def test_with_no_choice_made_it_asks_once(store, keychain, store_file, line, move):
    store_file.write_text(line)
    keychain.values["A"] = "1"
    assert "connector may be using them" in backend.settle_at_start(store)
    assert keychain.values == {"A": "1"}
    if move:
        backend.change_backend(store, Backend.ENV)
    else:
        backend.leave_in_keychain(store)
    assert backend.settle_at_start(store) is None
    assert (store.values(), keychain.values) == (({"A": "1"}, {}) if move else ({}, {"A": "1"}))


def test_with_no_leftovers_it_asks_nothing(store, keychain, store_file):
    store_file.write_text("A=1\n")
    assert (backend.settle_at_start(store), keychain.opened) == (None, 0)
    store.add_blank_lines(["B"])
    assert backend.settle_at_start(store) is None


def test_the_variable_wins_and_must_be_spelt_right(store, choose):
    choose("env")
    with pytest.raises(UserError, match="Unset it first"):
        backend.change_backend(store, Backend.KEYCHAIN)
    choose("keyring")
    with pytest.raises(UserError, match="must be env or keychain"):
        store.set({"A": "1"})


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), ("[]", "damaged"), ('{"version": 2}', "Upgrade")])
def test_settings_that_cannot_be_read_are_no_fall_back(store, store_file, text, cause):
    store.settings_path.write_text(text)
    with pytest.raises(UserError, match=cause):
        store.set({"A": "1"})
    assert not store_file.exists()
