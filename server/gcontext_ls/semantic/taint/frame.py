"""The state of one running function or top-level block, and the calls that it makes."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gcontext_ls.semantic.taint.summaries import GlobalReader, Record, Session
from gcontext_ls.semantic.taint.trail import Code, Move, Secret, Site, Step
from gcontext_ls.semantic.taint.values import (
    CLASS_NAME,
    NONE,
    SHOWN,
    UNKNOWN,
    Class,
    Const,
    Function,
    Object,
    Table,
    Value,
    after,
    field_of,
    literal,
    options,
    table,
    with_part,
    with_secrets,
)
from gcontext_ls.semantic.taint.variables import GLOBAL, Layer, Variables

Node = ast.expr | ast.stmt
_MAX_THROWN = 8
_HOLDER = "<holder of>"
SPREAD = "*"  # In place of a keyword: any number of arguments, each of which may be this value.
SPREAD_NAMED = "**"  # In place of a keyword: a mapping of further arguments, whose names are not known.


class Argument(NamedTuple):
    value: Value
    node: ast.expr | None = None
    keyword: str | None = None


class Call(NamedTuple):
    node: Node
    arguments: Sequence[Argument] = ()
    name: str = ""  # Of the method, or the last word of the function's.
    receiver: Argument = Argument(UNKNOWN)

    @classmethod
    def of(cls, node: Node, *values: Value) -> "Call":
        """A call that the language or a library makes."""
        return cls(node, [Argument(value) for value in values])

    @property
    def values(self) -> list[Value]:
        return [argument.value for argument in self.arguments]

    @property
    def positional(self) -> list[Value]:
        return [argument.value for argument in self.arguments if argument.keyword in (None, SPREAD)]

    @property
    def keywords(self) -> dict[str, Value]:
        return {keyword: value for value, _, keyword in self.arguments if keyword and keyword.isidentifier()}

    @property
    def named(self) -> Value:
        """The arguments that have names, as a mapping."""
        spread = [value for value, _, keyword in self.arguments if keyword == SPREAD_NAMED]
        unnamed = [entry for value in spread if isinstance(value, Table) for entry in value.entries]
        return table([*unnamed, *((Const(name), value) for name, value in self.keywords.items())])

    def argument(self, position: int | None, *keywords: str) -> Argument | None:
        for index, argument in enumerate(self.arguments):
            if argument.keyword in keywords or (index == position and argument.keyword in (None, SPREAD)):
                return argument
        return None

    def find(self, position: int | None, *keywords: str) -> Value | None:
        found = self.argument(position, *keywords)
        return found and found.value

    def get(self, position: int | None, *keywords: str) -> Value:
        return self.find(position, *keywords) or UNKNOWN


class Loop(NamedTuple):
    depth: int
    breaks: list[Layer]
    continues: list[Layer]


class Frame(ABC):
    def __init__(self, session: Session, code: Code, read_outside: GlobalReader, fuel: int, in_function: bool) -> None:
        self.session = session
        self.code = code
        self.fuel = fuel  # How many calls deep it may still go.
        self.in_function = in_function
        self.record = Record(read_outside)
        self.variables = Variables(self.record.read)
        self.class_body: Class | None = None
        self.method: tuple[str, str] | None = None  # The class and the first parameter, for `super()`.
        self.declared_global: set[str] = set()
        self.borrowed: set[str] = set()  # Parameters and captured variables that still name the caller's object.
        self.nonlocals: set[str] = set()
        self.escaping: dict[str, None] = {}  # Variables whose changes are seen outside.
        self.exits: list[dict[str, Value | None]] = []
        self.returned: list[Value] = []
        self.yielded: list[Value] = []
        self.verdict: Value | None = None  # Set in a function that returns whether a name is a secret's.
        self.thrown: dict[object, Value] = {}  # Exceptions with a secret in them, that may be on their way up.
        self.handling: Value = UNKNOWN
        self.handlers: list[ast.ExceptHandler] = []  # Of the `try` statements around this point.
        self.loops: list[Loop] = []
        self.repeats = 1  # How many times the loops around this point run their bodies.
        self.strain = 0  # The total size of the large values that it has handled.
        self.nesting = 0
        self.comprehending = 0
        self.read_clean: set[str] = set()  # Variables that this loop has read while they held no secret.
        self.ruled_out = 0  # How many branches constants have ruled out.
        self.inner_functions: dict[Site, Function] = {}
        self.carried: dict[ast.AST, Value] = {}  # The expressions that hold a secret.

    @abstractmethod
    def evaluate(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def execute(self, statements: Iterable[ast.stmt]) -> None: ...

    @abstractmethod
    def call(self, callee: Value, call: Call) -> Value: ...

    @abstractmethod
    def update(self, place: ast.expr | None, value: Value) -> None:
        """Notes that the object which an expression stands for has been changed in place."""

    def read_global(self, name: str) -> Value | None:
        return self.variables.local(GLOBAL + name) or self.record.read(name)

    def write_global(self, name: str, value: Value) -> None:
        self.variables.set(GLOBAL + name, value)
        self.escaping[GLOBAL + name] = None

    def load(self, name: str) -> Value | None:
        """None for a builtin, or any other name that the file does not define."""
        found = self.variables.local(name)
        if found is None and self.class_body:
            found = self.read_global(f"{self.class_body.name}.{name}")
        if found is None and name in self.session.bound:
            found = self.read_global(name)
        if not found or not found.secrets:
            self.read_clean.add(name)
        return found

    def bind(self, name: str, value: Value) -> None:
        if self.class_body:
            self.write_global(f"{self.class_body.name}.{name}", value)
        elif not self.in_function or name in self.declared_global:
            self.write_global(name, value)
        elif name in self.nonlocals:
            self._change(name, value)
        else:
            self.borrowed.discard(name)
            self.variables.set(name, value)

    def note_holder(self, name: str, holder: str | None) -> None:
        """The object of `name` is also that of `holder`, or a part of it, so a change to it shows there too."""
        if holder == self._holder_of(name):
            return
        if self.variables.local(name):
            self.variables.set(_HOLDER + name, Const(holder) if holder else NONE)
        else:
            self.write_global(_HOLDER + name, Const(holder) if holder else NONE)

    def _holder_of(self, name: str) -> str | None:
        key = _HOLDER + name
        return literal(self.variables.local(key) if self.variables.local(name) else self.read_global(key))

    def mutate(self, name: str, value: Value) -> None:
        holder = self._holder_of(name)
        if holder and (changed := with_part(self.load(holder) or NONE, self.load(name) or UNKNOWN, value)):
            self._change(holder, changed)
        self._change(name, value)

    def _change(self, name: str, value: Value) -> None:
        if self.variables.get(name):
            self.variables.set(name, value)
            if name in self.borrowed:
                self.escaping[name] = None
        elif name in self.session.bound:
            self.write_global(name, value)

    def leave(self) -> None:
        """Ends this path through a function."""
        self.exits.append({key: self.variables.get(key) for key in self.escaping})
        self.variables.top.reachable = False

    def throw(self, error: Value, resume: Callable[[Secret], Secret] | None = None) -> None:
        """Keeps one example of each kind with a secret in its text, and one without: a script makes many requests."""
        for each in options(error):
            if isinstance(each, Object) and each.secrets:
                key = each.kind, each.get(CLASS_NAME), bool(field_of(each, SHOWN).secrets)
                if key not in self.thrown and len(self.thrown) < _MAX_THROWN:
                    self.thrown[key] = with_secrets(each, resume) if resume else each

    def step(self, move: Move, node: ast.AST, subject: str = "") -> Step:
        return Step(move, self.code.site(node), subject)

    def moved(self, value: Value, move: Move, node: ast.AST, subject: str = "") -> Value:
        return after(value, self.step(move, node, subject)) if value.secrets else value


Behaviour = Callable[[Frame, Call], Value]


def gives(value: Value) -> Behaviour:
    return lambda frame, call: value


def gives_field(name: str) -> Behaviour:
    return lambda frame, call: field_of(call.receiver.value, name)


def gives_receiver(frame: Frame, call: Call) -> Value:
    return call.receiver.value


def by_name(rows: dict[str, Behaviour]) -> dict[str, Behaviour]:
    """A table whose rows each list several names. `a.{b,c}` stands for `a.b` and `a.c`."""
    table = {}
    for names, behaviour in rows.items():
        for name in names.split():
            stem, _, endings = name.rstrip("}").partition("{")
            table.update({stem + ending: behaviour for ending in endings.split(",")})
    return table
