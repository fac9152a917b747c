"""Which dependencies an adopted folder gets, and which folders are offered adoption."""

import pytest

from gcontext_ls.errors import UserError
from gcontext_ls.formats.manifest.parser import parse_manifest
from gcontext_ls.workspace.adoption import adopt, invites_adoption, plan_adoption
from tests.support.fakes import fill
from tests.support.runs import header
from tests.support.scratch import write_files

GIT = "git+https://example.invalid/acme.git"


@pytest.fixture
def planned(tmp_path, store):
    def plan(files):
        made = plan_adoption(write_files(tmp_path, {"a.py": "print(1)\n", **files}), store)
        listed = parse_manifest(made.new_texts.get("module.yaml", "")).dependencies
        return [each.value for each in listed], made.left_out

    return plan


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("a==1.0\n\n# why\nb >= 2, < 3  # why\nc[x]~=1.2\n", ["a==1.0", "b >= 2, < 3", "c[x]~=1.2"]),
        ("\ufeffa==1.0\r\n\tb\r\n", ["a==1.0", "b"]),
        ("a==1.0\r\nb\r\n".encode("utf-16"), ["a==1.0", "b"]),
        (b"# caf\xe9\na==1.0", ["a==1.0"]),
        ("a==1.0 \\\n    --hash=sha256:00 \\\n    --hash=sha256:11\n    # via b\nb==2 \\", ["a==1.0", "b==2"]),
        ("a; sys_platform == 'win32'\n", ["a; (sys_platform == 'win32')"]),
        ("--pre\n--only-binary :all:\na=1.0\nb 2.0\na==1.0\n", ["a==1.0", "b==2.0"]),
        (f"-e {GIT}@v1#egg=acme\nb @ {GIT}\n", [f"acme @ {GIT}@v1#egg=acme", f"b @ {GIT}"]),
        ("a @ https://${LOGIN}@example.invalid/a.zip\n", ["a @ https://${LOGIN}@example.invalid/a.zip"]),
        ("certifi @ file:///croot/certifi_1/work\nsklearn\npkg_resources==0.0.0\n", ["certifi", "scikit-learn"]),
        ("-r more/base.txt\n-c pins.txt\na\n", ["base==1", "a", "a==3"]),
    ],
)
def test_requirements_as_people_write_them(planned, text, listed):
    others = {"more/base.txt": "base==1\n-r ../requirements.txt\n", "pins.txt": "a==3\nunused==1\n"}
    assert planned({"requirements.txt": text, **others}) == (listed, [])


@pytest.mark.parametrize(
    "line",
    ["-e .", "./libs/acme", GIT, "sqlite3", "a>>1", "-r gone.txt", "acme @ file:///gone", "numpy=1.26=py311_0"],
)
def test_a_line_that_cannot_be_taken_is_named(planned, line):
    listed, [note] = planned({"requirements.txt": f"six\n{line}\n"})
    assert (listed, note.partition(": ")[0]) == (["six"], "requirements.txt:2")


@pytest.mark.parametrize(
    "url",
    ["https://me:@@example.invalid/a.zip", "git+https://@@example.invalid/a", "https://example.invalid/a.zip?token=@"],
)
def test_no_credential_is_copied_or_shown(planned, url):
    token = fill("ghp_<<an:36>>")
    listed, [note] = planned({"requirements.txt": f"a @ {url.replace('@', token, 1)}\n"})
    assert (listed, token in note) == ([], False)


def test_a_package_that_may_be_private_waits_until_uv_knows_its_index(planned):
    files = {"requirements.txt": "--extra-index-url https://example.invalid/simple\nrequests==2.32.3\nacme-tools==1\n"}
    listed, [note] = planned(files)
    assert (listed, note.startswith("acme-tools: ")) == (["requests==2.32.3"], True)
    assert planned({"uv.toml": ""}) == (["requests==2.32.3", "acme-tools==1"], [])


@pytest.mark.parametrize(
    ("toml", "listed"),
    [
        ('[project]\ndependencies = ["a>=1", "b (>=2,<3)"]\n[dependency-groups]\ndev = ["c"]', ["a>=1", "b (>=2,<3)"]),
        ("[tool.ruff]\nline-length = 100", []),
        (
            '[project]\ndependencies = ["Acme[x]>=1"]\n'
            '[tool.uv.sources]\nacme = {git = "https://example.invalid/acme.git", tag = "v1"}',
            [f"Acme[x] @ {GIT}@v1"],
        ),
        *(
            (f'[tool.poetry.dependencies]\npython = "^3.10"\na = {written}', listed)
            for written, *listed in [
                ('"^2.31.0"', "a>=2.31.0,<3"),
                ('"^0.3.1b2"', "a>=0.3.1b2,<0.4"),
                ('"~1.2"', "a~=1.2.0"),
                ('"~1"', "a>=1,<2"),
                ('"*"', "a"),
                ('"1.2.3"', "a==1.2.3"),
                ('"1.*"', "a==1.*"),
                ('">= 1.2, < 1.5"', "a>=1.2,<1.5"),
                ('"^1 || ^2"', "a>=2,<3"),
                ('{version = "^1.2", extras = ["x", "y"]}', "a[x,y]>=1.2,<2"),
                ('{version = "1", optional = true}',),
                ('{version = "1", platform = "win32"}', "a==1; (sys_platform == 'win32')"),
                ('{git = "git@example.invalid:o/a.git", rev = "f00"}', "a @ git+ssh://git@example.invalid/o/a.git@f00"),
                (
                    '[{version = "1", python = "<3.9"}, {version = "2", python = "^3.9"}]',
                    "a==1; (python_version < '3.9')",
                    "a==2; (python_version >= '3.9' and python_version < '4')",
                ),
            ]
        ),
    ],
)
def test_pyproject(planned, toml, listed):
    assert planned({"pyproject.toml": toml}) == (listed, [])


