"""What a block may read, judged by its text. Most files read no secret, and are never parsed for this rule."""

import ast
from typing import NamedTuple

from gcontext_ls.python.block import Block
from gcontext_ls.secrecy.patterns import compiled

# Every branch starts with "env", which the engine finds far sooner than it could try each branch at each place.
_ENVIRONMENT = r"""(?x) env (?:
    # A literal name.
      (?: (?<=\.env)ironb?(?:\[|\.(?:get|pop|setdefault)\() | (?<=getenv)\( ) \s*+ ["'](?P<name>\w++)["'] \s*+ [,)\]]
    # A test for a name, or a write.
    | iron (?: (?<=[ ]in[ ]os\.environ)(?![.\[\w]) | \.update\( | (?=\[\w++\][ ]*+=[^=]) )
    | (?P<open>
          (?<=\.env)ironb?\b (?<!self\.environ) (?<!request\.environ) (?!`)
        | (?<=import[ ]env)iron | (?<=getattr\(os,[ ]["']env)iron | (?<=getenv)b?\b
        | (?<=printenv) | (?<=dotenv)(?:_values|\b.{0,80}get_key) | irons\b | var=
      )
)"""
_EXPANDED = r"\$\{?([A-Z_]\w++)"
# Each pattern is tried only on text that holds its word.
_OTHER_READS = {
    "env": r"""\(\s*+\[?\s*+["'](?:/usr/bin/)?env(?:["']\s*+(?:[\])]|,\s*+\w++=)|[ ]*+\|)""",
    "from os ": r"from os ++import *+(?:\*|\(?[\w\s,]{0,200}?\benviron)",
    "get_password": r"get_password\b",
    "get_credential": r"get_credential\b",
    "BaseSettings": r"BaseSettings\b(?![\"'`])",
    "decouple": r"decouple\b",
}


class Mentions(NamedTuple):
    names: frozenset[str]  # Read by a literal name.
    open_ended: bool  # Something is read in a way that only the analysis can follow.


def mentions(block: Block) -> Mentions | None:
    found = _in_text(block.text)
    return _in_text(_without_docstrings(block)) if found and '"""' in block.text else found


def _in_text(text: str) -> Mentions | None:
    names, open_ended = list[str](), False
    if "env" in text:
        for found in compiled(_ENVIRONMENT).finditer(text):
            names += filter(None, [found["name"]])
            open_ended |= found["open"] is not None
    if "$" in text:
        names += compiled(_EXPANDED).findall(text)
    for word, pattern in _OTHER_READS.items():
        if word in text and compiled(pattern).search(text):
            open_ended = True
    return Mentions(frozenset(names), open_ended) if names or open_ended else None


def _without_docstrings(block: Block) -> str:
    """The examples in a library's docstrings often read a key."""
    pieces, position = [], 0
    for start, end in sorted(block.span(node) for node in block.nodes(ast.Expr) if type(node.value) is ast.Constant):
        pieces.append(block.text[position:start])
        position = end
    return "".join([*pieces, block.text[position:]])
