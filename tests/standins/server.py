"""The loopback HTTP plumbing that the stand-ins share."""

import json
import sys
import threading
import time
import traceback
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body) if self.body else {}


@dataclass(frozen=True)
class Response:
    """`body` is bytes, or a value to send as JSON. A status of 0 drops the connection."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


class Loopback:
    """A server on a free loopback port, for use in a `with`. Subclasses define `respond`."""

    # How many requests have arrived, and how many clients left while their reply dripped.
    received = hung_up = 0
    _outage = None

    def hanging(self):
        """Within the block, requests are accepted but not answered."""
        return self._with_outage("hanging")

    def dripping(self):
        """Within the block, a reply's headers come a byte at a time and never end."""
        return self._with_outage("dripping")

    def failing(self):
        """Within the block, every request gets a 503."""
        return self._with_outage("failing")

    @contextmanager
    def _with_outage(self, fault):
        self._outage = fault
        try:
            yield
        finally:
            self._outage = None

    def _drip(self, client):
        try:
            client.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while self._outage == "dripping":
                client.write(b".")
                time.sleep(0.1)
        except OSError:
            self.hung_up += 1

    def _answer(self, request, client):
        self.received += 1
        while self._outage == "hanging":
            time.sleep(0.05)
        if self._outage == "dripping":
            self._drip(client)
            return Response(b"", 0)
        return Response(b"", 503) if self._outage == "failing" else self.respond(request)

    def respond(self, request: Request) -> Response:
        raise NotImplementedError

    def __enter__(self):
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle_any(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
                query = dict(parse_qsl(url.query))
                response = answer(
                    Request(self.command, url.path, query, self.headers, body), self.wfile
                )
                if not response.status:
                    self.close_connection = True
                    return
                payload = response.body
                if not isinstance(payload, bytes):
                    payload = json.dumps(payload).encode()
                self.send_response(response.status)
                for name, value in (
                    {"Content-Type": "application/json"} | response.headers
                ).items():
                    self.send_header(name, str(value))
                self.send_header("Content-Length", str(len(payload)))
                self.end_headers()
                self.wfile.write(payload)

            do_GET = do_POST = do_DELETE = handle_any

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        # A client that has given up is no fault of the server's.
        self._server.handle_error = self._report_fault
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def _report_fault(self, *_):
        if not isinstance(sys.exception(), ConnectionError):
            traceback.print_exc()

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
