from importlib import metadata

import pytest

from gcontext_ls.formats.header.edits import render_header
from gcontext_ls.formats.requirements import canonical_name
from gcontext_ls.rules.engine import check_source
from gcontext_ls.semantic import packages
from gcontext_ls.text import apply_edits
from tests.support import rules

PATH = "crm/job.py"
UNDECLARED = "script-undeclared-import"


def script(code, *dependencies):
    return render_header(dependencies) + code + "\n"


def underlined(text, only, files=None, path=PATH):
    return [span for _, span in rules.marked(text, path, files or {}, only=only)]


@pytest.mark.parametrize(
    ("code", "dependencies"),
    [
        ("import os, json.decoder\nfrom __future__ import annotations\nimport compression.zstd", []),
        ("import yaml", ["PyYAML>=6"]),
        ("from PIL import Image\nfrom dateutil.tz import UTC", ["pillow", "python_dateutil"]),
        ("import requests, urllib3", ["stripe==11.*"]),
        ("from botocore.exceptions import ClientError", ["boto3"]),
        ("from google.oauth2 import service_account", ["google-api-python-client"]),
        ("import psycopg2", ["psycopg2-binary; (python_version > '3')"]),
        ("import h2, psycopg_pool", ["httpx[http2]", "psycopg[binary,pool]"]),
        ("from google.cloud import storage\nimport google.auth", ["google-cloud-storage"]),
        ("from google.cloud import logging\nimport google.auth", ["google-cloud-logging"]),
        ("import acme", ["acme-python-sdk"]),
        ("import unlike", ["some-package"]),
        ("import acme, requests", ["acme"]),
        ("from agents import Agent", ["openai-agents"]),
        ("import openai, agents.mcp, pydantic, mcp", ["openai-agents"]),
        ("import litellm, openai", ["litellm"]),
        ("import discord", ["py-cord"]),
        ("try:\n    import yaml\nexcept ImportError:\n    yaml = None", []),
        ("try:\n    import ujson as json\nexcept (OSError, ModuleNotFoundError):\n    import simplejson", []),
        ("with suppress(ImportError):\n    import rich", []),
        ("if TYPE_CHECKING:\n    import pandas", []),
        ("if sys.platform == 'win32':\n    import win32api", []),
        ("text = '''\nimport yaml\n'''", []),
        ("import yaml", ["not a requirement!"]),
    ],
)
def test_provided(code, dependencies):
    assert underlined(script(code, *dependencies), UNDECLARED) == []


@pytest.mark.parametrize(
    ("code", "dependencies", "spans", "severity"),
    [
        ("import os, yaml as y\nimport yaml.nodes", [], ["yaml"], "warning"),
        ("'\N{ROCKET}'; from bs4.element import Tag", ["requests"], ["bs4.element"], "warning"),
        ("def f():\n    import mystery", ["httpx"], ["mystery"], "warning"),
        ("try:\n    import yaml\nexcept ImportError:\n    sys.exit('no')", [], ["yaml"], "warning"),
        ("try:\n    import yaml\nexcept KeyError:\n    pass", [], ["yaml"], "warning"),
        ("from google.cloud import storage", ["google-auth"], ["google.cloud"], "warning"),
        ("import yaml", ["psycopg[binary]"], ["yaml"], "warning"),
        ("import acme, stripe", ["acme"], ["stripe"], "warning"),
    ],
)
def test_not_provided(code, dependencies, spans, severity):
    text = script(code, *dependencies)
    found = rules.findings(text, PATH, {}, only=UNDECLARED)
    assert [(each.span.of(text), each.severity) for each in found] == [(span, severity) for span in spans]


def test_manifests_from_the_top_folder_down_provide():
    files = {"crm/module.yaml": "dependencies:\n  - pyyaml\n", "crm/a/module.yaml": "dependencies:\n  - six\n"}
    assert underlined("import yaml, six, rich\n", UNDECLARED, files, "crm/a/job.py") == ["rich"]


