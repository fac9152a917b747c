import pytest

from gcontext_ls.workspace.env_import import apply_import, plan_import
from gcontext_ls.workspace.known_values import redactor_for
from tests.support.fakes import fill
from tests.support.scratch import gcontext, write_files

KEY = fill("<<an:32>>")
ENV = f"# Ours\nexport CRM_TOKEN='{KEY}'\nCLIENT = Globex\nAPI_URL=https://api.globex.test\nBLANK=\n"
VALUES = {"CRM_TOKEN": KEY, "CLIENT": "Globex", "API_URL": "https://api.globex.test"}
SETTINGS = """CLIENT=Globex LOOKBACK=1000 API_BASE=https://api.globex.test/v2 MAX_TOKENS=4096 SORT_KEY=name
DATABASE_URL=sqlite:///data.db TOKEN_URL=https://a.test/oauth/token KEY_FILE=~/k.pem SLACK_CHANNEL=C04ABCD12EF"""
SECRETS = """DB_PASSWORD=postgres ADMIN_PIN=1234 DATABASE_URL=postgres://u:<<an:4>>@h/db FOO=<<an:32>> SALT=pepper
CLIENT=sk_live_<<an:24>> HOOK=https://hooks.a.test/x/<<an:24>> URL=https://a.test/x?key=abcd1234"""


@pytest.fixture
def root(tmp_path):
    return write_files(tmp_path, {"_secret-names.yaml": "", ".env": ENV})


@pytest.mark.parametrize("line", [*SETTINGS.split(), *SECRETS.split()])
def test_name_and_value_together_decide_what_is_proposed(root, store, line):
    (root / ".env").write_text(fill(line))
    assert bool(plan_import(root / ".env", store).settings) == (line in SETTINGS.split())


@pytest.mark.parametrize("text", [ENV, "\ufeff" + ENV.replace("\n", "\r\n"), ENV.rstrip()])
def test_importing_twice_changes_nothing_and_shows_no_value(root, store, home, text):
    write_files(root, {".env": text})
    first = gcontext("secrets", "import", ".env", "--yes", cwd=root)
    stored = {path: path.read_bytes() for path in (home / ".gcontext").iterdir()}
    second = gcontext("secrets", "import", ".env", "--yes", cwd=root)
    assert (first.returncode, second.returncode, store.values()) == (0, 0, VALUES)
    assert "1 secret and 2 settings" in first.stdout and KEY not in first.stdout + second.stdout
    assert stored == {path: path.read_bytes() for path in stored}


def test_a_correction_decides_what_is_hidden_and_stands(root, store):
    assert gcontext("secrets", "import", ".env", cwd=root, stdin="typo\napi_url\n\ny\n").returncode == 0
    assert redactor_for(store, root).redact(" ".join(VALUES.values())) == "«CRM_TOKEN» Globex «API_URL»"
    assert plan_import(root / ".env", store).settings == {"CLIENT"}


def test_a_setting_stays_readable_though_its_file_is_left_in_place(root, store):
    write_files(root, {".env": f"REPORT={KEY}\n"})
    apply_import(plan_import(root / ".env", store), store, ["REPORT"])
    assert redactor_for(store, root).redact(KEY) == KEY


@pytest.mark.parametrize(
    ("options", "typed", "exit_code", "in_default", "profile"),
    [
        (["--yes"], "", 1, "theirs", "default"),
        ([], "", 2, "theirs", "default"),
        ([], "\n\n", 1, "theirs", "default"),
        ([], "\nr\n", 0, KEY, "default"),
        ([], "\np\nglobex\n", 0, "theirs", "globex"),
    ],
)
def test_a_different_value_is_replaced_only_on_request(root, store, options, typed, exit_code, in_default, profile):
    store.set({"CRM_TOKEN": "theirs"})
    assert gcontext("secrets", "import", ".env", *options, cwd=root, stdin=typed).returncode == exit_code
    assert (store.values()["CRM_TOKEN"], store.at(root).profile) == (in_default, profile)
    assert exit_code or store.at(root).values() == VALUES


def test_a_value_that_would_arrive_cut_is_skipped_by_its_line(root, store):
    write_files(root, {".env": f"A_TOKEN={KEY} #x1\nB=1\nmy-name=2\nC_TOKEN='{KEY}\n"})
    plan = plan_import(root / ".env", store)
    assert (plan.values, [line[:6] for line in plan.skipped]) == ({"B": "1"}, [".env:1", ".env:3", ".env:4"])
    assert KEY not in plan.table() + repr(plan)


def test_a_variable_of_the_shell_is_not_stored(root, store):
    write_files(root, {".env": "PATH=/opt/bin:${PATH}\nCLIENT=Globex\n"})
    plan = plan_import(root / ".env", store)
    assert plan.values == {"CLIENT": "Globex"}
    assert plan.skipped == [".env:1: Runs take PATH from your shell, so it is not stored."]
