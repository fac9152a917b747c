"""Our own table in a header, `[tool.gcontext]`."""

import sys
from collections.abc import Iterator

from gcontext_ls.formats.header.parser import Header
from gcontext_ls.formats.spelling import near_miss
from gcontext_ls.text import Located

_TABLE = ("tool", "gcontext")
_TIMEOUT = (*_TABLE, "timeout")


def time_limit(header: Header) -> float | None:
    """In seconds. None if the header sets none that is valid."""
    seconds = header.value_at(*_TIMEOUT)
    return float(min(seconds, sys.float_info.max)) if type(seconds) in (int, float) and seconds > 0 else None


def invalid_time_limit(header: Header) -> Located | None:
    """The problem as a phrase, and where it is."""
    if header.value_at(*_TIMEOUT) is None or time_limit(header):
        return None
    pair = header.nearest_pair(*_TIMEOUT)
    return Located("`timeout` must be a number of seconds above 0, or `inf` for no limit", pair.value or pair.span)


def unread_settings(header: Header) -> Iterator[Located]:
    """The keys that seem to be meant for us, and that we do not read."""
    for pair in header.pairs if header.table else ():
        table, key = pair.path[:-1], pair.path[-1]
        if table == _TABLE and key not in ("timeout", "dependencies", "requires-python"):  # Another rule has those.
            yield Located("`[tool.gcontext]` takes only `timeout`", pair.key_spans[-1])
        elif key == "timeout" and len(table) == 2 and near_miss(table[1], ["gcontext"]):
            yield Located("`timeout` belongs under `[tool.gcontext]`", pair.key_spans[-1])
