"""A real debugpy session, driven as the extension drives it."""

import asyncio
import json
import re
from itertools import count

import pytest
from pygls.exceptions import JsonRpcException

from gcontext_ls.store.seals import seal_note
from tests.support.editor import eventually
from tests.support.fakes import fill
from tests.support.runs import STUBBORN_FAMILY, header, packages, shared_packages, survivors, write_store  # noqa: F401
from tests.support.scratch import write_files

KEY = fill("<<an:90>>", 1)
PASSWORD = fill("<<an:10>>", 2)
READS = 'import os\nkey, password = os.environ["ACME_API_KEY"], os.environ["DB_PASSWORD"]\n'


def as_json(value):
    """pygls gives the parameters of our own notifications as named tuples."""
    if hasattr(value, "_asdict"):
        return {key: as_json(item) for key, item in value._asdict().items()}
    return [as_json(item) for item in value] if isinstance(value, list) else value


class Session:
    def __init__(self, editor):
        self.editor, self.received, self._events_taken, self._numbers = editor, [], [], count(1)
        features = editor.client.protocol.fm.features
        features["gcontext/fromDebugger"] = lambda params: self.received.append(as_json(params.message))

    async def start(self, text, *breakpoints, **arguments):
        self.path = str(write_files(self.editor.root, {"acme/s.py": text}) / "acme/s.py")
        self._id = (await self.editor.execute("debug", "acme/s.py", **arguments))["debugId"]
        await self.request("initialize", adapterID="gcontext")
        await self.request("launch", type="gcontext")
        await self.event("initialized")
        lines = [each if isinstance(each, dict) else {"line": each} for each in breakpoints]
        await self.request("setBreakpoints", source={"path": self.path}, breakpoints=lines)
        await self.request("setExceptionBreakpoints", filters=["uncaught"])
        await self.request("configurationDone")

    async def request(self, command, **arguments):
        number = next(self._numbers)
        message = {"seq": number, "type": "request", "command": command, "arguments": arguments}
        self.editor.client.protocol.notify("gcontext/toDebugger", {"debugId": self._id, "message": message})
        [response] = await eventually(lambda: [each for each in self.received if each.get("request_seq") == number])
        return response.get("body", {}) if response["success"] else response["message"]

    async def event(self, name):
        def fresh():
            return [each for each in self.received if each.get("event") == name and each not in self._events_taken]

        self._events_taken.append((await eventually(fresh))[0])
        return self._events_taken[-1].get("body")

    async def stopped(self):
        """The names and lines of the stack."""
        self.thread = (await self.event("stopped"))["threadId"]
        frames = (await self.request("stackTrace", threadId=self.thread))["stackFrames"]
        self.frame = frames[0]["id"]
        return [(frame["name"], frame["line"]) for frame in frames]

    async def evaluate(self, expression, context="watch"):
        return await self.request("evaluate", expression=expression, frameId=self.frame, context=context)

    async def children(self, parent):
        found = await self.request("variables", variablesReference=parent["variablesReference"])
        return {each["name"]: each for each in found["variables"]}

    @property
    def console(self):
        return "".join(each["body"]["output"] for each in self.received if each.get("event") == "output")

    def pieces_shown(self, length=5):
        seen = json.dumps([self.received, self.editor.output])
        pieces = (
            value[start : start + length] for value in (KEY, PASSWORD) for start in range(len(value) - length + 1)
        )
        return [piece for piece in pieces if piece in seen]


@pytest.fixture
async def session(start, home):
    write_store(home, ACME_API_KEY=KEY, DB_PASSWORD=PASSWORD)
    session = Session(await start(extension=True))
    yield session
    assert session.pieces_shown() == []


async def test_stepping_in_the_environment_of_a_run_with_no_time_limit(session):
    text = header("alpha", more="[tool.gcontext]\ntimeout = 0.001") + "import alpha, sys\n"
    await session.start(text + "def show(text):\n    print(text, *sys.argv[1:])\nshow(alpha.VERSION)\n", 9, args="a")
    assert await session.stopped() == [("<module>", 9)]
    await session.request("stepIn", threadId=session.thread)
    assert await session.stopped() == [("show", 8), ("<module>", 9)]
    await session.request("stepOut", threadId=session.thread)
    assert await session.stopped() == [("<module>", 9)]
    await session.request("next", threadId=session.thread)
    assert await session.event("exited") == {"exitCode": 0}
    await session.event("terminated")
    assert session.editor.output.removeprefix("Installing dependencies...\n") == session.console == "2.0 a\n"
    assert await session.request("disconnect") == {}


async def test_a_script_cannot_make_requests_of_the_editor(session):
    await session.start("""\
import pydevd
from _pydevd_bundle.pydevd_net_command import NetCommand
for message in {"type": "request", "command": "runInTerminal"}, {"type": "event", "event": "last"}:
    pydevd.get_global_debugger().writer.add_command(NetCommand(0, 0, message, is_json=True))
""")
    await session.event("last")
    assert [each for each in session.received if each["type"] == "request"] == []


