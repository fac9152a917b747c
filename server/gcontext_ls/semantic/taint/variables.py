"""The variables of one frame. A branch is a layer over those before it, so it costs only what it changes."""

from collections.abc import Callable, Collection, Sequence

from gcontext_ls.semantic.taint.accessors import literal, options
from gcontext_ls.semantic.taint.constants import NONE, UNKNOWN
from gcontext_ls.semantic.taint.lattice import join, with_part, without_taints
from gcontext_ls.semantic.taint.trace import Site
from gcontext_ls.semantic.taint.values import Class, Const, Either, Function, Imported, Value

# Globals are kept beside locals, under this prefix.
GLOBAL = ":"
STAR_IMPORTS = "*"  # The global that lists the modules of each `from module import *`.
_HOLDER = "<holder of>"
_IN_MODULE = "//."  # No path holds this.
_MAX_HOPS = 16  # Through modules that pass a name on.
# What can be asked of an imported module besides its globals.
RESOLVE = "<resolve>"  # Before a dotted name: the stems along it, as the module's import would find them.
PUBLIC_NAMES = "<public>"  # What `import *` takes.


def global_key(module: str | None, name: str) -> str:
    """The globals of all files share one table, in which those of an imported module have its stem in front."""
    return name if module is None else f"{module}{_IN_MODULE}{name}"


def split_key(key: str) -> tuple[str | None, str]:
    module, mark, name = key.rpartition(_IN_MODULE)
    return module if mark else None, name


def followed(value: Value | None, read: Callable[[str], Value | None], hops: int = _MAX_HOPS) -> Value | None:
    """What an imported name stands for. Any other value is itself."""
    if type(value) is Imported and value.name:
        return followed(read(global_key(value.module, value.name)), read, hops - 1) or UNKNOWN if hops else UNKNOWN
    if type(value) is Either and any(type(option) is Imported for option in value.options):
        return join([followed(option, read, hops // 2) or UNKNOWN for option in options(value)])
    return value


class Layer:
    """What one branch has changed."""

    def __init__(self, sanitised: frozenset[str] = frozenset(), unset: frozenset[str] = frozenset()) -> None:
        self.values: dict[str, Value] = {}
        self.shadowed: dict[str, Value | None] = {}  # What those variables held before the branch.
        self.sanitised = sanitised  # Secrets that this path has shown to be empty, or to be settings.
        self.unset = unset  # Variables of the environment, any of which leads to this path by being unset.
        self.reachable = True


class Variables:
    def __init__(self, outside: Callable[[str], Value | None]) -> None:
        self._outside = outside  # Gives the globals that the frame has not written.
        self.top = Layer()
        self._layers = [self.top]
        self._current: dict[str, Value | None] = {}
        # The same as `get` for a local, without the cost of a method.
        self.local = self._current.get

    @property
    def depth(self) -> int:
        return len(self._layers)

    def get(self, key: str) -> Value | None:
        return self._current.get(key) or (self._outside(key[1:]) if key[0] == GLOBAL else None)

    def set(self, key: str, value: Value) -> None:
        top = self.top
        if key not in top.values:
            top.shadowed[key] = self._current.get(key)
        top.values[key] = self._current[key] = value

    def take(self, key: str) -> Value:
        """Removes a variable that this branch has set."""
        self._current[key] = self.top.shadowed.pop(key)
        return self.top.values.pop(key)

    def names(self) -> list[str]:
        return list(dict.fromkeys(key for layer in self._layers for key in layer.values))

    def fork(self) -> None:
        self.top = Layer(self.top.sanitised, self.top.unset)
        self._layers.append(self.top)

    def close(self) -> Layer:
        """Ends the branch that `fork` began. Its changes are lost unless it is passed to `merge`."""
        closed = self._layers.pop()
        self._current.update(closed.shadowed)
        self.top = self._layers[-1]
        return closed

    def since(self, depth: int) -> Layer:
        """All that has changed in the branches begun at `depth` or later, as one branch."""
        flat = Layer(self.top.sanitised, self.top.unset)
        for layer in self._layers[depth:]:
            flat.values.update(layer.values)
        return flat

    def unchanged(self) -> Layer:
        return Layer(self.top.sanitised, self.top.unset)

    def merge(self, branches: Sequence[Layer]) -> None:
        """Goes on from the end of any one of these branches."""
        taken = [branch for branch in branches if branch.reachable]
        if not taken:
            self.top.reachable = False
            return
        first = taken[0]
        if len(taken) == 1 and not first.sanitised:
            for key, value in first.values.items():
                self.set(key, value)
        else:
            for key in {key: None for branch in taken for key in branch.values}:
                found = []
                for branch in taken:
                    if held := branch.values.get(key) or self.get(key):
                        found.append(without_taints(held, branch.sanitised) if held.taints else held)
                self.set(key, join(found))
        self.top.sanitised, self.top.unset = first.sanitised, first.unset
        for branch in taken if first.sanitised or first.unset else ():
            self.top.sanitised &= branch.sanitised
            self.top.unset &= branch.unset


class Namespace:
    """Python's rules of scope: which variable a name stands for."""

    def __init__(
        self, variables: Variables, file_globals: Collection[str], module: str | None, in_function: bool
    ) -> None:
        self._variables = variables
        self._module = module
        self.file_globals = file_globals if module is None else ()
        # Otherwise a name that no block binds is a builtin, on which nothing needs to depend.
        self.may_have_any_global = module is not None or STAR_IMPORTS in file_globals
        self.in_function = in_function
        self.class_body: Class | None = None
        self.method: tuple[str, str] | None = None  # The class and the first parameter, for `super()`.
        self.declared_global: set[str] = set()
        self.nonlocals: set[str] = set()
        self.borrowed: set[str] = set()  # Parameters and captured variables that still name the caller's object.
        self.escaping: dict[str, None] = {}  # Variables whose changes the caller sees, in order.
        self.read_untainted: set[str] = set()  # Variables that the current loop has read while they held no secret.
        self.functions: dict[Site, Function] = {}  # Those that this frame has defined.

    def key(self, name: str) -> str:
        """Of a global of the file that this frame's code is in."""
        return global_key(self._module, name)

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
        if found is None and (name in self.file_globals or self.may_have_any_global):
            found = self.read_global(self.key(name))
        if type(found) in (Imported, Either):
            found = followed(found, self.read_global)
        if not found or not found.taints:
            self.read_untainted.add(name)
        return found

    def bind(self, name: str, value: Value) -> None:
        """As an assignment does."""
        if self.class_body:
            self.write_global(f"{self.class_body.name}.{name}", value)
        elif not self.in_function or name in self.declared_global:
            self.write_global(self.key(name), value)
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
            write(self.key(_HOLDER + name), Const(holder) if holder else NONE)

    def _holder_of(self, name: str) -> str | None:
        read = self._variables.local if self._variables.local(name) else self.read_global
        return literal(read(self.key(_HOLDER + name)))

    def _replace(self, name: str, value: Value) -> None:
        local = self._variables.local(name)
        if not local and name not in self.file_globals and not self.may_have_any_global:
            return
        old = local or self.read_global(self.key(name))
        if isinstance(old, Imported) and old.name:  # The other module's object is the one that has changed.
            self.write_global(global_key(old.module, old.name), value)
        elif local:
            self._variables.set(name, value)
            if name in self.borrowed:
                self.escaping[name] = None
        elif old or name in self.file_globals:
            self.write_global(self.key(name), value)
