"""Whether uv can read a header's text."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.header.toml_outline import COMMENT, STRING, TomlError, load_toml
from gcontext_ls.rules.header.examples import header_example, in_header
from gcontext_ls.rules.model import Example, Fix, Problem, Severity, rule
from gcontext_ls.text import Edit, Span, apply_edits


class _Slip(NamedTuple):
    pattern: str  # Tried at each place that is not inside a string or a comment.
    replacement: str | Callable[[re.Match[str]], str]
    remedy: str


def _from_yaml_list(found: re.Match[str]) -> str:
    return "dependencies = [" + re.sub(r"""- ++["']?([^\r\n"']*+)["']?""", r'"\1",', found[1]).removesuffix(",") + "]"


_CURLY = "\u2018\u2019\u201c\u201d\u201e`"
_QUOTED = r""""[^"\r\n]*+"|'[^'\r\n]*+'"""
_BETWEEN = rf"(?:\s++|{COMMENT})*+"
_PYTHON = r"\b(requires[-_]python) *+"
_SLIPS = [
    _Slip(
        rf'[{_CURLY}]([^{_CURLY}"\r\n]*+)[{_CURLY}"]|"([^{_CURLY}"\r\n]*+)[{_CURLY}]',
        r'"\1\2"',
        "Write straight quotes",
    ),
    _Slip(r"[^\S \t\r\n\f]|[\u200b-\u200d\u2060\ufeff]", " ", "Replace the invisible character with a space"),
    _Slip(
        r"\b(dependencies|requires[-_]python) *+(?::=?|==|(?=[\[\"'])) *+(?=\S)", r"\1 = ", "Write `=` after the key"
    ),
    _Slip(
        rf"""{_PYTHON}(?=[<>~]=?)([<>~]=?) *+["']?([^\s"'#]++)["']?""",
        r'\1 = "\2\3"',
        "Write the range as a string after `=`",
    ),
    _Slip(rf"""{_PYTHON}= *+([^\s"'#\[](?:[^\s#]| ++(?=[^\s#]))*+)""", r'\1 = "\2"', "Put quotes around the range"),
    _Slip(rf"\b(dependencies *+= *+)[({{]((?:{_QUOTED}|,|\s|{COMMENT})*+)[)}}]", r"\1[\2]", "Write square brackets"),
    _Slip(
        rf"\b(dependencies *+= *+)((?:{_QUOTED})(?: *+, *+(?:{_QUOTED}))++)",
        r"\1[\2]",
        "Put square brackets around them",
    ),
    _Slip(
        r'"([^"\r\n;]*+;[^"\r\n]*[=<>~] *+)"([^"\r\n,]*+)"(\)?)"', "\"\\1'\\2'\\3\"", "Use single quotes in the marker"
    ),
    _Slip(rf"""({_QUOTED})(?={_BETWEEN}["'])""", r"\1,", "Put a comma between the entries"),
    _Slip(r"\bdependencies *+[:=] *+((?:\r?\n *+- [^\r\n#]++)++)(?!#)", _from_yaml_list, "Write the list as an array"),
    _Slip(r"(?<!:)//(?= )", "#", "Start the comment with `#`"),
    _Slip(r'"([A-Za-z]:\\[^"\x27\r\n]*+)"', r"'\1'", "Put the path in single quotes"),
    _Slip(r",( *+,)++", ",", "Remove the extra comma"),
    _Slip(r"(?<=[\]\"'])[,;](?= *+(?:[\r\n]\s*+(?:[\w\[]|\Z)|\Z))", "", "Remove the mark after the value"),
    _Slip(
        rf"(\bdependencies *+= *+\[(?:{_BETWEEN}(?:{_QUOTED}|,))*+)(?={_BETWEEN}(?:[\w-]++ *+=|\[|\Z))",
        r"\1]",
        "Close the array with `]`",
    ),
    _Slip(r"""(["'])([\w.<>=!~*-]++)["']?(?= *+[,\]\r\n])""", r"\1\2\1", "Close the string with the same quote"),
]
_GENERAL_REMEDY = 'Write keys as in `dependencies = ["httpx"]`, and start a comment with a second `#`'
_UNQUOTED_ENTRY = r"([A-Za-z][\w.-]*+(?:\[[\w, -]*+\])?(?: *+,?[<>=!~]=? *+\d[\w.*]*+)*+)(?= *+[,\]#\r\n])"