async def test_values_are_masked_wherever_the_debugger_shows_them(session):
    text = READS + 'headers = {"Authorization": f"Bearer {key}", password: 1}\nraise ValueError(key)\n'
    await session.start(text, {"line": 3, "logMessage": "logged {key}"}, 4)
    await session.stopped()
    scope = (await session.request("scopes", frameId=session.frame))["scopes"][0]
    variables = await session.children(scope)
    assert variables["key"]["value"] == "'«ACME_API_KEY»'"
    assert variables["headers"]["value"] == "{'Authorization': 'Bearer «ACME_API_KEY»', '«DB_PASSWORD»': 1}"
    assert "'«DB_PASSWORD»'" in await session.children(variables["headers"])
    await session.children(await session.evaluate("os.environ._data"))
    for context in ("watch", "hover", "repl", "clipboard"):
        assert (await session.evaluate("key", context))["result"] == "'«ACME_API_KEY»'"
        assert "«DB_PASSWORD»" in str(await session.evaluate("int(password)", context))
    await session.evaluate("for each in key: print(each, end='', flush=True)\nprint('!')", "repl")
    await eventually(lambda: "«ACME_API_KEY»!" in session.console and "logged «ACME_API_KEY»" in session.console)

    await session.request("continue", threadId=session.thread)
    assert await session.stopped() == [("<module>", 4)]
    assert (await session.request("exceptionInfo", threadId=session.thread))["description"] == "«ACME_API_KEY»"
    await session.request("continue", threadId=session.thread)
    assert await session.event("exited") == {"exitCode": 1}
    assert re.findall(r'File "(.*)"', session.editor.output) == [session.path]


async def test_no_piece_shows_where_a_value_is_cut_or_taken_apart(session):
    await session.start(READS + "pass\n", 3)
    await session.stopped()
    for value in ("key", "password"):
        for cut in (85, 10_000, 43_690):
            padded = f"['.' * ({cut} - shown) + {value} + '.' * 70_000 for shown in range(5, 10)]"
            await session.children(await session.evaluate(padded))
        for pieces in (f"list({value})", f"tuple({value}.encode())", f"[{value}[n : n + 3] for n in range(0, 90, 3)]"):
            listed = await session.evaluate(pieces)
            rows = [row["value"] for name, row in (await session.children(listed)).items() if name.isdigit()]
            assert all("«" in each for each in [listed["result"], *rows[:3]])
    copied = await session.evaluate("'.' * 70_000 + key", "clipboard")
    assert copied["result"] == repr("." * 70_000 + "«ACME_API_KEY»")
    assert (await session.evaluate("[1, 'a', [2.5, b'b'], list('plain')]"))["result"] == repr(
        [1, "a", [2.5, b"b"], list("plain")]
    )


async def test_a_variable_can_be_set_but_not_to_a_mask(session):
    await session.start(READS + "print(key)\n", 3)
    await session.stopped()
    change = {"expression": "key", "frameId": session.frame}
    assert "would store the mask" in await session.request("setExpression", value="'x«ACME_API_KEY»'", **change)
    await session.request("setExpression", value="password", **change)
    await session.request("continue", threadId=session.thread)
    await session.event("terminated")
    assert session.editor.output == "«DB_PASSWORD»\n"


@pytest.mark.parametrize("way", ["terminate", "disconnect", "the Stop lens"])
async def test_stop_ends_the_whole_tree(session, way):
    await session.start(STUBBORN_FAMILY + "breakpoint()\npass\n")
    await session.stopped()
    pids = await eventually(lambda: session.editor.output.endswith("\n") and session.editor.output)
    await (session.editor.execute("stop", "acme/s.py") if " " in way else session.request(way))
    await session.event("terminated")
    assert survivors(pids) == []


async def test_a_usage_error_is_no_crash_and_debugpy_writes_no_log(start, home, tmp_path, monkeypatch):
    monkeypatch.setenv("DEBUGPY_LOG_DIR", str(tmp_path / "logs"))
    monkeypatch.setenv("PYDEVD_DEBUG_FILE", str(tmp_path / "logs/pydevd"))
    monkeypatch.setenv("PYDEVD_DEBUG", "1")
    session = Session(await start(extension=True))
    await session.start("raise SystemExit('usage: s NAME')\n")
    assert await session.event("exited") == {"exitCode": 1}
    assert (session.editor.output, (tmp_path / "logs").exists()) == ("usage: s NAME\n", False)


async def test_a_script_that_cannot_start_says_why(session):
    with pytest.raises(JsonRpcException, match="nowhere"):
        await session.start(header("nowhere"))


async def test_typed_input_reaches_the_script_and_a_password_is_not_echoed(start):
    editor = await start(extension=True)
    text = 'import getpass, sys\nprint(input("Name: "), getpass.getpass("Word: "), len(sys.stdin.read()))\n'
    write_files(editor.root, {"acme/s.py": text})
    running = asyncio.create_task(editor.execute("run", "acme/s.py"))
    await eventually(lambda: "Name: " in editor.output)
    [address] = [params.keyboard for event, params in editor.events if event == "runStarted"]
    echo, keys = await asyncio.open_unix_connection(address)
    keys.write("Zoë\x7fe\r".encode())
    assert await echo.readline() == "Zoë\b \be\r\n".encode()
    await eventually(lambda: "Word: " in editor.output)
    keys.write(f"oops\x15{PASSWORD}x\x7f\r".encode())
    await eventually(lambda: "Word: \n" in editor.output)
    keys.write(b"a line\r" * 3000 + b"\x04")
    echoed = await echo.read()
    keys.close()
    assert (await running)["exitCode"] == 0
    assert editor.output.endswith("Zoe «hidden: a typed password» 21000\n")
    assert PASSWORD not in f"{echoed} {editor.events}"


async def test_a_sealed_key_stays_sealed_and_its_stand_in_is_masked(session, store):
    store.set({}, notes={"ACME_API_KEY": seal_note("ACME_API_KEY", ["localhost:1"])})
    await session.start(READS + "print(key)\n", 3)
    await session.stopped()
    assert (await session.evaluate("key"))["result"] == "'«ACME_API_KEY»'"
    assert (await session.evaluate(f"key[::-1] == {KEY[::-1]!r}"))["result"] == "False"
    await session.request("continue", threadId=session.thread)
    assert await session.event("exited") == {"exitCode": 0}
    assert session.editor.output == "«ACME_API_KEY»\n"
