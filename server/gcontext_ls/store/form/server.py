"""Serves the form to a browser on this machine, until it is saved or closed, or its time is up."""

import json
import secrets
import socketserver
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler

from gcontext_ls.errors import UserError
from gcontext_ls.store.form.messages import MAX_PAYLOAD_BYTES, Answer, FormState
from gcontext_ls.store.form.page import render_page

TIMEOUT_SECONDS = 600.0
_POLL_SECONDS = 0.05
_HEADERS = {
    "Cache-Control": "no-store",
    # The page carries the rest of its policy; this part works only as a header.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class FormServer(socketserver.ThreadingTCPServer):
    """The token in `url` is good for one save."""

    daemon_threads = True

    def __init__(
        self, state: Callable[[], FormState], save: Callable[[str], Answer], timeout: float = TIMEOUT_SECONDS
    ) -> None:
        try:
            super().__init__(("127.0.0.1", 0), _FormHandler)
        except OSError as error:
            raise UserError(f"Cannot serve the form: {error.strerror}. Use `gcontext-ls secrets set NAME`.") from None
        self.state, self.save = state, save
        self.address = f"/?token={secrets.token_urlsafe(32)}"
        self.hosts = [f"{host}:{self.server_address[1]}" for host in ("127.0.0.1", "localhost")]
        self.url = f"http://{self.hosts[0]}{self.address}"
        self.saved: Answer | None = None
        self.saving = threading.Lock()
        self.ended = threading.Event()
        self._closer = threading.Thread(target=self._close_when_ended, args=(timeout,), daemon=True)
        threading.Thread(target=self.serve_forever, args=(_POLL_SECONDS,), daemon=True).start()
        self._closer.start()

    def wait(self) -> Answer | None:
        """Blocks until the form ends. Returns the answer to its save, if there was one."""
        while self._closer.is_alive():
            self._closer.join(0.5)  # On Windows, Ctrl+C interrupts no wait that is endless.
        return self.saved

    def close(self) -> None:
        self.ended.set()
        self.wait()

    def handle_error(self, request: object, client_address: object) -> None:
        """A browser that hangs up is no news, and a traceback might show a value."""

    def _close_when_ended(self, timeout: float) -> None:
        self.ended.wait(timeout)
        with self.saving:
            self.ended.set()
        self.shutdown()
        self.server_close()


class _FormHandler(BaseHTTPRequestHandler):
    server: FormServer
    timeout = 30

    def do_GET(self) -> None:
        if self._admit(changes=False):
            try:
                self._reply(HTTPStatus.OK, render_page(self.server.state(), webview=False), "text/html")
            except UserError as error:
                self._reply(HTTPStatus.SERVICE_UNAVAILABLE, str(error), "text/plain")

    def do_POST(self) -> None:
        # Read before the lock is taken, so that a stalled request holds nothing up.
        length = self.headers.get("Content-Length", "")
        fits = length.isdecimal() and len(length) < 10 and int(length) <= MAX_PAYLOAD_BYTES
        payload = self.rfile.read(int(length)).decode(errors="surrogateescape") if fits else None
        with self.server.saving:
            if not self._admit(changes=True):
                return
            if payload is None:
                self._answer(
                    HTTPStatus.REQUEST_ENTITY_TOO_LARGE, Answer(False, "The form is too large. Save less at once.")
                )
                return
            answer = self.server.save(payload)
            if answer.ok:
                self.server.saved = answer
                self._end(answer)
            else:
                self._answer(HTTPStatus.UNPROCESSABLE_ENTITY, answer)

    def do_DELETE(self) -> None:
        with self.server.saving:
            if self._admit(changes=True):
                self._end(Answer(True, "Closed."))

    def log_message(self, format: str, *args: object) -> None:
        """The request line holds the token."""

    def _end(self, answer: Answer) -> None:
        self.server.ended.set()
        self._answer(HTTPStatus.OK, answer)

    def _admit(self, *, changes: bool) -> bool:
        """Checking the Host stops DNS rebinding, and checking the Origin stops requests from other sites."""
        host = self.headers.get("Host")
        origins = [f"http://{host}"] if changes else [f"http://{host}", None]
        if (
            host in self.server.hosts
            and self.headers.get("Origin") in origins
            and secrets.compare_digest(self.path.encode(), self.server.address.encode())
            and not self.server.ended.is_set()
        ):
            return True
        refusal = "This address is wrong or used up. Run `gcontext-ls secrets setup` for a new one."
        self._reply(HTTPStatus.FORBIDDEN, refusal, "text/plain")
        return False

    def _answer(self, status: HTTPStatus, answer: Answer) -> None:
        self._reply(status, json.dumps(answer._asdict()), "application/json")

    def _reply(self, status: HTTPStatus, text: str, kind: str) -> None:
        body = text.encode(errors="replace")
        self.send_response(status)
        for name, value in {**_HEADERS, "Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
