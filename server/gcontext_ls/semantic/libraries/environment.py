"""The environment, and the libraries that read settings from it."""

import ast
import re

from gcontext_ls.semantic.taint.accessors import field_of, literal, parts_of
from gcontext_ls.semantic.taint.constants import EMPTY, UNKNOWN
from gcontext_ls.semantic.taint.frame import Call, Frame
from gcontext_ls.semantic.taint.language.rendering import dollar_format
from gcontext_ls.semantic.taint.lattice import map_children, text, without_variable
from gcontext_ls.semantic.taint.model import LibraryModel, TaintSource, gives
from gcontext_ls.semantic.taint.sources import (
    environment,
    note_access,
    or_default,
    read_variable,
    reads_variable,
    variable_value,
)
from gcontext_ls.semantic.taint.trace import AccessKind
from gcontext_ls.semantic.taint.values import Const, Object, Value

# The methods of environs and django-environ that give text, and those that convert it to something harmless.
_TEXT_READERS = "str,get,get_value,url,bytes,json,list,dict"
_OTHER_READERS = "bool,int,float,decimal,path,log_level,date,datetime,timedelta,uuid,enum,db,db_url,dj_db_url"


def _make_env(frame: Frame, call: Call) -> Value:
    """django-environ takes defaults by keyword."""
    return Object("<env>", tuple(call.keywords.items()) or (("prefix", EMPTY),))


def _read_env(frame: Frame, call: Call) -> Value:
    env, name = call.receiver.value, call.get(0, "name", "var", "option", "key")
    if isinstance(env, Object) and (prefix := env.get("prefix") or EMPTY) != EMPTY:
        name = text([*parts_of(prefix), *parts_of(name)])
    default = call.find(1, "default") or (env.get(literal(name) or "") if isinstance(env, Object) else None)
    value = or_default(read_variable(frame, name, call.node, "" if default else "EnvError"), default)
    return UNKNOWN if call.name in _OTHER_READERS.split(",") else value


def _enter_prefix(frame: Frame, call: Call) -> Value:
    """`with env.prefixed("ACME_"):`."""
    env = call.receiver.value
    if isinstance(env, Object):
        prefix = text([*parts_of(env.get("prefix") or EMPTY), *parts_of(call.get(0, "prefix"))])
        frame.update(call.receiver.node, env.having("prefix", prefix))
    return Object("<prefixed>", (("value", env),))


def _leave_prefix(frame: Frame, call: Call) -> Value:
    match call.node:
        case ast.Call(ast.Attribute(env, "prefixed")):
            frame.update(env, field_of(call.receiver.value, "value"))
    return UNKNOWN


def _expand_variables(frame: Frame, call: Call) -> Value:
    pattern = literal(call.get(0))
    return dollar_format(pattern, lambda name: read_variable(frame, Const(name), call.node)) if pattern else call.get(0)


def _dotenv_values(frame: Frame, call: Call) -> Value:
    """It holds secrets as the environment does, but a look-up in it is no read of the environment."""
    return map_children(environment(frame, call), without_variable)


def _set_variable(frame: Frame, call: Call) -> Value:
    note_access(frame, AccessKind.WRITE, call.get(0), call.node)
    return UNKNOWN


MODEL = LibraryModel(
    sources={
        "os.{environ,environb} posix.environ": TaintSource(environment, is_attribute=True, takes_name=True),
        "os.{getenv,getenvb}": TaintSource(reads_variable("key"), takes_name=True),
        "os.path.expandvars": TaintSource(_expand_variables, only_with=re.compile(r"\$")),
        "dotenv.dotenv_values dotenv.main.dotenv_values": TaintSource(_dotenv_values),
        "dotenv.get_key": TaintSource(lambda frame, call: variable_value(frame, call.get(1, "key_to_get"), call.node)),
        "decouple.config <config> <config>.get": TaintSource(reads_variable("option", raises="UndefinedValueError")),
        "decouple.{Config,AutoConfig}": TaintSource(gives(Object("<config>"))),
        "environs.Env environ.Env": TaintSource(_make_env),
        "environs.env": TaintSource(_make_env, is_attribute=True),
        f"<env> <env>.{{{_TEXT_READERS},{_OTHER_READERS}}}": TaintSource(_read_env),
    },
    propagators={"os.putenv": _set_variable, "<env>.prefixed": _enter_prefix, "<prefixed>.__exit__": _leave_prefix},
)
