"""What the analysis knows of a value. Values never change, compare by content, and have a bounded size."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain

from gcontext_ls.semantic.taint.trail import Secret, Site, Step, distinct

MAX_ITEMS = 64
_MAX_OPTIONS = 8
_MAX_PARTS = 32
_MAX_SIZE = 300
_MAX_DEPTH = 10
_MAX_LENGTH = 2000

# A piece of text: literal, a secret, or None for something unknown and harmless.
Part = str | Secret | None


class Value:
    """The base class knows nothing, holds nothing and has no parts."""

    secrets: tuple[Secret, ...] = ()  # Held anywhere inside, whether or not printing the value would show them.
    size = 1
    depth = 0

    def map(self, change: Callable[["Value"], "Value"]) -> "Value":
        """The same value, with each value directly inside it changed."""
        return self

    def _hold(self, children: Iterable["Value"]) -> None:
        size, depth, secrets = 1, 0, list[Secret]()
        for child in children:
            size += child.size
            secrets += child.secrets
            if child.depth > depth:
                depth = child.depth
        self.size, self.depth = size, depth + 1
        if secrets:
            self.secrets = distinct(secrets)


Fields = tuple[tuple[str, Value], ...]


@dataclass(unsafe_hash=True, repr=False)
class Const(Value):
    value: str | int | None


@dataclass(unsafe_hash=True, repr=False)
class Text(Value):
    """A string, or any data whose structure is lost: printing it shows every secret in it."""

    parts: tuple[Part, ...]

    def __post_init__(self) -> None:
        self.secrets = distinct([part for part in self.parts if type(part) is Secret])


@dataclass(unsafe_hash=True, repr=False)
class Items(Value):
    """A list, tuple, set or generator. Unless it is `exact`, each item is only something that it may hold."""

    items: tuple[Value, ...]
    exact: bool = True

    def __post_init__(self) -> None:
        self._hold(self.items)

    def map(self, change: Callable[[Value], Value]) -> Value:
        return Items(tuple(map(change, self.items)), self.exact)


@dataclass(unsafe_hash=True, repr=False)
class Table(Value):
    """A mapping. The environment is one whose key is ENTRY_NAME."""

    entries: tuple[tuple[Value, Value], ...]

    def __post_init__(self) -> None:
        self._hold(chain.from_iterable(self.entries))

    def map(self, change: Callable[[Value], Value]) -> Value:
        return Table(tuple([(change(key), change(value)) for key, value in self.entries]))


@dataclass(unsafe_hash=True, repr=False)
class Object(Value):
    """An instance of one of the file's classes, or something from elsewhere, known by its dotted name.

    Names in angle brackets, such as `<logger>`, stand for kinds of object that the library tables know.
    """

    kind: "Class | str"
    fields: Fields = ()
    typical: bool = False  # No particular instance: its fields hold whatever any method puts there.

    def __post_init__(self) -> None:
        if self.fields:
            self._hold(value for _, value in self.fields)

    def map(self, change: Callable[[Value], Value]) -> Value:
        return Object(self.kind, tuple([(name, change(value)) for name, value in self.fields]), self.typical)

    def get(self, name: str) -> Value | None:
        for field, value in self.fields:
            if field == name:
                return value
        return None

    def having(self, name: str, value: Value) -> "Object":
        return Object(self.kind, tuple({**dict(self.fields), name: value}.items())[-MAX_ITEMS:], self.typical)


class Style(Enum):
    PLAIN = auto()
    RECORD = auto()  # Its annotated members are its constructor's parameters, and its repr shows them.
    QUIET_RECORD = auto()  # The same, without the repr.
    TUPLE = auto()
    SETTINGS = auto()  # A record that fills itself from the environment.
    EXCEPTION = auto()
    ENUM = auto()
    MAPPING = auto()


@dataclass(unsafe_hash=True, repr=False)
class Class(Value):
    """Its members are globals named `Class.member`, so that each depends on its own block alone."""

    name: str
    ancestors: tuple[str, ...]
    style: Style


class Role(Enum):
    PLAIN = auto()
    STATIC = auto()
    CLASS = auto()
    PROPERTY = auto()


@dataclass(unsafe_hash=True, repr=False)
class Function(Value):
    site: Site
    closure: Fields = ()
    role: Role = Role.PLAIN
    owner: str = ""  # The class that defines it.
    receiver: Value | None = None

    def __post_init__(self) -> None:
        if self.closure or self.receiver:
            self._hold([*(value for _, value in self.closure), self.receiver or UNKNOWN])

    def map(self, change: Callable[[Value], Value]) -> "Function":
        closure = tuple((name, change(value)) for name, value in self.closure)
        return Function(self.site, closure, self.role, self.owner, self.receiver and change(self.receiver))

    def bound_to(self, receiver: Value | None) -> "Function":
        return Function(self.site, self.closure, self.role, self.owner, receiver)


@dataclass(unsafe_hash=True, repr=False)
class Either(Value):
    options: tuple[Value, ...]

    def __post_init__(self) -> None:
        self._hold(self.options)

    def map(self, change: Callable[[Value], Value]) -> Value:
        return join(map(change, self.options))


class Verdict(Value):
    """A test of ENTRY_NAME. When it comes out as `harmless_when`, that entry of the environment is no secret."""

    def __init__(self, harmless_when: bool) -> None:
        self.harmless_when = harmless_when


# No other value equals either of the first two, so `is` tests for them.
UNKNOWN: Value = Text((None,))
NONE = Const(None)
EMPTY = Const("")
ENTRY_NAME = Value()  # The name of whichever entry of the environment a loop has reached.
VERDICTS = Verdict(False), Verdict(True)
SHOWN = "<shown>"  # The field that holds an outside object's text.
CLASS_NAME = "<class>"  # The field that tells what an outside exception is.
ELEMENTS = "<elements>"  # The field that holds what a loop over an outside object gives.
NAMESPACE = "<namespace>"  # An outside object whose text shows all its fields.


def blur(values: Iterable[Value]) -> Value:
    """Data of unknown shape that shows all that these values hold."""
    secrets = distinct([secret for value in values for secret in value.secrets])
    return Text((None, *secrets, None)) if secrets else UNKNOWN


def bounded(value: Value) -> Value:
    """A value that has grown too large keeps only the parts that hold secrets, or failing that only the secrets."""
    if value.size <= _MAX_SIZE and value.depth <= _MAX_DEPTH:
        return value
    if isinstance(value, Either):
        return next((option for option in value.options if option.secrets), UNKNOWN)
    lighter = value.map(lambda child: child if child.secrets or child.size == 1 else UNKNOWN)
    if lighter.size <= _MAX_SIZE and lighter.depth <= _MAX_DEPTH:
        return lighter
    return value.map(lambda child: child if child.size == 1 else blur([child]))


def literal(value: Value | None) -> str | None:
    return value.value if isinstance(value, Const) and isinstance(value.value, str) else None


def number(value: Value | None) -> int | None:
    return value.value if isinstance(value, Const) and isinstance(value.value, int) else None


def field_of(value: Value, name: str) -> Value:
    return (value.get(name) if isinstance(value, Object) else None) or UNKNOWN


def names_in(value: Value) -> set[str]:
    return {secret.name for secret in value.secrets}


def is_bare_secret(value: Value) -> bool:
    return isinstance(value, Text) and len(value.parts) == 1 and bool(value.secrets)


def parts_of(value: Value) -> tuple[Part, ...]:
    if isinstance(value, Const):
        return (str(value.value),)
    if isinstance(value, Either) and value.secrets:
        holders = [option for option in value.options if option.secrets]
        value = holders[0] if len(holders) == 1 else value
    if isinstance(value, Text):
        return value.parts
    return (None, *value.secrets, None) if value.secrets else (None,)


def text(parts: Iterable[Part]) -> Value:
    merged: list[Part] = []
    for part in parts:
        if type(part) is str:
            if merged and type(last := merged[-1]) is str:
                part = last + part
                merged.pop()
            if not part:
                continue
            if len(part) > _MAX_LENGTH:
                part = None
        if part or not merged or merged[-1]:
            merged.append(part)
    if not merged:
        return EMPTY
    if len(merged) == 1 and not isinstance(merged[0], Secret):
        return UNKNOWN if merged[0] is None else Const(merged[0])
    result = Text(tuple(merged))
    return result if len(merged) <= _MAX_PARTS else blur([result])


def sequence(values: Iterable[Value], exact: bool = True) -> Value:
    found = tuple(values)
    if not exact or len(found) > MAX_ITEMS:
        found, exact = _most_telling(list(dict.fromkeys(found))), False
    return bounded(Items(found, exact))


def table(entries: Iterable[tuple[Value, Value]]) -> Value:
    """A later entry replaces an earlier one of the same literal key."""
    found: dict[Value, Value] = {}
    for key, value in entries:
        is_one_key = isinstance(key, Const) or key is ENTRY_NAME
        found[key] = value if is_one_key or key not in found else join([found[key], value])
    kept = list(found.items())
    if len(kept) > MAX_ITEMS:
        kept = sorted(kept, key=lambda entry: not entry[1].secrets)[:MAX_ITEMS]
    return bounded(Table(tuple(kept)))


def _most_telling(values: list[Value]) -> tuple[Value, ...]:
    if len(values) <= MAX_ITEMS:
        return tuple(values)
    return (*sorted(values, key=lambda value: not value.secrets)[: MAX_ITEMS - 1], UNKNOWN)


def options(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, Either) else (value,)


def join(values: Iterable[Value]) -> Value:
    """A value that may be any of these."""
    found = list(values)
    if not found:
        return UNKNOWN
    if len(found) == 1:
        return found[0]
    if len(found) == 2 and type(found[0]) is type(found[1]):
        if found[0] is found[1] or found[0] == found[1]:
            return found[0]
        if _shape(found[0]) == _shape(found[1]):
            return _merge(*found)
    by_shape: dict[object, Value] = {}
    for value in found:
        for option in options(value):
            shape = _shape(option)
            known = by_shape.setdefault(shape, option)
            if known is not option and known != option:
                by_shape[shape] = _merge(known, option)
    # Only a constant claims something that an unknown value would make untrue.
    if not all(isinstance(option, Const) or option is UNKNOWN for option in by_shape.values()):
        by_shape.pop(UNKNOWN, None)
    kept = sorted(by_shape.values(), key=lambda option: not option.secrets)
    if len(kept) > _MAX_OPTIONS:
        kept[_MAX_OPTIONS - 1 :] = [blur(each for each in kept[_MAX_OPTIONS - 1 :] if isinstance(each, Text))]
    return bounded(Either(tuple(kept))) if len(kept) > 1 else kept[0]


def _shape(value: Value) -> object:
    """Values of one shape are merged, where others are kept as options."""
    if isinstance(value, Items | Table):
        return type(value)
    if isinstance(value, Object):
        return Object, value.kind
    if isinstance(value, Text) and value.secrets:
        return tuple([(part.name,) if isinstance(part, Secret) else part for part in value.parts])
    return value


def _merge(first: Value, second: Value) -> Value:
    if isinstance(first, Items) and isinstance(second, Items):
        if first.exact and second.exact and len(first.items) == len(second.items):
            return sequence(map(join, zip(first.items, second.items, strict=True)))
        return sequence(first.items + second.items, exact=False)
    if isinstance(first, Table) and isinstance(second, Table):
        entries = dict(first.entries)
        for key, value in second.entries:
            entries[key] = join([entries[key], value]) if key in entries else value
        return table(entries.items())
    if isinstance(first, Object) and isinstance(second, Object):
        fields = dict(first.fields)
        for name, value in second.fields:
            fields[name] = join([fields[name], value]) if name in fields else value
        return bounded(Object(first.kind, tuple(fields.items())[:MAX_ITEMS], first.typical or second.typical))
    return first


def with_secrets(value: Value, change: Callable[[Secret], Secret | None]) -> Value:
    """The value with each secret changed, or removed where `change` gives None."""
    if not value.secrets:
        return value
    if isinstance(value, Text):
        parts = tuple([change(part) if isinstance(part, Secret) else part for part in value.parts])
        return Text(parts) if parts.count(None) == value.parts.count(None) else text(parts)
    return value.map(lambda child: with_secrets(child, change) if child.secrets else child)


def without(value: Value, names: Collection[str]) -> Value:
    return with_secrets(value, lambda secret: None if secret.name in names else secret) if names else value


def without_trails(value: Value) -> Value:
    return with_secrets(value, lambda secret: Secret(secret.name)) if value.secrets else value


def with_part(whole: Value, old: Value, new: Value) -> Value | None:
    """None unless `old` is in just one place. Values have no identity, so two equal parts cannot be told apart."""
    wanted, matches = without_trails(old), []

    def swap(part: Value) -> Value:
        if type(part) is type(wanted) and without_trails(part) == wanted:
            matches.append(part)
            return new
        return part.map(swap) if part.size > wanted.size else part

    changed = swap(whole)
    return bounded(changed) if len(matches) == 1 else None


def after(value: Value, step: Step) -> Value:
    return with_secrets(value, lambda secret: secret.after(step))
