import pytest

from gcontext_ls.semantic.environ import env_reads, names_a_variable
from tests.support.env_reads import NOT_READ, READS, SETTINGS
from tests.support.rules import source_of


def reads(code):
    text = f"import os, sys\n{code}\n"
    return [(read.name, read.span.of(text), read.required, read.is_literal) for read in env_reads(source_of(text))]


@pytest.mark.parametrize("name", ["A_KEY", "A_URL"])
@pytest.mark.parametrize(("code", "required"), READS)
def test_reads(code, required, name):
    """A setting is followed as a secret is."""
    found = {each[:3] for each in reads(code.replace("A_KEY", name)) if each[0] != "OTHER"}
    assert found == (set() if required is NOT_READ else {(name, name, required)})


@pytest.mark.parametrize(
    ("code", "name", "written"),
    [
        (SETTINGS + "    acme_token: str\nS()", "ACME_TOKEN", "acme_token"),
        (SETTINGS + "    model_config = SettingsConfigDict(env_prefix='a_')\n    key: str\nS()", "A_KEY", "key"),
        (SETTINGS + "    token: str\n    class Config:\n        env_prefix = 'ACME_'\nS()", "ACME_TOKEN", "token"),
        (SETTINGS.replace("):", ", env_prefix='ACME_'):") + "    token: str\nS()", "ACME_TOKEN", "token"),
        (SETTINGS + "    ACME_TOKEN: str\nS()", "ACME_TOKEN", "ACME_TOKEN"),
        ("def key(app):\n    return os.environ[f'{app.upper()}_TOKEN']\nkey('acme')", "ACME_TOKEN", "key('acme')"),
        ("from environs import env\nwith env.prefixed('ACME_'):\n    env('TOKEN')", "ACME_TOKEN", "env('TOKEN')"),
    ],
)  # fmt: skip
def test_a_name_that_is_made_up_cannot_be_renamed(code, name, written):
    assert reads(code) == [(name, written, True, False)]


def test_the_place_is_where_the_name_is_given():
    text = "import os\nprint('A_KEY')\ndef need(name):\n    return os.environ[name]\nALL = ['A_KEY']\nneed(ALL[0])\n"
    (read,) = env_reads(source_of(text))
    assert (read.span.start, read.is_literal) == (text.rindex("A_KEY"), True)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('os.environ["|', True),
        ('x = int(os.getenv("A|"))', True),
        ('if os.environ.get("|', True),
        ('from decouple import config\nkey = config("|', True),
        ('def need(name):\n    return os.environ[name]\ndef main():\n    f(need("|")', True),
        ('os.getenv("A_KEY", "|', False),
        ('print(os.environ, "|")', False),
        ('def app(environ):\n    environ["|', False),
    ],
)
def test_whether_a_half_typed_string_names_a_variable(code, expected):
    before, after = f"import os\n{code}\n".split("|")
    start, end = before.rindex('"'), len(before) + after.startswith('"')
    assert names_a_variable(source_of(before + after), start, end) == expected
