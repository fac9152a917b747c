"""URL objects: urllib.parse, httpx, yarl and furl."""

from collections.abc import Sequence

from gcontext_ls.semantic.taint.accessors import field_of, parts_of
from gcontext_ls.semantic.taint.arguments import Call
from gcontext_ls.semantic.taint.frame import Frame
from gcontext_ls.semantic.taint.language.container_methods import change
from gcontext_ls.semantic.taint.language.rendering import all_shown, shown
from gcontext_ls.semantic.taint.lattice import opaque, text
from gcontext_ls.semantic.taint.model import LibraryModel, gives_field, holding
from gcontext_ls.semantic.taint.values import SHOWN, UNKNOWN, Part, Value

_QUERY_KEYWORDS = "params", "query", "query_string", "args"


def with_query(url: Value, query: Value) -> Value:
    return text([*parts_of(url), "?", *parts_of(query)]) if query.taints else url


def _parse_url(frame: Frame, call: Call) -> Value:
    """Also the constructors of URL objects, which may take the query or a password by keyword."""
    url = shown(frame, call.get(0, "url"), call.node)
    query = all_shown(frame, [call.get(None, *_QUERY_KEYWORDS), call.get(None, "path")], call.node)
    if (password := call.get(None, "password")).taints:
        url = text([":", *parts_of(password), "@", *parts_of(url)])
    return _url(with_query(url, query))


def _url(url: Value) -> Value:
    """The host and the scheme are safe. So is the path, unless the secret is known to be in it."""
    parts = parts_of(url)
    query = _query_start(parts)
    has_user = len(parts) == 1 or any(isinstance(part, str) and "@" in part for part in parts)
    before, after = opaque([text(parts[:query])]), opaque([text(parts[query:])])
    user, path = (before, UNKNOWN) if has_user else (UNKNOWN, before)
    return holding("<url>", password=user, netloc=user, path=path, query=after, url=url, **{SHOWN: url})


def _extend_url(frame: Frame, call: Call) -> Value:
    """The methods named `with` replace the query, and the others add to it."""
    parts = parts_of(field_of(call.receiver.value, SHOWN))
    kept = parts[: _query_start(parts)] if "with" in call.name else parts
    url = _url(text([*kept, "?", *parts_of(all_shown(frame, call.values, call.node))]))
    if call.name in ("add", "set"):  # furl changes the URL in place.
        change(frame, call, url)
    return url


def _query_start(parts: Sequence[Part]) -> int:
    return next((index for index, part in enumerate(parts) if isinstance(part, str) and "?" in part), len(parts))


def _change_url(frame: Frame, call: Call) -> Value:
    url = call.receiver.value
    kept = {name: call.keywords.get(name) or field_of(url, name) for name in ("netloc", "path", "query")}
    return holding("<url>", **kept, **{SHOWN: opaque(kept.values())})


MODEL = LibraryModel(
    propagators={
        "urllib.parse.{urlparse,urlsplit} httpx.URL yarl.URL yarl.URL.build furl.furl": _parse_url,
        "<url>.{with_query,update_query,extend_query,add,set} "
        "<url>.{copy_with,copy_add_param,copy_set_param,copy_merge_params}": _extend_url,
        "<url>._replace": _change_url,
        "<url>.{geturl,human_repr,tostr}": gives_field(SHOWN),
    },
)
