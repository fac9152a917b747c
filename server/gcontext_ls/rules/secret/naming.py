"""Names that are vague or badly spelt, in a script or the registry."""

from collections.abc import Iterator
from functools import lru_cache

from gcontext_ls.db.project import Project
from gcontext_ls.db.sources import PythonSource, RegistrySource
from gcontext_ls.formats.layout import REGISTRY_NAME
from gcontext_ls.rules.model import Example, Fix, Problem, Severity, rule
from gcontext_ls.secrecy.names import is_credential_name, is_vague, is_well_spelt, respelt
from gcontext_ls.secrecy.randomness import looks_random
from gcontext_ls.secrecy.vendors import find_credentials
from gcontext_ls.semantic.environ import reads_by_name
from gcontext_ls.text import Edit, Span

_LONGEST_NAME = 100


@lru_cache(maxsize=4096)
def is_quotable(name: str) -> bool:
    """A message may quote this: it is no value that was written where a name belongs."""
    return len(name) <= _LONGEST_NAME and not (
        "=" in name or ":" in name or find_credentials(name) or _looks_like_value(name)
    )


def _looks_like_value(name: str) -> bool:
    return any(len(part) > 15 and looks_random(part) for part in name.split("_"))


def _is_misspelt_read(name: str, project: Project) -> bool:
    """Settings such as `http_proxy` are spelt as their owners please."""
    return _spelling(name) is not None and (_is_credential(name) or _spelling(name) in project.declared)


@lru_cache(maxsize=4096)
def is_vague_secret(name: str) -> bool:
    return is_well_spelt(name) and is_vague(name) and (name == "KEY" or is_credential_name(name))


def renaming(name: str, spans: list[Span], text: str, new: str, *, automatic: bool = False) -> tuple[Fix, ...]:
    if any(span.of(text) != name for span in spans):  # Written with escapes, or in pieces.
        return ()
    return (Fix(f"Rename to {new}", tuple(Edit(span, new) for span in spans), automatic=automatic),)


@lru_cache(maxsize=4096)
def _spelling(name: str) -> str | None:
    return None if is_well_spelt(name) or not is_quotable(name) else respelt(name)


@lru_cache(maxsize=4096)
def _is_credential(name: str) -> bool:
    return is_credential_name(name)


def _places(source: PythonSource | RegistrySource) -> dict[str, list[Span]]:
    if isinstance(source, RegistrySource):
        return {entry.name.value: [entry.name.span] for entry in reversed(source.registry.entries)}
    return {name: [read.span for read in reads] for name, reads in reads_by_name(source).items()}


@rule(
    "secret-name-case",
    Severity.WARNING,
    on=(PythonSource, RegistrySource),
    example=Example(REGISTRY_NAME, bad="stripe-api-key: Read-only\n", good="STRIPE_API_KEY: Read-only\n"),
)
def name_case(source: PythonSource | RegistrySource) -> Iterator[Problem]:
    """A secret's name is not in UPPER_SNAKE_CASE.

    Names are matched exactly, so a script that reads `stripe_api_key` does not get `STRIPE_API_KEY`. A shell cannot
    set a name with a dash or a space.
    """
    project, in_script = source.project, isinstance(source, PythonSource)
    places = _places(source)
    for name, spans in places.items():
        new = _spelling(name)
        if new is None or (in_script and not _is_misspelt_read(name, project)):
            continue
        # Elsewhere a rename would part the name from its value, or from the scripts that read it.
        is_slip = in_script and new in project.declared and name not in project.declared and name not in project.stored
        is_taken = not in_script and new in places
        remedy = f"Write `{new}`, as it is declared." if is_slip else f"Write `{new}` here and in the store."
        yield Problem(
            spans[0],
            f"Names are matched exactly, and a secret's is in UPPER_SNAKE_CASE. {remedy}",
            () if is_taken else renaming(name, spans, source.text, new, automatic=is_slip),
        )


@rule(
    "secret-vague-name",
    Severity.WARNING,
    on=(PythonSource, RegistrySource),
    example=Example(
        "stripe/balance.py",
        bad='import os\n\nkey = os.environ["API_KEY"]\n',
        good='import os\n\nkey = os.environ["STRIPE_API_KEY"]\n',
    ),
)
def vague_name(source: PythonSource | RegistrySource) -> Iterator[Problem]:
    """A secret's name does not say which service it is for.

    One store serves every script on the machine. Two that read `API_KEY` get the same value, and one of them sends
    it to the wrong service.
    """
    module, in_module, _ = source.path.partition("/")
    has_service = bool(in_module) and module[:1].isalpha() and not is_vague(module)
    for name, spans in _places(source).items():
        if is_vague_secret(name):
            better = f"{respelt(module) if has_service else 'STRIPE'}_{name}"
            yield Problem(
                spans[0],
                f"`{name}` does not say which service it is for, and all scripts share one store, so another "
                f"service may get this key. Name the service, as in `{better}`.",
                renaming(name, spans, source.text, better) if has_service else (),
            )
