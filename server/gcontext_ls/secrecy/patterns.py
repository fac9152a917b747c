"""Regular expressions that cost nothing until they are used, which in most files is never."""

import re
from functools import cache


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
