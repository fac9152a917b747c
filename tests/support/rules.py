"""The one helper that rule tests feed their data through. Nothing here touches the disk."""

from gcontext_ls.db import sources
from gcontext_ls.db.project import MemoryProject, Profile
from gcontext_ls.db.sources import STORE
from gcontext_ls.rules.engine import check_source
from gcontext_ls.rules.fixing import fix_text

STORE_PATH = "~/.gcontext/.env"


def source_of(text, path="script.py", files=None, stored=None, *, connector=True, often_run=True, sealed=None):
    """`files` is the rest of the workspace; with None, the file is in no workspace. By default, all rules apply."""
    texts = None if files is None else {**files, path: text}
    project = MemoryProject(texts, stored, connector=connector, often_run=[path] if often_run else [])
    if sealed:
        project.set_secrets(stored or {}, {}, profile=Profile(seals=sealed))
    file = project.file(path)
    file.set(text)
    file.language.set(STORE if path == STORE_PATH else "")
    return sources.source_of(file)


def findings(text, path="script.py", files=None, stored=None, only="", **surroundings):
    """The findings whose rule name starts with `only`."""
    source = source_of(text, path, files, stored, **surroundings)
    found = check_source(source) if source else []
    return [finding for finding in found if finding.code.startswith(only)]


def marked(text, *place, **options):
    """Each finding as its rule name and the text that it underlines."""
    return [(finding.code, finding.span.of(text)) for finding in findings(text, *place, **options)]


def fixed(text, *place, **options):
    """The text after `check --fix`."""
    return fix_text(text, lambda current: findings(current, *place, **options))
