"""Where secrets come from: the environment, in any spelling, and the keyring."""

from functools import lru_cache

from gcontext_ls.semantic.taint.frame import Call, Frame, Node, by_name, gives
from gcontext_ls.semantic.taint.trail import KEYRING, WHOLE_ENVIRONMENT, Move, Secret
from gcontext_ls.semantic.taint.values import (
    ENTRY_NAME,
    UNKNOWN,
    Object,
    Table,
    Text,
    Value,
    join,
    literal,
    options,
    parts_of,
)

_ENVIRONMENTS = frozenset({"os.environ", "os.environb", "posix.environ", "environ"})  # The last, after `import *`.
_OTHER_NAMES = {
    **dict.fromkeys(("sys.stdout", "sys.stderr", "sys.__stdout__", "sys.__stderr__", "<stream>.buffer"), "<stream>"),
    **dict.fromkeys(("loguru.logger", "logzero.logger", "logging.root", "absl.logging", "logfire"), "<logger>"),
}
# Other libraries' names for the fields of requests and responses.
FIELD_SYNONYMS = {
    "<request>.path_url": "url",
    "<request>.full_url": "url",
    "<request>.data": "body",
    "<request>.content": "body",
    "<response>.real_url": "url",
    "<response>.request_info": "request",
}
_LONGEST_NAME = 80


def outside_name(frame: Frame, name: str, node: Node) -> Value:
    """What a dotted name from outside the file stands for."""
    if name in _ENVIRONMENTS:
        return environment(frame, node)
    return _outside_object(name) if len(name) <= _LONGEST_NAME else UNKNOWN


@lru_cache(maxsize=256)
def _outside_object(name: str) -> Object:
    return Object(_OTHER_NAMES.get(name, name))


def read_secret(frame: Frame, name: str, node: Node) -> Text:
    return Text((Secret(name, (frame.step(Move.READ, node),)),))


def environment(frame: Frame, node: Node) -> Table:
    return Table(((ENTRY_NAME, read_secret(frame, WHOLE_ENVIRONMENT, node)),))


def read_entry(frame: Frame, entry: Value, name: Value, node: Node) -> Value:
    """A look-up in the environment or in a mapping made from it, where `entry` stands for each of its values."""
    if name is ENTRY_NAME:
        return entry
    return read_setting(frame, name, node) if entry.secrets else UNKNOWN


def read_setting(frame: Frame, name: Value, node: Node) -> Value:
    return join([_read_named(frame, option, node) for option in options(name)])


def _read_named(frame: Frame, name: Value, node: Node) -> Value:
    if name is ENTRY_NAME:
        return read_secret(frame, WHOLE_ENVIRONMENT, node)
    parts = parts_of(name)
    # `f"{service}_API_KEY"` is a credential for any service.
    spelt = "".join(part if isinstance(part, str) else "…" for part in parts)
    is_secret = any(isinstance(part, str) for part in parts) and frame.session.is_secret(spelt)
    return read_secret(frame, spelt, node) if is_secret else UNKNOWN


def _getenv(frame: Frame, call: Call) -> Value:
    default = call.get(1, "default")
    return join(
        [read_setting(frame, call.get(0, "key", "option", "name"), call.node), *[default] * bool(default.secrets)]
    )


def _keyring_password(frame: Frame, call: Call) -> Value:
    words = [literal(call.find(0, "service_name", "service")), literal(call.find(1, "username"))]
    password = read_secret(frame, KEYRING + "/".join(filter(None, words)), call.node)
    return password if call.name == "get_password" else Object("<credential>", (("password", password),))


TABLE = by_name(
    {
        "getenv os.{getenv,getenvb} decouple.config <env> <env>.{str,get,url,bytes}": _getenv,
        "environs.Env environ.Env decouple.{Config,AutoConfig}": gives(Object("<env>")),
        "dotenv.dotenv_values dotenv.main.dotenv_values": lambda frame, call: environment(frame, call.node),
        "dotenv.get_key": lambda frame, call: read_setting(frame, call.get(1, "key_to_get"), call.node),
        "keyring.{get_password,get_credential} <keyring>.{get_password,get_credential}": _keyring_password,
        "keyring.get_keyring": gives(Object("<keyring>")),
    }
)
