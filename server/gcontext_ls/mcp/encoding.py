"""Agents read and write Unicode, while a file may be in Latin-1 or whatever its `coding:` comment names."""

import re
from contextlib import suppress
from pathlib import Path

from gcontext_ls.errors import UserError
from gcontext_ls.formats import layout

# PEP 263: a comment on the first line, or on the second where the first has no code.
_CODING_COMMENT = re.compile(rb"(?:[ \t\f]*+(?:#[^\r\n]*+)?\r?\n)??[ \t\f]*+#[^\r\n]*?coding[:=][ \t]*+([-\w.]+)")


def decoded(path: Path, saved: str) -> tuple[str, str]:
    """The text and its encoding, for a file as `read_text` gives it. Encoding that text gives the same bytes again."""
    data = saved.encode(errors="surrogateescape")
    # Without a comment: text that has stray bytes, and no UTF-8 besides, comes from Western Windows as a rule.
    is_legacy = not data.isascii() and data.decode(errors="ignore").isascii()
    guesses = ["cp1252", "latin-1"] if is_legacy else []
    for encoding in (_declared(path, data), *guesses):
        try:
            if encoding and data.decode(encoding).encode(encoding) == data:
                return data.decode(encoding), encoding
        except (UnicodeError, LookupError):
            continue
    return saved, "utf-8"


def encoded(path: Path, text: str, old_encoding: str) -> str:
    """The text as `write_text` takes it: in the encoding that it names, or else that which the file had."""
    encoding = _declared(path, text.encode(errors="replace")) or old_encoding
    try:
        return text.encode(encoding, "surrogateescape").decode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise UserError(
            f"The file is saved as {encoding}, which has no {text[error.start]!a}, so nothing was written. "
            "Write that character as an escape, or give a script the first line `# coding: utf-8`."
        ) from None


def _declared(path: Path, data: bytes) -> str | None:
    """The encoding that a script's comment names, if Python can read source code in it."""
    comment = _CODING_COMMENT.match(data) if layout.is_python(path.name) or data.startswith(b"#!") else None
    with suppress(LookupError, UnicodeError):
        if comment and "#".encode(comment[1].decode()) == b"#":
            return comment[1].decode()
    return None
