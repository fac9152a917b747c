"""The cloud's RPC protocol. No message from here quotes a token, a request, or an exception of httpx."""

import json
import re
import ssl
import time
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

import httpx

from gcontext_ls.errors import UserError
from gcontext_ls.secrecy.redactor import Redactor
from gcontext_ls.store.account import ORIGIN_VARIABLE, TOKEN_VARIABLE, Account, environment_token
from gcontext_ls.versioned import is_text_table

TIMEOUT_SECONDS = 30.0
BATCH_SIZE = 500  # The server silently drops every path after the 1,000th.
MAX_REPLY_BYTES = 256 * 1024 * 1024
_PAUSES = (0.5, 1.5)  # Before each retry.
_LONGEST_PAUSE = 10
_LONGEST_QUOTE = 300
_SECRET_NAME = re.compile(r"[A-Z0-9_]{1,200}")
_CHECK_ORIGIN = f"Check that {ORIGIN_VARIABLE} names a gcontext server."

Result = TypeVar("Result")


class Refused(UserError):
    """The cloud understood one request and said no. Others may still succeed."""


class Interrupted(UserError):
    """A passing fault. The request may or may not have taken effect."""

    def __init__(self, message: str, pause: int | None = None) -> None:
        super().__init__(message)
        self.pause = pause  # The seconds that the server asks us to wait.


class Throttled(Interrupted):
    """The request was turned away unread, so even a write may be tried again."""


