"""A library is added by adding one file."""

import subprocess
import sys

from tests.support.scratch import REPOSITORY

SCRIPT = """\
from acme import announce, setting, tidy, vault
announce(tidy(vault.fetch("billing")))
print(hash(vault.fetch("billing")), setting("ACME_URL"))
"""
CHECK = """\
import sys
from gcontext_ls.db.project import MemoryProject
from gcontext_ls.db.sources import parse_python
from gcontext_ls.rules.printed.rule import printed_secret
from gcontext_ls.semantic import environ, libraries

libraries.__path__.append(sys.argv[1])
source = parse_python("a.py", sys.argv[2], MemoryProject())
print([problem.message.partition(".")[0] for problem in printed_secret(source)])
print([(read.name, read.required) for read in environ.env_reads(source)])
"""


def test_the_model_in_the_manual_works(tmp_path):
    page = (REPOSITORY / "docs/contributing.md").read_text(encoding="utf-8")
    (tmp_path / "acme.py").write_text(page.rpartition("```python\n")[2].partition("```")[0], encoding="utf-8")
    ran = subprocess.run([sys.executable, "-c", CHECK, tmp_path, SCRIPT], capture_output=True, text=True, check=True)
    assert ran.stdout.splitlines() == [
        """["A secret from Acme's vault for `billing` is logged"]""",
        "[('ACME_URL', True)]",
    ]
