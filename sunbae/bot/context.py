"""What the bot asks Slack before it answers: who asks, where, and what was said before."""

import re
from html import unescape

from index.viewer import Viewer
from ingest.slack.api.client import SlackRequestError
from ingest.slack.fields import Json, part, parts, stamp, text
from sunbae.bot.client import SlackClient
from sunbae.bot.reply import ReplyTarget
from sunbae.bot.words import Phrase
from sunbae.settings import AccessSettings

# The most pages of replies that are read from a thread.
_HISTORY_PAGES = 5


class QuestionDeclined(Exception):
    """The bot will not answer this question. `reason` is what it says instead."""

    def __init__(self, reason: Phrase) -> None:
        super().__init__(reason.name)
        self.reason = reason


def authorize_user(
    slack: SlackClient, user_id: str, team: str, access: AccessSettings, wait: bool = True
) -> None:
    """Raise `QuestionDeclined` unless Slack says that this person may be answered."""
    try:
        user = part(slack.call("users.info", wait, user=user_id), "user")
    except SlackRequestError as refusal:
        if refusal.code in ("user_not_found", "user_not_visible"):
            raise QuestionDeclined(Phrase.MEMBERS_ONLY) from None
        raise
    is_guest = user.get("is_restricted") or user.get("is_ultra_restricted")
    teams = {text(user, "team_id") or team, *part(user, "enterprise_user").get("teams", ())}
    is_outsider = user.get("is_stranger") or team not in teams
    if not user or user.get("deleted") or is_outsider or (is_guest and not access.guests):
        raise QuestionDeclined(Phrase.MEMBERS_ONLY)


def authorize_asker(
    slack: SlackClient, place: ReplyTarget, team: str, access: AccessSettings
) -> Viewer:
    """Return the viewer to answer as, or raise `QuestionDeclined` if the bot may not answer.

    Slack is asked anew for each question, because the index may be out of date.
    """
    authorize_user(slack, place.user, team, access)
    if place.is_direct:
        return Viewer(place.user)
    authorize_channel(slack, place.channel, access)
    return Viewer(place.user, place.channel)


def authorize_channel(slack: SlackClient, channel_id: str, access: AccessSettings) -> None:
    """Raise `QuestionDeclined` if people from outside may read the channel."""
    try:
        channel = part(slack.call("conversations.info", channel=channel_id), "channel")
    except SlackRequestError as refusal:
        # This is a group direct message, whose members the app may not list, so treat it as shared.
        if refusal.code in ("missing_scope", "channel_not_found"):
            raise QuestionDeclined(Phrase.SHARED_CHANNEL) from None
        raise
    is_shared = channel.get("is_ext_shared") or channel.get("is_pending_ext_shared")
    if is_shared and not access.external_channels:
        raise QuestionDeclined(Phrase.SHARED_CHANNEL)


def read_thread(
    slack: SlackClient, place: ReplyTarget, before: int, bot_user: str
) -> list[dict[str, str]]:
    """Return the thread's messages from before the question, as conversation turns.

    Sunbae's own answers are left out. The journal has those that may still be shown, and the others
    may quote something that has been forgotten. A failed call is ignored, since the question can
    be answered without the messages.
    """
    messages: dict[int, Json] = {}
    cursor = None
    for _ in range(_HISTORY_PAGES):
        where = {"channel": place.channel, "ts": place.thread, "limit": 999, "cursor": cursor}
        page = slack.try_call("conversations.replies", True, **where) or {}
        messages |= {stamp(message, "ts"): message for message in parts(page, "messages")}
        if not (cursor := text(part(page, "response_metadata"), "next_cursor")):
            break
    return [
        {"role": "user", "content": content}
        for ts, message in sorted(messages.items())
        if ts < before and text(message, "subtype") != "assistant_app_thread"
        if text(message, "user") != bot_user
        if (content := plain_text(text(message, "text"), bot_user))
    ]


def plain_text(message: str, bot_user: str) -> str:
    """Return a message without Slack's markup or mentions of the bot.

    Mentions of colleagues are kept, because the tools can resolve them.
    """
    message = re.sub(rf"<@{re.escape(bot_user)}(?:\|[^>]*)?>[:,]?", "", message)
    message = re.sub(r"<#\w+\|([^>]+)>", r"#\1", message)
    message = re.sub(r"<((?:https?|mailto):[^|>]+)(?:\|[^>]*)?>", r"\1", message)
    return re.sub("&(?:amp|lt|gt);", lambda entity: unescape(entity[0]), message).strip()