def test_modules_that_a_command_names_provide():
    files = {
        "crm/module.yaml": "dependencies:\n  - pyyaml\n",
        "_commands/a.md": 'tool_run_script(path="/_commands/a.py", modules=["crm"])',
    }
    assert underlined(script("import yaml"), UNDECLARED, files, "_commands/a.py") == []


def test_nothing_outside_a_workspace():
    assert rules.marked("import yaml, sys\nload_dotenv()\nprint(__file__, sys.argv[1])\n") == []


def test_the_built_environment_has_the_last_word():
    source = rules.source_of(script("import requests, oddname, yaml", "acme"), PATH, {})
    source.installed.set({"oddname": "acme", "requests": "requests"})
    found = [each for each in check_source(source) if each.code in (UNDECLARED, "script-unused-dependency")]
    assert [(each.span.of(source.text), each.severity) for each in found] == [("yaml", "warning")]


def test_can_be_added_to_either_file():
    manifest = "dependencies:\n  - six\n"
    (finding,) = rules.findings("import yaml\r\n", PATH, {"crm/module.yaml": manifest}, only=UNDECLARED)
    header, module = finding.fixes
    assert apply_edits("import yaml\r\n", header.edits) == script("\nimport yaml", "pyyaml").replace("\n", "\r\n")
    assert apply_edits(manifest, module.elsewhere[0].edits) == manifest + "  - pyyaml\n"


@pytest.mark.parametrize("code", ["import mystery", "import google", "from google.cloud import mystery"])
def test_no_name_is_guessed(code):
    (finding,) = rules.findings(script(code), PATH, {}, only=UNDECLARED)
    assert finding.fixes == ()


def test_namespace_packages_are_told_apart():
    code = "from google.cloud import storage, bigquery"
    assert rules.fixed(script(code), PATH, {}) == script(code, "google-cloud-storage", "google-cloud-bigquery")


@pytest.mark.parametrize(("name", "distribution"), [("yaml", "pyyaml"), ("PIL", "pillow"), ("sklearn", "scikit-learn")])
def test_an_import_name_in_the_header_is_replaced(name, distribution):
    assert rules.fixed(script(f"import {name}", name), PATH, {}) == script(f"import {name}", distribution)


@pytest.mark.parametrize(
    ("requirement", "plain"),
    [
        ("psycopg[binary, pool]==3.2.1", ["psycopg==3.2.1", "psycopg-binary==3.2.1", "psycopg-pool"]),
        ("PyJWT[crypto]>=2; os_name == 'nt'", ["PyJWT>=2; os_name == 'nt'", "cryptography; os_name == 'nt'"]),
        ("httpx[http2,other]", ["httpx[http2,other]"]),
        ("httpx[http2] @ https://example.com/a.whl", ["httpx[http2] @ https://example.com/a.whl"]),
    ],
)
def test_extras_as_plain_packages(requirement, plain):
    assert packages.without_extras(requirement) == plain


def test_table_agrees_with_what_is_installed_here():
    table = packages.known_packages()
    installed = [(top, canonical_name(names[0])) for top, names in metadata.packages_distributions().items()]
    known = {name for _, name in installed if name in table}
    assert len(known) > 10
    for name in known:
        assert any(packages.may_provide(name, top) for top, owner in installed if owner == name), name


