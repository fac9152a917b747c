"""Clients of secret managers and of OAuth providers, and hidden prompts."""

import re

from gcontext_ls.semantic.taint.accessors import literal, truth
from gcontext_ls.semantic.taint.constants import NONE, SHOWN, UNKNOWN
from gcontext_ls.semantic.taint.frame import Call, Frame
from gcontext_ls.semantic.taint.lattice import sequence
from gcontext_ls.semantic.taint.model import Behaviour, LibraryModel, TaintSource, gives, gives_field, holding
from gcontext_ls.semantic.taint.replies import token_reply
from gcontext_ls.semantic.taint.sinks import shows
from gcontext_ls.semantic.taint.sources import gives_secret, read_secret
from gcontext_ls.semantic.taint.trace import SinkKind
from gcontext_ls.semantic.taint.values import Const, Object, Table, Value

_managed = gives_secret("the secret manager's value")
_token = gives_secret("the access token")


def _under(*keys: str) -> Behaviour:
    """A secret in mappings that lie one inside the other."""

    def read(frame: Frame, call: Call) -> Value:
        value = _managed(frame, call)
        for key in reversed(keys):
            value = Table(((Const(key), value),))
        return value

    return read


def _aws_secret(frame: Frame, call: Call) -> Value:
    """pydantic has a method of the same name, which takes no argument."""
    return _under("SecretString")(frame, call) if call.arguments else UNKNOWN


def _aws_parameter(frame: Frame, call: Call) -> Value:
    is_secret = truth(call.find(None, "WithDecryption") or NONE)
    return _under("Parameter", "Value")(frame, call) if is_secret else UNKNOWN


def _google_secret(frame: Frame, call: Call) -> Value:
    secret = _managed(frame, call)
    return holding("<object>", payload=holding("<object>", data=secret, **{SHOWN: secret}), **{SHOWN: secret})


def _one_password(frame: Frame, call: Call) -> Value:
    is_reference = (literal(call.get(0)) or "").startswith("op://")
    return read_secret(frame, "", call.node, "the secret manager's value") if is_reference else UNKNOWN


def _netrc_entry(frame: Frame, call: Call) -> Value:
    return sequence([UNKNOWN, UNKNOWN, read_secret(frame, "", call.node, "a password from .netrc")])


def _typed(frame: Frame, call: Call) -> Value:
    shows(SinkKind.PRINTED, "prompt")(frame, call)
    return read_secret(frame, "", call.node, "a secret that is typed")


MODEL = LibraryModel(
    sources={
        "getpass.getpass pwinput.pwinput": TaintSource(_typed),
        "<any>.authenticators": TaintSource(_netrc_entry),
        "questionary.password": TaintSource(lambda frame, call: holding("<question>", answer=_typed(frame, call))),
        "<any>.get_secret_value": TaintSource(_aws_secret, only_with=re.compile(r"get_secret_value\((?!\))")),
        "<any>.get_parameter": TaintSource(_aws_parameter, only_with=re.compile("WithDecryption")),
        "<any>.access_secret_version": TaintSource(_google_secret),
        "<any>.read_secret_version": TaintSource(_under("data", "data")),
        "<any>.resolve": TaintSource(_one_password, only_with=re.compile("op://")),
        "azure.keyvault.secrets.SecretClient": TaintSource(gives(Object("<vault>"))),
        "<vault>.get_secret": TaintSource(lambda frame, call: holding("<object>", value=_managed(frame, call))),
        "azure.identity.{DefaultAzureCredential,ClientSecretCredential,AzureCliCredential}": TaintSource(
            gives(Object("<identity>"))
        ),
        "<identity>.get_token": TaintSource(
            lambda frame, call: holding("<object>", token=_token(frame, Call(call.node)))
        ),
        "<any>.{fetch_token,fetch_access_token,acquire_token_for_client,acquire_token_silent} "
        "<any>.{acquire_token_interactive,acquire_token_by_device_flow} "
        "<any>.acquire_token_by_authorization_code": TaintSource(lambda frame, call: token_reply(frame, call.node)),
    },
    propagators={"<question>.{ask,unsafe_ask}": gives_field("answer")},
)
