"""What can be typed at a place. It goes by the text of the line, which is seldom valid yet."""

import re
from collections.abc import Callable, Collection, Mapping
from enum import Enum, auto
from typing import NamedTuple

from gcontext_ls.db.project import Project
from gcontext_ls.db.sources import CommandSource, ManifestSource, PythonSource, RegistrySource, Source
from gcontext_ls.formats.command.parser import FRONTMATTER_KEYS, INPUT
from gcontext_ls.formats.header.parser import HEADER_KEYS
from gcontext_ls.formats.manifest.parser import MANIFEST_KEYS
from gcontext_ls.formats.snippets import snippet_for
from gcontext_ls.secrecy.names import is_well_spelt
from gcontext_ls.semantic.declared import declared_settings
from gcontext_ls.semantic.environ import names_a_variable
from gcontext_ls.text import BOM, Span, line_at

_REACH = 200  # How much of the line before the cursor is looked at.
# The start of a first argument or of a subscript: its quote, and what has been typed of it.
_FIRST_ARGUMENT = re.compile(r"""(?<=\w)\s*[(\[]\s*(["']?)(\w*)\Z""")
# The usual spellings are known by sight: `os` may not be imported yet, or the lines around may be half typed too.
_ENVIRON = re.compile(r"\b(?:environb?(?:\.(?:get|pop|setdefault))?|getenv)\Z")
_HEADER_KEY = re.compile(r"#[ \t]*([\w-]*)\Z")
_KEY = re.compile(r"(\w*)\Z")
# An item of a YAML list, in either style.
_ITEM = re.compile(r"""(?:[ \t]*-[ \t]+|.*[\[,][ \t]*)["']?(\w*)\Z""")
_TOP_LEVEL_KEY = re.compile(r"(?m)^\ufeff?(\w+)[ \t]*:")
# As in `tool_run_script(path="/a`.
_SCRIPT_PATH = re.compile(r"""\bpath\s*[=:]\s*["']([^"']*)\Z""")
_BRACES = re.compile(r"(\{\{?\w*)\Z")
_HEADER_TEMPLATES = {
    "dependencies": 'dependencies = ["$1"]',
    "requires-python": 'requires-python = ">=${1:3.11}"',
    "tool": "[tool.${1:uv}]",
}
_LONE_HEADER_KEYS = ("dependencies", "requires-python")
_YAML_TEMPLATES = {"dependencies": "dependencies:\n  - ", "secrets": "secrets:\n  - ", "env": "env:\n  "}


class Kind(Enum):
    SECRET = auto()
    KEY = auto()
    FILE = auto()
    SNIPPET = auto()


class Completion(NamedTuple):
    label: str
    kind: Kind
    replaces: Span
    text: str
    detail: str = ""
    is_snippet: bool = False


class _Typing(NamedTuple):
    text: str
    offset: int

    def after(self, pattern: re.Pattern[str], *, whole_line: bool = False) -> re.Match[str] | None:
        start = max(line_at(self.text, self.offset).start, self.offset - _REACH)
        return (pattern.match if whole_line else pattern.search)(self.text, start, self.offset)

    def word(self, start: int, rest: str = r"\w*") -> Span:
        """From `start` to the end of the word that the cursor is in."""
        following = re.compile(rest).match(self.text, self.offset)
        return Span(start, following.end() if following else self.offset)


def completions(source: Source, offset: int) -> list[Completion]:
    """None of them shows a value, such as one that was pasted in a name's place."""
    found = _candidates(source, _Typing(source.text, offset))
    return [each for each in found if not source.project.redactor.quotes_value(each.label)]


def _candidates(source: Source, cursor: _Typing) -> list[Completion]:
    match source:
        case PythonSource():
            return _starter("script", source, cursor) + _in_script(source, cursor)
        case ManifestSource():
            return _starter("module", source, cursor) + _in_manifest(source, cursor)
        case CommandSource():
            return _starter("command", source, cursor) + _in_command(source, cursor)
        case RegistrySource() if key := cursor.after(_KEY, whole_line=True):
            listed = {entry.name.value for entry in source.registry.entries}
            return _secrets(source.project, cursor.word(key.start()), "{}: ", listed)
    return []


def _starter(name: str, source: Source, cursor: _Typing) -> list[Completion]:
    """A whole file's worth, offered in a workspace while the file holds no more than a word."""
    word = cursor.after(_KEY, whole_line=True)
    is_new = word and len(cursor.text) <= _REACH and cursor.text.removeprefix(BOM).strip() == word[0]
    if not (word and is_new and source.project.is_workspace):
        return []
    snippet = snippet_for(name, source.path)
    return [Completion(name, Kind.SNIPPET, Span(*word.span()), snippet, f"A new gcontext {name}", True)]


