"""The extension is told of its own actions, and other clients of the terminal's."""

import json
import re

import pytest
from pygls.exceptions import JsonRpcException

from gcontext_ls.lsp.remedies import EDITOR_ACTIONS, for_editor
from tests.support.scratch import REPOSITORY


def test_each_named_command_is_one_of_the_extensions():
    commands = json.loads((REPOSITORY / "package.json").read_text())["contributes"]["commands"]
    named = re.findall("“gcontext: (.*?)”", " ".join(EDITOR_ACTIONS.values()))
    assert named
    assert set(named) <= {command["title"] for command in commands}


@pytest.mark.parametrize(
    ("message", "worded"),
    [
        ("Store it with `gcontext-ls secrets set A_KEY`.", "Store it with “gcontext: Set Secrets”."),
        ("`gcontext-ls push --delete` deletes `a`", "“gcontext: Push to Cloud, with Deletions” deletes “a”"),
        ("Run `gcontext-ls secrets backend`.", "Run “gcontext-ls secrets backend”."),
        ("A ``` fence and a lone `", "A ``` fence and a lone `"),
    ],
)
def test_wording(message, worded):
    assert for_editor(message) == worded


@pytest.mark.parametrize(
    ("extension", "sign_in", "set_it"),
    [(True, "“gcontext: Sign In”", "“gcontext: Set Secrets”"), (False, "`gcontext-ls login`", "`gcontext-ls secrets")],
)
async def test_errors_results_and_findings_are_worded_for_their_client(start, extension, sign_in, set_it):
    editor = await start(extension=extension)
    with pytest.raises(JsonRpcException, match=sign_in):
        await editor.execute("pull")
    assert sign_in in (await editor.execute("status"))["message"]
    findings = await editor.open("acme/s.py", 'import os\n\nos.environ["ACME_API_KEY"]\n')
    assert [finding for finding in findings if set_it in finding.message]
