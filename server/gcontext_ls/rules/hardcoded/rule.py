"""The rule itself: stored values first, then whatever else looks like a secret."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from gcontext_ls.db.sources import ManifestSource, MarkdownSource, PythonSource, RegistrySource, Source
from gcontext_ls.python.block import Block
from gcontext_ls.rules.hardcoded.fixes import Fixer
from gcontext_ls.rules.hardcoded.leaks import Excerpted, Leak, block_leaks, capped, leaks_in_prose, leaks_of
from gcontext_ls.rules.hardcoded.relayed import relayed_leaks
from gcontext_ls.rules.hardcoded.stored import StoredValues, stored_values
from gcontext_ls.rules.manifest.secrets import secret_value
from gcontext_ls.rules.model import Example, Problem, Severity, rule
from gcontext_ls.rules.secret.registry import value_in_registry
from gcontext_ls.secrecy.found import Credential, distinct, preferring
from gcontext_ls.secrecy.vendors import find_credentials
from gcontext_ls.text import Span

_TEST_FILE = re.compile(r"tests?_.*|.*_test\.py|tests\.py|conftest\.py")


class _Found(NamedTuple):
    span: Span  # In the file.
    offset: int  # Of the block or excerpt.
    leak: Leak
    is_stored: bool


@rule(
    "hardcoded-secret",
    Severity.WARNING,
    on=(PythonSource, MarkdownSource, ManifestSource, RegistrySource),
    anywhere=True,
    marks_secrets=True,
    example=Example(
        "shop/orders.py",
        # gcontext: ignore[hardcoded-secret]
        bad='connection = connect(user="shop", password="blue-Heron-42")\n',
        good='import os\n\nconnection = connect(user="shop", password=os.environ["SHOP_PASSWORD"])\n',
    ),
)
def hardcoded_secret(source: Source) -> Iterator[Problem]:
    """A key, token or password is written in a file.

    Whoever can read the file can use it: a colleague, an agent, the cloud after a push, and anyone who has the
    repository's history. Keep it in the secret store, and read it from `os.environ`. If it was ever committed or
    shared, rotate it too.

    A value that is in your store is an error. A vendor's format, a private key, a JWT, a password in a URL, and a
    likely value under a credential's name are warnings. A test suite makes such values up, so there all but a vendor's
    format are only information. In a workspace, Markdown, manifests and the registry are searched too.

    `--fix` rewrites only a value that is already stored, so it never destroys the only copy of a key.
    """
    found = _in_python(source) if isinstance(source, PythonSource) else _in_other(source)
    if not found:
        return
    fixer = Fixer(source, next((each.span.start for each in found if each.leak.place and each.leak.place.is_code), 0))
    in_tests = _is_test_suite(source)
    for span, offset, leak, is_stored in found:
        if is_stored:
            remedy = f'Read `os.environ["{leak.name}"]`' if isinstance(source, PythonSource) else "Give its name"
            message = f"This is the stored value of {leak.name}, so anyone who reads the file has it. {remedy} instead."
            yield Problem(span, message, fixer.for_stored(leak, offset), severity=Severity.ERROR)
        else:
            may_be_made_up = in_tests and not leak.is_issued
            message = (
                f"This looks like {leak.description}, so anyone who reads the file can use it. "
                f"{'Unless it is made up for this test, move' if may_be_made_up else 'Move'} it to the secret store, "
                "and rotate it if it was ever shared."
            )
            severity = Severity.INFO if may_be_made_up else None
            yield Problem(span, message, fixer.for_unstored(leak, offset), severity=severity)


def _is_test_suite(source: Source) -> bool:
    """The name is not enough: `test_db.py` is as often a script that tries out a real password."""
    is_named = isinstance(source, PythonSource) and _TEST_FILE.fullmatch(posixpath.basename(source.path))
    return bool(is_named) and ("assert" in source.text or "pytest" in source.text)


def _stored_values(source: PythonSource) -> StoredValues | None:
    return stored_values(source.project)


def _stored_in(block: Block, store: StoredValues) -> Any:
    return store.in_block(block)


def _in_python(source: PythonSource) -> list[_Found]:
    python, store = source, stored_values(source.project)
    stored = _placed(python.collect_with_offsets(_stored_in, _stored_values) if store else [], is_stored=True)
    likely = _placed(python.collect_with_offsets(block_leaks), is_stored=False)
    return preferring(preferring(stored, likely), _placed(relayed_leaks(python), is_stored=False))


def _in_other(source: Source) -> list[_Found]:
    def placed(credentials: list[Credential], is_stored: bool) -> list[_Found]:
        # In YAML a name is no stand-in for a value, so that is left to a person.
        is_prose = isinstance(source, MarkdownSource)
        leaks = leaks_in_prose(source.text, credentials) if is_prose else leaks_of(credentials)
        return [_Found(leak.span, 0, leak, is_stored) for leak in capped(source.text, leaks)]

    store = stored_values(source.project)
    stored = store.in_text(source.text) if store else []
    found = preferring(placed(stored, True), placed(find_credentials(source.text), False))
    claimed: list[Problem | _Found] = distinct(_among_names(source) if found else [])
    return [each for each in preferring(claimed, found) if isinstance(each, _Found)]


def _among_names(source: Source) -> list[Problem]:
    """Values in a list of secret names. That file's own rule reports them, and says how to mend the list."""
    if isinstance(source, RegistrySource):
        return list(value_in_registry(source))
    if isinstance(source, ManifestSource) and (names := source.manifest.entries.get("secrets")):
        return [problem for problem in secret_value(source) if problem.span.touches(names.value.span)]
    return []


def _placed(blocks: Iterable[tuple[int, Excerpted]], is_stored: bool) -> list[_Found]:
    excerpts = ((start + offset, leaks) for start, excerpted in blocks for offset, leaks in excerpted)
    return [_Found(leak.span.shifted(offset), offset, leak, is_stored) for offset, leaks in excerpts for leak in leaks]
