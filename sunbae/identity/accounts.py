"""Whether the person behind a token or a session may still ask."""

import time
from functools import cached_property

from index.errors import SunbaeError, UsageError
from index.store.catalog import Catalog
from index.viewer import Viewer
from ingest.slack.api.client import SlackRequestError
from sunbae.bot.client import SlackClient
from sunbae.bot.context import QuestionDeclined, authorize_user
from sunbae.configuration import Configuration
from sunbae.viewers import viewer_for

# How long Slack's word that someone is a member is trusted. A page makes several requests at once.
CONFIRMED_SECONDS = 60


class AccountRefused(Exception):
    """The person is unknown, deactivated, from outside, or a guest who gets no answers."""


class Accounts:
    """Confirms people in the index, and in Slack itself if a live source has its token."""

    def __init__(self, catalog: Catalog, config: Configuration) -> None:
        self._catalog, self._config = catalog, config
        self._confirmed_at: dict[str, float] = {}

    def viewer(self, user: str) -> Viewer:
        """Return a person's viewer, which is that of their direct messages with the bot.

        Raises `AccountRefused`, or `SunbaeError` if Slack cannot say.
        """
        try:
            viewer = viewer_for(self._catalog, self._config.settings.access, user)
        except UsageError:
            raise AccountRefused from None
        name, source = self._config.settings.live_slack_source()
        if name and source.token_env in self._config.environ:
            self._confirm_in_slack(user)
        return viewer

    @property
    def team(self) -> str:
        """The id of the bot's own workspace. Raises `SunbaeError` if Slack does not answer."""
        return self._slack.team

    def teams_of(self, user: str) -> list[str]:
        """Return the workspaces of a member of the bot's Enterprise organisation, or else none."""
        try:
            found = self._slack.call("users.info", False, user=user)["user"]
        except SlackRequestError as refusal:
            if refusal.code in ("user_not_found", "user_not_visible"):
                return []
            raise
        teams = list(found.get("enterprise_user", {}).get("teams", ()))
        return teams if self.team in teams else []

    @cached_property
    def _slack(self) -> SlackClient:
        return SlackClient(self._config)

    def _confirm_in_slack(self, user: str) -> None:
        now = time.monotonic()
        if now < self._confirmed_at.get(user, float("-inf")) + CONFIRMED_SECONDS:
            return
        try:
            authorize_user(self._slack, user, self.team, self._config.settings.access, wait=False)
        except QuestionDeclined:
            raise AccountRefused from None
        except SunbaeError as error:
            raise SunbaeError(f"{error}, so your account cannot be confirmed; try again.") from None
        self._confirmed_at[user] = now
