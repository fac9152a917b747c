"""Our command and script rules, and all that we generate, against the real connector.

The connector runs in its own interpreter, with files from memory in place of its cloud. What a command means is known
from how it was generated; what a script means is what Python does with it on disk.
"""

import itertools
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import uv
import yaml

from gcontext_ls.formats.snippets import SNIPPETS, expand
from gcontext_ls.workspace.folder import Workspace
from gcontext_ls.workspace.promotion import promote
from gcontext_ls.workspace.saving import save_script
from gcontext_ls.workspace.starter import init_workspace
from tests.support import commands, rules
from tests.support.agent import OUTSIDE_OUR_PROJECT
from tests.support.scratch import REPOSITORY, TOOLS, write_files

TYPED = "ada@example.com"
DRIVER = f"""
import asyncio, json, os, sys, server

def rpc(fn, path="", **others):
    if fn == "all_files":
        return ["/" + name for name in files]
    if path[1:] not in files:
        raise ValueError("no such file")
    return {{"content": files[path[1:]]}}

async def prompts():
    listed = await server._list_prompts()
    built_in = [each.name for each in await server.server.list_prompts()]
    found = {{}}
    for each in listed[len(built_in):]:
        body = (await server._get_prompt(each.name, {{"input": {TYPED!r}}})).messages[0].content.text
        found[each.name] = [each.description, bool(each.arguments), body, each.name in built_in]
    return found

def run(path, *args):
    try:
        done = server.run_script(path="/" + path, args=args)
    except OSError:
        return None
    return done["stdout"] if done["exit_code"] == 0 else None

server._rpc, server._report_crossing, server.APP_DIR = rpc, lambda *a, **k: None, os.getcwd()
answers = []
for files, call in json.load(sys.stdin):
    answers.append(run(*call) if call else asyncio.run(prompts()))
json.dump(answers, sys.stdout)
"""


class Reading(NamedTuple):
    description: str
    takes_input: bool
    body: str
    hides_built_in: bool = False


