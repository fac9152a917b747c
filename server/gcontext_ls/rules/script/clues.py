"""What the address and the payload of a POST say about it: whether it asks a question, or changes something."""

import ast
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum

from gcontext_ls.python.block import Block
from gcontext_ls.secrecy.names import words
from gcontext_ls.semantic.lookups import assignments
from gcontext_ls.semantic.regions import InOrder

CHANGING_VERBS = frozenset(
    """add append approve archive assign attach ban cancel capture clear create deactivate del delete deploy destroy
    detach disable drop edit enable expire finalize insert invite kick merge modify move patch pay post publish purge
    push put reboot refund remove rename replace reset restart restore revoke rotate save send set stop submit terminate
    transition trash truncate unsubscribe update upload upsert void write""".split()  # noqa: SIM905
)
READING_VERBS = frozenset(
    """search query find lookup list get fetch read retrieve describe filter count check validate verify preview
    estimate download export analyze translate""".split()  # noqa: SIM905
)
# What is POSTed to in order to ask, to compute or to sign in.
_READING_ENDPOINTS = READING_VERBS | frozenset(
    """graphql gql msearch queries jql soql sql sparql hogql completions embeddings embed responses rerank predict
    inference generate classify anthropic openai token oauth oauth2 auth authenticate login signin session introspect
    report reports stats analytics insights aggregate history info enrich geocode match freebusy busy scroll scrape
    dataset interpreter extract convert calculate moderations""".split()  # noqa: SIM905
)
_QUERY_FIELDS = frozenset(
    """query q search filter filters jql sql where sort sorts limit offset cursor start_cursor page_size per_page
    dimensions grant_type model prompt jsonrpc""".split()  # noqa: SIM905
)
_RECORD_FIELDS = frozenset({"title", "subject", "amount", "assignee"})
_COMMENTS = r"(?:\s++|(?:--|#)[^\n]*+)*+"
_CHANGING_STATEMENT = re.compile(
    rf"{_COMMENTS}(?:mutation\b|(?i:insert\s+into|update\s+\S+(?:\s+\S+){{0,2}}\s+set\s|update\s+$|delete\s+from"
    r"|merge\s+into|replace\s+into|(?:drop|alter|truncate|create)\s(?!.*\b(?:pg_)?temp(?:orary)?\b)))"
)
_READING_STATEMENT = re.compile(rf"{_COMMENTS}(?:query\b|(?i:select|with)\s)")
# How much of a variable's value is looked at for each request that uses it.
_MAX_PARTS = 20
_MAX_TEXT = 500


class Clue(IntEnum):
    """The highest wins."""

    NONE = 0
    RECORD = 1  # A path or a record is there to see, and nothing in it asks a question.
    READS = 2
    CHANGES = 3


def constant_clues(block: Block) -> dict[str, Clue]:
    """For a top-level assignment of an address, a payload or a query."""
    if block.owner or not block.statements or not isinstance(block.statements[0], ast.Assign | ast.AnnAssign):
        return {}
    reader = ClueReader(block)
    clues = {name: max(reader.address(value), reader.payload(value)) for name, value in reader.values.items()}
    return {name: clue for name, clue in clues.items() if clue}


class ClueReader:
    def __init__(self, block: Block) -> None:
        self.names = InOrder(block.nodes(ast.Name))
        self.strings = InOrder(node for node in block.nodes(ast.Constant) if isinstance(node.value, str))
        self.values = dict(assignments(block))

    def address(self, node: ast.expr, *, is_path: bool = False) -> Clue:
        """`is_path` says that it is one even with no slash in it, as `chat.postMessage` may be."""
        texts = [text.partition("?")[0] for text in self._texts(node)]
        is_path = is_path or any("/" in text for text in texts)
        # The service's own name says nothing: `hooks.search.example` may take writes.
        paths = [re.sub(r"^\w+://(?!api\.(?:anthropic|openai))[^/]*", "", text) for text in texts]
        said = [word for path in paths for word in words(path)]
        # `SEARCH_URL` names the endpoint, but `query_id` only fills a gap in it.
        variables = (words(name.id) for name in self.names.within([node]))
        named = [word for name in variables if name[-1:] not in (("id",), ("token",)) for word in name]
        for word in reversed(named + said):
            if word in ("webhook", "hook"):
                return Clue.CHANGES
            if word in CHANGING_VERBS and word != "post":
                return Clue.CHANGES if is_path else Clue.NONE
            if word in _READING_ENDPOINTS:
                return Clue.READS
        return Clue.RECORD if is_path and said else Clue.NONE

    def payload(self, node: ast.expr) -> Clue:
        texts = list(self._texts(node))
        if any(map(_CHANGING_STATEMENT.match, texts)):
            return Clue.CHANGES
        if not _QUERY_FIELDS.isdisjoint(texts) or any(map(_READING_STATEMENT.match, texts)):
            return Clue.READS
        return Clue.NONE if _RECORD_FIELDS.isdisjoint(texts) else Clue.RECORD

    def variables(self, nodes: Sequence[ast.expr]) -> frozenset[str]:
        """Those in some expressions, and in the values that the block gives to them."""
        names = [name.id for node in nodes for name in self.names.within([node])]
        values = (self.values[name] for name in names if name in self.values)
        return frozenset(names + [each.id for value in values for each in self.names.within([value], _MAX_PARTS)])

    def last_variable(self, node: ast.expr) -> str:
        """The variable that an address ends in, as `BASE + path` does; empty if it ends in text."""
        node = self.values.get(node.id, node) if isinstance(node, ast.Name) else node
        while True:
            match node:
                case ast.BinOp(right=last) | ast.JoinedStr([*_, last]) | ast.FormattedValue(last):
                    node = last
                case ast.Call(ast.Attribute(last, "strip" | "lstrip")) | ast.Call(args=[*_, last]):
                    node = last
                case _:
                    return node.id if isinstance(node, ast.Name) else ""

    def _texts(self, node: ast.expr) -> Iterator[str]:
        """The strings in an expression, and in the values that the block gives to its variables."""
        parts = [*(self.values[name.id] for name in self.names.within([node]) if name.id in self.values), node]
        return (str(string.value)[:_MAX_TEXT] for part in parts for string in self.strings.within([part], _MAX_PARTS))
