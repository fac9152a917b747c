"""The variables of one frame. A branch is a layer over those before it, so it costs only what it changes."""

from collections.abc import Callable, Sequence

from gcontext_ls.semantic.taint.lattice import join, without_taints
from gcontext_ls.semantic.taint.values import Value

# Globals are kept beside locals, under this prefix.
GLOBAL = ":"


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
                found = [(branch.values.get(key) or self.get(key), branch.sanitised) for branch in taken]
                self.set(key, join([without_taints(value, sanitised) for value, sanitised in found if value]))
        self.top.sanitised, self.top.unset = first.sanitised, first.unset
        for branch in taken if first.sanitised or first.unset else ():
            self.top.sanitised &= branch.sanitised
            self.top.unset &= branch.unset
