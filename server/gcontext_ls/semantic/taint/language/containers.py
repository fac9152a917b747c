"""Lists and mappings, item by item."""

import ast
from collections.abc import Sequence

from gcontext_ls.semantic.taint.accessors import is_bare_secret, literal, number
from gcontext_ls.semantic.taint.arguments import SPREAD, SPREAD_NAMED, Argument, Call, Node
from gcontext_ls.semantic.taint.frame import Frame
from gcontext_ls.semantic.taint.language.objects import call_special, tuple_fields
from gcontext_ls.semantic.taint.lattice import join, opaque, sequence, table
from gcontext_ls.semantic.taint.sources import is_environment, note_access, variable_value
from gcontext_ls.semantic.taint.trace import AccessKind
from gcontext_ls.semantic.taint.values import (
    ELEMENTS,
    ENTRY_NAME,
    NONE,
    UNKNOWN,
    Const,
    Either,
    Items,
    Object,
    Table,
    Text,
    Value,
)

Pair = tuple[Value, Value]
_UNKNOWN_ITEMS = Items((UNKNOWN,), exact=False)


def elements(frame: Frame, value: Value, node: Node) -> Items:
    """What a loop over the value gives."""
    if isinstance(value, Object):
        own = value.get(ELEMENTS) or tuple_fields(frame, value)
        value = own or call_special(frame, value, "__iter__", Call(node)) or UNKNOWN
    if isinstance(value, Items):
        return value
    if isinstance(value, Table):
        keys = tuple([key for key, _ in value.entries])
        return Items(keys, exact=bool(keys) and all(isinstance(key, Const) for key in keys))
    if isinstance(value, Either):
        found = join([elements(frame, option, node) for option in value.options if not isinstance(option, Const)])
        return found if isinstance(found, Items) else _UNKNOWN_ITEMS
    return Items((value,), exact=False) if isinstance(value, Text) else _UNKNOWN_ITEMS


def merged_element(frame: Frame, value: Value, node: Node) -> Value:
    return join(elements(frame, value, node).items)


def unpacked(frame: Frame, value: Value, count: int, node: Node) -> Sequence[Value]:
    found = elements(frame, value, node)
    if not found.exact or not found.items:
        return [join(found.items)] * count
    # The counts differ for the pieces of a split secret, of which only the two ends are known.
    if len(found.items) == count:
        return found.items
    return [found.items[-1 if index == count - 1 else 0] for index in range(count)]


def entries(frame: Frame, value: Value, node: Node) -> Sequence[Pair]:
    """What `dict(value)` holds."""
    if isinstance(value, Table):
        return value.entries
    if isinstance(value, Either):
        return [entry for option in value.options if option is not NONE for entry in entries(frame, option, node)]
    if isinstance(value, Items):
        pairs = [unpacked(frame, pair, 2, node) for pair in value.items]
        return [(key, each) for key, each in pairs]
    return [(UNKNOWN, value if isinstance(value, Text) else UNKNOWN)]


def item(frame: Frame, container: Value, key: Value, node: Node, raises: str = "") -> Value:
    """`container[key]`. `raises` is the exception for a missing key, which matters for the environment."""
    if isinstance(container, Either):
        return join([item(frame, option, key, node) for option in container.options])
    if isinstance(key, Either):
        return join([item(frame, container, option, node) for option in key.options])
    if isinstance(container, Table):
        return _look_up(frame, container, key, node, raises)
    if isinstance(container, Object):
        container = tuple_fields(frame, container) or container
    if isinstance(container, Object):
        return call_special(frame, container, "__getitem__", Call.of(node, key)) or UNKNOWN
    index = number(key)
    if isinstance(container, Items):
        if container.exact and index is not None and -len(container.items) <= index < len(container.items):
            return container.items[index]
        return join([*container.items, UNKNOWN])
    return _part_of_data(frame, container, key)


def _part_of_data(frame: Frame, data: Value, key: Value) -> Value:
    """One character, or a field of something parsed from a secret, where only the field's name can tell."""
    if isinstance(key, Const):
        return data if isinstance(key.value, str) and data.taints and frame.file.is_secret(key.value) else UNKNOWN
    return UNKNOWN if is_bare_secret(data) else opaque([data])


def _look_up(frame: Frame, mapping: Table, key: Value, node: Node, raises: str) -> Value:
    found = []
    for known, value in mapping.entries:
        if known is ENTRY_NAME:
            if is_environment(mapping) and all(other != key for other, _ in mapping.entries):
                note_access(frame, AccessKind.READ, key, node, raises)
            found.append(value if key is ENTRY_NAME else variable_value(frame, key, node) if value.taints else UNKNOWN)
        elif not isinstance(key, Const):
            found += [value, UNKNOWN]
        elif known == key:
            found.append(value)
        elif not isinstance(known, Const):
            found.append(_part_of_data(frame, value, key))
    return join(found)


def with_item(frame: Frame, container: Value, key: Value, value: Value, node: Node) -> Value:
    if isinstance(container, Either):
        return join([with_item(frame, option, key, value, node) for option in container.options if option is not NONE])
    if isinstance(container, Items):
        index, items = number(key), list(container.items)
        if container.exact and index is not None and -len(items) <= index < len(items):
            items[index] = value
            return sequence(items)
        return sequence([*items, value], exact=False)
    if isinstance(container, Table) or (value.taints and may_be_container(container)):
        return table([*entries(frame, container, node), (key, value)])
    return container


def without_item(container: Value, key: Value) -> Value:
    if isinstance(container, Either):
        return join([without_item(option, key) for option in container.options])
    if isinstance(container, Table):
        return Table(tuple(entry for entry in container.entries if entry[0] != key or key is UNKNOWN))
    if isinstance(container, Items) and container.exact and (index := number(key)) is not None:
        size = len(container.items)
        return sequence(each for place, each in enumerate(container.items) if index not in (place, place - size))
    return container


def may_be_container(value: Value) -> bool:
    """Whether a value that the analysis knows nothing of may be taken for a list or a dict when it is filled."""
    if isinstance(value, Object):
        return isinstance(value.kind, str) and value.kind.endswith((".headers", ".params", ".cookies", ".config"))
    return isinstance(value, Text)


def concatenated(lists: Sequence[Items]) -> Value:
    return sequence([each for found in lists for each in found.items], all(found.exact for found in lists))


def keyword_entries(frame: Frame, call: Call) -> list[Pair]:
    """The entries of `dict(*arguments, **keywords)`."""
    return [entry for value in (*call.positional, call.named) for entry in entries(frame, value, call.node)]


def spread(frame: Frame, value: Value, node: Node, place: ast.expr | None = None) -> list[Argument]:
    """The arguments that `*value` stands for."""
    found = elements(frame, value, node)
    return [Argument(each, place, None if found.exact else SPREAD) for each in found.items]


def spread_named(frame: Frame, value: Value, node: Node) -> list[Argument]:
    """The arguments that `**value` stands for."""
    given = entries(frame, value, node)
    named = [Argument(each, None, name) for key, each in given if (name := literal(key)) and name.isidentifier()]
    unnamed = [entry for entry in given if literal(entry[0]) is None]
    return [*named, Argument(table(unnamed), None, SPREAD_NAMED)] if unnamed else named
