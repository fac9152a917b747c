import pytest

from gcontext_ls.semantic.environ import env_reads
from tests.support.rules import source_of

REQUIRED, OPTIONAL, NOT_READ = True, False, None
CASES = [
    ('os.environ["A_KEY"]', REQUIRED),
    ("f\"é {os.environ['A_KEY']}\"", REQUIRED),
    ('os.environb[b"A_KEY"]', REQUIRED),
    ('os.environ.pop("A_KEY")', REQUIRED),
    ('os.environ.pop("A_KEY", None)', OPTIONAL),
    ('os.environ.get("A_KEY")', OPTIONAL),
    ('os.getenv(key="A_KEY", default="")', OPTIONAL),
    ('"A_KEY" in os.environ', OPTIONAL),
    ('import os as system\nsystem.environ["A_KEY"]', REQUIRED),
    ('from os import getenv\ngetenv("A_KEY")', OPTIONAL),
    ('from os import environ as E\nE["A_KEY"]', REQUIRED),
    ('from os import *\nenviron["A_KEY"]', REQUIRED),
    ('E = os.environ\ndef f():\n    return E.get("A_KEY")', OPTIONAL),
    ('def f():\n    e = os.environ.copy()\n    return e["A_KEY"]', REQUIRED),
    ('class C:\n    def f(self):\n        return os.environ["A_KEY"]', REQUIRED),
    ('def need(name):\n    return os.environ[name]\nneed("A_KEY")', REQUIRED),
    ('def maybe(name):\n    return os.getenv(name)\nmaybe("A_KEY")', OPTIONAL),
    ('def need(n):\n    v = os.getenv(n)\n    if not v:\n        sys.exit(n)\n    return v\nneed("A_KEY")', REQUIRED),
    ('NAME = "A_KEY"\ndef f():\n    return os.environ[NAME]', REQUIRED),
    ('key = os.getenv("A_KEY")\nif not key:\n    sys.exit("Set it")', REQUIRED),
    ('if os.getenv("A_KEY") is None:\n    raise SystemExit(1)', REQUIRED),
    ('if "A_KEY" not in os.environ:\n    exit(1)', REQUIRED),
    ('key = os.getenv("A_KEY")\nif not key:\n    print("Going on without")', OPTIONAL),
    ('try:\n    os.environ["A_KEY"]\nexcept KeyError:\n    pass', OPTIONAL),
    ('try:\n    os.environ["A_KEY"]\nexcept KeyError:\n    sys.exit(1)', REQUIRED),
    ('try:\n    call(os.environ["A_KEY"])\nexcept Exception:\n    warn()', REQUIRED),
    ('if "A_KEY" in os.environ:\n    os.environ["A_KEY"]', OPTIONAL),
    ('key = os.environ["A_KEY"] if "A_KEY" in os.environ else None', OPTIONAL),
    ('def broken(:\n    pass\nos.environ["A_KEY"]', REQUIRED),
    ('os.environ["A_KEY"] = "x"\nos.environ["A_KEY"]', NOT_READ),
    ('os.environ.setdefault("A_KEY", "x")\nos.environ["A_KEY"]', NOT_READ),
    ('def app(environ):\n    return environ["A_KEY"]', NOT_READ),
    ('def f():\n    e = os.environ\ndef g(e):\n    return e["A_KEY"]', NOT_READ),
    ('# os.environ["A_KEY"]\n"os.getenv(\'A_KEY\')"', NOT_READ),
    ('os.environ[prefix + "A_KEY"]', NOT_READ),
]


@pytest.mark.parametrize(("code", "required"), CASES)
def test_reads(code, required):
    text = f"import os, sys\n{code}\n"
    found = {(read.name, read.span.of(text), read.required) for read in env_reads(source_of(text))}
    assert found == (set() if required is NOT_READ else {("A_KEY", "A_KEY", required)})


def test_reads_after_an_edit_equal_those_of_a_fresh_parse():
    python = source_of("")
    for index in range(len(CASES)):
        text = "import os\n" + "\n".join(code for code, _ in CASES[max(index - 2, 0) : index + 1])
        for version in (text, "\n" + text, text[:-3]):
            python.file.set(version)
            assert env_reads(python) == env_reads(source_of(version))
