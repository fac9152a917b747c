"""A script that changes something must say so."""

import re
from collections.abc import Iterator

from gcontext_ls.db.query import query
from gcontext_ls.db.sources import PythonSource
from gcontext_ls.formats.command.rendering import stem_of
from gcontext_ls.rules.model import Example, Problem, Severity, rule
from gcontext_ls.rules.script.clues import CHANGING_VERBS, Clue, constant_clues
from gcontext_ls.rules.script.effects import Write, relayed_writes_in, writes_in
from gcontext_ls.rules.script.services import judge_requests
from gcontext_ls.rules.script.shape import docstring_of, is_script
from gcontext_ls.secrecy.names import words
from gcontext_ls.text import Span

# Wider than the verbs of an API: any of these in a name or a docstring puts a reader on guard.
_WARNING_VERBS = CHANGING_VERBS | frozenset(
    """activate alert announce apply backfill block book bump change charge clean cleanup close comment copy dedupe
    email file fix flag grant import issue label log make mark migrate mutate new notify offboard onboard open
    overwrite pause ping provision prune record register reject remind renew reopen reply resend resolve resume
    schedule seed share start store subscribe suspend sync tag transfer trigger unassign upgrade wipe""".split()  # noqa: SIM905
)
# As likely to name what a script lists, as in `open_issues`, so they count only where they can be a verb.
_ALSO_NOUNS = frozenset(
    """alert block book change charge comment email file flag issue label log new open post record refund reply
    schedule share start store tag transfer""".split()  # noqa: SIM905
)
_READ_ONLY = r"(?i)(?<!not )(?<!are )\bread[- ]?only\b(?! (?:key|token|unless|without|by default))"
_CLAUSE_END = r"[.;:,(\n\u2014]| - |\b(?:and|then|but)\b"
_NEGATIONS = frozenset({"not", "never", "no", "without", "nothing", "t"})
_LISTING_VERBS = frozenset({"list", "show", "get", "find", "count", "search", "fetch", "check", "report", "print"})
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
    that tells of a change will do. A POST that searches, queries or signs in is not a write, and one whose address
    cannot be told is given the benefit of the doubt.
    """
    span = _first_write(source)
    if span is None or not is_script(source):
        return
    silent = {
        "name": not _name_warns(stem_of(source.path)),
        "docstring": not _docstring_warns(docstring_of(source)),
    }
    remedies = {
        "name": "put a verb such as `create`, `update` or `delete` in its name",
        "docstring": "say in its docstring what it writes",
    }
    if parts := [part for part, is_silent in silent.items() if is_silent]:
        subject = "neither its name nor its docstring says" if len(parts) > 1 else f"its {parts[0]} does not say"
        remedy = ", and ".join(remedies[part] for part in parts)
        yield Problem(
            span,
            f"This script writes to a service, but {subject} so, and an agent may run it as if it only read. "
            f"{remedy[0].upper()}{remedy[1:]}.",
        )


@query
def _relays(python: PythonSource) -> object:
    candidates = judge_requests(python, writes_in)
    return {write.relay.name: write.relay for _, writes in candidates for write in writes if write.relay}


def _first_write(python: PythonSource) -> Span | None:
    candidates = judge_requests(python, writes_in)
    if not candidates:
        return None
    if _relays(python):
        candidates = [*candidates, *python.collect_with_offsets(relayed_writes_in, _relays)]
    constants = _merged(list(filter(None, python.facts(constant_clues))))
    for start, writes in candidates:
        if spans := [write.span for write in writes if _is_write(write, constants)]:
            return min(spans).shifted(start)
    return None


def _merged(clues: list[dict[str, Clue]]) -> dict[str, Clue]:
    return {name: clue for block in clues for name, clue in block.items()}


def _is_write(write: Write, constants: dict[str, Clue]) -> bool:
    clue = max([write.clue, *(constants[name] for name in write.constants if name in constants)])
    return clue >= write.needs and clue is not Clue.READS


def _name_warns(name: str) -> bool:
    said = words(name)
    if said and said[0] in _LISTING_VERBS and {"and", "or", "then", "write", "writes"}.isdisjoint(said):
        return False
    verbs = _WARNING_VERBS if _LISTING_VERBS.isdisjoint(said) else _WARNING_VERBS - _ALSO_NOUNS
    return any(
        word in verbs or word == "writes" or {word.removesuffix("r"), re.sub("^(?:un|re)", "", word)} & CHANGING_VERBS
        for word in said
    )


def _docstring_warns(docstring: str) -> bool:
    docstring = docstring[:5000]
    if re.search(_READ_ONLY, docstring) and not re.search(r"(?i)(?<!no )(?<!never )\bwrites\b", docstring):
        return False
    return any(map(_clause_warns, re.split(_CLAUSE_END, docstring.lower())))


def _clause_warns(clause: str) -> bool:
    said = re.findall(r"[a-z]+", clause)
    if said and _stems(said[0]) & _LISTING_VERBS:
        return False
    for index, word in enumerate(said):
        if word in _NEGATIONS:
            return False
        if _tells_of_change(word, said[index - 1] if index else ""):
            return "nothing" not in said[index : index + 2]
    return False


def _tells_of_change(word: str, previous: str) -> bool:
    if word.endswith("ed") and previous in ("is", "are", "be", "get", "gets"):
        return bool(_stems(word[:-2]) & _WARNING_VERBS)
    verbs = _stems(word) & _WARNING_VERBS
    if previous not in ("", "it", "script", "this", "to", "will"):
        verbs -= _ALSO_NOUNS
    return bool(verbs) or word in ("destructive", "written", "sent")


def _stems(word: str) -> set[str]:
    bare = re.sub(r"(?:ing|es|s)$", "", word)
    return {word, bare, f"{bare}e", re.sub(r"(.)\1$", r"\1", bare), re.sub(r"i$", "y", bare), word.removesuffix("s")}
