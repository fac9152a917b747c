"""The scrubber for stored values."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import count

from gcontext_ls.secrecy.scrubber.stream import Scrubber
from gcontext_ls.store.account import TOKEN_VARIABLE, every_token


def scrubber_for(values: Mapping[str, str]) -> Scrubber:
    """A scrubber for stored values and for the cloud's tokens."""
    names = (TOKEN_VARIABLE if number == 1 else f"{TOKEN_VARIABLE}_{number}" for number in count(1))
    tokens = zip((name for name in names if name not in values), every_token(), strict=False)
    return _last_scrubber((*values.items(), *tokens))


@lru_cache(maxsize=1)
def _last_scrubber(values: tuple[tuple[str, str], ...]) -> Scrubber:
    return Scrubber(values)
