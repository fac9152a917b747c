"""A file's text with its secrets blotted out, for showing excerpts."""

import re

from gcontext_ls.db.sources import Source, StoreSource
from gcontext_ls.rules.engine import all_rules
from gcontext_ls.secrecy.vendors import find_credentials
from gcontext_ls.text import Span

_VISIBLE = re.compile(r"[^\r\n]")


def masked_text(source: Source, also: list[Span]) -> str:
    """As long as the text, so that spans still fit it. Silencing a finding does not unmask its secret."""
    text = source.text
    if isinstance(source, StoreSource):
        return _VISIBLE.sub("•", text)
    rules = [rule for rule in all_rules().values() if rule.marks_secrets and isinstance(source, rule.on)]
    spans = [problem.span for rule in rules for problem in rule.check(source)]
    spans += [credential.span for credential in find_credentials(text)]
    pieces, position = [], 0
    for start, end in sorted([*spans, *also]):
        start, end = max(start, position), max(end, position)
        pieces += [text[position:start], _VISIBLE.sub("•", text[start:end])]
        position = end
    return "".join([*pieces, text[position:]])