def _in_script(source: PythonSource, cursor: _Typing) -> list[Completion]:
    if (read := cursor.after(_FIRST_ARGUMENT)) and _is_variable_name(source, cursor, read):
        word, spelling = cursor.word(read.start(2)), "{}" if read[1] else '"{}"'
        settings = declared_settings(source)
        return _secrets(source.project, word, spelling, settings) + [
            Completion(name, Kind.KEY, word, spelling.format(name), "A manifest's setting") for name in settings
        ]
    header = source.header
    key = cursor.after(_HEADER_KEY, whole_line=True)
    if not (key and header.span and header.span.start < key.start() < header.span.end):
        return []
    taken = {name for name in _LONE_HEADER_KEYS if re.search(rf"\b{name}\s*=", header.span.of(source.text))}
    margin = " " if key.start(1) == key.start() + 1 else ""  # A header's `#` needs a space after it.
    return _keys(
        HEADER_KEYS, taken, cursor.word(key.start(1), r"[\w-]*"), lambda name: margin + _HEADER_TEMPLATES[name]
    )


def _is_variable_name(source: PythonSource, cursor: _Typing, argument: re.Match[str]) -> bool:
    if _ENVIRON.search(source.text, max(argument.start() - _REACH, 0), argument.start()):
        return True
    quote, end = argument[1], cursor.word(cursor.offset).end
    if quote and source.text.startswith(quote, end):
        end += 1
    return bool(quote) and names_a_variable(source, argument.start(1), end)


def _in_manifest(source: ManifestSource, cursor: _Typing) -> list[Completion]:
    keys = list(_TOP_LEVEL_KEY.finditer(source.text))
    if key := cursor.after(_KEY, whole_line=True):
        taken = {each[1] for each in keys}
        return _keys(MANIFEST_KEYS, taken, cursor.word(key.start()), _yaml_key)
    item = cursor.after(_ITEM, whole_line=True)
    above = [each[1] for each in keys if each.start() < cursor.offset]
    if item and above[-1:] == ["secrets"]:
        listed = {name.value for name in source.manifest.secrets if not name.span.touches(Span(*item.span(1)))}
        return _secrets(source.project, cursor.word(item.start(1)), "{}", listed)
    return []


def _in_command(source: CommandSource, cursor: _Typing) -> list[Completion]:
    frontmatter = source.command.frontmatter
    key = cursor.after(_KEY, whole_line=True)
    if key and frontmatter and key.start() > frontmatter.opener.end:
        is_unclosed_end = not frontmatter.closer and key.start() == frontmatter.content.end
        if key.start() < frontmatter.content.end or is_unclosed_end:
            taken = {field.key.value for field in frontmatter.fields}
            return _keys(FRONTMATTER_KEYS, taken, cursor.word(key.start()), _yaml_key)
    if path := cursor.after(_SCRIPT_PATH):
        word, own = cursor.word(path.start(1), r"[\w./-]*"), source.path.removesuffix(".md") + ".py"
        scripts = sorted(
            (each for each in source.project.files if each.endswith(".py")), key=lambda each: (each != own, each)
        )
        return [Completion(f"/{script}", Kind.FILE, word, f"/{script}") for script in scripts]
    if braces := cursor.after(_BRACES):
        word = cursor.word(braces.start(), r"\w*\}{0,2}")
        return [Completion(INPUT, Kind.KEY, word, INPUT, "What the user types after the command")]
    return []


def _yaml_key(name: str) -> str:
    return _YAML_TEMPLATES.get(name, f"{name}: ")


def _keys(
    known: Mapping[str, str], taken: Collection[str], word: Span, template: Callable[[str], str]
) -> list[Completion]:
    return [
        Completion(name, Kind.KEY, word, template(name), purpose, is_snippet=True)
        for name, purpose in known.items()
        if name not in taken
    ]


def _secrets(project: Project, word: Span, spelling: str, listed: Collection[str] = ()) -> list[Completion]:
    names = dict.fromkeys([*sorted(project.declared), *sorted(project.stored)])
    return [
        Completion(name, Kind.SECRET, word, spelling.format(name), _state(project, name))
        for name in names
        if name not in listed and is_well_spelt(name) and not _only_here(project, name, word)
    ]


def _only_here(project: Project, name: str, word: Span) -> bool:
    """The half-typed name in a manifest is a declaration too, but no suggestion."""
    return name not in project.stored and all(each.span == word for each in project.declared[name])


def _state(project: Project, name: str) -> str:
    state = "set" if name in project.stored else "not set"
    description = project.redactor.redact_message(project.description_of(name))
    return f"{description} ({state})" if description else state
