import pytest

from gcontext_ls.formats.command.rendering import render_command
from gcontext_ls.semantic.interface import interface_of
from tests.support import rules

PARSER = "import argparse\np = argparse.ArgumentParser()\n"
GUARD = "import sys\nif len(sys.argv) {}:\n    sys.exit('Usage: s.py {}')\n"
TYPER = "import typer\napp = typer.Typer()\n"
USAGES = {
    "print(1)": "",
    "import sys\nprint(sys.argv[0], 'sys.argv[1]')": "",
    "def f(argv):\n    return argv[1]": "",
    "import sys\nEMAIL = sys.argv[1].strip()\ndays = int(sys.argv[2])": "<email> <days>",
    "import sys\ndef f():\n    _, customer, amount = sys.argv": "<customer> <amount>",
    "import sys\ncustomer, amount = sys.argv[1:3]": "<customer> <amount>",
    "import sys\nwho, *files = sys.argv[1:]": "<who> [<files>...]",
    "import sys\nwho = sys.argv[1]\ndays = int(sys.argv[2]) if len(sys.argv) > 2 else 7": "<who> [<days>]",
    "from sys import argv\nwho = argv[1] if len(argv) > 1 else 'all'": "[<who>]",
    "import sys\nfor path in sys.argv[1:]:\n    print(path)": "[<arguments>...]",
    "import sys\nif '--all' in sys.argv:\n    print(1)": "[--all]",
    "import sys\ndef main(args):\n    who = args[0]\n    day = args[1]\nmain(sys.argv[1:])": "<who> <day>",
    GUARD.format("!= 3", "<customer> <amount>") + "charge(sys.argv[1], sys.argv[2])": "<customer> <amount>",
    GUARD.format("< 3 or '-h' in sys.argv", "A B") + "a = sys.argv[1]\nb = sys.argv[2]": "<a> <b>",
    GUARD.format("not in (2, 3)", "A [B]") + "a = sys.argv[1]\nb = sys.argv[2] if sys.argv[2:] else 1": "<a> [<b>]",
    GUARD.format("< 2", "<name or email>") + "text = ' '.join(sys.argv[1:])": "<name or email>",
    GUARD.format("< 2", "<id>...") + "ids = [int(each) for each in sys.argv[1:]]": "<id>...",
    "import sys\ntry:\n    a, b = sys.argv[1:]\nexcept ValueError:\n    sys.exit('usage')": "<a> <b>",
    "import sys\ndef run(args):\n    a, b = args\nrun(sys.argv[1:])": "<a> <b>",
    "import sys\ndef main(argv):\n    args = argv[1:]\n    a = args[0]\nmain(sys.argv)": "<a>",
    "import sys\ndef main(argv=None):\n    argv = sys.argv[1:] if argv is None else argv\n    if len(argv) != 2:\n"
    "        return print('usage')\n    a, b = argv": "<a> <b>",
    "import sys\nfiles = sys.argv[1:] or ['a.csv']": "[<arguments>...]",
    "import sys\na = sys.argv.pop(1)\nb = sys.argv.pop(1)": "[<arguments>...]",
    "import fileinput\nprint(*fileinput.input())": "[<arguments>...]",
    "import sys, lib\nlib.main(sys.argv[1:])": "[<arguments>...]",
    "import sys\nfrom lib import main\nmain(sys.argv[1:])": "[<arguments>...]",
    "import sys\nargs = [a for a in sys.argv[1:] if a != '-n']\nUSAGE = 'Usage: s <a> <b> [-n]'": "<a> <b>...",
    PARSER + "p.parse_args()": "",
    PARSER + "p.add_argument('-d', '--days')\np.add_argument('who')": "<who> [--days <days>]",
    PARSER + "p.add_argument('a', nargs='?')\np.add_argument('-b', required=True)": "[<a>] -b <b>",
    PARSER + "p.add_argument('ids', nargs='+')\np.add_argument('--all', action='store_true')": "<ids>... [--all]",
    PARSER + "p.add_argument('--format', choices=['md', 'csv'])": "[--format {md|csv}]",
    PARSER + "p.add_argument(f'--{name}')": "[<arguments>...]",
    PARSER + "s = p.add_subparsers()\na = s.add_parser('add')\na.add_argument('x')\ns.add_parser('list')": (
        "[{add|list}] [<arguments>...]"
    ),
    "import click\n@click.command()\n@click.argument('who')\n@click.option('--n', 'number', default=1)\n"
    "@click.option('--all/--no-all')\ndef f(): ...": "<who> [--n <n>] [--all]",
    "import click\n@click.group()\ndef cli(): ...\n@cli.command('ls')\ndef a(): ...": "[{ls}] [<arguments>...]",
    "import click, sys\nwho = sys.argv[1]\nclick.echo(who)": "<who>",
    "import typer\ndef main(who: str, max_days: int = 7, all: bool = False): ...\ntyper.run(main)": (
        "<who> [--max-days <max-days>] [--all]"
    ),
    TYPER
    + "@app.command()\ndef f(ctx: typer.Context, a: Annotated[int, typer.Option('-n')], b=typer.Argument(1)): ...": (
        "[<b>] -n <n>"
    ),
    TYPER + "@app.command()\ndef add(a): ...\n@app.command()\ndef list_all(): ...": "[{add|list-all}] [<arguments>...]",
    "import fire\nfire.Fire(main)": "[<arguments>...]",
}