def ask_connector(jobs):
    """A job is some files, and a script with its arguments to run, or None to list the commands."""
    settings = {
        "GCONTEXT_API_URL": "http://127.0.0.1:9",  # Never reached: the driver replaces the transport.
        "PATH": f"{Path(uv.find_uv_bin()).parent}{os.pathsep}{os.environ['PATH']}",
        "UV_PYTHON": os.path.realpath(sys.executable),
    }
    done = subprocess.run(
        [TOOLS / "connector/bin/python", "-I", "-c", DRIVER],
        input=json.dumps(jobs),
        cwd=Path.home(),
        env=os.environ | settings | OUTSIDE_OUR_PROJECT,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


def normal(description, takes_input, body, hides_built_in=False):
    return Reading(" ".join(description.split()), takes_input, body.replace("\r\n", "\n").strip(), hides_built_in)


def readings(texts):
    return [normal(*found["find"]) for found in ask_connector([({commands.PATH: text}, None) for text in texts])]


def mostly(rng, usual, *others):
    return usual if rng.random() < 0.8 else rng.choice(others)


DESCRIPTIONS = ["Find a member", "Use: this one", 'Say "hello"', "'Tis Ada's \U0001f680", "a\\b or [c]", "50% off #1"]


def spelling_of(rng, value):
    first, rest = value.split(" ", 1)
    spellings = [
        json.dumps(value, ensure_ascii=False),
        yaml.safe_dump(value, default_style='"').strip(),
        "'" + value.replace("'", "''") + "'",
        json.dumps(value, ensure_ascii=False) + "  # a note",
        f">\n  {first}\n  {rest}",
        f"|- # a note\n    {value}",
    ]
    plain = [value, f"{value} # a note", f"{first}\n  {rest}", f"\n  {value}", f"  {value}\t"]
    is_plain_yaml = not any(mark in value for mark in (": ", " #", "'T"))
    assert all(yaml.safe_load(f"a: {each}")["a"].strip() == value for each in spellings + plain[:4] * is_plain_yaml)
    return mostly(rng, value, *spellings, *plain * is_plain_yaml)


def generated_command(seed):
    """Its text, and what it means."""
    rng = random.Random(seed)
    description = rng.choice(DESCRIPTIONS)
    key = mostly(rng, "description: ", "description : ", '"description": ')
    others = ["title: Find", "# a note", "", "argument:\n  description: The email", "help: |\n  description: none"]
    fields = [key + spelling_of(rng, description), *rng.sample(others, rng.choice([0, 0, 1, 2]))]
    rng.shuffle(fields)
    opener = mostly(rng, "---", "\ufeff---", "\n---", "--- ", "---\t", " ---")
    closer = mostly(rng, "---", "--- ", "----", "...")
    placeholder = mostly(rng, "{{input}}", "{{ input }}", "{{Input}}", "{{INPUT }}", "$1")
    extra = mostly(rng, "", " It costs $5.", "\n\n---\n\nNotes.")
    body = mostly(rng, "", "\n") + commands.command(front="", opening=f"Look up {placeholder} now.{extra}")
    text = "\n".join([opener, *fields, closer, body]).replace("\n", mostly(rng, "\n", "\r\n"))
    return text, normal(description, True, body.replace(placeholder, TYPED))


def test_we_warn_exactly_when_a_command_is_misread_and_the_fix_cures_it():
    texts, meanings = zip(*map(generated_command, range(1500)), strict=True)
    mended = [commands.fixed(text) for text in texts]
    misread = 0
    for text, meaning, before, fixed, after in zip(
        texts, meanings, readings(texts), mended, readings(mended), strict=True
    ):
        assert {code.partition("-")[0] for code, _ in commands.marked(text)} == (
            {"connector"} if before != meaning else set()
        ), text
        assert (after, commands.marked(fixed)) == (meaning, []), text
        assert fixed.count("# a note") == text.count("# a note")
        misread += before != meaning
    assert 300 < misread < 1200


def test_input_only_in_the_frontmatter():
    text = commands.command(front="---\ndescription: Find {{input}}\n---\n", opening="")
    assert commands.marked(text) == [("connector-placeholder", "{{input}}")]
    assert [each.takes_input for each in readings([text, commands.fixed(text)])] == [False, True]


def test_we_warn_exactly_when_a_name_or_place_misleads_it():
    names = ["find.md", "README.md", "readme.md", "check_secrets.md", "use_integration.md", "daily_overview.md"]
    names += ["check-secrets.md", "crm/find.md", "crm/README.md", "find.MD", "find.markdown"]
    listings = ask_connector([({f"_commands/{name}": commands.command()}, None) for name in names])
    for name, listed in zip(names, listings, strict=True):
        is_meant = "readme" not in name.lower()
        differs = bool(listed) != is_meant or any(Reading(*each).hides_built_in for each in listed.values())
        assert bool(commands.marked(commands.command(), f"_commands/{name}")) == differs, name


def test_we_warn_exactly_when_a_script_fails_there(tmp_path):
    path, others = "m/s.py", {"m/helper.py": "", "m/lib/deep.py": ""}
    bodies = [
        "import json",
        "import helper",
        "from lib import deep",
        "try:\n    import helper\nexcept ImportError:\n    pass",
        "import os\nos.path.dirname(__file__)",
        "import json\njson.__file__",
        "try:\n    __file__\nexcept NameError:\n    pass",
        "globals().get('__file__')",
    ]
    texts = [
        f"{start}{body}\nprint('ok')\n".replace("\n", newline)
        for body, start, newline in itertools.product(bodies, ["", "\ufeff"], ["\n", "\r\n"])
    ]
    for letter, size in itertools.product("a\u00e9", [128 * 1024 - 1, 128 * 1024]):
        text = "print('ok')\n#" + letter * (60_000 if letter != "a" else 0)
        texts.append(text + "-" * (size - len(text.encode())))
    mended = [rules.fixed(text, path, others, only="connector-") for text in texts]
    outputs = ask_connector([({**others, path: text}, [path]) for text in texts + mended])
    for text, output in zip(texts + mended, outputs, strict=True):
        write_files(tmp_path, {**others, path: text})
        assert subprocess.check_output([sys.executable, "-S", tmp_path / path]) == b"ok\n"
        assert bool(rules.findings(text, path, others, only="connector-")) == (output != "ok\n"), text[:200]
    assert not any(text.startswith("\ufeff") for text in mended)


def files_in(root):
    paths = [path for path in root.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return {path.relative_to(root).as_posix(): path.read_bytes().decode() for path in paths}


def assert_works(files, name, description, output):
    """The connector lists the command as we meant it, and runs its script."""
    listed, printed = ask_connector([(files, None), (files, [f"_commands/{name}.py", "ada"])])
    body = files[f"_commands/{name}.md"].split("---\n", 2)[2]
    assert normal(*listed[name]) == normal(description, True, body.replace("{{input}}", TYPED))
    assert output in printed
    assert [each for path, text in files.items() for each in rules.marked(text, path, files, only="connector-")] == []


def test_the_example():
    assert_works(
        files_in(REPOSITORY / "examples"), "find-member", "Find a member by name or email. Read-only.", "Okafor"
    )


def test_init(tmp_path):
    init_workspace(tmp_path)
    assert_works(files_in(tmp_path), "greet", "Greet someone by name. Read-only.", "Hello, ada")


def test_snippets():
    files = {
        "_commands/a.md": expand(SNIPPETS["command"]).replace("$TM_FILENAME_BASE", "a"),
        "_commands/a.py": expand(SNIPPETS["script"]),
        "m/module.yaml": expand(SNIPPETS["module"]),
        "m/a.py": "import httpx\nprint(httpx.__name__)\n",
    }
    assert_works(files, "a", "What this command shows", "# ada")
    assert ask_connector([(files, ["m/a.py"])]) == ["httpx\n"]


def test_saved_then_promoted(tmp_path, store):
    manifest = "dependencies:\n  - six>=1,<2\n  - idna; python_version >= '3' and (os_name != 'none')\n"
    workspace = Workspace(write_files(tmp_path, {"_types.md": "", "m/module.yaml": manifest}))
    code = "\ufeffimport sys, six, idna, tomli_w\r\nprint(six.__name__, sys.argv[1:])\r\n"
    saved = save_script(workspace, code, "scripts/show.py", ["m"], store=store)
    assert ask_connector([(files_in(tmp_path), ["scripts/show.py", "ada"])]) == ["six ['ada']\n"]
    promote(workspace, saved, store=store)
    assert_works(files_in(tmp_path), "show", "Show", "six ['ada']")


def test_any_description_survives_promotion(tmp_path, store):
    descriptions = [*DESCRIPTIONS, "> quoted", "'a'", "Ends:", "a # b", "--- x", "A\nB", "|"]
    workspace = Workspace(write_files(tmp_path, {"_types.md": "", "m/s.py": "print(1)\n"}))
    for index, description in enumerate(descriptions):
        promote(workspace, tmp_path / "m/s.py", name=f"c{index}", description=description, store=store)
    (listed,) = ask_connector([(files_in(tmp_path), None)])
    for index, description in enumerate(descriptions):
        in_yaml = next(yaml.safe_load_all((tmp_path / f"_commands/c{index}.md").read_text()))["description"]
        assert listed[f"c{index}"][0].strip() == in_yaml.strip() == " ".join(description.split())
