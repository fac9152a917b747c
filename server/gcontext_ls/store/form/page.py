"""Puts the form's HTML, CSS and JavaScript together as one page that loads nothing else."""

import json
import secrets
from pathlib import Path
from string import Template

from gcontext_ls.store.form.messages import FormState


def render_page(state: FormState, *, webview: bool) -> str:
    data = {"state": state.as_json(), "webview": webview}
    nonce = secrets.token_urlsafe(18)
    policy = [
        "default-src 'none'",
        f"style-src 'nonce-{nonce}'",
        f"script-src 'nonce-{nonce}'",
        "form-action 'none'",
        "base-uri 'none'",
    ]
    if not webview:
        policy.append("connect-src 'self'")
    return Template(_asset("form.html")).substitute(
        policy="; ".join(policy),
        nonce=nonce,
        style=_asset("form.css"),
        script=_asset("row.js") + _asset("form.js"),
        # With no `<` in it, no description can end the element that holds it.
        data=json.dumps(data).replace("<", "\\u003c"),
    )


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
