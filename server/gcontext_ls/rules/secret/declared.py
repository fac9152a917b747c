"""What scripts read, against what is declared and what is stored."""

import re
from collections.abc import Iterable, Iterator
from string import digits
from typing import NamedTuple

from gcontext_ls.db.project import Project
from gcontext_ls.db.query import query
from gcontext_ls.db.sources import ManifestSource, PythonSource, RegistrySource
from gcontext_ls.formats.layout import REGISTRY_NAME
from gcontext_ls.formats.manifest.edits import add_item
from gcontext_ls.formats.registry.edits import declaration_edits
from gcontext_ls.formats.spelling import near_miss
from gcontext_ls.rules.model import Action, Example, FileChange, Fix, Problem, Related, Severity, rule
from gcontext_ls.rules.secret.naming import is_quotable, is_vague_secret, renaming
from gcontext_ls.secrecy.names import is_credential_name, is_vague, is_well_spelt
from gcontext_ls.semantic.declared import declared_settings
from gcontext_ls.semantic.environ import needed_variables, reads_by_name
from gcontext_ls.semantic.helpers import import_of, path_from
from gcontext_ls.semantic.scripts import is_script
from gcontext_ls.text import Located

# Set by the system or by CI. The classifier has its doubts about some, but nobody could be asked for their values.
_PROVIDED = re.compile(
    r"(?:XDG|LC|SSH|DBUS|GITHUB|RUNNER|CI|PYTHON|CONDA|UV|PROGRAM|SYSTEM|HOME|USER|COMPUTER|WIN)\w*|\w*APPDATA|COMSPEC"
    r"|PATH|PWD|SHELL|TERM|LANG|LOGNAME|DISPLAY|EDITOR|TE?MP|TMPDIR|VIRTUAL_ENV"
)
# Settings that say which account a key belongs to. They differ for each user, as the key does.
_ACCOUNT_SETTINGS = ("_URL", "_HOST", "_DOMAIN", "_SUBDOMAIN", "_EMAIL", "_USER", "_USERNAME", "_ID")
_READS_STRIPE = 'import os\n\nkey = os.environ["STRIPE_API_KEY"]\n'
_DECLARES_STRIPE = {REGISTRY_NAME: "STRIPE_API_KEY: Read-only key\n"}


class _Undeclared(NamedTuple):
    meant: str | None  # The declared name that it is a misspelling of.
    fixes: tuple[Fix, ...]
    severity: Severity


def form_fix(name: str) -> Fix:
    return Fix(f"Set the value of {name}", automatic=False, action=Action.SET_SECRET, secret=name)


def declaration_fixes(project: Project, script: str, name: str) -> Iterator[Fix]:
    """The ways to declare a name for a script, best first."""
    if not project.is_workspace:
        return
    places = [(path, add_item(each, "secrets", name)) for path, each in project.manifests_of(script).items()][-1:]
    for path, edits in [*places, (REGISTRY_NAME, declaration_edits(project.registry, name) or ())]:
        if edits:
            yield Fix(f"Declare {name} in {path}", elsewhere=(FileChange(path, edits),), automatic=False)


@rule(
    "secret-undeclared",
    Severity.WARNING,
    on=PythonSource,
    example=Example("stripe/balance.py", bad=_READS_STRIPE, good=_READS_STRIPE, good_files=_DECLARES_STRIPE),
)
def undeclared(source: PythonSource) -> Iterator[Problem]:
    """A script, or a helper for it, reads a secret that no manifest or registry declares.

    The form and `secrets list` know only declared names, so the next person to run the script is not asked for
    its value. Settings such as `HOME` and `PORT` need no declaration, nor do names that the script sets itself.
    A setting of an account that the script cannot do without, such as `JIRA_URL`, is only `info`.
    """
    for name, verdict in _undeclared_names(source).items():
        reads, helper = reads_by_name(source).get(name, ()), needed_variables(source)[name].helper
        remedy, fixes = f"List it under `secrets:` in the module's manifest, or in {REGISTRY_NAME}.", verdict.fixes
        if verdict.meant:
            remedy, fixes = (
                f"Did you mean `{verdict.meant}`?",
                (renaming(reads, verdict.meant) if reads else ()) + fixes,
            )
        message = f"Nothing declares `{name}`, so nobody is asked for its value. {remedy}"
        if helper:
            places = reads_by_name(helper).get(name, ())[:1]
            related = tuple(Related(read.span, "It is read here.", helper.file) for read in places)
            message = f"{path_from(source, helper)} reads `{name}` for this script. {message}"
            yield Problem(import_of(source, helper).span, message, fixes, related, verdict.severity)
        else:
            yield Problem(reads[0].span, message, fixes, severity=verdict.severity)


