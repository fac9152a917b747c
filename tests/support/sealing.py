"""Servers on loopback for tests of sealing, with an authority of their own."""

import gzip
import json
import select
import socket
import textwrap
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import pytest

from gcontext_ls.runner.sealing.authority import Authority
from gcontext_ls.store.seals import seal_note
from tests.support.fakes import fill

KEY = fill("sk_" + "live_<<an:40>>", 17)
AUTHORITY = Authority()
MEGABYTE = bytes(range(256)) * 4096


class Received(NamedTuple):
    method: str
    target: str
    headers: dict  # With names in lower case.
    body: str

    def __contains__(self, text):
        return text in json.dumps(self)


class Handler(BaseHTTPRequestHandler):
    """Echoes each request as JSON, in the way that its query asks for."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.read_body().decode("latin-1")
        request = Received(self.command, self.path, {name.lower(): text for name, text in self.headers.items()}, body)
        self.server.received.append(request)
        query, echo = dict(parse_qsl(urlsplit(self.path).query)), json.dumps(request._asdict()).encode()
        if reply := self.server.replies.get(urlsplit(self.path).path):
            self.stream(*reply)
        elif "to" in query:
            self.whole(b"", {"Location": query["to"]}, 307)
        elif "megabytes" in query:
            self.stream("application/octet-stream", [MEGABYTE] * int(query["megabytes"]))
        elif "bytewise" in query:
            self.stream("application/json", [bytes([byte]) for byte in echo])
        elif encoding := query.get("encoding"):
            compress = {"gzip": gzip.compress, "deflate": zlib.compress}.get(encoding, bytes)
            self.whole(compress(echo), {"Content-Encoding": encoding})
        else:
            self.whole(echo, {"X-Echo": self.headers.get("Authorization", "")})

    do_GET = do_POST = do_PUT = do_HEAD = answer

    def read_body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += chunk
        return body

    def start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def whole(self, body, headers, status=200):
        self.start(status, {"Content-Type": "application/json", "Content-Length": len(body)} | headers)
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def stream(self, kind, chunks):
        """At an `Event` among the chunks, it waits until another request has asked for /go."""
        self.start(200, {"Content-Type": kind, "Transfer-Encoding": "chunked"})
        for chunk in chunks:
            if isinstance(chunk, Event):
                while not any(each.target == "/go" for each in self.server.received):
                    chunk.wait(0.01)
            else:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def do_CONNECT(self):
        """As a person's own proxy, which takes every name to the test's server at `leads_to`."""
        self.server.received.append(Received("CONNECT", self.path, dict(self.headers), ""))
        self.start(200, {})
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", self.server.leads_to.server_port)) as far, suppress(OSError):
            ends = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(ends), [], [])[0][0]).recv(65536):
                ends[ready].sendall(data)

    def log_message(self, *_):
        pass


@contextmanager
def serving(name="localhost", authority=AUTHORITY):
    """With no authority, it speaks plain HTTP."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if authority:
            context = authority.server_context(name)
            server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        server.received, server.replies, server.handle_error = [], {}, lambda *_: None
        server.host = f"{name}:{server.server_port}"
        server.url = f"{'https' if authority else 'http'}://{server.host}"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def seal(store, *hosts, name="ACME_API_KEY", value=KEY):
    store.set({name: value}, notes={name: seal_note(name, hosts)})


@pytest.fixture
def api(store, tmp_path_factory, monkeypatch):
    """A TLS server that the person trusts, with ACME_API_KEY sealed to it."""
    bundle = tmp_path_factory.mktemp("trust") / "authority.pem"
    bundle.write_bytes(AUTHORITY.pem)
    monkeypatch.setenv("SSL_CERT_FILE", str(bundle))
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "HTTPLIB2_CA_CERTS"):
        monkeypatch.delenv(name, raising=False)
    with serving() as server:
        seal(store, server.host)
        yield server


def script(server, text):
    """With `KEY` and `URL`, and `fetch`, which gives a reply's status and body."""
    return f"""\
import base64, json, os, subprocess, sys, urllib.error, urllib.parse, urllib.request
KEY, URL = os.environ["ACME_API_KEY"], {server.url!r}
BEARER = {{"Authorization": f"Bearer {{KEY}}"}}
def fetch(url=URL, headers=BEARER, body=None):
    try:
        reply = urllib.request.urlopen(urllib.request.Request(url, body and body.encode(), headers))
    except urllib.error.HTTPError as error:
        reply = error
    return reply.status, reply.read().decode()
{textwrap.dedent(text)}
"""
