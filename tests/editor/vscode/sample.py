"""The workspace that the VS Code tests open. Only BILLING_API_KEY has a value."""

from tests.support.fakes import fill

KEY = fill("<<an:32>>")

INVOICES = '''\
"""List a customer's invoices. Read-only."""

import os
import sys

if len(sys.argv) < 2:
    print("Usage: invoices <customer>")
    sys.exit(1)
key = os.environ["BILLING_API_KEY"]
print("# Invoices of", sys.argv[1:], "with a key of length", len(key))
'''

GREET = '''\
# /// script
# dependencies = []
# ///
"""Greet someone. Read-only."""

import sys

if len(sys.argv) < 2:
    print("Usage: greet <name>")
    sys.exit(1)
print("Hello,", sys.argv[1])
'''

GREET_COMMAND = """\
---
description: Greet someone
---

Greet {{input}}.

Call `tool_run_script(path="/_commands/greet.py", args=["<input>"])`.

Relay the output verbatim, outside a code block. If the script fails, repair it and save the repair.
"""

WORKSPACE = {
    "gcontext-ls.toml": "connector = true\n",
    "_secret-names.yaml": "BILLING_API_KEY: Read-only key of the billing service\nCRM_ACCESS_TOKEN: Opens the CRM\n",
    "_commands/greet.md": GREET_COMMAND,
    "_commands/greet.py": GREET,
    "billing/module.yaml": "description: Invoices\ndependencies:\n  - six>=1.16\nsecrets:\n  - BILLING_API_KEY\n",
    "billing/invoices.py": INVOICES,
}
