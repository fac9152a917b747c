"""All that may be said of a secret without giving its value."""

from typing import NamedTuple


class SecretStatus(NamedTuple):
    name: str
    description: str
    modules: tuple[str, ...]  # Those whose manifest lists it.
    present: bool
