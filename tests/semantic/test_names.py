import ast

import pytest

from gcontext_ls.semantic.import_edits import import_edits
from gcontext_ls.semantic.names import global_bindings, module_names, qualified_name, value_of
from gcontext_ls.text import apply_edits
from tests.support.rules import source_of


def probed(code):
    """The source, and the block and the expression that the code passes to `probe`."""
    source = source_of(code + "\n")
    for block in source.blocks:
        for call in block.nodes(ast.Call):
            if getattr(call.func, "id", "") == "probe":
                return source, block, call.args[0]
    raise AssertionError("no probe")


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("import os.path\nprobe(os.path.join)", "os.path.join"),
        ("import os.path as p\nprobe(p.join)", "os.path.join"),
        ("from os import (  # why\n    environ as env,\n)\nprobe(env.get)", "os.environ.get"),
        ("from datetime import datetime\nprobe(datetime.now)", "datetime.datetime.now"),
        ("from . import config\nprobe(config.KEY)", ".config.KEY"),
        ("import requests\ndef f():\n    probe(s.post)\ns = requests.Session()", "requests.Session().post"),
        ("import httpx\nasync def f():\n    async with httpx.Client() as c:\n        probe(c)", "httpx.Client()"),
        ("import httpx\ndef f(c: httpx.Client):\n    probe(c.get)", "httpx.Client().get"),
        ("import asyncpg\nasync def f():\n    db = await asyncpg.connect()\n    probe(db)", "asyncpg.connect()"),
        ("import a, b\nx, y = a.x, b.y\nprobe(y)", "b.y"),
        ("import sys\nrest = sys.argv[1:]\nprobe(rest)", "sys.argv[1:]"),
        (
            "import a\nclass A:\n    def f(self):\n        probe(self.c)\n    def g(self):\n        self.c = a.C()",
            "a.C()",
        ),
        ("import a\nclass A:\n    c = a.C()\nx = A()\nprobe(x.c.get)", "a.C().get"),
        ("class A:\n    def f(self):\n        probe(self.g)", "A().g"),
        ("c = None\ndef f():\n    global c\n    import a\n    c = a.C()\ndef g():\n    probe(c)", "a.C()"),
        ("try:\n    import yaml\nexcept ImportError:\n    yaml = None\nprobe(yaml.load)", "yaml.load"),
        ("def f():\n    import os as o\n    def g():\n        probe(o.environ)", "os.environ"),
        ("import a\ndef f():\n    x = a.one\n    x = x.two\n    probe(x)\n    x = a.three", "a.one.two"),
        ("import os\ndef f(os=probe(os)): ...", "os"),
        ("import os\nclass A:\n    def os(self):\n        probe(os)", "os"),
        ("import os\ndef f():\n    [os for os in x]\n    probe(os)", "os"),
        ("probe(print)", "print"),
        ("import os\ndef f(os):\n    probe(os.environ)", None),
        ("import os\ndef f():\n    probe(os)\n    for os in x: ...", None),
        ("import os\nx = [probe(os) for os in y]", None),
        ("import os\nf = lambda os: probe(os)", None),
        ("def f():\n    a = b\n    b = a\n    probe(a)", None),
        ("probe('a'.join)", None),
    ],
)
def test_qualified_name(code, name):
    source, block, node = probed(code)
    assert qualified_name(block, node, module_names(source)) == name


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("A = 'x'\nB = A\ndef f():\n    c = B\n    probe(c)", "'x'"),
        ("A = 'x'\ndef f(A):\n    probe(A)", "A"),
        ("A = 'x'\nA += 'y'\nprobe(A)", "A"),
        ("A = 'x'\ndef f():\n    global A\n    A = 'y'\nprobe(A)", "A"),
        ("A = 'x'\ndef f():\n    A = 'y'\nprobe(A)", "'x'"),
        ("A = A\nprobe(A)", "A"),
    ],
)
def test_value(code, value):
    assert ast.unparse(value_of(*probed(code)).node) == value


def test_what_a_module_exports():
    code = "import a.b\nX = 1\ndef f(p):\n    q = 1\nclass C:\n    r = 1\nif X:\n    from d import e as g\n"
    assert list(global_bindings(source_of(code))) == ["a", "X", "f", "C", "g"]


NO_EDIT = None


@pytest.mark.parametrize(
    ("code", "before_code"),
    [
        ("x = HERE", "import os\n\n"),
        ("import sys\nx = HERE", "import os\n"),
        ("x = HERE\nimport os", "import os\n\n"),
        ("if False:\n    import os\nx = HERE", "import os\n\n"),
        ("import os.path as p\nx = HERE", "import os\n"),
        ("def g(os): ...\ndef f():\n    return HERE", "import os\n\n"),
        ("import os.path\nx = HERE", ""),
        ("def f():\n    import os\n    return HERE", ""),
        ("def f():\n    import os\n    return lambda: HERE", ""),
        ("def f():\n    x = HERE\n    import os", NO_EDIT),
        ("import os\ndef f():\n    x = HERE\n    import os.path", NO_EDIT),
        ("def f():\n    if False:\n        import os\n    return HERE", NO_EDIT),
        ("import os\ndef f(os=1):\n    return HERE", NO_EDIT),
        ("import os\ndef f():\n    return [HERE for os in 'a']", NO_EDIT),
        ("import os\ndef f():\n    try: return HERE\n    except E as os: ...", NO_EDIT),
        ("import os\ndef g():\n    global os\n    os = 1\nx = HERE", NO_EDIT),
        ("import os\ndel os\nx = HERE", NO_EDIT),
        ("import os\nclass A:\n    os = 'linux'\n    x = HERE", NO_EDIT),
        ("import platform as os\nx = HERE", NO_EDIT),
        ("'''Doc.'''; x = HERE", NO_EDIT),
        ("x = (HERE", NO_EDIT),
    ],
)
def test_import_edit(code, before_code):
    edits = import_edits(source_of(code), "os", code.index("HERE"))
    if before_code is NO_EDIT:
        assert edits is None
        return
    assert apply_edits(code, edits) == before_code + code
    namespace = {}
    exec(apply_edits(code, edits).replace("HERE", "os.sep"), namespace)
    assert namespace["f"]() if "f" in namespace else namespace["x"]


def test_an_import_goes_below_what_must_come_first():
    top = '\ufeff#!/usr/bin/env python\r\n"""Doc."""\r\nfrom __future__ import annotations\r\n'
    code = top + "x = 1\r\n"
    assert apply_edits(code, import_edits(source_of(code), "os", len(top))) == top + "import os\r\n\r\nx = 1\r\n"
