"""What to tell a person who seals a key: the hosts to propose, and where else the key can be had."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from gcontext_ls import disk
from gcontext_ls.db.project import Project
from gcontext_ls.errors import UserError
from gcontext_ls.formats import layout
from gcontext_ls.secrecy.names import words
from gcontext_ls.secrecy.sealable import vendor_hosts, written_host
from gcontext_ls.store.store import Store
from gcontext_ls.workspace.known_values import env_files

_MAX_SCRIPTS = 2000
# A URL that starts a string. One in a comment or in prose is more likely a page of documentation.
_URL_LITERAL = re.compile(r"""["'](https?://[\w.:\[\]-]+)[/"'?]""")


def proposed_hosts(project: Project, names: Collection[str]) -> dict[str, list[str]]:
    """The vendor's hosts, or else those in the scripts that name the key. Anyone may have written a script."""
    in_scripts: dict[str, list[str]] = {name: [] for name in names}
    for path in islice(filter(layout.is_python, sorted(project.files)), _MAX_SCRIPTS):
        text = project.file(path).get() or ""
        urls = [url for url in _URL_LITERAL.findall(text) if not project.redactor.quotes_value(url)]
        for name in in_scripts.keys() & re.findall(r"\w+", text) if urls else ():
            for url in urls:
                with suppress(UserError):
                    in_scripts[name].append(str(written_host(url)))
    return {
        name: vendor_hosts(name, project.stored.get(name)) or _likeliest(name, list(dict.fromkeys(hosts)))
        for name, hosts in in_scripts.items()
    }


def sealing_warnings(store: Store, names: Collection[str]) -> Iterator[str]:
    values = store.values()
    for name in sorted(store.commands().keys() & names):
        yield f"A script can run the command that fetches {name} itself, unless that command asks you each time."
    for file in set(env_files(store.root)).difference(store.value_files):
        with suppress(UserError):
            text = disk.read_text(file)
            for name in (name for name in names if name in values and values[name] in text):
                yield f"{file} holds the value of {name} too, and a script can read it there. Delete that line."


def _likeliest(name: str, hosts: list[str]) -> list[str]:
    """A script often talks to several services, and a key is for one of them."""
    return [host for host in hosts if any(word in host for word in words(name)[:1])] or hosts
