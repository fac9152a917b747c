"""Edits that mend a header's TOML, and its keys."""

import math
import re

from gcontext_ls.formats.header.edits import insert_lines, toml_string
from gcontext_ls.formats.header.faults import WrongType
from gcontext_ls.formats.header.parser import Header
from gcontext_ls.formats.header.toml_outline import COMMENT, STRING, Pair, TomlError, load_toml
from gcontext_ls.formats.repairs import INVISIBLE, Remedy, Repair, best_remedy
from gcontext_ls.formats.requirement_faults import correct_python, requirements_meant
from gcontext_ls.text import Edit, Span, line_at, next_line_start


def _from_yaml_list(found: re.Match[str]) -> str:
    return "dependencies = [" + re.sub(r"""- ++["']?([^\r\n"']*+)["']?""", r'"\1",', found[1]).removesuffix(",") + "]"


_CURLY = "\u2018\u2019\u201c\u201d\u201e`"
_WORDS = rf'([^{_CURLY}"\r\n]*+)'
_QUOTED = r"""(?:"[^"\r\n]*+"|'[^'\r\n]*+')"""
_GAP = rf"(?:\s++|{COMMENT})*+"
_PYTHON = r"\b(requires[-_]python) *+"
_ASSIGN = r"\b(dependencies *+= *+)"
_RANGE = r"""([^\s"'#\[](?:[^\s#]| ++(?=[^\s#]))*+)"""  # Up to any comment.
_NEXT_KEY = r"(?:[\w-]++ *+=|\[|\Z)"  # Or a table, or the end.
_BEFORE_MARKER_VALUE = r'"([^"\r\n;]*+;[^"\r\n]*[=<>~] *+)'
# Each is tried at every place that is not inside a string or a comment.
_REPAIRS = [
    Repair("Write straight quotes", rf'[{_CURLY}]{_WORDS}[{_CURLY}"]|"{_WORDS}[{_CURLY}]', r'"\1\2"'),
    Repair("Replace the invisible character with a space", rf"[^\S \t\r\n\f]|[{INVISIBLE}]", " "),
    Repair(
        "Write `=` after the key", r"\b(dependencies|requires[-_]python) *+(?::=?|==|(?=[\[\"'])) *+(?=\S)", r"\1 = "
    ),
    Repair(
        "Write the range as a string after `=`", rf"""{_PYTHON}([<>~]=?) *+["']?([^\s"'#]++)["']?""", r'\1 = "\2\3"'
    ),
    Repair("Put quotes around the range", rf"{_PYTHON}= *+{_RANGE}", r'\1 = "\2"'),
    Repair("Write square brackets", rf"{_ASSIGN}[({{]((?:{_QUOTED}|,|\s|{COMMENT})*+)[)}}]", r"\1[\2]"),
    Repair("Put square brackets around them", rf"{_ASSIGN}({_QUOTED}(?: *+, *+{_QUOTED})++)", r"\1[\2]"),
    Repair("Use single quotes in the marker", rf'{_BEFORE_MARKER_VALUE}"([^"\r\n,]*+)"(\)?)"', "\"\\1'\\2'\\3\""),
    Repair("Put a comma between the entries", rf"""({_QUOTED})(?={_GAP}["'])""", r"\1,"),
    Repair("Write the list as an array", r"\bdependencies *+[:=] *+((?:\r?\n *+- [^\r\n#]++)++)(?!#)", _from_yaml_list),
    Repair("Start the comment with `#`", r"(?<!:)//(?= )", "#"),
    Repair("Put the path in single quotes", r""""([A-Za-z]:\\[^"'\r\n]*+)["]""", r"'\1'"),  # "C:\Users"
    Repair("Remove the extra comma", r",( *+,)++", ","),
    Repair("Remove the mark after the value", r"(?<=[\]\"'])[,;](?= *+(?:[\r\n]\s*+(?:[\w\[]|\Z)|\Z))", ""),
    Repair("Close the array with `]`", rf"{_ASSIGN}(\[(?:{_GAP}(?:{_QUOTED}|,))*+)(?={_GAP}{_NEXT_KEY})", r"\1\2]"),
    Repair("Close the string with the same quote", r"""(["'])([\w.<>=!~*-]++)["']?(?= *+[,\]\r\n])""", r"\1\2\1"),
]
# A name, any extras and any bounds. This one is tried only inside the array.
_BARE_ENTRY = r"([A-Za-z][\w.-]*+(?:\[[\w, -]*+\])?(?: *+,?[<>=!~]=? *+\d[\w.*]*+)*+)(?= *+[,\]#\r\n])"
_QUOTE_ENTRIES = Repair("Put quotes around each entry", _BARE_ENTRY, r'"\1"')


