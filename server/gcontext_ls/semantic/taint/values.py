"""What the analysis knows of a value. Values are immutable, compare by content, and have a bounded size."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain

from gcontext_ls.semantic.taint.trace import Site, Taint, distinct

MAX_ITEMS = 64

# A piece of text: literal, a secret, or None for something unknown and harmless.
Part = str | Taint | None


class Value:
    """An abstract value: it stands for all that an expression may give when the script runs."""

    taints: tuple[Taint, ...] = ()  # Held anywhere inside, whether or not printing the value would show them.
    variable = ""  # See `Text`.
    size = 1
    depth = 0

    def _measure(self, children: Iterable["Value"]) -> None:
        size, depth, taints = 1, 0, self.taints
        for child in children:
            size += child.size
            if child.taints:
                taints += child.taints
            if child.depth > depth:
                depth = child.depth
        self.size, self.depth = size, depth + 1
        if taints:
            self.taints = distinct(taints)


Fields = tuple[tuple[str, Value], ...]


@dataclass(unsafe_hash=True, repr=False)
class Const(Value):
    value: str | int | None


@dataclass(unsafe_hash=True, repr=False)
class Text(Value):
    """A string, or any data whose structure is lost: printing it shows every secret in it."""

    parts: tuple[Part, ...]
    variable: str = ""  # The variable of the environment that it surely comes from, and is empty without.

    def __post_init__(self) -> None:
        self.taints = distinct([part for part in self.parts if type(part) is Taint])


@dataclass(unsafe_hash=True, repr=False)
class Items(Value):
    """A list, tuple, set or generator. Unless it is `exact`, each item is only something that it may hold."""

    items: tuple[Value, ...]
    exact: bool = True

    def __post_init__(self) -> None:
        self._measure(self.items)


@dataclass(unsafe_hash=True, repr=False)
class Table(Value):
    """A mapping. The environment is one whose key is ENTRY_NAME."""

    entries: tuple[tuple[Value, Value], ...]

    def __post_init__(self) -> None:
        self._measure(chain.from_iterable(self.entries))


@dataclass(unsafe_hash=True, repr=False)
class Object(Value):
    """An instance of one of the file's classes, or something from a library, known by its dotted name.

    A name in angle brackets, such as `<logger>`, is a kind of object that a library model makes up.
    """

    kind: "Class | str"
    fields: Fields = ()
    typical: bool = False  # No particular instance: its fields hold whatever any method puts there.

    def __post_init__(self) -> None:
        if self.fields:
            self._measure([value for _, value in self.fields])

    def get(self, name: str) -> Value | None:
        for field, value in self.fields:
            if field == name:
                return value
        return None

    def having(self, name: str, value: Value) -> "Object":
        return Object(self.kind, tuple({**dict(self.fields), name: value}.items())[-MAX_ITEMS:], self.typical)


class ClassStyle(Enum):
    PLAIN = auto()
    RECORD = auto()  # Its annotated members are its constructor's parameters, and its repr shows them.
    QUIET_RECORD = auto()  # The same, without the repr.
    TUPLE = auto()
    EXCEPTION = auto()
    ENUM = auto()
    MAPPING = auto()


@dataclass(unsafe_hash=True, repr=False)
class Class(Value):
    """Its members are globals named `Class.member`, so that each depends on its own block alone."""

    name: str  # As a global: see `global_key`.
    ancestors: tuple[str, ...]
    style: ClassStyle
    library_base: str = ""  # The library's class that it takes its style from, such as `BaseSettings`.


@dataclass(unsafe_hash=True, repr=False)
class RecordField(Value):
    """How a field of a dataclass or the like is declared."""

    site: Site | None = None
    in_repr: bool = True
    wrapper: str = ""  # The kind of object that keeps its value out of its text, for a type such as `SecretStr`.
    is_required: bool = False
    is_nested: bool = False  # Its type is another of the file's records.
    alias: Value | None = None


class MethodKind(Enum):
    PLAIN = auto()
    STATIC = auto()
    CLASS = auto()
    PROPERTY = auto()


@dataclass(unsafe_hash=True, repr=False)
class Function(Value):
    site: Site
    closure: Fields = ()
    method_kind: MethodKind = MethodKind.PLAIN
    owner: str = ""  # The class that defines it.
    receiver: Value | None = None

    def __post_init__(self) -> None:
        if self.closure or self.receiver:
            self._measure([*(value for _, value in self.closure), self.receiver or Value()])

    def bound_to(self, receiver: Value | None) -> "Function":
        return Function(self.site, self.closure, self.method_kind, self.owner, receiver)


@dataclass(unsafe_hash=True, repr=False)
class Either(Value):
    """Any one of several values of different shapes."""

    options: tuple[Value, ...]

    def __post_init__(self) -> None:
        self._measure(self.options)


@dataclass(unsafe_hash=True, repr=False)
class Imported(Value):
    """A module of the project, or a name in one. It is looked up on use, so an unused import costs nothing."""

    module: str  # Its stem.
    name: str = ""


class NameTest(Value):
    """A test of ENTRY_NAME. When it comes out as `sanitises_when`, that entry of the environment is no secret."""

    def __init__(self, sanitises_when: bool) -> None:
        self.sanitises_when = sanitises_when
