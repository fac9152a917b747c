"""The scrubber alone, with 50 secrets, in CPU time."""

import random
import re
import time
import timeit

from gcontext_ls.secrecy.redactor import Redactor
from tests.bench import table
from tests.bench.connector import SECRETS

WORDS = re.findall(r"\S+", "user request completed failed in ms GET POST https://api.example.com/v1/items cache miss")
READ_BYTES = 65536


def log(*, coloured=False, secret_every=None, lines=200_000):
    rng, values = random.Random(0), list(SECRETS.values())
    green, dim, plain = ("\x1b[32m", "\x1b[2m", "\x1b[0m") if coloured else ("", "", "")
    return "".join(
        f"2026-01-02 10:{number % 60:02} {green}INFO{plain} {dim}{rng.getrandbits(48):x}{plain} "
        f"{' '.join(rng.choices(WORDS, k=8))} "
        f"{rng.choice(values) if secret_every and number % secret_every == 0 else ''}\n"
        for number in range(lines)
    ).encode()


def megabytes_per_second(output):
    stream = Redactor(SECRETS.items()).stream()

    def feed():
        for start in range(0, len(output), READ_BYTES):
            stream.feed(output[start : start + READ_BYTES])

    return len(output) / 1e6 / _best(feed)


def _best(work):
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=3))


def scrubber():
    table.heading("The scrubber alone, with 50 secrets", "Output", "MB/s")
    table.row("A plain log", f"{megabytes_per_second(log()):.0f}")
    table.row("A coloured log", f"{megabytes_per_second(log(coloured=True)):.0f}")
    table.row("A secret on every line", f"{megabytes_per_second(log(secret_every=1)):.0f}")