@query
def _is_required(source: PythonSource) -> dict[str, bool]:
    """What a helper reads is said of the scripts that use it, and not of each helper in between."""
    needed = needed_variables(source).items()
    return {name: each.required for name, each in needed if not each.helper or is_script(source)}


@query
def _undeclared_names(source: PythonSource) -> dict[str, _Undeclared]:
    """Working out the fixes parses YAML. This holds no span, so it is redone only when the names change."""
    known = source.project.declared.keys() | declared_settings(source).keys() if _is_required(source) else set()
    names = {name: required for name, required in _is_required(source).items() if name not in known}
    return {name: verdict for name, required in names.items() if (verdict := _judge(source, name, required))}


def is_worth_declaring(name: str, required: bool) -> bool:
    """Whether each person who runs a script must bring a value for a name that it reads."""
    is_needed = is_credential_name(name) or (required and not _PROVIDED.fullmatch(name))
    return is_needed and name.isidentifier() and is_quotable(name) and not name.endswith("_SOCK")


def _judge(source: PythonSource, name: str, required: bool) -> _Undeclared | None:
    project = source.project
    if not is_well_spelt(name) or not is_quotable(name) or is_vague_secret(name) or name.endswith("_SOCK"):
        return None
    stored = name in project.stored
    is_needed = stored or (required and not _PROVIDED.fullmatch(name))
    meant = None if stored else _meant_name(name, project)
    if meant or is_credential_name(name) or (is_needed and project.is_secret(name)):
        severity = Severity.WARNING
    elif is_needed and required and name.endswith(_ACCOUNT_SETTINGS):
        severity = Severity.INFO
    else:
        return None
    return _Undeclared(meant, tuple(declaration_fixes(project, source.path, name)), severity)


def _meant_name(name: str, project: Project) -> str | None:
    """Only the words that differ are compared: `GITLAB_API_KEY` is much like `SLACK_API_KEY`, but is no typo."""
    for candidate in project.declared:
        typed, known = name.split("_"), candidate.split("_")
        while typed and known and typed[0] == known[0]:
            del typed[0], known[0]
        while typed and known and typed[-1] == known[-1]:
            del typed[-1], known[-1]
        if _is_typo("_".join(typed), "_".join(known)) and is_quotable(candidate):
            return candidate
    return None


def _is_typo(typed: str, known: str) -> bool:
    if not typed or not known:
        return "API" in (typed, known)  # `STRIPE_KEY` for `STRIPE_API_KEY`.
    if typed.strip(digits) == known.strip(digits):
        return False  # Numbered siblings.
    # In a word as short as `KEY`, one wrong letter is too much for `near_miss`.
    is_one_letter_off = len(typed) == len(known) > 2 and sum(a != b for a, b in zip(typed, known, strict=True)) == 1
    return (is_one_letter_off and is_vague(known)) or near_miss(typed, [known]) is not None


@rule(
    "secret-no-value",
    Severity.INFO,
    on=(PythonSource, ManifestSource, RegistrySource),
    example=Example(
        "stripe/balance.py",
        bad=_READS_STRIPE,
        good=_READS_STRIPE,
        files=_DECLARES_STRIPE,
        good_stored={"STRIPE_API_KEY": "its value"},
    ),
)
def no_value(source: PythonSource | ManifestSource | RegistrySource) -> Iterator[Problem]:
    """A declared secret has no value on this machine.

    A script that needs it fails here. The finding is `info`, because CI holds no secrets and should still pass.
    """
    for name, span in _declared_names(source):
        if name not in source.project.stored and is_well_spelt(name) and is_quotable(name):
            yield Problem(
                span,
                f"`{name}` has no value on this machine, so a script that needs it fails. "
                f"Set it in the form, or with `gcontext-ls secrets set {name}`.",
                (form_fix(name),),
            )


def _declared_names(source: PythonSource | ManifestSource | RegistrySource) -> Iterable[Located]:
    if isinstance(source, PythonSource):
        reads = reads_by_name(source)
        declared = (name for name in reads if name in source.project.declared and name not in declared_settings(source))
        # Of a name that the script can do without, the finding where it is declared is enough.
        wanted = (name for name in declared if source.project.meets_connector or _is_required(source).get(name))
        return [Located(name, reads[name][0].span) for name in wanted]
    names = source.manifest.secrets if isinstance(source, ManifestSource) else [e.name for e in source.registry.entries]
    return {name.value: name for name in reversed(names)}.values()
