import base64
import random
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.support.fakes import fill
from tests.support.scrubbing import ACCOUNT, CYRILLIC, KEY, PEM, SETTINGS, STORE, scrubber_of, streamed

JWT = fill("<<jwt>>", 1)
SCRUBBER = scrubber_of(STORE | {"SESSION_TOKEN": JWT, "FANCY_MODE": "1", "SHINY": "true", "EMPTY_KEY": " "})

ORDINARY = [
    " ".join(SETTINGS.values()),
    "connected to db.internal.example.com:5432/analytics_2024 as reporting",
    "postgresql://reporting:***@db.internal.example.com:5432/analytics_2024",
    *(value for name, value in ACCOUNT.items() if not name.startswith("private")),
    f"{PEM.splitlines()[0]} {PEM.splitlines()[-1]}",
    fill("<<cert>>", 99),
    "keys start with sk-ant-api03-, like sk-ant-api03-...",
    f"{JWT.partition('.')[0]}.{fill('<<url:60>>')}",
    f"{KEY[:6]}...{KEY[9:20]}...{KEY[-6:]}",
    f"{CYRILLIC[:11]} {quote(CYRILLIC[:11])}",
    "administrator admin_panel sysadmin ad min 148210 4 8 2 1 48\n21 change me changements",
    "1 true",
    "\x1b[1;32mok\x1b[0m \x1b[2J \x1b[ \x1b \0\r\n\t",
]


@pytest.mark.parametrize("output", ORDINARY, ids=range(len(ORDINARY)))
def test_ordinary_output_is_unchanged(output):
    assert SCRUBBER.scrub(output) == output
    assert streamed(SCRUBBER, output.encode(), range(len(output))) == output.encode()


def test_bulk_output_is_unchanged():
    noise = random.Random(0).randbytes(500_000)
    output = noise + base64.encodebytes(noise) + noise.hex().encode() + Path(subprocess.__file__).read_bytes()
    scrubber = scrubber_of({f"KEY_{number}": fill("<<an:40>>", number) for number in range(50)})
    assert streamed(scrubber, output, range(0, len(output), 65536)) == output


def test_an_empty_store_loads_no_matcher():
    code = (
        "import sys; from gcontext_ls.secrecy.redactor import Redactor; "
        "assert Redactor().stream().feed(b'a') == b'a'; "
        "assert 'gcontext_ls.secrecy.scrubber.matcher' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_zeros_in_base64_are_not_the_start_of_a_bearer_token():
    token, zeros = "A" * 21 + fill("Z<<an:80>>"), base64.encodebytes(bytes(300)).decode()
    assert scrubber_of({"X_TOKEN": token}).scrub(f"{zeros}({token})") == f"{zeros}(«X_TOKEN»)"
