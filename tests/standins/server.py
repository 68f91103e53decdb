"""The loopback HTTP plumbing that the stand-ins share."""

import json
import threading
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

    def respond(self, request: Request) -> Response:
        raise NotImplementedError

    def __enter__(self):
        respond = self.respond

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle_any(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
                query = dict(parse_qsl(url.query))
                response = respond(Request(self.command, url.path, query, self.headers, body))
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
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
