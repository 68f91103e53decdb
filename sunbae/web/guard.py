"""The checks that a request must pass before any route sees it: host, origin, token and size."""

import ipaddress
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from index.errors import SunbaeError, UsageError
from index.viewer import Viewer
from sunbae.identity.accounts import AccountRefused
from sunbae.identity.callers import Callers, NotAuthenticated
from sunbae.settings import ACCESS_TOKEN
from sunbae.web.cookies import SESSION

MCP_PATH, SESSION_PATH = "/mcp", "/auth/session"
# What a caller who is turned away is told, as a status and a sentence.
REFUSALS: dict[type[Exception], tuple[int, str]] = {
    NotAuthenticated: (401, "The access token is missing or wrong; send it as a Bearer token."),
    AccountRefused: (401, "This account gets no answers; only current members of Slack do."),
}
_HEALTH_PATH = "/api/health"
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
    """The host names that the server answers to, and the ways in that it has."""

    names: frozenset[str]
    token: str | None
    has_sign_in: bool = False

    @property
    def is_open(self) -> bool:
        """Whether a request needs no token or session."""
        return not (self.token or self.has_sign_in)

    @classmethod
    def of(
        cls, host: str, names: Sequence[str], environ: Mapping[str, str], has_sign_in: bool = False
    ) -> "RequestPolicy":
        """Return the policy for a server that listens on `host`, with `names` as extra hosts.

        Raises `UsageError` if other machines can reach it, and the token is short, or is
        missing with no sign-in in its place.
        """
        token = environ.get(ACCESS_TOKEN, "").strip() or None
        address = _parse_ip_address(host)
        is_local = host == "localhost" or bool(address and address.is_loopback)
        if not is_local and len(token or "") < _MIN_TOKEN_LENGTH and (token or not has_sign_in):
            raise UsageError(
                f"Others can reach {host}, so it needs an access token; set {ACCESS_TOKEN} to "
                f"at least {_MIN_TOKEN_LENGTH} random characters."
            )
        own_names = () if is_local else (host, socket.gethostname())
        known = frozenset(name.lower() for name in ("localhost", *own_names, *names))
        return cls(known, token, has_sign_in)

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
        if name not in self.names and not (address and (address.is_loopback or not self.is_open)):
            return 400, "This host name is not Sunbae's; add it to [serve] hosts."
        is_foreign = "origin" in headers and origin.netloc.lower() != host
        # Another site may link to the page, and Slack sends people back to it, but no more.
        is_data = _needs_caller(path) or path in (SESSION_PATH, _HEALTH_PATH)
        if is_foreign or (is_data and headers.get("sec-fetch-site") == "cross-site"):
            return 403, "Requests from other sites are refused."
        return None


class GuardMiddleware:
    """Enforces the policy and the body's size limit, and adds security headers to responses.

    It leaves the caller's viewer in the request's state.
    """

    def __init__(self, app: ASGIApp, policy: RequestPolicy, callers: Callers) -> None:
        self._app, self._policy, self._callers = app, policy, callers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                challenge = {"WWW-Authenticate": "Bearer"} if message["status"] == 401 else {}
                MutableHeaders(scope=message).update(_SECURITY_HEADERS | challenge)
            await send(message)

        path = scope["path"]
        refusal = self._policy.refusal(path, Headers(scope=scope))
        if not refusal and _needs_caller(path):
            refusal = await anyio.to_thread.run_sync(self._identify, Request(scope))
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

    def _identify(self, request: Request) -> tuple[int, str] | None:
        """Find the request's viewer, or return the status and message with which to refuse it."""
        try:
            request.state.viewer = identify(request, self._callers)
        except (NotAuthenticated, AccountRefused) as refusal:
            return REFUSALS[type(refusal)]
        except SunbaeError as error:
            return 503, str(error)
        return None


def identify(request: Request, callers: Callers) -> Viewer:
    """Return the viewer for a request's token or session. Raises as `Callers.identify` does."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    # Starlette reads headers as Latin-1, and a shared token may be in any script.
    token = token.encode("latin-1").decode(errors="replace").strip()
    bearer = token if scheme.lower() == "bearer" else None
    return callers.identify(bearer, request.cookies.get(SESSION))


def _needs_caller(path: str) -> bool:
    return path.startswith(("/api/", MCP_PATH)) and path != _HEALTH_PATH


def _parse_ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
