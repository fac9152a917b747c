"""A consultant's folder as it is before gcontext-ls: 13 scripts, a helper, a `.env` and a `requirements.txt`."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.fakes import fill
from tests.support.scratch import write_files

HELPERS = '''\
"""What the scripts share."""
import os

import requests
from dotenv import load_dotenv

load_dotenv()


def need(name):
    if not os.getenv(name):
        raise SystemExit(f"Set {name} in .env")
    return os.environ[name]


def api(path, **params):
    headers = {"Authorization": f"Bearer {os.environ['BILLING_API_KEY']}"}
    reply = requests.get(os.environ["API_BASE"] + path, headers=headers, params=params, timeout=30)
    reply.raise_for_status()
    return reply.json()
'''
SCRIPTS = {
    "open_invoices.py": '''\
"""List the open invoices as CSV."""
import csv
import os
import sys

from helpers import api

out = csv.writer(sys.stdout, lineterminator="\\n")
for invoice in api("/invoices", days=os.getenv("LOOKBACK", "30")):
    out.writerow([os.environ["CLIENT"], os.environ["LOOKBACK"], invoice["id"], invoice["total"]])
''',
    "revenue.py": """\
from helpers import api

print("Revenue:", sum(invoice["total"] for invoice in api("/invoices")))
""",
    "find_invoice.py": '''\
"""Show one invoice."""
import argparse

import helpers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("id")
wanted = parser.parse_args().id
print([each for each in helpers.api("/invoices") if each["id"] == wanted])
''',
    "invoice_table.py": """\
from tabulate import tabulate

from helpers import api


def main():
    print(tabulate(api("/invoices"), headers="keys", tablefmt="github"))


if __name__ == "__main__":
    main()
""",
    "export_yaml.py": """\
import sys

import yaml

from helpers import api

yaml.safe_dump(api("/invoices"), sys.stdout)
""",
    "all_pages.py": """\
from helpers import api

rows = []
for page in range(1, 4):
    rows += api("/invoices", page=page)
print(len(rows), "rows")
""",
    "crm_contacts.py": """\
import os

import requests

from helpers import need

reply = requests.get(os.environ["API_BASE"] + "/contacts", headers={"X-Token": need("CRM_TOKEN")}, timeout=30)
print(len(reply.json()), "contacts")
""",
    "health.py": """\
import os

import requests
from dotenv import load_dotenv

load_dotenv()
for path in ("/invoices", "/contacts"):
    try:
        print(path, requests.get(os.environ["API_BASE"] + path, timeout=5).status_code)
    except requests.RequestException as error:
        print(path, "is down:", type(error).__name__)
""",
    "send_digest.py": '''\
"""Send the day's totals to the team's channel."""
import os

import requests
from dotenv import load_dotenv

load_dotenv()
headers = {"Authorization": "Bearer " + os.environ["CHAT_BOT_TOKEN"]}
requests.post(os.environ["API_BASE"] + "/messages", json={"text": "All is well"}, headers=headers, timeout=30)
''',
    "overdue.py": """\
import sys

from helpers import api

limit = int(sys.argv[1]) if len(sys.argv) > 1 else 100
print(*(each["id"] for each in api("/invoices") if each["total"] > limit))
""",
    "whoami.py": """\
import os

print("Working for", os.environ["CLIENT"], "from", os.environ["HOME"])
print("Billing key is", "set" if os.getenv("BILLING_API_KEY") else "missing")
""",
    "load_sqlite.py": """\
import sqlite3

from helpers import api

with sqlite3.connect(":memory:") as db:
    db.execute("create table invoices (id, total)")
    for each in api("/invoices"):
        db.execute("insert into invoices values (?, ?)", (each["id"], each["total"]))
    print(db.execute("select count(*) from invoices").fetchone()[0], "loaded")
""",
    "count_lines.py": """\
from pathlib import Path

print(sum(len(file.read_text().splitlines()) for file in Path(__file__).parent.glob("*.py")), "lines")
""",
}
REQUIREMENTS = (
    "# What the scripts need\nrequests>=2.31,<3\npython-dotenv==1.0.1  # for .env\nPyYAML>=6\ntabulate==0.9.0\n"
)


def write_loose_folder(folder, address="http://127.0.0.1:9", client="Globex"):
    """Gives the secrets in its `.env`."""
    secrets = {name: fill("<<an:32>>") for name in ("BILLING_API_KEY", "CRM_TOKEN", "CHAT_BOT_TOKEN")}
    values = secrets | {"API_BASE": address, "CLIENT": client, "LOOKBACK": "1000"}
    env = "".join(f"{name}={value}\n" for name, value in values.items())
    write_files(folder, SCRIPTS | {"helpers.py": HELPERS, "requirements.txt": REQUIREMENTS, ".env": env})
    return secrets


@contextmanager
def billing_service():
    """Gives its address, and the `Authorization` of each request."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps([{"id": "in-1", "total": 250}]).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", seen
        server.shutdown()
