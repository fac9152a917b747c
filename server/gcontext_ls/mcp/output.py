"""One stream of a run's output, from which the runner has taken the known values, on its way to an agent."""

import string

from gcontext_ls.mcp.limits import json_length
from gcontext_ls.runner.excerpt import Excerpt
from gcontext_ls.secrecy.redactor import Redaction, Redactor, with_masks
from gcontext_ls.secrecy.unknown import LONGEST_CREDENTIAL
from gcontext_ls.text import Span

_TOKEN_BYTES = (string.ascii_letters + string.digits + "+/=._~-").encode()


class UnreadOutput:
    """Searching all of a long output by its looks would be slow, so only its ends are kept, with a margin."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._unread = self._new_excerpt()
        self._context = b""  # The end of what was read before. A key's label or first line may be in it.

    def add(self, data: bytes) -> None:
        self._unread.add(data)

    def take(self, redactor: Redactor, has_ended: bool) -> str:
        """What is new since the last call. Half of a key is not recognised, so an unfinished line waits for its end."""
        head, cut, tail = self._unread.pieces()
        self._unread = self._new_excerpt()
        shown_head = b""
        if cut:
            # Half of a key would also show at the cut, where masks have made the margin shorter.
            whole_head, whole_tail = head.rstrip(_TOKEN_BYTES) or head, tail.lstrip(_TOKEN_BYTES) or tail
            cut += len(head) - len(whole_head) + len(tail) - len(whole_tail)
            shown_head, tail = self._redacted(whole_head, redactor), whole_tail
            self._context = b""
        else:
            tail = head + tail
        if not has_ended:
            line_start = max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1
            self._unread.add(tail[line_start:])
            tail = tail[:line_start]
        return self._within_limit(shown_head, cut, self._redacted(tail, redactor))

    def _new_excerpt(self) -> Excerpt:
        return Excerpt(self._limit + 2 * LONGEST_CREDENTIAL)

    def _redacted(self, data: bytes, redactor: Redactor) -> bytes:
        context = self._context.decode(errors="surrogateescape")
        self._context = (self._context + data)[-LONGEST_CREDENTIAL:]
        text = context + data.decode(errors="surrogateescape")
        masks = [
            Redaction(Span(max(start, len(context)), end), name)
            for (start, end), name in redactor.find(text)
            if end > len(context)
        ]
        return with_masks(text, masks)[len(context) :].encode(errors="surrogateescape")

    def _within_limit(self, head: bytes, cut: int, tail: bytes) -> str:
        kept_bytes = self._limit
        while True:
            shown = Excerpt(kept_bytes)
            shown.add(head)
            shown.skip(cut)
            shown.add(tail)
            if json_length(shown.text()) <= self._limit:
                return shown.text()
            kept_bytes = kept_bytes * 9 // 10
