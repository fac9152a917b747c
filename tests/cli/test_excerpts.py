"""No finding, and no line that is shown with one, holds a secret."""

import subprocess

import pytest

from tests.support.fakes import fill
from tests.support.scratch import EXECUTABLE, write_files

KEY = fill("<<an:12>>_<<an:12>>", 1)
WEAK = "quiet otters"


def checked(tmp_path, files, *options):
    root = write_files(tmp_path / "work", {"_types.md": "", **files})
    return subprocess.run([*EXECUTABLE, "check", *options], cwd=root, capture_output=True, text=True).stdout


@pytest.mark.parametrize("source", ["store", "keychain", "environment", ".env"])
@pytest.mark.parametrize("style", ["text", "json"])
def test_a_value_is_hidden_wherever_it_is_kept(tmp_path, home, monkeypatch, source, style):
    entries = f"A_KEY={KEY}\nA_PASSWORD='{WEAK}'\n"
    files = {
        "m/module.yaml": f"dependencies:\n  - {KEY}==1  # {WEAK}\n",
        "m/a.py": f'# /// script\n# dependencies = ["{KEY}==2"]\n# ///\n'
        f'import os\nprint(os.environ["CRM_API_KEY"], "{WEAK}")  # {KEY}\n',
    }
    if source == "environment":
        monkeypatch.setenv("A_KEY", KEY)
        monkeypatch.setenv("A_PASSWORD", WEAK)
    elif source == "keychain":
        monkeypatch.setenv("GCONTEXT_SECRET_BACKEND", "keychain")
        write_files(home, {".gcontext/.env": "A_KEY=''\nA_PASSWORD=''\n"})
    elif source == "store":
        write_files(home, {".gcontext/.env": entries})
    else:
        files[".env"] = entries
    shown = checked(tmp_path, files, "--format", style)
    assert "«" in shown or "\\u00ab" in shown  # A message has quoted the dependency.
    assert not [piece for piece in [*KEY.split("_"), WEAK] if piece.lower() in shown.lower()]
    assert style == "json" or 'print(os.environ["CRM_API_KEY"], "••••••••••••")' in shown
