"""A loopback server that speaks the cloud's protocol with its traps, and records every request.

`tests/interop/test_cloud.py` holds it to the behaviour of the real backend.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.fakes import fill

_clock = count()


class Request(NamedTuple):
    function: str
    arguments: dict
    everything: str  # The request line, the headers and the body.


class Reply(NamedTuple):
    status: int | None  # None hangs up.
    body: bytes = b""
    headers: tuple = ()


class Refusal(Exception):
    pass


class RecordingCloud:
    def __init__(self, origin):
        self.origin = origin
        self.token = fill("<<url:43>>", origin)
        self.files, self.stamps, self.names, self.present = {}, {}, {}, []
        self.requests = []
        self.file_limit = None
        # Called with each request before it is served. It may change the files, wait, or give a `Reply` of its own.
        self.intercept = lambda request: None

    @property
    def environment(self):
        return {"GCONTEXT_API_URL": self.origin, "GCONTEXT_TOKEN": self.token}

    def put(self, files):
        self.files |= files
        self.stamps |= dict.fromkeys(files, f"tick {next(_clock)}")

    def calls(self, *functions):
        return [request for request in self.requests if request.function in functions]

    def fail(self, function, reply, after=0, times=None):
        """Give this reply to calls of a function, once `after` of them have been served."""
        seen = count(-after)

        def intercept(request):
            number = next(seen) if request.function == function else -1
            return reply if number >= 0 and (times is None or number < times) else None

        self.intercept = intercept

    def serve(self, request, authorization):
        self.requests.append(request)
        if reply := self.intercept(request):
            return reply
        if authorization != f"Bearer {self.token}":
            return Reply(401, b'{"error": "bad token"}')
        try:
            answer = {"result": getattr(self, f"_{request.function}")(**request.arguments)}
        except Refusal as refusal:
            answer = {"error": str(refusal)}
        return Reply(200, json.dumps(answer).encode())

    def _overview(self):
        return {"mtimes": {path: self.stamps[path] for path in self.files}}

    def _read_many(self, paths):
        return {path: self.files[path] for path in paths[:1000] if path in self.files}

    def _write_file(self, path, content):
        if self.file_limit is not None and path not in self.files and len(self.files) >= self.file_limit:
            raise Refusal("Free plan limit reached")
        self.put({path: content})
        return {"path": path, "ok": True}

    def _delete(self, path):
        if self.files.pop(path, None) is None:
            raise Refusal(f"no such path: {path}")
        return {"path": path, "deleted": True}

    def _secret_names(self):
        return [
            {"name": name, "description": description, "present_locally": name in self.present}
            for name, description in sorted(self.names.items())
        ]

    def _register_secret(self, name, description=""):
        self.names[name] = description
        return {"name": name, "ok": True}

    def _unregister_secret(self, name):
        self.names.pop(name, None)
        return {"name": name, "removed": True}

    def _report_presence(self, present):
        self.present = present
        return {"ok": True, "present": present}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        call = json.loads(body)
        request = Request(call["fn"], call["args"], f"{self.requestline}\n{self.headers}\n{body}")
        reply = self.server.cloud.serve(request, self.headers["Authorization"])
        if reply.status:
            self.send_response(reply.status)
            for header in (("Content-Length", len(reply.body)), *reply.headers):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.body)

    def do_GET(self):
        """The dashboard, for a person who is signed in there: it sends the browser back with a token."""
        asked = dict(parse_qsl(urlsplit(self.path).query))
        answer = urlencode({"token": self.server.cloud.token, "state": asked["state"]})
        self.send_response(302)
        self.send_header("Location", f"http://127.0.0.1:{asked['cli_port']}/?{answer}")
        self.end_headers()

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        """Tests kill clients on purpose."""


@contextmanager
def recording_cloud(tls=None):
    with _Server(("127.0.0.1", 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.cloud = RecordingCloud(f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.cloud
        finally:
            server.shutdown()
