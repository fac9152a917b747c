"""The `keyring` package."""

from gcontext_ls.semantic.taint.frame import Call, Frame
from gcontext_ls.semantic.taint.model import LibraryModel, TaintSource, gives
from gcontext_ls.semantic.taint.sources import gives_secret
from gcontext_ls.semantic.taint.values import Object, Value

_password = gives_secret("the keyring's password")


def _credential(frame: Frame, call: Call) -> Value:
    return Object("<credential>", (("password", _password(frame, call)),))


MODEL = LibraryModel(
    sources={
        "keyring.get_password <keyring>.get_password": TaintSource(_password),
        "keyring.get_credential <keyring>.get_credential": TaintSource(_credential),
        "keyring.get_keyring": TaintSource(gives(Object("<keyring>"))),
    },
)
