import base64
import json
import random
import re
import string

import pytest

from gcontext_ls.secrecy.data import load_table
from gcontext_ls.secrecy.detector import find_credentials
from gcontext_ls.secrecy.formats import SHAPE_PART, public_prefix_length, shapes_of
from gcontext_ls.secrecy.names import Holds, is_vague, is_well_spelt
from gcontext_ls.secrecy.values import is_secret_value
from tests.support.fakes import fill

VENDORS = load_table("vendors")
FORMATS = [row for row in VENDORS["formats"] if not row.get("shared")]
SHAPES = [(row, shape) for row in FORMATS for shape in shapes_of(row)]
every_shape = pytest.mark.parametrize(("row", "shape"), SHAPES, ids=[row["name"] for row, _ in SHAPES])


def sample(shape, draw, rng):
    def filled(part):
        if part["alphabet"]:
            alphabet = re.findall(f"[{VENDORS['alphabets'][part['alphabet']]}]", string.printable)
            # A final dot would be read as the end of a sentence.
            return draw(alphabet, int(part["least"])).replace(".", "a")
        return part["text"] or rng.choice(part["choices"].split(","))

    return SHAPE_PART.sub(filled, shape)


def test_the_table_covers_over_a_hundred_services_with_sources_and_good_names():
    assert len({row["is"] for row in FORMATS}) > 100
    assert [row for row in FORMATS if not is_well_spelt(row["name"]) or is_vague(row["name"])] == []
    assert {row["source"] for row in VENDORS["formats"]} == set(VENDORS["sources"])


@every_shape
def test_each_shape_is_found_and_named(row, shape):
    rng = random.Random(shape)
    for seed in range(5):
        token = sample(shape, lambda alphabet, count: "".join(rng.choices(alphabet, k=count)), rng)
        token = token[:-36] + fill("<<crc>>", seed) if row.get("check") else token
        text = f"Use ({token})."
        assert [(each.span.of(text), each.name) for each in find_credentials(text)] == [(token, row["name"])]


@every_shape
def test_no_shape_is_found_when_filled_as_a_placeholder(row, shape):
    placeholder = sample(shape, lambda alphabet, count: ("x" if "x" in alphabet else "0") * count, random.Random(0))
    assert find_credentials(placeholder) == []


def test_a_wrong_checksum_is_no_token():
    token = fill("ghp_<<crc>>")
    assert (len(find_credentials(token)), find_credentials(token[:10] + token[10:].swapcase())) == (1, [])


def test_a_prefix_inside_base64_is_chance():
    assert find_credentials(fill("<<b64:40>>/AKIA<<up:16>>/<<b64:40>>+AIza<<an:35>>")) == []


@pytest.mark.parametrize(
    ("algorithm", "claims", "count"),
    [
        ("HS256", {"sub": "app", "exp": 2 * 10**9}, 1),
        ("HS256", {"sub": "app", "exp": "soon"}, 1),
        ("HS256", {"sub": "app", "exp": 15 * 10**8}, 0),
        ("HS256", {"sub": "app", "role": "anon"}, 0),
        ("HS256", {"sub": "1234567890"}, 0),
        ("none", {"sub": "application"}, 0),
    ],
)
def test_a_jwt_counts_only_if_it_could_open_something(algorithm, claims, count):
    parts = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in ({"alg": algorithm}, claims)]
    assert len(find_credentials(".".join([*parts, fill("<<url:43>>")]).replace("=", ""))) == count


def test_a_private_key_is_marked_whole_even_in_a_comment_but_an_excerpt_is_not():
    key = fill("<<rsapem>>")
    for text in key, key.replace("\n", "\n# "), key.replace("\n", "\\n"):
        assert [each.span.of(text) for each in find_credentials(text)] == [text]
    lines = key.splitlines()
    assert find_credentials(" ".join([*lines[:2], lines[-1]])) == []


@pytest.mark.parametrize("slot", ["an:20", "an:32", "az:32", "b64:40", "hex:32", "low:20", "up:32", "url:32", "uuid"])
def test_random_values_are_seldom_taken_for_words(slot):
    missed = [seed for seed in range(500) if not is_secret_value(fill(f"<<{slot}>>", seed), Holds.TOKEN)]
    assert len(missed) <= 2


@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes], ids=["one line", "wrapped"])
@pytest.mark.parametrize(
    ("plain", "descriptions"),
    [
        ("sk_live_<<an:24>>", ["a Stripe key in base64"]),
        ("<<pem>>", ["a private key in base64"]),
        ('{"type": "service_account", "private_key": "<<pemline>>"}', ["a private key in base64"]),
        ("<<cert>>", []),
    ],
)
def test_a_format_inside_base64(encode, plain, descriptions):
    encoded = encode(fill(plain).encode()).decode().strip()
    text = f"data: {encoded}\n"
    found = [(each.description, each.span.of(text)) for each in find_credentials(text)]
    assert found == [(description, encoded) for description in descriptions]


@pytest.mark.parametrize(
    ("name", "length"), [("STRIPE_SECRET_KEY", 8), ("my_anthropic_key", 7), ("API_KEY", 0), ("DB_PASSWORD", 0)]
)
def test_the_public_prefix_of_a_vendor(name, length):
    assert public_prefix_length(name) == length
