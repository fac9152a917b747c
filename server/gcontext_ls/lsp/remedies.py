"""Words a message for the extension.

Every message carries its remedy as a terminal command in backticks, which survives being quoted by another message or
passed between processes. Here it becomes the editor's own action. The extension gives a button to each “gcontext: …”
that a message names, and offers to type any other command into a terminal.
"""

import re
from functools import lru_cache

from gcontext_ls.lsp.diagnostics import Diagnostic

# What follows `gcontext-ls`, and what does the same in the editor.
EDITOR_ACTIONS = {
    r"init": "“gcontext: Start a Workspace”",
    r"check": "The Problems panel",
    r"run": "“gcontext: Run”",
    r"promote": "“gcontext: Promote to Command…”",
    r"promote .* --update( --force)?": "the quick fix “Update the copy from the original”",
    r"promote .* --keep-repair": "the quick fix “Update the original from the copy”",
    r"secrets (setup|(set|register)( \w+)?( --plain)?)": "“gcontext: Set Secrets”",
    r"secrets (un)?seal( .*)?": "“gcontext: Set Secrets”",
    r"secrets use( .*)?": "“gcontext: Switch Profile”",
    r"secrets import( .*)?": "“gcontext: Import Secrets from .env”",
    r"login( --token)?": "“gcontext: Sign In”",
    r"pull": "“gcontext: Pull from Cloud”",
    r"pull --delete": "“gcontext: Pull from Cloud, with Deletions”",
    r"pull --restore": "“gcontext: Pull from Cloud, Restoring Deleted Files”",
    r"push": "“gcontext: Push to Cloud”",
    r"push --delete": "“gcontext: Push to Cloud, with Deletions”",
}
_CODE = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


@lru_cache(maxsize=1024)  # A file's findings are published again at each edit.
def for_editor(message: str) -> str:
    """The editor shows messages as plain text, so any other code in backticks is put in quotes."""
    return _CODE.sub(lambda code: _action_for(code[1]) or f"“{code[1]}”", message)


def diagnostic_for_editor(diagnostic: Diagnostic) -> Diagnostic:
    worded = diagnostic | {"message": for_editor(diagnostic["message"])}
    if related := diagnostic.get("relatedInformation"):
        worded["relatedInformation"] = [each | {"message": for_editor(each["message"])} for each in related]
    return worded


def _action_for(code: str) -> str | None:
    actions = (action for pattern, action in EDITOR_ACTIONS.items() if re.fullmatch(f"gcontext-ls {pattern}", code))
    return next(actions, None)
