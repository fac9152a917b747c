"""The fixes of `hardcoded-secret`. None destroys the only copy of a secret unless a person asks for it."""

import ast
import re
from functools import cached_property

from gcontext_ls.db.sources import PythonSource, Source
from gcontext_ls.python.block import Block
from gcontext_ls.rules.hardcoded.leaks import Leak
from gcontext_ls.rules.hardcoded.naming import suggested_name, unused_name
from gcontext_ls.rules.hardcoded.places import Place
from gcontext_ls.rules.model import Action, Fix
from gcontext_ls.semantic.imports import aliases, import_edits
from gcontext_ls.text import Edit

# Loose, so that only a block that may bind the name is parsed.
_OS_AS_A_VARIABLE = re.compile(r"os(?<![\w.]os)(?<!import os)(?![\w.\"'])")


class Fixer:
    """Makes the fixes for one version of a file."""

    def __init__(self, source: Source, first_offset: int) -> None:
        self._source = source
        self._first_offset = first_offset

    def for_stored(self, leak: Leak, offset: int) -> tuple[Fix, ...]:
        place = self._usable(leak, offset)
        return (self._read(place, leak.name, offset, automatic=True),) if place and place.exact else ()

    def for_unstored(self, leak: Leak, offset: int) -> tuple[Fix, ...]:
        place = self._usable(leak, offset)
        if not place:
            return ()
        name = suggested_name(self._source, leak, offset)
        read = (self._read(place, name, offset, automatic=False),) if place.is_code else ()
        moved = place if place.value_at else place.wider
        if not moved or not moved.value_at:
            return read
        name = unused_name(name, self._source)
        move = Fix(
            f"Move to secret store as {name}",
            self._edits(moved, name, offset),
            automatic=False,
            action=Action.MOVE_TO_STORE,
            secret=name,
            value_at=moved.value_at.shifted(offset),
        )
        return (move, *read)

    def _usable(self, leak: Leak, offset: int) -> Place | None:
        source = self._source
        if not leak.place or not isinstance(source, PythonSource):
            return leak.place
        if leak.place.is_code:
            return None if self._os_is_taken else leak.place
        # uv reads the header, so it is no mere comment.
        in_header = source.header.span and source.header.span.touches(leak.span.shifted(offset))
        return None if in_header else leak.place

    def _read(self, place: Place, name: str, offset: int, automatic: bool) -> Fix:
        edits = self._edits(place, name, offset)
        title = f'Read os.environ["{name}"]' if place.is_code else f"Replace the value with ${name}"
        if place.is_code and not any("os.environ" in edit.text for edit in edits):
            title = f"Remove this, and leave {name} to the environment"
        return Fix(title, edits, automatic=automatic)

    def _edits(self, place: Place, name: str, offset: int) -> tuple[Edit, ...]:
        edits = place.edits_for(name, offset)
        return (*self._import, *edits) if any("os.environ" in edit.text for edit in edits) else edits

    @cached_property
    def _import(self) -> tuple[Edit, ...]:
        assert isinstance(self._source, PythonSource)
        return import_edits(self._source, "os", self._first_offset)

    @cached_property
    def _os_is_taken(self) -> bool:
        assert isinstance(self._source, PythonSource)
        python = self._source
        return aliases(python).get("os", "os") != "os" or any(python.facts(_binds_os))


def _binds_os(block: Block) -> bool:
    if block.opens_class or not _OS_AS_A_VARIABLE.search(block.text):
        return False
    assigned = any(name.id == "os" and isinstance(name.ctx, ast.Store) for name in block.nodes(ast.Name))
    return assigned or any(argument.arg == "os" for argument in block.nodes(ast.arg))