@pytest.mark.parametrize(
    ("code", "dependencies", "unused"),
    [
        ("import yaml", ["pyyaml", "rich>=13"], ["rich>=13"]),
        ("print(1)", ["some-package"], ["some-package"]),
        ("import pandas", ["pandas", "openpyxl", "numpy"], []),
        ("import sqlalchemy", ["sqlalchemy", "psycopg2-binary"], []),
        ("import botocore", ["boto3"], []),
        ("import plotly.express", ["plotly", "pandas"], []),
        ("import marimo", ["marimo", "duckdb", "sqlglot", "pyarrow"], []),
        ("import streamlit, requests", ["streamlit", "requests", "openpyxl"], []),
        ("import sklearn", ["scikit-learn", "pyarrow"], []),
        ("import subprocess", ["ruff", "pyyaml"], []),
        ("import requests", ["requests", "pandas"], ["pandas"]),
        ("import pandas", ["pandas", "stripe"], ["stripe"]),
        ("import unlike", ["some-package"], []),
        ("importlib.import_module('yaml')", ["pyyaml"], []),
        ("try:\n    import rich\nexcept ImportError:\n    pass", ["rich"], []),
        ("def f(:\n    import rich", ["rich"], []),
    ],
)
def test_unused(code, dependencies, unused):
    assert underlined(script(code, *dependencies), "script-unused") == unused


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import yaml, mystery\n", "import yaml, mystery\n"),
        ("#!/usr/bin/env python\nprint(1)\n", "#!/usr/bin/env python\n" + script("\nprint(1)")),
        ("\ufeffprint(1)\r\n", script("\nprint(1)").replace("\n", "\r\n")),
    ],
)
def test_command_script_without_header(before, after):
    errors = [each.code for each in rules.findings(before, "_commands/a.py", {}) if each.severity == "error"]
    assert errors == ["command-script-without-header"]
    assert rules.fixed(before, "_commands/a.py", {}) == after


@pytest.mark.parametrize(
    ("code", "files", "spans"),
    [
        ("import helpers", ["crm/helpers.py"], ["helpers"]),
        ("from lib.api import get", ["crm/lib/api.py"], ["lib.api"]),
        ("from . import helpers\nfrom ..x import y", [], [".", "..x"]),
        ("from billing.client import get", ["billing/client.py", "billing/module.yaml"], ["billing.client"]),
        ("from github.api import get", ["github/api.py", "github/module.yaml"], ["github.api"]),
        ("import github", ["crm/github.py"], ["github"]),
        ("import unittest, helpers", ["crm/helpers.py"], []),
        ("import json", ["crm/json.py"], []),
        ("try:\n    import helpers\nexcept ImportError:\n    pass", ["crm/helpers.py"], []),
    ],
)
def test_sibling_import_gets_one_finding(code, files, spans):
    found = rules.marked(code + "\n", PATH, dict.fromkeys(files, ""))
    assert found == [("connector-sibling-import", span) for span in spans]


@pytest.mark.parametrize("path", ["stripe/stripe.py", "stripe/list.py", "top.py"])
def test_a_module_named_after_its_package_is_no_sibling(path):
    files = {"stripe/module.yaml": "", "stripe/stripe.py": "", "stripe/list.py": ""}
    assert rules.marked(script("import stripe", "stripe>=11"), path, files) == []


@pytest.mark.parametrize(
    "toml", ['dependancies = ["rich>=1"]', '[project]\n# dependencies = ["rich>=1"]', 'dependencies = {rich = ">=1"}']
)
def test_a_list_that_is_astray_in_the_header_is_not_also_an_undeclared_import(toml):
    text = f"# /// script\n# {toml}\n# ///\nimport rich\n"
    assert underlined(text, UNDECLARED) == []
    assert rules.fixed(text, PATH, {}) == rules.fixed(text, PATH, {}, only="header-")


@pytest.mark.parametrize("manifest", ["dependancies:\n  - rich\n", "dependencies:\n  - rich: 13\n"])
def test_nor_is_one_in_a_manifest(manifest):
    assert underlined("import rich\n", UNDECLARED, {"crm/module.yaml": manifest}) == []


def test_a_known_extra_in_a_header_can_be_spelt_out():
    text = script("import httpx", "httpx[http2]>=0.27")
    (finding,) = rules.findings(text, "_commands/a.py", {}, only="connector-")
    assert apply_edits(text, finding.fixes[0].edits) == script("import httpx", "httpx>=0.27", "h2")