def toml_remedy(header: Header) -> Remedy | None:
    """The repair that makes the TOML valid or, failing that, moves its error to a later line."""
    assert header.span
    toml, start = header.toml, header.span.start
    remedies = [_remedy(toml, repair, Span(0, len(toml))) for repair in _REPAIRS]
    if array := next((pair.value for pair in header.pairs if pair.key[-1] == "dependencies"), None):
        remedies.append(_remedy(toml, _QUOTE_ENTRIES, array.shifted(-start)))
    best = best_remedy(toml, remedies, _lines_read)
    return best and Remedy(best.title, tuple(Edit(edit.span.shifted(start), edit.text) for edit in best.edits))


def type_remedy(text: str, header: Header, wrong: WrongType) -> Remedy | None:
    pair, value = header.pair(*wrong.path), header.value_at(*wrong.path)
    if not pair or not pair.value or pair.comments or wrong.is_entry:
        return None
    if wrong.path == ("requires-python",):
        written = str(value[0]) if isinstance(value, list) and len(value) == 1 else wrong.span.of(text)
        correction = correct_python(written)
        if meant := correction.meant if correction else (written,):
            return Remedy("Write it as a string", (Edit(wrong.span, toml_string(meant[0])),))
    if wrong.path == ("dependencies",) and isinstance(value, str | dict):
        # One string, or a table of names and versions as Poetry has.
        entries = [value] if isinstance(value, str) else [f"{name} {version}" for name, version in value.items()]
        groups = [requirements_meant(entry) for entry in entries]
        if None not in groups:
            array = ", ".join(toml_string(each) for group in groups for each in group or ())
            return Remedy("Write it as an array", (Edit(wrong.span, f"[{array}]"),))
    return None


def move_to_top_level(text: str, header: Header, pair: Pair) -> tuple[Edit, ...]:
    """Take away the line of a first table such as `[project]`, or else move the pair above every table."""
    table = next((each for each in header.pairs if not each.value), None)
    keys = {each.key[0] for each in header.pairs if each.value and each.table == pair.table}
    if table and table.key == pair.table == pair.path[:-1] and table.key[0] != "tool" and keys.isdisjoint(header.table):
        line = line_at(text, table.span.start)
        has_comment = text[table.span.end : line.end].strip()
        return (Edit(table.span if has_comment else Span(line.start, next_line_start(text, line.end)), ""),)
    start, end = line_at(text, pair.span.start).start, line_at(text, pair.span.end).end
    removal = Edit(Span(start, next_line_start(text, end)), "")
    return insert_lines(text, header, f"# {text[pair.key_spans[-1].start : end]}"), removal


def _lines_read(toml: str) -> float:
    loaded = load_toml(toml)
    return toml.count("\n", 0, loaded.offset) if isinstance(loaded, TomlError) else math.inf


def _remedy(toml: str, repair: Repair, within: Span) -> Remedy:
    """One edit for each line that changes, so that the `#` margins, which the TOML has as spaces, stay."""
    # Skipping whole words and runs of spaces keeps the search linear.
    pattern = re.compile(rf"(?:{repair.pattern})|(?P<skip>{STRING}|{COMMENT}|[\w.-]++| ++)", re.DOTALL)
    edits = []
    for found in pattern.finditer(toml, *within):
        if found["skip"]:
            continue
        start = found.start()
        for old, new in zip(found[0].split("\n"), repair.expand(found).split("\n"), strict=False):
            margin = 0 if start == found.start() else len(old) - len(old.lstrip(" "))
            if old != new:
                edits.append(Edit(Span(start + margin, start + len(old)), new[margin:]))
            start += len(old) + 1
    return Remedy(repair.remedy, tuple(edits))
