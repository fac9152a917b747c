"""A script that changes something must say so."""

import re
from collections.abc import Iterator

from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.command.rendering import stem_of
from gcontext_ls.rules.model import Example, Problem, Severity, rule
from gcontext_ls.secrecy.names import words
from gcontext_ls.semantic.data import word_list
from gcontext_ls.semantic.scripts import docstring_of, is_script
from gcontext_ls.semantic.writes import first_write

_MAX_DOCSTRING = 5000
_CLAUSE_END = re.compile(r"[.;:,(\n\u2014]| - |\b(?:and|or|then|but)\b", re.IGNORECASE)
_NEGATIONS = frozenset({"not", "never", "no", "without", "nothing"})
_RENAME = "verb such as `create`, `update` or `delete` in its name"
_CALL = 'import httpx\n\nhttpx.delete("https://example.com/members/7")\n'


@rule(
    "script-undisclosed-write",
    Severity.WARNING,
    PythonSource,
    Example(
        "members/member.py",
        f'"""Look after a member."""\n\n{_CALL}',
        f'"""Delete a member. This writes to the service."""\n\n{_CALL}',
        good_path="members/delete_member.py",
    ),
)
def undisclosed_write(source: PythonSource) -> Iterator[Problem]:
    """A script writes to a service, and its name or its docstring does not say so.

    Agents run a script on the strength of those two, and take it to be read-only unless both say otherwise. Any verb
    that tells of a change will do. A POST counts only where its address or its payload plainly makes or changes
    something.
    """
    if not is_script(source) or not (span := first_write(source)):
        return
    name_tells = tells_of_change(" ".join(words(stem_of(source.path))))
    docstring_tells = tells_of_change(docstring_of(source)[:_MAX_DOCSTRING])
    if name_tells and docstring_tells:
        return
    if name_tells:
        fault, remedy = "its docstring does not say", "Say in its docstring what it writes"
    elif docstring_tells:
        fault, remedy = "its name does not say", f"Put a {_RENAME}"
    else:
        fault = "neither its name nor its docstring says"
        remedy = f"Put a {_RENAME}, and say in its docstring what it writes"
    yield Problem(
        span, f"This script writes to a service, but {fault} so, and an agent may run it as if it only read. {remedy}."
    )


def tells_of_change(text: str) -> bool:
    """Whether some clause has a verb of change, and neither denies it nor starts with a verb such as `list`."""
    for clause in _CLAUSE_END.split(text):
        said = re.findall(r"[a-z]+", clause.lower())
        verbs = word_list("changing") | word_list("disclosing")
        if said and not word_list("listing").isdisjoint(_stems(said[0])):
            verbs = frozenset({"write"})
        elif word_list("listing").isdisjoint(said) or said[0] in ("email", "mail", "post"):  # "Post the report"
            verbs |= word_list("disclosing_or_nouns")
        for word in said:
            if word in _NEGATIONS:
                break
            if not verbs.isdisjoint(_stems(word)):
                return True
    return False


def _stems(word: str) -> set[str]:
    """What it may be a form of: `deleting`, `unbans`, `modifies` and `sender` each give their verb."""
    bare = re.sub(r"(?:ing|ed|er|es|s)$", "", word)
    stems = {word, bare, bare + "e", bare[:-1] + "y", bare[:-1] if bare[-2:-1] == bare[-1:] else bare}
    return stems | {stem.removeprefix(prefix) for stem in stems for prefix in ("un", "re")}
