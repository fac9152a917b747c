"""What a run gets from the `env:` of its manifests."""

import pytest

from tests.support.runs import fake_value, packages, shared_packages, write_store  # noqa: F401 - some are fixtures
from tests.support.scratch import gcontext, write_files

SHOW = "import os; print(os.environ['CLIENT'], os.environ['LOOKBACK'])"
FILES = {
    "_secret-names.yaml": "",
    "module.yaml": "description: Use: this\nenv:\n  CLIENT: Globex\n  LOOKBACK: 1000\n",
    "show.py": SHOW,
    "eu/module.yaml": "env:\n  CLIENT: Globex Europe\n",
    "eu/show.py": SHOW,
}


@pytest.mark.parametrize(
    ("arguments", "variables", "printed"),
    [
        (["run", "show.py"], {}, "Globex 1000"),
        (["run", "eu/show.py"], {}, "Globex Europe 1000"),
        (["run", "--module", "eu", "-c", SHOW], {}, "Globex Europe 1000"),
        (["run", "show.py"], {"LOOKBACK": "7"}, "Globex 7"),
        (["shell", "echo $CLIENT $LOOKBACK"], {}, "Globex 1000"),
    ],
)
def test_settings_are_given_and_shown(tmp_path, arguments, variables, printed):
    done = gcontext(*arguments, cwd=write_files(tmp_path, FILES), env=variables)
    assert (done.stdout, done.returncode) == (f"{printed}\n", 0), done.stderr


def test_a_stored_value_wins(tmp_path, home):
    write_store(home, CLIENT=fake_value())
    assert gcontext("run", "show.py", cwd=write_files(tmp_path, FILES)).stdout == "«CLIENT» 1000\n"


def test_a_credential_among_them_is_hidden(tmp_path):
    write_files(tmp_path, FILES | {"module.yaml": f"env:\n  ACME_TOKEN: {fake_value()}\n"})
    assert gcontext("run", "-c", "import os; print(os.environ['ACME_TOKEN'])", cwd=tmp_path).stdout == "«ACME_TOKEN»\n"


def test_a_run_stops_where_settings_cannot_be_read(tmp_path):
    write_files(tmp_path, FILES | {"module.yaml": "env:\n  CLIENT: 'Globex\n  LOOKBACK: 1000\n"})
    assert "module.yaml:2: this is not valid YAML" in gcontext("run", "show.py", cwd=tmp_path).stderr
