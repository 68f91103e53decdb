"""Sign in with Slack: OpenID Connect's code flow, through Authlib."""

import hmac
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urljoin

import anyio
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth

from index.errors import UsageError, safe_cause
from index.settings import read_api_key
from sunbae.configuration import Configuration
from sunbae.identity.accounts import AccountRefused, Accounts
from sunbae.settings import CLIENT_ID, CLIENT_SECRET

CALLBACK_PATH = "/auth/slack/callback"
# How long someone has to finish at Slack, and how many may be doing so at once.
_PENDING_SECONDS, _MAX_PENDING = 600, 10_000
# The deadline for all the calls to Slack that one step makes.
_STEP_SECONDS = 20
_USER, _TEAM = "https://slack.com/user_id", "https://slack.com/team_id"

# The page has a sentence for each of these.
Failure = Literal["expired", "cancelled", "workspace", "account", "slack"]

log = logging.getLogger(__name__)


class SignInFailed(Exception):
    def __init__(self, why: Failure) -> None:
        super().__init__(why)
        self.why = why


@dataclass(frozen=True, slots=True)
class _PendingSignIn:
    """A sign-in whose browser is at Slack."""

    browser: str
    nonce: str
    code_verifier: str
    # The page's address to go back to, from its "#" on.
    place: str
    started: float


def has_sign_in(config: Configuration) -> bool:
    """Whether Sign in with Slack is on. Raises `UsageError` if it is only partly set up."""
    if not (config.settings.serve.url and config.environ.keys() & {CLIENT_ID, CLIENT_SECRET}):
        return False
    name, source = config.settings.live_slack_source()
    if name is None:
        raise UsageError("Sign in with Slack needs a live Slack source; run `sunbae init --slack`.")
    for variable in (CLIENT_ID, CLIENT_SECRET, source.token_env):
        read_api_key(variable, config.environ)
    return True


class SlackSignIn:
    """Sends a browser to Slack, and finds out who has come back. Use it from one event loop."""

    def __init__(self, config: Configuration, accounts: Accounts) -> None:
        self._accounts = accounts
        self._redirect_uri = f"{config.settings.serve.url}{CALLBACK_PATH}"
        self._pending: dict[str, _PendingSignIn] = {}
        api = config.settings.live_slack_source()[1].base_url
        self._client: Any = OAuth().register(
            "slack",
            client_id=read_api_key(CLIENT_ID, config.environ),
            client_secret=read_api_key(CLIENT_SECRET, config.environ),
            server_metadata_url=urljoin(api, "/.well-known/openid-configuration"),
            client_kwargs={
                "scope": "openid",
                "code_challenge_method": "S256",
                "token_endpoint_auth_method": "client_secret_post",
            },
        )

    async def start(self, browser: str, place: str) -> str:
        """Return the address at Slack for the browser with this secret. Raises `SignInFailed`."""
        with _calling_slack():
            team = await anyio.to_thread.run_sync(lambda: self._accounts.team)
            made = await self._client.create_authorization_url(self._redirect_uri, team=team)
        if len(self._pending) >= _MAX_PENDING:
            del self._pending[next(iter(self._pending))]
        self._pending[made["state"]] = _PendingSignIn(
            browser, made["nonce"], made["code_verifier"], place, time.monotonic()
        )
        return str(made["url"])

    async def finish(self, browser: str, state: str, code: str) -> tuple[str, str]:
        """Return the Slack user and their `place`, or raise `SignInFailed`. A state works once."""
        pending = self._pending.pop(state, None)
        if (
            pending is None
            or time.monotonic() - pending.started > _PENDING_SECONDS
            or not hmac.compare_digest(pending.browser.encode(), browser.encode())
        ):
            raise SignInFailed("expired")
        if not code:
            raise SignInFailed("cancelled")
        with _calling_slack():
            token = await self._client.fetch_access_token(
                self._redirect_uri, code=code, code_verifier=pending.code_verifier
            )
            # This checks the signature, the issuer, the audience, the expiry and the nonce.
            claims = await self._client.parse_id_token(token, nonce=pending.nonce)
            user, team = str(claims[_USER]), str(claims[_TEAM])
        await anyio.to_thread.run_sync(self._admit, user, team)
        return user, pending.place

    def _admit(self, user: str, team: str) -> None:
        try:
            with _reporting_failures():
                # On Enterprise the claim may name another of the person's workspaces.
                if team != self._accounts.team and team not in self._accounts.teams_of(user):
                    raise SignInFailed("workspace")
                self._accounts.viewer(user)
        except AccountRefused:
            raise SignInFailed("account") from None


@contextmanager
def _calling_slack() -> Iterator[None]:
    with _reporting_failures(), anyio.fail_after(_STEP_SECONDS):
        yield


@contextmanager
def _reporting_failures() -> Iterator[None]:
    """Log why Slack could not be asked or believed, and raise `SignInFailed`."""
    try:
        yield
    except (SignInFailed, AccountRefused):
        raise
    except Exception as error:
        # Only Authlib's short code is logged, such as bad_client_secret, and never a reply.
        cause = str(error.error)[:60] if isinstance(error, AuthlibBaseError) else safe_cause(error)
        log.warning(
            "Sign in with Slack failed (%s); check %s, %s and the app's redirect URL.",
            *(cause, CLIENT_ID, CLIENT_SECRET),
        )
        raise SignInFailed("slack") from None