@rule(
    "header-invalid-toml",
    Severity.ERROR,
    PythonSource,
    header_example("dependencies = [httpx]", 'dependencies = ["httpx"]'),
    anywhere=True,
)
def invalid_toml(source: PythonSource) -> Iterator[Problem]:
    """The text of a header is not valid TOML.

    uv refuses to run the script. A header may be 128 KiB long and nested 64 levels deep; past that it is not read.
    """
    header, error = source.header, source.header.error
    if error and error.over_limit:
        yield Problem(error.span, f"This header is not checked, as {error.problem}. Make it smaller.")
    elif error and header.span and header.closer:
        listed = next((pair for pair in header.pairs if pair.key[-1] == "dependencies"), None)
        array = listed.value.shifted(-header.span.start) if listed and listed.value else Span(0, 0)
        remedy, edits = _repair(header.toml, array)
        remedy = remedy or ("Merge the two" if "already" in error.problem else _GENERAL_REMEDY)
        fix = Fix(remedy, tuple(Edit(edit.span.shifted(header.span.start), edit.text) for edit in edits))
        message = f"This is not valid TOML ({error.problem}), so uv refuses the script. {remedy}."
        yield Problem(error.span, message, (fix,) if edits else ())


@rule(
    "header-not-utf8",
    Severity.ERROR,
    PythonSource,
    Example(
        "report.py",
        "# coding: latin-1\n" + in_header("dependencies = []") + "name = 'caf\udce9'\n",
        in_header("dependencies = []") + "name = 'café'\n",
    ),
    anywhere=True,
)
def not_utf8(source: PythonSource) -> Iterator[Problem]:
    """A script with a header holds bytes that are not UTF-8.

    uv refuses such a script, whatever its coding line says.
    """
    if source.header.span and not source.text.isascii():
        try:
            source.text.encode()
        except UnicodeEncodeError as error:
            message = "This byte is not UTF-8, so uv refuses the script. Save the file as UTF-8."
            yield Problem(Span(error.start, error.end), message)


@lru_cache(maxsize=16)
def _repair(toml: str, array: Span) -> tuple[str, list[Edit]]:
    """The known slip whose mending makes the TOML valid or, failing that, moves its error to a later line."""
    attempts = [(slip.remedy, _edits(toml, slip, Span(0, len(toml)))) for slip in _SLIPS]
    attempts.append(("Put quotes around each entry", _edits(toml, _Slip(_UNQUOTED_ENTRY, r'"\1"', ""), array)))
    tried = [(remedy, edits, apply_edits(toml, edits)) for remedy, edits in attempts if edits]
    outcomes = [(_lines_read(mended), remedy, edits) for remedy, edits, mended in tried]
    reached, remedy, edits = max(outcomes, key=lambda outcome: outcome[0], default=(0, "", []))
    return (remedy, edits) if reached > _lines_read(toml) else ("", [])


def _lines_read(toml: str) -> int:
    loaded = load_toml(toml)
    return toml.count("\n", 0, loaded.offset) if isinstance(loaded, TomlError) else toml.count("\n") + 1


def _edits(toml: str, slip: _Slip, within: Span) -> list[Edit]:
    """One edit for each line that changes, so that the `#` margins, which the TOML has as spaces, stay."""
    # Skipping whole words and runs of spaces keeps the search linear.
    pattern = re.compile(rf"(?:{slip.pattern})|(?P<skip>{STRING}|{COMMENT}|[\w.-]++| ++)", re.DOTALL)
    edits = []
    for found in pattern.finditer(toml, *within):
        if found["skip"]:
            continue
        start = found.start()
        mended = found.expand(slip.replacement) if isinstance(slip.replacement, str) else slip.replacement(found)
        for old, new in zip(found[0].split("\n"), mended.split("\n"), strict=False):
            margin = 0 if start == found.start() else len(old) - len(old.lstrip(" "))
            if old != new:
                edits.append(Edit(Span(start + margin, start + len(old)), new[margin:]))
            start += len(old) + 1
    return edits
