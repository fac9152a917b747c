"""The head and tail of output that may be of any length."""


class Excerpt:
    """Keeps at most `limit` bytes. Redact first: half a value is no longer recognised."""

    def __init__(self, limit: int) -> None:
        self._head_limit = limit // 2
        self._tail_limit = limit - self._head_limit
        self._head = self._tail = b""
        self._total = 0

    def add(self, data: bytes) -> None:
        self._total += len(data)
        room = self._head_limit - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[max(room, len(data) - self._tail_limit) :])[-self._tail_limit :]

    def skip(self, count: int) -> None:
        """Count bytes that were cut before they got here."""
        self._total += count

    def pieces(self) -> tuple[bytes, int, bytes]:
        """The head, the number of bytes that were cut, and the tail."""
        return self._head, self._total - len(self._head) - len(self._tail), self._tail

    def text(self) -> str:
        head, cut, tail = self.pieces()
        notice = f"\n[… {cut:,} of {self._total:,} bytes were cut …]\n" if cut else ""
        return (head + notice.encode() + tail).decode(errors="replace")