@pytest.mark.parametrize("source", ['{path = "../acme"}', "{workspace = true}"])
def test_a_local_package_is_never_listed_by_its_bare_name(planned, source):
    listed, [note] = planned(
        {"pyproject.toml": f'[project]\ndependencies = ["acme"]\n[tool.uv.sources]\nacme = {source}'}
    )
    assert (listed, note.startswith("pyproject.toml, `acme`")) == ([], True)


def test_exact_pins_come_first_and_optional_lists_serve_imports(planned):
    files = {
        "requirements.txt": "httpx==0.28.1\n",
        "pyproject.toml": '[project]\ndependencies = ["httpx", "rich"]\noptional-dependencies.x = ["pyyaml<7", "six"]',
        "requirements-dev.txt": "pytest-cov\npytest==8\nblack\n",
        "tests/test_a.py": "import pytest, yaml, stripe, anyio, helpers\n",
        "helpers.py": "",
    }
    assert planned(files) == (["httpx==0.28.1", "rich", "pyyaml<7", "pytest==8", "stripe"], [])


@pytest.mark.parametrize(
    ("files", "listed"),
    [
        ({"a.py": "import helpers\nprint(1)\n", "helpers.py": "import yaml\n"}, ["pyyaml"]),
        ({"a.py": "import discord\n", "requirements.txt": "py-cord\n"}, ["py-cord"]),
        ({"a.py": header("pyyaml") + "import helpers\nprint(1)\n", "helpers.py": "import yaml\n"}, []),
    ],
)
def test_a_package_is_added_only_for_an_import_that_surely_lacks_one(planned, files, listed):
    assert planned(files) == (listed, [])


def test_no_name_is_guessed_for_an_import(planned):
    assert planned({"a.py": "import mystery\n"}) == (
        [],
        ["`import mystery`: look up its package, and list it in module.yaml."],
    )


def test_a_pin_does_not_break_a_script_that_has_its_own(planned):
    files = {"requirements.txt": "six==1.16.0\nidna==3.7\n", "b.py": header("six==1.17.0", "idna>=3") + "import six\n"}
    assert planned(files) == (["six", "idna==3.7"], ["The pin of six: b.py asks for another version."])


def test_a_manifest_that_is_there_keeps_its_pins_and_comments(tmp_path, store):
    manifest = "# Ours\r\ndependencies:\r\n  - six<2\r\n"
    write_files(tmp_path, {"a.py": "print(1)", "module.yaml": manifest, "requirements.txt": "six==2\nidna\n"})
    adopt(plan_adoption(tmp_path, store))
    assert (tmp_path / "module.yaml").read_bytes().decode() == manifest + "  - idna\r\n"


def test_an_edit_that_was_made_while_the_plan_was_shown_is_not_lost(tmp_path, store):
    plan = plan_adoption(write_files(tmp_path, {"a.py": "import yaml\n"}), store)
    write_files(tmp_path, {"module.yaml": "# Mine\n"})
    with pytest.raises(UserError, match="has changed"):
        adopt(plan)
    assert (tmp_path / "module.yaml").read_text() == "# Mine\n"


def test_other_peoples_code_is_no_script(tmp_path, store):
    files = {".env/pyvenv.cfg": "", ".env/lib/a.py": "print(1)", ".github/a.py": "print(1)", "README.md": ""}
    assert plan_adoption(write_files(tmp_path, files), store) is None


@pytest.mark.parametrize(
    ("files", "invites"),
    [
        ({"a.py": "print(1)", ".env": ""}, True),
        ({"scripts/a.py": "import os\nprint(len(os.environ['ACME_TOKEN']))"}, True),
        ({"a.py": "print(1)"}, False),
        ({"config.py": "A = 1", ".env": ""}, False),
        ({"a.py": "print(1)", ".env": "", "manage.py": ""}, False),
        ({"a.py": "print(1)", ".env": "", "_secret-names.yaml": ""}, False),
    ],
)
def test_where_the_offer_fits(tmp_path, files, invites):
    assert invites_adoption(write_files(tmp_path, files)) == invites
