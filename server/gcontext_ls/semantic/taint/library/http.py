"""HTTP clients. What comes back is safe, but a response knows its request, and an error quotes its URL."""

from collections.abc import Sequence

from gcontext_ls.semantic.taint.frame import Behaviour, Call, Frame, by_name, gives_field, gives_receiver
from gcontext_ls.semantic.taint.language.containers import change, entries, with_item
from gcontext_ls.semantic.taint.language.objects import with_attribute
from gcontext_ls.semantic.taint.language.rendering import all_shown, shown
from gcontext_ls.semantic.taint.library.errors import HTTP_ERROR
from gcontext_ls.semantic.taint.trail import Move
from gcontext_ls.semantic.taint.values import (
    SHOWN,
    UNKNOWN,
    Const,
    Object,
    Part,
    Value,
    blur,
    bounded,
    field_of,
    parts_of,
    table,
    text,
)

_VERBS = "get,post,put,patch,delete,head,options,request,stream"
_QUERY_KEYWORDS = "params", "query", "query_string", "args"


def _holding(kind: str, **fields: Value) -> Value:
    return bounded(Object(kind, tuple([field for field in fields.items() if field[1].secrets])))


def _request(frame: Frame, call: Call, url_position: int) -> Value:
    """What a call sends, together with the settings of the client that it is made on."""
    client, node = call.receiver.value, call.node
    url = shown(frame, call.get(url_position, "url"), node)
    params = call.get(url_position + 1 if call.name == "get" else None, "params")
    query = all_shown(frame, [params, field_of(client, "params")], node)
    base = field_of(client, "base_url")
    if url.secrets or query.secrets or base.secrets:
        url = text([*parts_of(base), *parts_of(url), *("?", *parts_of(query)) * bool(query.secrets)])
    headers = [*entries(frame, field_of(client, "headers"), node), *entries(frame, call.get(None, "headers"), node)]
    if (auth := blur([call.get(None, "auth"), field_of(client, "auth")])).secrets:
        headers.append((Const("Authorization"), auth))
    body = all_shown(frame, [call.get(None, "data", "content"), call.get(None, "json")], node)
    request = _holding("<request>", url=url, headers=table(headers), body=body)
    frame.record.uses_secrets = True
    return frame.moved(request, Move.SENT, node)


def _response(frame: Frame, request: Value, errors_quote_url: bool) -> Value:
    url = field_of(request, "url")
    if isinstance(request, Object) and url.secrets and not errors_quote_url:
        request = request.having(SHOWN, url)  # As httpx prints one.
    response = _holding("<response>", url=url, request=request)
    frame.throw(_error(response, errors_quote_url))
    return response


def _error(response: Value, quotes_url: bool) -> Value:
    url = field_of(response, "url")
    fields = {"url": url, "request": field_of(response, "request"), "response": response}
    return _holding(HTTP_ERROR, **fields, **{SHOWN: url} if quotes_url else {})


def _sends(errors_quote_url: bool) -> Behaviour:
    """A failure to connect quotes the URL in requests, and not in httpx."""
    return lambda frame, call: _response(
        frame, _request(frame, call, int(call.name in ("request", "stream"))), errors_quote_url
    )


def _send_prepared(frame: Frame, call: Call) -> Value:
    given = call.get(0, "url", "request")
    request = given if isinstance(given, Object) else _request(frame, call, 0)
    return _response(frame, request, errors_quote_url=False)


def _raise_for_status(frame: Frame, call: Call) -> Value:
    frame.throw(frame.moved(_error(call.receiver.value, quotes_url=True), Move.RAISED, call.node))
    return call.receiver.value


def _add_header(frame: Frame, call: Call) -> Value:
    request = call.receiver.value
    headers = with_item(frame, field_of(request, "headers"), call.get(0), call.get(1), call.node)
    return change(frame, call, with_attribute(frame, request, "headers", headers, call.node))


def _client(kind: str) -> Behaviour:
    return lambda frame, call: _holding(kind, **call.keywords)


def _parse_url(frame: Frame, call: Call) -> Value:
    """Also the constructors of URL objects, which may take the query or a password by keyword."""
    named = call.keywords
    url = shown(frame, call.get(0, "url"), call.node)
    query = all_shown(frame, [call.get(None, *_QUERY_KEYWORDS), named.get("path", UNKNOWN)], call.node)
    password = named.get("password", UNKNOWN)
    login = (":", *parts_of(password), "@") * bool(password.secrets)
    return _url(text([*login, *parts_of(url), *("?", *parts_of(query)) * bool(query.secrets)]))


def _url(url: Value) -> Value:
    """The host and the scheme are safe. So is the path, unless the secret is known to be in it."""
    parts = parts_of(url)
    query = _query_start(parts)
    has_user = len(parts) == 1 or any(isinstance(part, str) and "@" in part for part in parts)
    before, after = blur([text(parts[:query])]), blur([text(parts[query:])])
    user, path = (before, UNKNOWN) if has_user else (UNKNOWN, before)
    return _holding("<url>", password=user, netloc=user, path=path, query=after, url=url, **{SHOWN: url})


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
    return _holding("<url>", **kept, **{SHOWN: blur(kept.values())})


TABLE = by_name(
    {
        f"requests.{{{_VERBS}}} <session>.{{{_VERBS}}}": _sends(errors_quote_url=True),
        f"httpx.{{{_VERBS}}} <client>.{{{_VERBS}}} urllib3.request": _sends(errors_quote_url=False),
        "requests.{Session,session} requests.sessions.Session": _client("<session>"),
        "httpx.{Client,AsyncClient} aiohttp.ClientSession urllib3.PoolManager": _client("<client>"),
        "urllib.request.Request": lambda frame, call: _request(frame, call, 0),
        "requests.Request httpx.Request <client>.build_request": lambda frame, call: _request(frame, call, 1),
        "urllib.request.urlopen <session>.send <client>.send": _send_prepared,
        "<request>.{add_header,add_unredirected_header}": _add_header,
        "<request>.prepare": gives_receiver,
        "<session>.prepare_request": lambda frame, call: call.get(0),
        "<request>.get_full_url <response>.geturl": gives_field("url"),
        "<request>.{header_items,get_header}": gives_field("headers"),
        "<response>.raise_for_status": _raise_for_status,
        "urllib.parse.{urlparse,urlsplit} httpx.URL yarl.URL yarl.URL.build furl.furl": _parse_url,
        "<url>.{with_query,update_query,extend_query,add,set} "
        "<url>.{copy_with,copy_add_param,copy_set_param,copy_merge_params}": _extend_url,
        "<url>._replace": _change_url,
        "<url>.{geturl,human_repr,tostr}": gives_field(SHOWN),
        "requests.auth.{HTTPBasicAuth,HTTPDigestAuth} httpx.BasicAuth": lambda frame, call: _holding(
            "<auth>", username=call.get(0, "username"), password=call.get(1, "password")
        ),
    }
)