class Cloud:
    """Paths are as the cloud spells them, with a leading `/`."""

    def __init__(self, account: Account, *, timeout: float | None = None, retries: bool = True) -> None:
        if not re.fullmatch(r"[!-~]{1,4096}", account.token):
            raise UserError("That token holds spaces or characters that no token has. Copy it again.")
        self.account = account
        self._timeout = timeout or TIMEOUT_SECONDS
        self._pauses = _PAUSES if retries else ()
        is_encrypted = account.origin.startswith("https:")
        try:
            # Plain HTTP goes to loopback only, and must not go by way of a proxy that the environment names.
            self._http = httpx.Client(timeout=self._timeout, trust_env=is_encrypted, verify=is_encrypted)
        except (OSError, ValueError, ImportError, httpx.InvalidURL):
            raise UserError(
                "The proxy or certificate settings cannot be used. Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def stamps(self) -> dict[str, str]:
        """Every file, with a text that changes whenever the file does."""
        overview = self.call("overview")
        if not isinstance(overview, dict) or not isinstance(overview.get("mtimes"), dict):
            raise self._not_understood()
        return {path: str(stamp) for path, stamp in overview["mtimes"].items()}

    def read(self, paths: Sequence[str]) -> dict[str, str]:
        """The files that exist, of at most `BATCH_SIZE`. Unlike `read_file`, it marks no folder as recently used."""
        contents: dict[str, str] = self.call("read_many", paths=list(paths))
        if not is_text_table(contents):
            raise self._not_understood()
        return contents

    def write(self, path: str, content: str) -> None:
        self._call_once("write_file", path=path, content=content)

    def delete(self, path: str) -> None:
        """For a file that was just read. Given a folder, the cloud also empties others with a similar name."""
        self._call_once("delete", path=path)

    def secret_names(self) -> dict[str, str]:
        """Each registered name with its description."""
        entries = self.call("secret_names")
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise self._not_understood()
        return {
            entry["name"]: str(entry.get("description") or "")
            for entry in entries
            if isinstance(entry.get("name"), str) and _SECRET_NAME.fullmatch(entry["name"])
        }

    def retrying(self, attempt: Callable[[], Result], after: type[Interrupted]) -> Result:
        for pause in self._pauses:
            try:
                return attempt()
            except after as error:
                if (error.pause or 0) > _LONGEST_PAUSE:
                    raise
                time.sleep(pause if error.pause is None else error.pause)
        return attempt()

    def call(self, function: str, **arguments: object) -> Any:
        """For a function that does no harm if it runs twice."""
        return self.retrying(lambda: self._call_once(function, **arguments), after=Interrupted)

    def _call_once(self, function: str, **arguments: object) -> Any:
        response, body = self._post(json.dumps({"fn": function, "args": arguments}).encode())
        try:
            reply = json.loads(body)
        except (ValueError, RecursionError):
            reply = None
        fields = reply if isinstance(reply, dict) else {}
        redactor = Redactor([(TOKEN_VARIABLE, self.account.token)])
        reason = printable(redactor.redact_message(str(fields["error"]))) if fields.get("error") else ""
        if response.status_code != httpx.codes.OK:
            raise self._failure(response, reason)
        if fields.get("error") is not None:
            raise Refused(f"The cloud refused: {reason}")
        if "result" not in fields:
            raise self._not_understood("is not JSON" if reply is None else "holds no result")
        return fields["result"]

    def _post(self, content: bytes) -> tuple[httpx.Response, bytearray]:
        origin = self.account.origin
        headers = {"Authorization": f"Bearer {self.account.token}", "Content-Type": "application/json"}
        try:
            with self._http.stream("POST", f"{origin}/rpc", content=content, headers=headers) as response:
                body = bytearray()
                for piece in response.iter_bytes():
                    body += piece
                    if len(body) > MAX_REPLY_BYTES:
                        raise self._not_understood(f"is larger than the limit of {MAX_REPLY_BYTES >> 20} MiB")
                return response, body
        except httpx.TimeoutException:
            raise UserError(f"{origin} timed out after {self._timeout:g} seconds. Try again later.") from None
        except (httpx.ConnectError, httpx.ProxyError, httpx.InvalidURL, UnicodeError) as error:
            if _is_certificate_fault(error):
                raise UserError(
                    f"The certificate of {origin} is not trusted, so nothing was sent. "
                    "For a private authority, name its certificate in SSL_CERT_FILE."
                ) from None
            raise UserError(f"Cannot connect to {origin}. Check the network and {ORIGIN_VARIABLE}.") from None
        except httpx.HTTPError:
            raise Interrupted(f"The connection to {origin} broke off. Try again.") from None

    def _failure(self, response: httpx.Response, reason: str) -> UserError:
        origin, status = self.account.origin, response.status_code
        if status == httpx.codes.UNAUTHORIZED:
            from_environment = self.account.token == environment_token()
            remedy = f"Put a new one in {TOKEN_VARIABLE}." if from_environment else "Run `gcontext-ls login` again."
            return UserError(f"{origin} does not accept the token (401). It may be revoked or mistyped. {remedy}")
        if status == httpx.codes.TOO_MANY_REQUESTS:
            asked = response.headers.get("Retry-After", "")
            pause = int(asked) if re.fullmatch(r"[0-9]{1,6}", asked) else None
            when = f"in {pause} seconds" if pause else "later"
            return Throttled(f"{origin} is getting too many requests (429). Try again {when}.", pause)
        if status in (502, 503, 504):
            return Interrupted(f"{origin} is not available ({status}). Try again later.")
        if 300 <= status < 400:
            return UserError(f"{origin} redirects ({status}), and the token is sent nowhere else. {_CHECK_ORIGIN}")
        if status == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
            return Refused("The cloud refused: it is too large (413).")
        return UserError(f"{origin} failed with status {status}" + (f": {reason}" if reason else f". {_CHECK_ORIGIN}"))

    def _not_understood(self, fault: str = "does not have the expected shape") -> UserError:
        return UserError(f"The reply from {self.account.origin} {fault}, so it was not used. {_CHECK_ORIGIN}")


def printable(text: str) -> str:
    """Text from the cloud or the disk, made unable to drive a terminal or to forge a line of a report."""
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text[:_LONGEST_QUOTE])
    return f"{shown}…" if len(text) > _LONGEST_QUOTE else shown


def _is_certificate_fault(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
