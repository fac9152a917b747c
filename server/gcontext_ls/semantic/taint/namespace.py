"""Python's rules of scope: which variable a name stands for in one frame."""

from collections.abc import Collection

from gcontext_ls.semantic.taint.accessors import literal
from gcontext_ls.semantic.taint.lattice import with_part
from gcontext_ls.semantic.taint.trace import Site
from gcontext_ls.semantic.taint.values import NONE, UNKNOWN, Class, Const, Function, Value
from gcontext_ls.semantic.taint.variables import GLOBAL, Variables

STAR_IMPORTS = "*"  # The global that lists the modules of each `from module import *`.
_HOLDER = "<holder of>"


class Namespace:
    def __init__(self, variables: Variables, file_globals: Collection[str], in_function: bool) -> None:
        self._variables = variables
        self._file_globals = file_globals
        self.in_function = in_function
        self.class_body: Class | None = None
        self.method: tuple[str, str] | None = None  # The class and the first parameter, for `super()`.
        self.declared_global: set[str] = set()
        self.nonlocals: set[str] = set()
        self.borrowed: set[str] = set()  # Parameters and captured variables that still name the caller's object.
        self.escaping: dict[str, None] = {}  # Variables whose changes the caller sees, in order.
        self.read_untainted: set[str] = set()  # Variables that the current loop has read while they held no secret.
        self.functions: dict[Site, Function] = {}  # Those that this frame has defined.

    def read_global(self, name: str) -> Value | None:
        return self._variables.get(GLOBAL + name)

    def write_global(self, name: str, value: Value) -> None:
        self._variables.set(GLOBAL + name, value)
        self.escaping[GLOBAL + name] = None

    def load(self, name: str) -> Value | None:
        """None for a builtin, or any other name that the file does not define."""
        found = self._variables.local(name)
        if found is None and self.class_body:
            found = self.read_global(f"{self.class_body.name}.{name}")
        if found is None and name in self._file_globals:
            found = self.read_global(name)
        if not found or not found.taints:
            self.read_untainted.add(name)
        return found

    def bind(self, name: str, value: Value) -> None:
        """As an assignment does."""
        if self.class_body:
            self.write_global(f"{self.class_body.name}.{name}", value)
        elif not self.in_function or name in self.declared_global:
            self.write_global(name, value)
        elif name in self.nonlocals:
            self._replace(name, value)
        else:
            self.borrowed.discard(name)
            self._variables.set(name, value)

    def mutate(self, name: str, value: Value) -> None:
        """The variable's object has been changed in place, into this value."""
        holder = self._holder_of(name)
        if holder and (changed := with_part(self.load(holder) or NONE, self.load(name) or UNKNOWN, value)):
            self._replace(holder, changed)
        self._replace(name, value)

    def note_holder(self, name: str, holder: str | None) -> None:
        """An alias: the object of `name` is also that of `holder`, or a part of it, so a change shows in both."""
        if holder != self._holder_of(name):
            write = self._variables.set if self._variables.local(name) else self.write_global
            write(_HOLDER + name, Const(holder) if holder else NONE)

    def _holder_of(self, name: str) -> str | None:
        read = self._variables.local if self._variables.local(name) else self.read_global
        return literal(read(_HOLDER + name))

    def _replace(self, name: str, value: Value) -> None:
        if self._variables.local(name):
            self._variables.set(name, value)
            if name in self.borrowed:
                self.escaping[name] = None
        elif name in self._file_globals:
            self.write_global(name, value)
