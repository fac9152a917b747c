"""Child processes. A command that echoes a secret is a sink, unless its output is captured or sent elsewhere."""

import ast
import re

from gcontext_ls.semantic.taint.frame import Argument, Call, Frame, by_name
from gcontext_ls.semantic.taint.language.conditions import truth
from gcontext_ls.semantic.taint.language.rendering import dollar_format, shown
from gcontext_ls.semantic.taint.language.strings import spelt_out
from gcontext_ls.semantic.taint.library.errors import PROCESS_ERROR
from gcontext_ls.semantic.taint.library.sinks import STREAM, expose
from gcontext_ls.semantic.taint.library.sources import environment, read_setting
from gcontext_ls.semantic.taint.trail import Exposure, Move
from gcontext_ls.semantic.taint.values import (
    NONE,
    SHOWN,
    UNKNOWN,
    Const,
    Items,
    Object,
    Part,
    Table,
    Value,
    blur,
    bounded,
    join,
    literal,
    options,
    parts_of,
    text,
)

_ECHOES = frozenset({"echo", "printf", "print", "logger", "Write-Host"})
_PREFIXES = frozenset({"sudo", "exec", "time", "command"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
# Programs whose output still holds what was piped into them.
_FILTERS = frozenset({"cat", "tee", "sort", "grep", "head", "tail", "base64", "tr", "less", "more", "xxd", "rev", "jq"})
_CAPTURING = frozenset({"check_output", "getoutput", "getstatusoutput", "popen"})
_WORD = re.compile(r"""&&|\|\||[;|\n]|(?:'[^']*+'|"[^"]*+"|[^\s;|&'"]|(?<=>)&)++""")
_SINGLE_QUOTED = re.compile(r"""("[^"]*+")|'[^']*+'""")
_TO_FILE = re.compile(r"1?>(?!&2|/dev/std)")

Command = list[Value]


def _run(frame: Frame, call: Call) -> Value:
    given = Items(tuple(call.positional)) if call.name == "create_subprocess_exec" else call.get(0, "args", "cmd")
    output = blur([_output(frame, call, command) for command in options(given)])
    frame.record.uses_secrets = True
    quoted = frame.moved(shown(frame, given, call.node), Move.RAISED, call.node)
    if call.name in ("check_call", "check_output") or call.find(None, "check", "timeout"):
        frame.throw(bounded(Object(PROCESS_ERROR, ((SHOWN, quoted), ("cmd", given)))))
    if call.name in _CAPTURING:
        return output
    stdout = call.find(None, "stdout") or NONE
    if stdout in (NONE, STREAM) and truth(call.find(None, "capture_output") or NONE) is False:
        # In any other command the secret may do real work, which a fix would undo.
        only_echoes = _program(list(given.items) if isinstance(given, Items) else []) in _ECHOES
        written = call.arguments[0].node if only_echoes else None
        expose(
            frame, call.node, Exposure.ECHOED, [Argument(output, written if isinstance(written, ast.List) else None)]
        )
        output = UNKNOWN
    if call.name not in ("run", "Popen"):
        return UNKNOWN
    return bounded(Object("<process>", (("args", given), ("stdout", output), (SHOWN, blur([quoted, output])))))


def _output(frame: Frame, call: Call, command: Value) -> Value:
    if not isinstance(command, Items):
        return _script_output(frame, call, command)
    words = list(command.items)
    if len(words) > 2 and _program(words) in _SHELLS and (flags := literal(words[1]) or "").endswith("c"):
        return blur([_script_output(frame, call, words[2]), *words[2:3] * ("x" in flags)])
    return _command_output(frame, call, words, call.get(None, "input"))


def _script_output(frame: Frame, call: Call, script: Value) -> Value:
    spelt, restore = spelt_out(script)
    outputs, words, piped = [], list[str](), call.get(None, "input")
    for word in [*_WORD.findall(spelt), ";"]:
        if word not in (";", "&&", "||", "\n", "|"):
            words.append(word)
            continue
        command = [_expanded(frame, call, restore(each)) for each in words]
        output = UNKNOWN if any(map(_TO_FILE.match, words)) else _command_output(frame, call, command, piped)
        piped = output if word == "|" else UNKNOWN
        outputs += [output] * (word != "|")
        if "set -x" in spelt or "set -ex" in spelt:
            outputs += command
        words = []
    return blur(outputs)


def _expanded(frame: Frame, call: Call, word: Value) -> Value:
    def look_up(name: str) -> Value:
        given = call.get(None, "env")
        passed = [value for key, value in given.entries if key == Const(name)] if isinstance(given, Table) else []
        return join(passed) if passed else read_setting(frame, Const(name), call.node)

    parts: list[Part] = []
    for part in parts_of(word):
        is_live = isinstance(part, str) and "$" in part
        unquoted = _SINGLE_QUOTED.sub(r"\1", part) if isinstance(part, str) and is_live else ""
        parts += parts_of(dollar_format(unquoted, look_up)) if is_live else (part,)
    return text(parts)


def _program(words: Command) -> str:
    return (literal(words[0]) or "").rpartition("/")[2] if words else ""


def _command_output(frame: Frame, call: Call, words: Command, piped: Value) -> Value:
    if _program(words) in _PREFIXES:
        words = words[1:]
    program, arguments = _program(words), words[1:]
    if program in _ECHOES or (program == "curl" and {Const("-v"), Const("--verbose")} & set(arguments)):
        return blur(arguments)
    if program in ("printenv", "env", "set", "export") and not arguments:
        return blur([environment(frame, call.node)])
    if program == "printenv":
        return blur([read_setting(frame, name, call.node) for name in arguments])
    if program == "grep" and {Const("-c"), Const("-q"), Const("-v")} & set(arguments):
        return UNKNOWN
    return piped if program in _FILTERS else UNKNOWN


TABLE = by_name(
    {
        "os.{system,popen} subprocess.{run,call,check_call,check_output,Popen,getoutput,getstatusoutput} "
        "asyncio.{create_subprocess_shell,create_subprocess_exec}": _run,
    }
)
