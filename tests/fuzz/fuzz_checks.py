"""Coverage-guided fuzzing of every parser and rule. The first byte of an input picks the kind of file.

    uv run --group fuzz python -m tests.fuzz.fuzz_checks -max_total_time=60

libFuzzer saves an input that fails; pass its path to replay it.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["gcontext_ls"]):
    from gcontext_ls.rules.engine import all_rules
    from tests.support.formats import generated, valid_manifest, valid_script
    from tests.support.notebooks import code, markdown, notebook
    from tests.support.soundness import PATHS, assert_sound

    EXAMPLES = [rule.example.bad for rule in all_rules().values()]


def check(data):
    if data and b"\0" not in data[1:]:  # A file with a NUL is refused before it is parsed.
        text, path = data[1:].decode(errors="surrogateescape"), PATHS[data[0] % len(PATHS)]
        assert_sound(text, path)
        if path.endswith(".ipynb"):  # Few mutations leave JSON whole, so the text is also tried as cells and outputs.
            assert_sound(notebook(*(code(cell, cell) for cell in text.split("\n\n")), markdown(text)), path)


def write_seeds(folder):
    cells = ["import os\nkey = os.environ['A_KEY']", "%env B={key}\nx = !echo $key\nkey?", "%%bash\nenv", "%time key"]
    notebooks = [notebook(*cells, code("key", "\x1b[0m")), "\n\n".join(cells)]
    for number, text in enumerate(
        [*EXAMPLES, *notebooks, *generated(valid_script, 20), *generated(valid_manifest, 20)]
    ):
        for kind in range(len(PATHS)):
            (folder / f"{number}-{kind}").write_bytes(bytes([kind]) + text.encode(errors="surrogateescape"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        write_seeds(Path(corpus))
        is_replay = any(not argument.startswith("-") for argument in sys.argv[1:])
        atheris.Setup([sys.argv[0], "-timeout=10", *sys.argv[1:], *([] if is_replay else [corpus])], check)
        atheris.Fuzz()
