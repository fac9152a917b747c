"""Puts the form's HTML, CSS and JavaScript together as one page that loads nothing else."""

import json
import secrets
from collections.abc import Iterable
from pathlib import Path
from string import Template

from gcontext_ls.store.status import SecretStatus
from gcontext_ls.store.validation import is_storable_name


def render_page(statuses: Iterable[SecretStatus], *, focus: str | None = None, webview: bool) -> str:
    """`focus` is the name to start at. It gets a row even if nothing declares it."""
    rows = [status for status in statuses if is_storable_name(status.name)]
    if focus and is_storable_name(focus) and all(row.name != focus for row in rows):
        rows.insert(0, SecretStatus(focus, "", (), present=False))
    rows.sort(key=lambda row: row.present)
    data = {"secrets": [row._asdict() for row in rows], "focus": focus, "webview": webview}
    nonce = secrets.token_urlsafe(18)
    policy = [
        "default-src 'none'",
        f"style-src 'nonce-{nonce}'",
        f"script-src 'nonce-{nonce}'",
        *([] if webview else ["connect-src 'self'"]),
        "form-action 'none'",
        "base-uri 'none'",
    ]
    return Template(_asset("form.html")).substitute(
        policy="; ".join(policy),
        nonce=nonce,
        style=_asset("form.css"),
        script=_asset("form.js"),
        # With no `<` in it, no description can end the element that holds it.
        data=json.dumps(data).replace("<", "\\u003c"),
    )


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
