"""Findings as text for people: each with its line of source, secrets masked."""

import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import TextIO

from gcontext_ls.db.sources import PythonSource, Source, StoreSource
from gcontext_ls.python.boundaries import NOT_CODE
from gcontext_ls.rules.engine import all_rules
from gcontext_ls.rules.model import Finding, Related, Severity
from gcontext_ls.rules.redaction import secrets_in
from gcontext_ls.secrecy.unknown import random_words
from gcontext_ls.text import LineIndex, Span, line_at
from gcontext_ls.workspace.checker import Report

_COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.INFO: "1;34", Severity.HINT: "1;36"}
_BOLD, _DIM = "1", "2"
# Text from a file must not be able to steer the terminal.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CONTEXT_WIDTH = 60
_LONG_NUMBER = re.compile(r"\b\d\w{3,}")


class TextWriter:
    def __init__(self, output: TextIO) -> None:
        self._output = output
        self._coloured = not os.environ.get("NO_COLOR") and (output.isatty() or bool(os.environ.get("FORCE_COLOR")))
        self._counts: Counter[Severity] = Counter()
        self._fixable = 0

    def write(self, report: Report, shown_path: str) -> None:
        source = report.source
        assert source
        lines = LineIndex(source.text)
        text = _masked(source, report.findings)
        for finding in report.findings:
            self._counts[finding.severity] += 1
            self._fixable += finding.automatic_fix is not None
            line, column = lines.position(finding.span.start)
            place = self._paint(f"{_printable(shown_path)}:{line + 1}:{column + 1}:", _BOLD)
            label = self._paint(f"{finding.severity}[{finding.code}]", _COLOURS[finding.severity])
            print(place, label, _printable(finding.message), file=self._output)
            if set(line_at(text, finding.span.start).of(text)) != {"•"}:  # A line of dots would show nothing.
                self._excerpt(text, finding, line + 1)
            for related in finding.related:
                note = _printable(f"{_place_of(related, report, lines, shown_path)}: {related.message}")
                print(self._paint(f"      = {note}", _DIM), file=self._output)
            print(file=self._output)

    def summarise(self, checked: int, unit: str, fixed: int) -> None:
        found = [_counted(self._counts[each], each.value) for each in Severity if self._counts[each]]
        sentences = [f"Fixed {_counted(fixed, 'file')}."] if fixed else []
        sentences.append(f"Checked {_counted(checked, unit)}: {', '.join(found) or 'no findings'}.")
        if self._fixable:
            sentences.append(f"`--fix` repairs {self._fixable}.")
        print(*sentences, file=self._output)

    def _excerpt(self, text: str, finding: Finding, line_number: int) -> None:
        line = line_at(text, finding.span.start)
        start = max(finding.span.start, line.start)
        end = max(min(finding.span.end, line.end, start + 2 * _CONTEXT_WIDTH), start)
        shown = Span(max(line.start, start - _CONTEXT_WIDTH), min(line.end, end + _CONTEXT_WIDTH))
        before = ("…" if shown.start > line.start else "") + _printable(text[shown.start : start])
        inside = _printable(text[start:end])
        after = _printable(text[end : shown.end]) + ("…" if shown.end < line.end else "")
        underline = self._paint("^" * max(_width(inside), 1), _COLOURS[finding.severity])
        print(self._paint(f"{line_number:>5} |", _DIM), before + inside + after, file=self._output)
        print(self._paint("      |", _DIM), " " * _width(before) + underline, file=self._output)

    def _paint(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._coloured else text


def _place_of(related: Related, report: Report, lines: LineIndex, shown_path: str) -> str:
    if not related.file:
        return f"line {lines.position(related.span.start)[0] + 1}"
    from_here = posixpath.relpath(related.file.id, report.path.parent.as_posix())
    path = posixpath.normpath(posixpath.join(posixpath.dirname(shown_path), from_here))
    return f"{path}:{LineIndex(related.file.text).position(related.span.start)[0] + 1}"


def _masked(source: Source, findings: list[Finding]) -> str:
    """The text with a dot for each secret character, so that spans still fit it."""
    text, redactor = source.text, source.project.redactor
    if isinstance(source, StoreSource) or (redactor.has_unread_values and not isinstance(source, PythonSource)):
        return _dots(text)
    hidden = [each.span for each in secrets_in(source, redactor, all_rules().values())]
    if redactor.has_unread_values:
        hidden += _data_in(text, "\n".join(finding.message for finding in findings))
    characters = list(text)
    for start, end in hidden:
        characters[start:end] = _dots(text[start:end])
    return "".join(characters)


def _data_in(code: str, messages: str) -> Iterator[Span]:
    """All that could be a value in the keychain, which a check never opens: strings, comments and odd words."""
    for token in NOT_CODE.finditer(code):
        content = token[0].strip("\"'")
        if f"`{content}`" not in messages:
            start = token.start() + token[0].index(content)
            yield Span(start, start + len(content))
    yield from (Span(*number.span()) for number in _LONG_NUMBER.finditer(code))
    yield from (span for span, _ in random_words(code))


def _dots(text: str) -> str:
    return re.sub(r"[^\r\n]", "•", text)


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\t", "    "))


def _width(text: str) -> int:
    """In columns of a terminal."""
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in visible)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 or noun == "info" else f"{count} {noun}s"
