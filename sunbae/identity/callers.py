"""Turning a request's token or session into the viewer that it reads as."""

import hmac
from dataclasses import dataclass

from index.viewer import Viewer
from sunbae.identity.accounts import Accounts
from sunbae.identity.credentials import TOKEN_PREFIX, CredentialStore


class NotAuthenticated(Exception):
    """The request has no valid token or session, and needs one."""


@dataclass(frozen=True, slots=True)
class Callers:
    """Finds out who calls. Every method may also raise what `Accounts.viewer` raises."""

    credentials: CredentialStore
    accounts: Accounts
    # The token that stands for anyone in the company, if one is set.
    shared_token: str | None
    # Whether a caller with no token or session may read what everyone may read.
    is_open: bool

    def identify(self, bearer: str | None, session: str | None) -> Viewer:
        """Return the viewer for a Bearer token, or else for a session's secret."""
        # An open server has always ignored a token, but a personal one must never pass for nobody.
        if bearer is not None and (not self.is_open or bearer.startswith(TOKEN_PREFIX)):
            user = self._token_holder(bearer)[0]
        elif session and (found := self.credentials.find_session(session, self.shared_token)):
            user = found.user
        elif self.is_open and not session:
            user = None
        else:
            raise NotAuthenticated
        return self.accounts.viewer(user) if user else Viewer()

    def open_session(self, token: str) -> str:
        """Exchange the shared token or a personal one for a session, and return its secret."""
        user, token_id = self._token_holder(token)
        if user is None:
            return self.credentials.open_session(None, shared_token=token)
        self.accounts.viewer(user)
        return self.credentials.open_session(user, token_id=token_id)

    def _token_holder(self, token: str) -> tuple[str | None, str | None]:
        """Return a personal token's user and id, or two Nones for the shared token."""
        given = token.encode(errors="backslashreplace")
        if self.shared_token and hmac.compare_digest(given, self.shared_token.encode()):
            return None, None
        if token.startswith(TOKEN_PREFIX) and (found := self.credentials.use_token(token)):
            return found.user, found.id
        raise NotAuthenticated
