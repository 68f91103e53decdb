"""The records that all Slack sources share: users, channels, members and Sunbae's own ids."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from index.write.source_tables import Records
from ingest.slack.manifest import APP_NAME
from ingest.slack.records.channels import Channel
from ingest.slack.records.message import Message
from ingest.slack.records.people import User
from ingest.source_state import SourceState

_USERS, _CHANNELS, _OWN, MEMBERS = "slack:users", "slack:channels", "slack:own", "slack:members"
SHARED_SCOPES = (_USERS, _CHANNELS, _OWN, MEMBERS)
# How many users, and how many channels, are cached in memory.
_CACHE_SIZE = 4096


def known_channels(records: Records) -> Iterator[Channel]:
    """Yield every channel that any Slack source has seen."""
    return (Channel(**record) for _, record in records.scan(_CHANNELS))


class WorkspaceDirectory:
    """Looks up and stores users and channels. `user(id)` and `channel(id)` are cached lookups."""

    def __init__(self, state: SourceState) -> None:
        self._state = state
        self._own_ids = {id for id, _ in state.records.scan(_OWN)}
        self.user = lru_cache(_CACHE_SIZE)(self._user)
        self.channel = lru_cache(_CACHE_SIZE)(self._channel)

    def channels(self) -> Iterator[Channel]:
        return known_channels(self._state.records)

    def keep_channel(self, channel: Channel) -> None:
        if channel != self._channel(channel.id):
            self._state.keep(_CHANNELS, {channel.id: channel.record()})
        self.channel.cache_clear()

    def keep_users(self, users: Iterable[User]) -> None:
        self._state.keep(_USERS, {user.id: user.record() for user in users})
        self.user.cache_clear()

    def keep_own(self, ids: Iterable[str]) -> None:
        """Remember the user and bot ids under which Sunbae itself posts."""
        self._own_ids.update(filter(None, ids))
        self._state.keep(_OWN, dict.fromkeys(self._own_ids, True))

    def user_name(self, id: str) -> str:
        return user.name if (user := self.user(id)) else ""

    def channel_name(self, id: str) -> str:
        """Return a public channel's name, or "" if the channel is private or unknown."""
        return channel.name if (channel := self.channel(id)) and not channel.private else ""

    def may_quote(self, here: str, quoted: str) -> bool:
        """Whether everyone who can read the channel `here` may also read the channel `quoted`."""
        return quoted == here or bool(self.channel_name(quoted))

    def speaker(self, message: Message) -> str:
        """Return the name to show as a message's author."""
        bot_name = message.name if message.subtype == "bot_message" else ""
        known = bot_name or self.user_name(message.user) or message.name
        return " ".join((known or message.user or message.bot_id or "Unknown").split())

    def is_bot(self, message: Message) -> bool:
        # A person who posts through an app gets a `bot_id` too.
        if user := self.user(message.user):
            return user.is_bot or message.subtype == "bot_message"
        return bool(message.bot_id) or message.subtype == "bot_message"

    def is_own(self, message: Message) -> bool:
        """Whether Sunbae itself posted the message."""
        # An export alone does not give Sunbae's ids, so also recognise its bot by name.
        return not self._own_ids.isdisjoint((message.user, message.bot_id)) or (
            self.is_bot(message) and self.speaker(message).casefold() == APP_NAME.casefold()
        )

    def without_own_text(self, message: Message) -> Message:
        """Return a message to store. Sunbae's own lose their text, which quotes other documents."""
        empty = {"text": "", "blocks": (), "attachments": ()}
        return message.model_copy(update=empty) if self.is_own(message) else message

    def mentions_sunbae(self, message: Message) -> bool:
        """Whether the message mentions Sunbae."""
        return any(f"<@{id}>" in message.text for id in self._own_ids)

    def _user(self, id: str) -> User | None:
        record = self._state.records.get(_USERS, id)
        return User(**record) if record else None

    def _channel(self, id: str) -> Channel | None:
        record = self._state.records.get(_CHANNELS, id)
        return Channel(**record) if record else None
