"""Class definitions: what kind of class each is, and which fields a record has."""

import ast
from collections.abc import Iterable

from gcontext_ls.semantic.imports import dotted_name
from gcontext_ls.semantic.taint.frame import Call, Frame
from gcontext_ls.semantic.taint.language.conditions import truth
from gcontext_ls.semantic.taint.language.objects import FIELDS, FILLED, HIDDEN, VISIBLE, WRAPPED, wrapped
from gcontext_ls.semantic.taint.library.sources import read_setting
from gcontext_ls.semantic.taint.values import UNKNOWN, Class, Const, Items, Object, Style, Table, Value, literal, table

FIELD = "<field>"
ERROR_ENDINGS = ("Error", "Exception", "Warning", "Exit", "BadParameter", "Abort")
_MAX_ANCESTORS = 12
_STYLE_OF_BASE = {
    "BaseSettings": Style.SETTINGS,
    "NamedTuple": Style.TUPLE,
    **dict.fromkeys(("BaseModel", "SQLModel", "Struct"), Style.RECORD),
    **dict.fromkeys(("TypedDict", "dict", "UserDict", "OrderedDict"), Style.MAPPING),
    **dict.fromkeys(("Enum", "StrEnum"), Style.ENUM),
}
_RECORD_DECORATORS = frozenset({"dataclass", "define", "frozen", "mutable", "s", "attrs"})


def last_word(value: Value) -> str:
    """The unqualified name of something from outside the file."""
    return value.kind.rpartition(".")[2] if isinstance(value, Object) and isinstance(value.kind, str) else ""


def define_class(frame: Frame, node: ast.ClassDef) -> None:
    bases = [frame.evaluate(base.value if isinstance(base, ast.Subscript) else base) for base in node.bases]
    ancestors = [name for base in bases if isinstance(base, Class) for name in (base.name, *base.ancestors)]
    style = _decorated_style(frame, node.decorator_list) or next(filter(None, map(_style_of, bases)), Style.PLAIN)
    kind = Class(node.name, tuple(dict.fromkeys(ancestors))[:_MAX_ANCESTORS], style)
    if style is not Style.PLAIN:
        frame.write_global(f"{kind.name}.{FIELDS}", Table(()))
    outer, frame.class_body = frame.class_body, kind
    frame.execute(node.body)
    frame.class_body = outer
    frame.bind(node.name, kind)


def _style_of(base: Value) -> Style | None:
    if isinstance(base, Class):
        return None if base.style is Style.PLAIN else base.style
    name = last_word(base)
    return Style.EXCEPTION if name.endswith(ERROR_ENDINGS) else _STYLE_OF_BASE.get(name)


def _decorated_style(frame: Frame, decorators: Iterable[ast.expr]) -> Style | None:
    for decorator in decorators:
        target, keywords = (decorator.func, decorator.keywords) if isinstance(decorator, ast.Call) else (decorator, [])
        if last_word(frame.evaluate(target)) in _RECORD_DECORATORS:
            quiet = any(each.arg == "repr" and truth(frame.evaluate(each.value)) is False for each in keywords)
            return Style.QUIET_RECORD if quiet else Style.RECORD
    return None


def add_to_listing(frame: Frame, kind: Class, listing: str, name: str, value: Value = VISIBLE) -> None:
    key = f"{kind.name}.{listing}"
    known = frame.read_global(key)
    frame.write_global(key, table([*(known.entries if isinstance(known, Table) else ()), (Const(name), value)]))


def declare_member(frame: Frame, kind: Class, name: str, value: Value, annotation: ast.expr | None) -> Value:
    """Notes an assignment in a class body, and gives the value that the member really has."""
    treatment = VISIBLE
    is_field = isinstance(value, Object) and value.kind == FIELD
    if isinstance(value, Object) and is_field:
        treatment = HIDDEN if truth(value.get("repr") or UNKNOWN) is False else VISIBLE
        value = value.get("default") or UNKNOWN
    mentioned = _type_names(annotation)
    if mentioned & {"SecretStr", "SecretBytes"}:
        treatment, value = WRAPPED, wrapped(value) if value.secrets else value
    if kind.style is not Style.PLAIN and (annotation or is_field) and "ClassVar" not in mentioned:
        add_to_listing(frame, kind, FIELDS, name, treatment)
    if value.secrets:
        add_to_listing(frame, kind, FILLED, name)
    return value


def _type_names(annotation: ast.expr | None) -> set[str]:
    """The names at the top of an annotation, such as `SecretStr | None` or `Optional[SecretStr]`."""
    parts = [annotation] if annotation else []
    if isinstance(annotation, ast.BinOp):
        parts = [annotation.left, annotation.right]
    elif isinstance(annotation, ast.Subscript):
        parts = [annotation.value, annotation.slice]
    return {(dotted_name(part) or "").rpartition(".")[2] for part in parts}


def make_field(frame: Frame, call: Call) -> Value:
    """`field(...)` of dataclasses, attrs and pydantic."""
    factory = call.find(None, "default_factory", "factory")
    default = frame.call(factory, Call(call.node)) if factory else call.get(0, "default")
    alias = call.find(None, "validation_alias", "alias", "env")
    if alias and frame.class_body and frame.class_body.style is Style.SETTINGS:
        default = read_setting(frame, alias, call.node)
    return Object(FIELD, (("default", default), ("repr", call.get(None, "repr"))))


def make_named_tuple(frame: Frame, call: Call) -> Value:
    kind = Class(literal(call.get(0, "typename")) or "namedtuple", (), Style.TUPLE)
    spec = call.get(1, "field_names")
    names = spec.items if isinstance(spec, Items) else map(Const, (literal(spec) or "").replace(",", " ").split())
    frame.write_global(f"{kind.name}.{FIELDS}", table((name, VISIBLE) for name in names))
    return kind
