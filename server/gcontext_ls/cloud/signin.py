"""Signing in and out."""

from collections.abc import Callable
from contextlib import suppress

from gcontext_ls.cloud.callback import token_from_browser
from gcontext_ls.cloud.client import Cloud
from gcontext_ls.errors import UserError
from gcontext_ls.store import account
from gcontext_ls.store.account import ORIGIN_VARIABLE, TOKEN_VARIABLE, Account
from gcontext_ls.text import BOM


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
    with suppress(UserError):
        account.save_cloud_names(signed_in, names)
    return f"Signed in to {signed_in.origin}."


def login_in_browser(open_url: Callable[[str], None]) -> str:
    account.saved_tokens()  # If the sign-in cannot be saved, say so before a token is made for it.
    return login_with_token(token_from_browser(account.current_origin(), open_url))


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
