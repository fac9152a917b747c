"""Our header and manifest rules against the real connector.

The connector's own `run_script` runs in its own interpreter. Files come from memory and not from the cloud, and the
command that it would start is recorded. What a file means is read by tomli and PyYAML, not by our parsers.
"""

import json
import os
import re
import subprocess

import pytest
import tomli
import yaml
from packaging.requirements import InvalidRequirement, Requirement

from gcontext_ls.formats.header.edits import header_edits, render_header
from gcontext_ls.formats.header.parser import parse_header
from gcontext_ls.formats.manifest.edits import add_item
from gcontext_ls.formats.manifest.parser import parse_manifest
from gcontext_ls.rules.fixing import fix_text
from gcontext_ls.text import apply_edits
from tests.support.formats import AWKWARD, BODY, PLAIN, WITH_EXTRAS, fenced, generated, valid_manifest, valid_script
from tests.support.rules import findings
from tests.support.scratch import TOOLS

SCRIPT, MANIFEST = "m/s.py", "m/module.yaml"
DRIVER = """
import json, sys, server

def read_file(path):
    if path[1:] not in files:
        raise ValueError("no such file")
    return {"content": files[path[1:]]}

server.read_file, server._run = read_file, lambda command: command
commands = []
for script, files in json.load(sys.stdin):
    commands.append(server.run_script(path="/" + script))
json.dump(commands, sys.stdout)
"""


