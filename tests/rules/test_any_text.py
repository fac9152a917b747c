"""Headers and manifests that are mangled, half typed or huge."""

import pytest

from gcontext_ls.formats.header.parser import MAX_HEADER_LENGTH
from gcontext_ls.formats.yaml_nodes import MAX_YAML_LENGTH
from tests.support.formats import fenced, generated, mangled, valid_manifest, valid_script
from tests.support.rules import findings, fixed, source_of
from tests.support.soundness import assert_sound, readable_parts

FAMILIES = ("header-", "manifest-", "connector-header", "connector-manifest")
each_format = pytest.mark.parametrize(("make", "path"), [(valid_script, "m/s.py"), (valid_manifest, "m/module.yaml")])


@each_format
def test_mangled_files_are_checked_soundly(make, path):
    for text in generated(lambda rng: mangled(rng, make), 600):
        assert_sound(text, path, FAMILIES)


@each_format
def test_half_typed_files_are_checked_soundly(make, path):
    for text in generated(make, 4):
        for end in range(len(text)):
            assert_sound(text[:end], path, FAMILIES)


@each_format
def test_fixing_comes_to_rest_and_breaks_nothing(make, path):
    for text in generated(lambda rng: mangled(rng, make), 200):
        after = fixed(text, path, {}, only=FAMILIES)
        assert readable_parts(source_of(text, path, {})) <= readable_parts(source_of(after, path, {})), text
        assert [found.code for found in findings(after, path, {}, only=FAMILIES) if found.automatic_fix] == [], text


def laughs(levels):
    rows = [f"l{level}: &l{level} [{', '.join([f'*l{level - 1}'] * 9)}]\n" for level in range(1, levels)]
    return "l0: &l0 [a]\n" + "".join(rows)


@pytest.mark.parametrize(
    ("path", "text", "limit"),
    [
        ("m/s.py", fenced("a = 1\n" * (MAX_HEADER_LENGTH // 8)), "128 KiB"),
        ("m/s.py", fenced("dependencies = " + "[" * 65 + "]" * 65), "64 levels"),
        ("m/s.py", fenced(f'dependencies = ["{"a" * 2001}"]'), "2,000 characters"),
        ("m/module.yaml", "#" * (MAX_YAML_LENGTH + 1), "512 KiB"),
        ("m/module.yaml", "jobs: " + "[" * 100_000, "64 levels"),
        ("m/module.yaml", laughs(30), "10,000 values"),
    ],
    ids=lambda value: value[:16],
)
def test_a_file_past_a_limit_gets_one_finding_that_names_it(path, text, limit):
    [finding] = findings(text, path, {"m/info.md": ""}, only=FAMILIES)
    assert limit in finding.message


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("m/s.py", fenced("dependencies = [\n" + "".join(f'"package{n}>=1",\n' for n in range(300)) + "]")),
        ("m/s.py", fenced("[tool.demo]\na = " + "[" * 64 + "]" * 64)),
        ("m/module.yaml", "dependencies:\n" + "".join(f"  - package{n}>=1\n" for n in range(2000))),
        ("m/module.yaml", "jobs: " + "[" * 63 + "]" * 63),
        ("m/module.yaml", laughs(4)),
    ],
    ids=lambda value: value[:16],
)
def test_a_large_file_within_the_limits_is_read(path, text):
    assert findings(text, path, {"m/info.md": ""}, only=FAMILIES) == []