def faults(code, command):
    files = {"s.py": code + "\n", "crm/module.yaml": ""}
    return rules.findings(command, "_commands/s.md", files, only="command-")


@pytest.mark.parametrize(("code", "usage"), USAGES.items())
def test_usage_and_a_step_that_satisfies_it(code, usage):
    interface = interface_of(rules.source_of(code + "\n"))
    assert interface.usage == usage
    assert faults(code, render_command("s.py", "Show", interface.step_arguments, usage)) == []


TWO = "import sys\ncustomer, amount = sys.argv[1:]"
FLAGS = PARSER + "p.add_argument('-d', '--days')\np.add_argument('--all', action='store_true')"
NEEDS_FLAG = PARSER + "p.add_argument('--days', required=True)"


@pytest.mark.parametrize(
    ("code", "items", "said"),
    [
        (TWO, ["<input>"], "passes only 1"),
        (TWO, [], "passes none"),
        (TWO, ["<customer>", "<options...>"], "passes only 1"),
        (TWO, ["acme", "<input>"], None),
        (TWO, ["<arguments...>"], None),
        (FLAGS, ["<input>"], "no place for"),
        (FLAGS, ["--weeks", "<input>"], "passes `--weeks`"),
        (FLAGS, ["--days", "<input>", "--all"], None),
        (FLAGS, ["--day=<input>"], None),
        (FLAGS, ["-d7"], None),
        (FLAGS, [], None),
        (NEEDS_FLAG, [], "does not pass `--days`"),
        ("import sys\nprint(sys.argv[1])", ["a", "<input>"], None),
    ],
)
def test_a_step_that_cannot_satisfy_its_script(code, items, said):
    command = render_command("s.py", "Show", items)
    if "<" not in str(items):
        command = command.replace("{{input}}", "none")
    found = faults(code, command)
    assert [(each.code, said in each.message) for each in found] == (
        [("command-wrong-arguments", True)] if said else []
    )
    for each in found:
        assert faults(code, each.fixes[0].edits[0].text) == []


@pytest.mark.parametrize(("modules", "marked"), [('["crm"]', []), ('["/crm/"]', []), ('["crm", "cmr"]', ["cmr"])])
def test_modules_must_exist(modules, marked):
    command = render_command("s.py", "Show").replace('.py"', f'.py", modules={modules}')
    assert [each.span.of(command) for each in faults("print(1)", command)] == marked


@pytest.mark.parametrize(
    ("helper", "usage"),
    [
        (PARSER + "p.add_argument('who')", "[<arguments>...]"),
        ("import sys\nwho = sys.argv[1]", "[<arguments>...]"),
        ("", ""),
    ],
)
def test_arguments_that_a_helper_reads_are_passed_on(helper, usage):
    assert interface_of(rules.source_of("import options\n", "s.py", {"options.py": helper})).usage == usage
