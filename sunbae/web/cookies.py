"""The page's two cookies. Scripts cannot read them, and other sites' requests do not carry them."""

import secrets
from datetime import timedelta
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response

# Holds a session's secret.
SESSION = "sunbae_session"
# A random secret that tells one browser from another. It opens nothing.
BROWSER = "sunbae_browser"
# The most that browsers allow. The server ends a session sooner, and can then say so.
_LIFETIME = timedelta(days=400)


def browser_secret(request: Request) -> str:
    """Return the browser's secret, or a new one if it has none."""
    return request.cookies.get(BROWSER) or secrets.token_urlsafe(32)


def set_cookie(
    request: Request, response: Response, name: str, value: str, public_url: str | None
) -> None:
    """Set one of the cookies. `public_url` is `[serve] url`."""
    # A proxy in front ends TLS, so the request's own scheme may not tell.
    public = urlsplit(public_url or "")
    is_public_https = public.scheme == "https" and public.hostname == request.url.hostname
    response.set_cookie(
        name,
        value,
        max_age=int(_LIFETIME.total_seconds()),
        secure=is_public_https or request.url.scheme == "https",
        httponly=True,
        samesite="lax",
    )
