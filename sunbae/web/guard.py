"""The checks that a request must pass before any route sees it: host, origin, token and size."""

import hmac
import ipaddress
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from index.errors import UsageError
from sunbae.settings import ACCESS_TOKEN

# The largest request body, in bytes.
MAX_BODY = 128 * 1024
# The shortest access token accepted when other machines can reach the server.
_MIN_TOKEN_LENGTH = 16
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True, slots=True)
class RequestPolicy:
    """The host names that the server answers to, and the access token if there is one."""

    names: frozenset[str]
    token: str | None

    @classmethod
    def of(cls, host: str, names: Sequence[str], environ: Mapping[str, str]) -> "RequestPolicy":
        """Return the policy for a server that listens on `host`, with `names` as extra hosts.

        Raises `UsageError` if other machines can reach it and the token is missing or short.
        """
        token = environ.get(ACCESS_TOKEN, "").strip() or None
        address = _parse_ip_address(host)
        is_local = host == "localhost" or bool(address and address.is_loopback)
        if not is_local and len(token or "") < _MIN_TOKEN_LENGTH:
            raise UsageError(
                f"Others can reach {host}, so it needs an access token; set {ACCESS_TOKEN} to "
                f"at least {_MIN_TOKEN_LENGTH} random characters."
            )
        own_names = () if is_local else (host, socket.gethostname())
        return cls(frozenset(name.lower() for name in ("localhost", *own_names, *names)), token)

    def refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        """Return the status and message with which to refuse a request, or None to allow it."""
        host = headers.get("host", "").lower()
        try:
            name, origin = urlsplit(f"//{host}").hostname or "", urlsplit(headers.get("origin", ""))
        except ValueError:
            return 400, "The Host or Origin header is malformed."
        # Unknown host names are refused to stop DNS rebinding, in which another site points its own
        # name at this machine. That attack cannot use an IP address.
        address = _parse_ip_address(name)
        if name not in self.names and not (address and (address.is_loopback or self.token)):
            return 400, "This host name is not Sunbae's; add it to [serve] hosts."
        is_foreign = "origin" in headers and origin.netloc.lower() != host
        if is_foreign or (
            path.startswith("/api/") and headers.get("sec-fetch-site") == "cross-site"
        ):
            return 403, "Requests from other sites are refused."
        if self.token and path.startswith("/api/") and path != "/api/health":
            given = headers.get("authorization", "").encode("latin-1")
            if not hmac.compare_digest(given, f"Bearer {self.token}".encode()):
                return 401, "The access token is missing or wrong; send it as a Bearer token."
        return None


class GuardMiddleware:
    """Enforces the policy and the body's size limit, and adds security headers to responses."""

    def __init__(self, app: ASGIApp, policy: RequestPolicy) -> None:
        self._app, self._policy = app, policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        refusal = self._policy.refusal(scope["path"], Headers(scope=scope))
        # Read the whole body here, since a chunked body has no length to check beforehand.
        body, more = bytearray(), True
        while more and not refusal:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > MAX_BODY:
                refusal = 413, f"The request is over {MAX_BODY // 1024} KB; shorten it."
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        app = JSONResponse({"detail": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, replay, send_guarded)


def _parse_ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
