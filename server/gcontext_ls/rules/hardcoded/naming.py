"""Chooses a specific name to store a secret under."""

import posixpath
import re
from itertools import count

from gcontext_ls.db.sources import PythonSource, Source
from gcontext_ls.formats import layout
from gcontext_ls.rules.hardcoded.leaks import Leak
from gcontext_ls.secrecy.labelled import name_for
from gcontext_ls.secrecy.names import Holds, is_credential_name, is_vague, respelt, words
from gcontext_ls.secrecy.sieve import has_random_run
from gcontext_ls.secrecy.vocabulary import word_set
from gcontext_ls.semantic.imports import aliases

_HOST = re.compile(r"(?:://|@)(?:[a-z0-9-]{1,40}\.){0,4}([a-z][a-z0-9-]{2,30})\.(?:co\.)?[a-z]{2,6}(?![\w.])")
_HOST_WITHIN = 300
# Packages that talk to any service, and those whose names are not their service's.
_ANY_SERVICE = word_set("aiohttp argparse click http httpx os pydantic requests subprocess typer urllib urllib3")
_SERVICES = {
    "asyncpg": "postgres",
    "boto3": "aws",
    "ftplib": "ftp",
    "imaplib": "imap",
    "paramiko": "ssh",
    "psycopg": "postgres",
    "psycopg2": "postgres",
    "pymongo": "mongodb",
    "pymysql": "mysql",
    "slack_sdk": "slack",
    "smtplib": "smtp",
}


def suggested_name(source: Source, leak: Leak, offset: int) -> str:
    """The variable that the code already reads, else the first specific name, else a vague one and its service."""
    if leak.place and leak.place.variable and not has_random_run(leak.place.variable.name):
        return leak.place.variable.name
    label = name_for(leak.label.name).removeprefix("X_") if leak.label and leak.label.holds >= Holds.TOKEN else ""
    names = [name for name in (label, leak.name.removeprefix("X_")) if name]
    specific = next((name for name in names if not is_vague(name)), None)
    return specific or respelt(f"{_service(source, leak, offset)}_{_noun(names[-1] if names else '')}")


def unused_name(name: str, source: Source) -> str:
    """The name, or one like it where the store is known to hold another value under it."""
    candidates = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(each for each in candidates if source.project.stored.get(each) is None)


def _noun(vague: str) -> str:
    if "AUTHORIZATION" in vague or vague == "AUTH":
        return "TOKEN"
    return vague if is_credential_name(vague) else "API_KEY"


def _service(source: Source, leak: Leak, offset: int) -> str:
    if isinstance(source, PythonSource) and leak.label:
        package = aliases(source).get(leak.label.owner.partition(".")[0], "").partition(".")[0]
        if package and package not in _ANY_SERVICE:
            return _SERVICES.get(package, package)
    start, end = leak.span.shifted(offset)
    after, before = (end, end + _HOST_WITHIN), (max(start - _HOST_WITHIN, offset), start)
    if host := _HOST.search(source.text, *before) or _HOST.search(source.text, *after):
        return host[1]
    folder, _, rest = source.path.partition("/")
    stem = posixpath.splitext(posixpath.basename(source.path))[0]
    return "_".join(words(folder if rest and folder != layout.COMMANDS_FOLDER else stem)) or "service"
