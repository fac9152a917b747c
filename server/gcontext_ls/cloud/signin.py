"""Signing in and out."""

import queue
import secrets
from collections.abc import Callable
from http import HTTPStatus
from urllib.parse import parse_qsl

from gcontext_ls.cloud.client import Cloud
from gcontext_ls.errors import UserError
from gcontext_ls.store import account
from gcontext_ls.store.account import ORIGIN_VARIABLE, TOKEN_VARIABLE, Account
from gcontext_ls.store.loopback import LoopbackHandler, LoopbackServer
from gcontext_ls.text import BOM

WAIT_SECONDS = 300.0
# The script takes the token out of the address bar and the tab's history.
_PAGE = "<!doctype html><title>gcontext-ls</title><script>history.replaceState(null,'','/')</script><p>"


def login_with_token(token: str) -> str:
    """The token is saved only once the cloud has accepted it."""
    pasted = token.removeprefix(BOM).strip().strip("\"'").removeprefix("Bearer ")
    if not pasted:
        raise UserError("No token was given, so nothing changed. Make one in the dashboard, and try again.")
    signed_in = Account(account.current_origin(), pasted)
    with Cloud(signed_in) as cloud:
        names = cloud.secret_names()
    account.save_token(signed_in)
    if account.current_account() != signed_in:
        return f"Signed in to {signed_in.origin}. {TOKEN_VARIABLE} is set, and is used in place of this sign-in."
    account.save_cloud_names(signed_in, names)
    return f"Signed in to {signed_in.origin}."


def login_in_browser(open_url: Callable[[str], None], tokens: queue.SimpleQueue[str] | None = None) -> str:
    """Only a request that returns our random `state` counts, so another page cannot sign us in to its own account.

    The token arrives in `tokens`. To stop waiting, put an empty one there.
    """
    account.saved_tokens()  # If the sign-in cannot be saved, say so before a token is made for it.
    state = secrets.token_urlsafe(24)
    received = tokens or queue.SimpleQueue()

    class Callback(LoopbackHandler):
        def do_GET(self) -> None:
            query = dict(parse_qsl(self.path.partition("?")[2]))
            if "token" in query and secrets.compare_digest(query.get("state", "").encode(), state.encode()):
                received.put(query["token"])
                self.reply(HTTPStatus.OK, f"{_PAGE}gcontext-ls has your sign-in. You can close this tab.", "text/html")
            else:
                self.reply(HTTPStatus.BAD_REQUEST, f"{_PAGE}gcontext-ls is not waiting for this sign-in.", "text/html")

    listener = LoopbackServer(Callback)
    try:
        open_url(f"{account.current_origin()}/?cli_port={listener.port}&state={state}")
        token = received.get(timeout=WAIT_SECONDS)
        return login_with_token(token) if token else "Signing in was cancelled."
    except queue.Empty:
        raise UserError(
            f"The browser did not finish signing in within {WAIT_SECONDS:g} seconds. "
            "Try again, or paste a token with `gcontext-ls login --token`."
        ) from None
    finally:
        listener.stop()


def logout() -> str:
    origin = account.current_origin()
    if account.forget_token(origin):
        done = f"Signed out of {origin}. The token stays valid until you revoke it in the dashboard."
    else:
        done = f"No sign-in to {origin} is saved.{_other_sign_ins()}"
    return f"{done} {TOKEN_VARIABLE} is still set, and is still used." if account.environment_token() else done


def require_account() -> Account:
    signed_in = account.current_account()
    if signed_in is None:
        raise UserError(describe_sign_in())
    return signed_in


def describe_sign_in() -> str:
    origin = account.current_origin()
    if account.current_account() is None:
        return f"Not signed in to {origin}. Sign in with `gcontext-ls login`.{_other_sign_ins()}"
    return f"Signed in to {origin}{f', with {TOKEN_VARIABLE}' if account.environment_token() else ''}."


def _other_sign_ins() -> str:
    others = " or ".join(account.saved_tokens())
    return f" For another saved sign-in, set {ORIGIN_VARIABLE} to {others}." if others else ""