def commands_for(runs):
    done = subprocess.run(
        [TOOLS / "connector/bin/python", "-I", "-c", DRIVER],
        input=json.dumps(runs),
        env=os.environ | {"GCONTEXT_API_URL": "http://127.0.0.1:9"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


def installed_from(path, texts, script=SCRIPT):
    """For each text, what the connector passes to `uv run --with`."""
    commands = commands_for([(script, {script: BODY, path: text}) for text in texts])
    return [demands(command[3:-3:2]) for command in commands]


def demands(texts):
    """What some requirements ask for, however their bounds are split between entries."""
    found = set()
    for text in texts:
        try:
            each = Requirement(text.strip())
        except InvalidRequirement:
            found.add(f"invalid: {text}")
            continue
        found |= {(each.name, *sorted(each.extras), each.url, each.marker, bound) for bound in each.specifier or [""]}
    return found


def meaning(path, text):
    if path == SCRIPT:
        block = re.search(r"(?m)^# /// script\r?\n((?:#.*\n)*)# ///\r?$", text)[1]
        return demands(tomli.loads(re.sub(r"(?m)^# ?", "", block)).get("dependencies", []))
    listed = (yaml.safe_load(text) or {}).get("dependencies") or []
    return demands([listed] if isinstance(listed, str) else listed)


# A manifest in braces, a merge key, or a line that only looks like the key.
MENDED_BY_HAND = re.compile(r"\{|dependencies: none|jobs:\s+dependencies")


def after_fixes(path, text):
    """With the fixes that wait for the user too."""

    def check(current):
        found = warnings(path, current)
        return [each._replace(fixes=[fix._replace(automatic=True) for fix in each.fixes]) for each in found]

    return fix_text(text, check)


def warnings(path, text):
    return findings(text, path, {"m/info.md": ""}, only=("connector-", "manifest-wrong-type"))


def comments(text):
    return sorted(re.findall(r"note \d", text))


def other_keys(text):
    return {key: value for key, value in (yaml.safe_load(f"{text}\n") or {}).items() if key != "dependencies"}


@pytest.mark.parametrize(("path", "make"), [(SCRIPT, valid_script), (MANIFEST, valid_manifest)])
def test_we_warn_exactly_when_its_reading_differs(path, make):
    texts = generated(make, 3000)
    differs = [read != meaning(path, text) for text, read in zip(texts, installed_from(path, texts), strict=True)]
    assert [text for text, wrong in zip(texts, differs, strict=True) if wrong != bool(warnings(path, text))] == []
    assert 500 < sum(differs) < 2500


@pytest.mark.parametrize(
    ("path", "texts"),
    [
        (SCRIPT, generated(valid_script, 2000, requirements=PLAIN + AWKWARD)),
        (MANIFEST, [text for text in generated(valid_manifest, 2000) if not MENDED_BY_HAND.search(text)]),
    ],
    ids=["headers", "manifests"],
)
def test_after_the_fix_it_reads_the_file_rightly(path, texts):
    mended = [after_fixes(path, text) for text in texts]
    for before, after, read in zip(texts, mended, installed_from(path, mended), strict=True):
        assert read == meaning(path, before) == meaning(path, after), before
        assert warnings(path, after) == [], before
        assert comments(after) == comments(before)
        assert path == SCRIPT or other_keys(after) == other_keys(before)


def test_it_reads_the_headers_that_we_write():
    lists = [[each] for each in PLAIN + AWKWARD] + [[], PLAIN + AWKWARD]
    texts = [render_header(each) + BODY for each in lists]
    assert installed_from(SCRIPT, texts) == [demands(each) for each in lists]


def test_it_reads_the_headers_that_we_edit():
    wanted = ["zeta>=1,<2; os_name == 'posix'", "eta"]
    texts = [BODY, *(text for text in generated(valid_script, 500) if "#///script" not in text)]
    edited = [apply_edits(text, header_edits(text, parse_header(text), wanted)) for text in texts]
    for before, after, read in zip(texts, edited, installed_from(SCRIPT, edited), strict=True):
        assert read == meaning(SCRIPT, after) == demands(wanted), before
        assert comments(after) == comments(before)


@pytest.mark.parametrize("added", ["zeta", "zeta[a,b]>=1,<2; os_name == 'posix'"])
def test_it_reads_the_items_that_we_add(added):
    decoy = re.compile(r"dependencies: (none|\[\]\s)|nested|^\W*  \S")
    texts = [
        text
        for text in generated(valid_manifest, 1000)
        if not warnings(MANIFEST, text) and not decoy.search(text) and "{" not in text
    ]
    edited = [apply_edits(text, add_item(parse_manifest(text), "dependencies", added)) for text in texts]
    for before, after, read in zip(texts, edited, installed_from(MANIFEST, edited), strict=True):
        assert read == meaning(MANIFEST, after) == meaning(MANIFEST, before) | demands([added]), before
    assert len(texts) > 200


@pytest.mark.parametrize("requirement", WITH_EXTRAS)
def test_extras_work_once_they_are_moved_to_the_manifest(requirement):
    text = fenced(f'dependencies = ["{requirement}", "gamma"]') + BODY
    [[fix]] = [finding.fixes for finding in warnings(SCRIPT, text)]
    files = {SCRIPT: apply_edits(text, fix.edits), MANIFEST: apply_edits("", fix.elsewhere[0].edits)}
    [command] = commands_for([(SCRIPT, files)])
    assert command[3:-3:2] == [requirement, "gamma"]


@pytest.mark.parametrize(
    ("path", "script"),
    [
        (MANIFEST, SCRIPT),
        (MANIFEST, "m/scripts/s.py"),
        ("m/module.yml", SCRIPT),
        ("m/Module.yaml", SCRIPT),
        ("m/inner/module.yaml", "m/inner/s.py"),
        ("module.yaml", "s.py"),
    ],
)
def test_we_warn_exactly_when_it_overlooks_a_manifest(path, script):
    text = "dependencies:\n  - alpha\n"
    [read] = installed_from(path, [text], script)
    assert bool(warnings(path, text)) == (read != demands(["alpha"]))


@pytest.mark.parametrize("toml", ['requires-python = ">=3.99"', '[tool.uv]\nexclude-newer = "2001-01-01"'])
def test_we_warn_of_the_settings_that_it_drops(toml):
    text = fenced(f'dependencies = ["alpha"]\n{toml}') + BODY
    assert commands_for([(SCRIPT, {SCRIPT: text})]) == [["uv", "run", "--with", "alpha", "python", "-c", text]]
    assert [finding.severity for finding in warnings(SCRIPT, text)] == ["warning"]
