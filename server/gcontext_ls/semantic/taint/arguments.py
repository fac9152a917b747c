"""A call, as the interpreter hands it to a function of the file or to a library model."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from gcontext_ls.semantic.taint.lattice import table
from gcontext_ls.semantic.taint.values import UNKNOWN, Const, Table, Value

Node = ast.expr | ast.stmt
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
        """The one at a position, or with any of these names."""
        for index, argument in enumerate(self.arguments):
            if argument.keyword in keywords or (index == position and argument.keyword in (None, SPREAD)):
                return argument
        return None

    def find(self, position: int | None, *keywords: str) -> Value | None:
        found = self.argument(position, *keywords)
        return found and found.value

    def get(self, position: int | None, *keywords: str) -> Value:
        return self.find(position, *keywords) or UNKNOWN
