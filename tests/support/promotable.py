"""Scripts with each kind of interface, which every face promotes and runs."""

from typing import NamedTuple


class Sample(NamedTuple):
    code: str
    typed: str
    output: str


SAMPLES = {
    "no-argument": Sample('print("nothing to pass")\n', "", "nothing to pass"),
    "two-arguments": Sample(
        'import sys\n\nif len(sys.argv) != 3:\n    sys.exit("Usage: CUSTOMER AMOUNT")\n'
        'customer, amount = sys.argv[1:]\nprint(f"{customer} owes {int(amount)}")\n',
        "'Ada Lovelace' 12",
        "Ada Lovelace owes 12",
    ),
    "flags": Sample(
        'import argparse\n\nparser = argparse.ArgumentParser()\nparser.add_argument("--days", type=int)\n'
        'parser.add_argument("--all", action="store_true")\nprint(parser.parse_args())\n',
        "--days 7 --all",
        "days=7, all=True",
    ),
    "with-helper": Sample(
        'import sys\n\nimport shouting\n\nif len(sys.argv) < 2:\n    sys.exit("Usage: NAME")\n'
        "print(shouting.shout(sys.argv[1]))\n",
        "Grace Hopper",
        "GRACE HOPPER",
    ),
}
FILES = {f"tools/{name}.py": f'"""Show {name}."""\n\n{sample.code}' for name, sample in SAMPLES.items()}
FILES["tools/shouting.py"] = "def shout(text):\n    return text.upper()\n"
